package lens

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

// MaxStatedBaseline is the longest baseline that a file is believed about. A longer one is more likely to be in
// millimetres, or in squares of a board.
const MaxStatedBaseline = 1.5

// Stereo says how to rectify a left and a right camera, for matching along their rows. Call Check once, and then
// Plan for each size.
type Stereo struct {
	Pair *calib.Pair
	// Baseline is the distance between the cameras in metres. 0 takes it from the calibration.
	Baseline float64
	// FOV is the horizontal field of view in degrees. 0 keeps the calibration's focal length.
	FOV float64
}

// StereoPlan is a Stereo for one size of the inputs and of the outputs.
type StereoPlan struct {
	// Cameras holds the left and the right camera's plans. Their intrinsics have the same camera matrix.
	Cameras [2]*Plan
	// Baseline is in metres.
	Baseline float64
}

// Check refuses a pair whose pictures cannot be matched along rows.
func (s *Stereo) Check() error {
	if s.FOV != 0 {
		if err := (&View{FOV: s.FOV}).check(); err != nil {
			return usererr.Inputf("fov is %g; it must be between 0 and 180 degrees", s.FOV)
		}
	}
	if !(s.Baseline >= 0) || math.IsInf(s.Baseline, 0) {
		return usererr.Inputf("baseline is %g; it must be a positive number of metres", s.Baseline)
	}

	cameras := s.Pair.Cameras
	shift := s.Pair.Shift()
	if !s.Pair.IsRectified {
		shift = rigid.Rectify(cameras[1].FromFirst(), [2]optics.Mat3{cameras[0].Camera, cameras[1].Camera}).Shift
	}
	_, err := s.baseline(shift)
	return usererr.Input(err)
}

// baseline takes the shift from the left rectified camera's axes to the right one's.
func (s *Stereo) baseline(shift r3.Vec) (float64, error) {
	name := s.Pair.Name
	length := r3.Norm(shift)
	switch {
	case math.Abs(shift.Y) > math.Abs(shift.X):
		return 0, fmt.Errorf("%s: one camera is above the other, but they must be side by side", name)
	case shift.X > 0:
		return 0, fmt.Errorf("%s: the first camera is on the right of the second; "+
			"name the left one first, in the stage's `cameras:` or its list of files, and in the rig", name)
	case s.Baseline > 0:
		return s.Baseline, nil
	case length == 0:
		return 0, fmt.Errorf("%s: does not say how far apart the cameras are; set `baseline:` in metres", name)
	case !(length <= MaxStatedBaseline):
		return 0, fmt.Errorf("%s: the cameras are %.4g apart, which may not be in metres; set `baseline:` in metres, "+
			"such as %.4g if the file is in millimetres", name, length, length/1000)
	default:
		return length, nil
	}
}

// Plan applies the Stereo to inputs of two sizes, and outputs of the size dst.
func (s *Stereo) Plan(sources [2]calib.Size, dst calib.Size) (*StereoPlan, error) {
	plan, err := s.plan(sources, dst)
	return plan, usererr.Input(err)
}

func (s *Stereo) plan(sources [2]size, dst size) (*StereoPlan, error) {
	rectified, err := rectifyPair(s.Pair, sources)
	if err != nil {
		return nil, err
	}
	plan := new(StereoPlan)
	plan.Baseline, err = s.baseline(rectified.shift)
	if err != nil {
		return nil, err
	}

	for i, c := range rectified.cameras {
		framing := resizeMatrix(sources[0], dst)
		if s.FOV != 0 {
			c.projection = (&View{FOV: s.FOV}).projection(dst)
			framing = optics.Identity
		}
		plan.Cameras[i], err = c.plan(framing, dst)
		if err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// rectifiedPair holds two cameras that look the same way. Both have one projection, in the first one's pixels.
type rectifiedPair struct {
	cameras [2]*scaledCalibration
	// shift takes points from the first one's axes to the second's. It is zero if that is not known.
	shift r3.Vec
}

// rectifyPair keeps the rectification that the files state, and otherwise computes one.
func rectifyPair(pair *calib.Pair, sources [2]size) (*rectifiedPair, error) {
	first, firstErr := scaleCalibration(pair.Cameras[0], sources[0])
	second, secondErr := scaleCalibration(pair.Cameras[1], sources[1])
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return nil, err
	}
	r := &rectifiedPair{cameras: [2]*scaledCalibration{first, second}}

	if pair.IsRectified {
		// A file may give the two cameras different principal points. With one, what is far away has no disparity.
		second.projection = first.projection
		r.shift = pair.Shift()
		return r, nil
	}

	matrices := [2]optics.Mat3{first.pinhole(), resizeMatrix(sources[1], sources[0]).Times(second.pinhole())}
	computed := rigid.Rectify(second.FromFirst(), matrices)
	if !optics.AllFinite(computed.Matrix[:]) {
		return nil, fmt.Errorf("%s: the cameras do not look the same way, so they cannot be rectified", pair.Name)
	}
	for i, c := range r.cameras {
		c.rotation = computed.Rotations[i]
		c.projection = computed.Matrix
	}
	r.shift = computed.Shift
	return r, nil
}

// pinhole returns the camera matrix that has the lens's own scale in the middle of the image.
func (c *scaledCalibration) pinhole() optics.Mat3 {
	k := c.camera
	magnification := 1 + c.Spec.Xi
	return optics.CameraMatrix(k[optics.FX]/magnification, k[optics.FY]/magnification, k[optics.CX], k[optics.CY])
}

// PartMap is the Map for a source that is some columns of a wider frame, such as one half of a stereo camera's.
type PartMap struct {
	Map Map
	// The source has the frame's columns from Left on, and as many as Width.
	Left, Width int
}

// Row implements [Map]. What lies beside the source stays black.
func (m *PartMap) Row(y int, xs, ys []float32) {
	m.Map.Row(y, xs, ys)
	last := float32(m.Width - 1)
	for i, x := range xs {
		if x < -0.5 || x > last+0.5 {
			xs[i] = nan
			ys[i] = nan
			continue
		}
		xs[i] = float32(m.Left) + min(max(x, 0), last)
	}
}

package kernels

import (
	"errors"
	"image"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// RemapOptions configures [Remap]. The steps apply in the order of the fields.
//
// At most one of Calibration, Lens and the pair of MapX and MapY may be set. With none of them, the
// stage does not undistort.
type RemapOptions struct {
	// Calibration is the path of a calibration file from ROS, OpenCV, Kalibr, Basalt or one of the
	// other tools in docs/reference/lenses.md.
	Calibration string
	// Camera selects one of that file's cameras by name or index. The default is the first.
	Camera string
	// Model names the lens model, for a file that does not name its own.
	Model string
	// CalibrationSize is the size of the images that were calibrated, for a file that does not give it.
	CalibrationSize image.Point
	// Rectify lines the rows up with those of the other camera, if the file describes a stereo pair by its R and
	// T. If it is nil, such a file leads to a warning.
	Rectify *bool
	// Lens is a calibration that is given as numbers.
	Lens *Lens
	// MapX and MapY are paths of .npy tables that give the position in the input of each output
	// pixel, as for OpenCV's remap.
	MapX, MapY string

	// Alpha or View replaces a calibration's projection. Alpha runs from 0, which leaves no black
	// border, to 1, which keeps every pixel of the input.
	Alpha *float64
	View  *View

	// Homography, like View, draws at the size of the output. It cannot be combined with Crop.
	Homography *Homography
	// Crop is a part of the undistorted image, or zero for all of it.
	Crop image.Rectangle
	// Rotate is a multiple of 90 degrees, clockwise.
	Rotate int
	// FlipHorizontal swaps left and right, and FlipVertical swaps top and bottom.
	FlipHorizontal, FlipVertical bool
	// Width and Height are the size of the output. If one of them is 0, it follows from the aspect
	// ratio. If both are, the image keeps the size that the steps above give it.
	Width, Height int
	// Nearest takes the nearest pixel in place of a bilinear blend of four.
	Nearest bool
}

// Lens is a camera calibration that is given as numbers.
type Lens struct {
	// Model is "brown_conrady", "equidistant", "omnidirectional", "double_sphere" or
	// "extended_unified", or another usual name for one of them. If it is empty, the model is
	// brown_conrady, unless there are exactly four coefficients.
	Model string
	// Width and Height are the size that was calibrated. 0 means the camera's size.
	Width, Height int
	// FX and FY are the focal lengths, and CX and CY the principal point, in pixels.
	FX, FY, CX, CY float64
	// Distortion holds the coefficients in OpenCV's order.
	Distortion []float64
	// Xi belongs to the models omnidirectional and double_sphere, Alpha to double_sphere and
	// extended_unified, and Beta to extended_unified.
	Xi, Alpha, Beta float64
}

// View is a virtual pinhole camera in the place of the real one. It starts by looking along the
// lens's axis. Then it rolls clockwise, pans right and tilts up, each time about its own axes. All
// angles are in degrees.
type View struct {
	Pan, Tilt, Roll float64
	// FOV is the horizontal field of view. It must be below 180.
	FOV float64
}

// Homography maps pixels of the undistorted image to pixels of the output, as for a bird's-eye view.
// Set either Matrix, or From and To.
type Homography struct {
	// Matrix is that of OpenCV's warpPerspective, in row-major order.
	Matrix [9]float64
	// From holds the x and y of four points, and To holds where they go.
	From, To [4][2]float64
}

func (h *Homography) load() (*lens.Homography, error) {
	hasPoints := h.From != [4][2]float64{} || h.To != [4][2]float64{}
	hasMatrix := h.Matrix != [9]float64{}

	if hasPoints && hasMatrix {
		return nil, errors.New("give a homography as a matrix or as four pairs of points, not both")
	}
	if hasPoints {
		return lens.HomographyBetween(h.From, h.To)
	}
	return lens.NewHomography(h.Matrix)
}

// loadGeometry checks the options and reads their files. The result shares no memory with the
// options, which the caller could change later.
func (o *RemapOptions) loadGeometry() (*lens.Remap, error) {
	r := &lens.Remap{
		Framing: lens.Framing{
			Crop:           o.Crop,
			Rotate:         o.Rotate % 360,
			FlipHorizontal: o.FlipHorizontal,
			FlipVertical:   o.FlipVertical,
		},
	}
	if o.Alpha != nil {
		r.Alpha = new(*o.Alpha)
	}
	if o.View != nil {
		r.View = new(lens.View(*o.View))
	}

	var err error
	if o.Homography != nil {
		r.Homography, err = o.Homography.load()
		if err != nil {
			return nil, err
		}
	}
	if err := o.check(); err != nil {
		return nil, err
	}

	r.Calibration, err = calibrationOptions{
		path:    o.Calibration,
		camera:  o.Camera,
		model:   o.Model,
		size:    o.CalibrationSize,
		numbers: o.Lens,
	}.load()
	if err != nil {
		return nil, err
	}
	if o.Rectify != nil && *o.Rectify {
		r.Pair, err = pairOf(r.Calibration, o.CalibrationSize)
		if err != nil {
			return nil, err
		}
	}
	if o.MapX != "" {
		r.Tables, err = lens.LoadTables(o.MapX, o.MapY)
		if err != nil {
			return nil, err
		}
	}
	return r, r.Check()
}

// pairOf returns the stereo pair that a camera belongs to. size is the user's, or zero.
func pairOf(c *calib.Calibration, size image.Point) (*calib.Pair, error) {
	if c == nil || c.Pair == nil {
		return nil, errors.New("rectify needs a calibration file that has two cameras, " +
			"and says where they are, as R and T do; choose one of them with `camera:`")
	}
	return sizedPair(c.Pair, size)
}

// sizedPair gives a pair the size that the user says it was calibrated at, unless that is zero.
func sizedPair(pair *calib.Pair, size image.Point) (*calib.Pair, error) {
	if size == (image.Point{}) {
		return pair, nil
	}
	return pair.WithSize(calib.Size{Width: size.X, Height: size.Y})
}

// overlooksPair reports whether the user may expect the rows to line up with another camera's, though they will not.
func (o *RemapOptions) overlooksPair(c *calib.Calibration) bool {
	if o.Rectify != nil || o.View != nil || c == nil || c.Pair == nil {
		return false
	}
	return !c.Pair.IsRectified && c.Rectification == optics.Identity
}

func (o *RemapOptions) check() error {
	if min(o.Width, o.Height) < 0 || max(o.Width, o.Height) > pixfmt.MaxSide {
		return pixfmt.CheckSize(o.Width, o.Height)
	}

	hasFile := o.Calibration != ""
	hasNumbers := o.Lens != nil
	hasTables := o.MapX != "" || o.MapY != ""
	if (hasFile && hasNumbers) || (hasTables && (hasFile || hasNumbers)) {
		return errors.New("give one calibration or one pair of map tables, not several")
	}
	if hasTables && (o.MapX == "" || o.MapY == "") {
		return errors.New("map tables come in pairs; give both map_x and map_y")
	}
	return nil
}

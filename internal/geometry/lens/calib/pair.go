package calib

import (
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/format/textfile"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

// MaxPairFiles allows a file for each camera, and one that says where they are.
const MaxPairFiles = 3

// Pair describes two cameras, and where they are against each other. Like a [Calibration], it must not be
// changed once it is made.
type Pair struct {
	// Name is for messages.
	Name    string
	Cameras [2]*Calibration
	// IsRectified is set if the cameras' own Rectification lines their pictures up.
	IsRectified bool
}

// PairOptions says which pair [LoadPair] reads.
type PairOptions struct {
	// Paths holds one file with both cameras, or a file for each. One more may say where they are.
	Paths []string
	// Cameras holds the cameras' names or indexes, as [Load] takes them. Both may be "".
	Cameras [2]string
	// Model is as for [Load].
	Model string
	// Rectified is the user's word that the cameras' rows line up, with whatever rectification the files
	// have. The files then need no pose, and one camera may stand for both.
	Rectified bool
}

// LoadPair reads the calibration of a stereo pair.
func LoadPair(options PairOptions) (*Pair, error) {
	if len(options.Paths) == 0 || len(options.Paths) > MaxPairFiles {
		return nil, usererr.Inputf("a pair's calibration has 1 to %d files, not %d", MaxPairFiles, len(options.Paths))
	}
	userModel, err := parseOptionalModel(options.Model)
	if err != nil {
		return nil, err
	}

	reader := pairReader{userModel: userModel, options: options}
	for _, path := range options.Paths {
		data, err := textfile.ReadBytes(path, maxFileSize)
		if err != nil {
			return nil, err
		}
		s, err := parseSource(path, data, options.Cameras != [2]string{})
		if err != nil {
			return nil, usererr.Inputf("%s: %w", path, err)
		}
		reader.sources = append(reader.sources, s)
	}

	pair, err := reader.read()
	return pair, usererr.Input(err)
}

// pairWith returns the pair to which one of the file's cameras belongs, and that camera's index in it. It returns
// nil if there is none that can be read, because a camera is of use without its partner.
func (s *source) pairWith(index int, userModel optics.Model) (*Pair, int) {
	side := s.sideOf(index)
	if side < 0 {
		return nil, 0
	}

	reader := pairReader{sources: []*source{s}, userModel: userModel}
	pair, err := reader.readMembers(*s.pair)
	if err != nil {
		return nil, 0
	}
	return pair, side
}

// Shift returns what takes points from the first camera's axes to the second's, after their own
// Rectification. It is zero if their projection matrices do not say.
func (p *Pair) Shift() r3.Vec {
	var shifts [2]r3.Vec
	for i, c := range p.Cameras {
		// Reading the calibration has checked that there is an inverse.
		toRay, _ := c.Projection.Inverse()
		shifts[i] = rigid.Rotate(toRay, c.projectionShift)
	}
	return r3.Sub(shifts[1], shifts[0])
}

// FromFirst returns what takes points from the first camera's axes to this one's. Call it only for the second
// camera of a pair that is not rectified, or for one of its modes.
func (c *Calibration) FromFirst() rigid.Motion {
	return *c.fromFirst
}

// WithSize is [Calibration.WithSize] for both cameras.
func (p *Pair) WithSize(size Size) (*Pair, error) {
	sized := *p
	for i, c := range p.Cameras {
		var err error
		sized.Cameras[i], err = c.WithSize(size)
		if err != nil {
			return nil, err
		}
	}
	return &sized, nil
}

// pairReader reads a pair from its files.
type pairReader struct {
	sources   []*source
	userModel optics.Model
	options   PairOptions
}

func (r *pairReader) name() string {
	var names []string
	for _, s := range r.sources {
		names = append(names, s.name)
	}
	return strings.Join(names, " and ")
}

func (r *pairReader) read() (*Pair, error) {
	members, err := r.chooseMembers()
	if err != nil {
		return nil, err
	}
	return r.readMembers(members)
}

var errNoPose = errors.New("does not say where the two cameras are against each other: looked for R and T, " +
	"for a baseline in P, and for the poses of Kalibr, EuRoC, Basalt, ORB-SLAM 3, VINS, mrcal and ZED; " +
	"add the file that has them, or set `rectified: true` and `baseline:` if the rows already line up")

func (r *pairReader) readMembers(members [2]member) (*Pair, error) {
	pair := &Pair{Name: r.name()}
	for i, m := range members {
		choice := selection{name: m.source.name, cameras: m.source.cameras, userModel: r.userModel}
		var err error
		pair.Cameras[i], err = choice.readModes(m.modes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.source.name, err)
		}
	}

	pair.IsRectified = r.options.Rectified || pair.Shift() != r3.Vec{}
	if pair.IsRectified {
		return pair, nil
	}
	if err := r.placeSecond(members, pair.Cameras[1]); err != nil {
		return nil, fmt.Errorf("%s: %w", pair.Name, err)
	}
	return pair, nil
}

// placeSecond gives the second camera its pose. Each of its modes has its own.
func (r *pairReader) placeSecond(members [2]member, second *Calibration) error {
	for i, index := range members[1].modes {
		inMode := member{source: members[1].source, modes: []int{index}}
		motion, err := r.findMotion(members[0], inMode)
		if err != nil {
			return err
		}

		if i == 0 {
			second.fromFirst = motion
		}
		if second.modes != nil && second.modes[i].calibration != nil {
			second.modes[i].calibration.fromFirst = motion
		}
	}
	return nil
}

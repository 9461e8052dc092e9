package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/mosaic"
)

// StitchCamera describes one camera for [Stitch]. It needs a calibration, and exactly one of Mount, Points
// and SurroundView.
type StitchCamera struct {
	// Name is that of one of the rig's cameras.
	Name string

	// Calibration, Camera, Model, CalibrationSize and Lens are as in [RemapOptions].
	Calibration     string
	Camera          string
	Model           string
	CalibrationSize image.Point
	Lens            *Lens

	// Mount is the camera's position and orientation on the rig.
	Mount *Mount
	// Points holds four or more points on the ground, with their pixels.
	Points []GroundPoint
	// SurroundView is "front", "back", "left" or "right", if the calibration is that camera's file from the
	// project surround-view-system-introduction.
	SurroundView string

	// FOV is the angle of the widest cone about the lens's axis that is used. The default is 180 degrees.
	FOV float64
}

// GroundPoint is a point on the ground, and the pixel of the camera's own frame that shows it.
type GroundPoint struct {
	Ground [2]float64
	Pixel  [2]float64
}

const (
	defaultStitchFOV = 180
	maxStitchFOV     = 360
)

// errorAt returns an error of the camera's options as an error of the stage's. index is its place among those.
func (c StitchCamera) errorAt(index int, err error) error {
	key := fmt.Sprintf("cameras[%d]", index)
	if option, ok := errors.AsType[optionError](err); ok {
		key += "." + option.key
	}
	return optionError{key: key, err: fmt.Errorf("camera %s: %w", c.Name, err)}
}

// load checks the options and reads their files. canvas is that of a surround view.
func (c StitchCamera) load(projection mosaic.Projection, canvas image.Point) (mosaic.Source, error) {
	source := mosaic.Source{Name: c.Name, FOV: cmp.Or(c.FOV, defaultStitchFOV)}
	if err := c.check(); err != nil {
		return source, err
	}

	options := calibrationOptions{
		path:    c.Calibration,
		camera:  c.Camera,
		model:   c.Model,
		size:    c.CalibrationSize,
		numbers: c.Lens,
	}
	if c.SurroundView != "" {
		// These files do not name their model.
		options.model = cmp.Or(c.Model, string(optics.Equidistant))
	}
	var err error
	source.Calibration, err = options.load()
	if err != nil {
		return source, optionError{key: "calibration", err: err}
	}

	switch {
	case c.Mount != nil:
		source.Place, err = c.mountPlace(projection)
	case c.SurroundView != "":
		source.Place, err = c.surroundPlace(source.Calibration, canvas)
	default:
		source.Place, err = c.pointsPlace()
	}
	return source, err
}

func (c StitchCamera) check() error {
	places := 0
	for _, isGiven := range []bool{c.Mount != nil, c.Points != nil, c.SurroundView != ""} {
		if isGiven {
			places++
		}
	}

	switch {
	case c.Calibration == "" && c.Lens == nil:
		return errors.New("it needs a calibration, which `zerocam calibrate` can make")
	case places == 0:
		return errors.New("it needs a place; give it a mount, or points on the ground, " +
			"or name its side in surround_view if its file has a project_matrix")
	case places > 1:
		return errors.New("it has several places; keep only one of mount, points and surround_view")
	case c.SurroundView != "" && c.Calibration == "":
		return optionErrorf("surround_view", "surround_view reads the place from the calibration's file; name one")
	}
	return firstError(
		checkOneOf("surround_view", c.SurroundView, mosaic.SurroundSides...),
		checkRange("fov", c.FOV, maxStitchFOV),
	)
}

func (c StitchCamera) mountPlace(projection mosaic.Projection) (mosaic.Place, error) {
	placement, err := c.Mount.placement()
	if err != nil {
		return nil, optionError{key: "mount", err: err}
	}
	if projection == mosaic.Ground && placement.Position[2] <= 0 {
		return nil, optionErrorf("mount", "it is not above the ground; make the third number of its position "+
			"its height, or set `projection: cylinder` for a panorama")
	}
	return mosaic.Mount(*placement), nil
}

func (c StitchCamera) surroundPlace(calibration *calib.Calibration, canvas image.Point) (mosaic.Place, error) {
	viewToRay, err := calib.LoadSurroundView(c.Calibration, calibration)
	if err != nil {
		return nil, optionError{key: "calibration", err: err}
	}
	return mosaic.SurroundView{Side: c.SurroundView, Canvas: canvas, ViewToRay: viewToRay}, nil
}

func (c StitchCamera) pointsPlace() (mosaic.Place, error) {
	if len(c.Points) < mosaic.MinPoints || len(c.Points) > mosaic.MaxPoints {
		return nil, optionErrorf("points", "it needs %d to %d points, not %d",
			mosaic.MinPoints, mosaic.MaxPoints, len(c.Points))
	}

	var points mosaic.Points
	for _, point := range c.Points {
		isInRange := max(math.Abs(point.Ground[0]), math.Abs(point.Ground[1])) <= maxLength
		if !isInRange {
			return nil, optionErrorf("points", "the point %v is outside -%d to %[2]d", point.Ground, maxLength)
		}
		points = append(points, mosaic.Point(point))
	}
	return points, nil
}

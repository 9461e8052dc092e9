package kernels

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/mosaic"
)

// StitchOptions configures [Stitch]. The rig's axes are x forward, y left and z up, and the ground is at z = 0.
// All lengths are in one unit, which is the metre for a surround view's files. Angles are in degrees.
type StitchOptions struct {
	// Cameras describes each camera of the rig, in any order.
	Cameras []StitchCamera
	// Projection is "ground" for a bird's-eye view, which is the default, or "cylinder" or "sphere" for a
	// panorama.
	Projection string
	// Area is what the image shows. Its default holds what the cameras see.
	Area StitchArea
	// Vehicle is the part of the ground that stays black. It has only X and Y.
	Vehicle StitchArea
	// Distance is the distance from the cameras at which a panorama's parts line up. 0 means far away.
	Distance float64
	// Width and Height are the size of the image. A side that is 0 follows from the area and the cameras.
	Width, Height int
	// Blend is about the width of the seams. The default is 10 degrees.
	Blend float64
	// NoBalance leaves each camera's brightness and colour as they are.
	NoBalance bool
	// SurroundViewSize is total_w and total_h of the project that made the files of [StitchCamera.SurroundView].
	// The default is that project's 1200x1600.
	SurroundViewSize image.Point
}

// StitchArea holds ranges, each with its lower end first. A range that is zero is not given.
type StitchArea struct {
	// X and Y are for the ground.
	X, Y [2]float64
	// Yaw and Pitch are for a panorama. As in a [Mount], they grow to the left and downwards.
	Yaw, Pitch [2]float64
}

const (
	defaultBlend = 10
	minBlend     = 1
	maxBlend     = 180
	// maxLength limits a length on the ground.
	maxLength = 1_000_000
	// maxCylinderPitch keeps a cylinder's height finite.
	maxCylinderPitch = 80
)

func (o *StitchOptions) load() (*stitchStage, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	s := &stitchStage{
		spec: mosaic.Spec{
			Projection: o.projection(),
			Area:       o.Area.on(o.projection()),
			Vehicle:    o.Vehicle.on(mosaic.Ground),
			Distance:   o.Distance,
			Width:      o.Width,
			Height:     o.Height,
			Blend:      cmp.Or(o.Blend, defaultBlend),
		},
		sources:  map[string]mosaic.Source{},
		balances: !o.NoBalance,
	}

	canvas := cmp.Or(o.SurroundViewSize, mosaic.SurroundCanvas)
	for i, camera := range o.Cameras {
		source, err := camera.load(o.projection(), canvas)
		if err != nil {
			return nil, camera.errorAt(i, err)
		}
		s.sources[camera.Name] = source
	}

	if o.hasSurroundView() && o.projection() == mosaic.Ground {
		useSurroundDefaults(&s.spec, canvas)
	}
	return s, nil
}

// useSurroundDefaults makes the image look like that of the project that made the files.
func useSurroundDefaults(spec *mosaic.Spec, canvas image.Point) {
	if spec.Width == 0 && spec.Height == 0 && spec.Area == (mosaic.Area{}) {
		spec.Width = canvas.X
		spec.Height = canvas.Y
	}
	area := mosaic.SurroundArea(canvas)
	spec.Area.Horizontal = cmp.Or(spec.Area.Horizontal, area.Horizontal)
	spec.Area.Vertical = cmp.Or(spec.Area.Vertical, area.Vertical)
	spec.Vehicle = cmp.Or(spec.Vehicle, mosaic.SurroundVehicle)
}

func (o *StitchOptions) projection() mosaic.Projection {
	return cmp.Or(mosaic.Projection(o.Projection), mosaic.Ground)
}

func (o *StitchOptions) hasSurroundView() bool {
	return slices.ContainsFunc(o.Cameras, func(c StitchCamera) bool { return c.SurroundView != "" })
}

func (o *StitchOptions) check() error {
	err := firstError(
		checkOneOf("projection", o.Projection, string(mosaic.Ground), string(mosaic.Cylinder), string(mosaic.Sphere)),
		checkRange("width", o.Width, pixfmt.MaxSide),
		checkRange("height", o.Height, pixfmt.MaxSide),
		checkRange("distance", o.Distance, maxLength),
		checkRange("blend", o.Blend, maxBlend),
		o.Area.check("area", o.projection()),
		o.Vehicle.check("vehicle", mosaic.Ground),
		o.checkCamerasDiffer(),
		o.checkSurroundViewSize(),
	)
	onGround := o.projection() == mosaic.Ground
	hasVehicle := o.Vehicle != StitchArea{}

	switch {
	case err != nil:
		return err
	case o.Blend != 0 && o.Blend < minBlend:
		return optionErrorf("blend", "blend is %v, but must be at least %d degree", o.Blend, minBlend)
	case onGround && o.Distance != 0:
		return optionErrorf("distance", "distance is for a panorama; set `projection: cylinder`, or remove it")
	case hasVehicle && !onGround:
		return optionErrorf("vehicle", "vehicle is for the projection ground; remove it")
	case hasVehicle && (o.Vehicle.X == [2]float64{} || o.Vehicle.Y == [2]float64{}):
		return optionErrorf("vehicle", "the vehicle needs both x and y, as in {x: [-2.3, 2.3], y: [-0.9, 0.9]}")
	}
	return nil
}

func (o *StitchOptions) checkCamerasDiffer() error {
	for i, camera := range o.Cameras {
		for _, earlier := range o.Cameras[:i] {
			if camera.Name == earlier.Name {
				return camera.errorAt(i, optionErrorf("name", "it is listed twice; remove one"))
			}
			if camera.SurroundView != "" && camera.SurroundView == earlier.SurroundView {
				return camera.errorAt(i, optionErrorf("surround_view", "camera %s is already on that side", earlier.Name))
			}
		}
	}
	return nil
}

func (o *StitchOptions) checkSurroundViewSize() error {
	const key = "surround_view_size"
	if o.SurroundViewSize == (image.Point{}) {
		return nil
	}
	if !o.hasSurroundView() {
		return optionErrorf(key, "%s is for cameras that have surround_view; remove it", key)
	}
	if err := pixfmt.CheckSize(o.SurroundViewSize.X, o.SurroundViewSize.Y); err != nil {
		return optionError{key: key, err: err}
	}
	return nil
}

// areaKeys returns the names of the ranges of a projection's area.
func areaKeys(projection mosaic.Projection) (horizontal, vertical string) {
	if projection == mosaic.Ground {
		return "y", "x"
	}
	return "yaw", "pitch"
}

// on returns the ranges that apply to a projection.
func (a StitchArea) on(projection mosaic.Projection) mosaic.Area {
	rangeOf := func(ends [2]float64) mosaic.Range { return mosaic.Range{Low: ends[0], High: ends[1]} }
	if projection == mosaic.Ground {
		return mosaic.Area{Horizontal: rangeOf(a.Y), Vertical: rangeOf(a.X)}
	}
	return mosaic.Area{Horizontal: rangeOf(a.Yaw), Vertical: rangeOf(a.Pitch)}
}

func (a StitchArea) check(key string, projection mosaic.Projection) error {
	const fullTurn = 360
	maxPitch := 90.0
	if projection == mosaic.Cylinder {
		maxPitch = maxCylinderPitch
	}

	horizontal, vertical := areaKeys(projection)
	checkEnds := func(name string, ends [2]float64, limit float64) error {
		var err error
		switch {
		case ends == [2]float64{}:
			return nil
		case name != horizontal && name != vertical:
			err = fmt.Errorf("the projection %s takes %s and %s, not %s", projection, vertical, horizontal, name)
		case ends[0] >= ends[1]:
			err = fmt.Errorf("%s is %v; give the lower end first, and then a higher one", name, ends)
		case name == "yaw" && ends[1]-ends[0] > fullTurn:
			err = fmt.Errorf("yaw is %v, which is more than a full turn", ends)
		case ends[0] >= -limit && ends[1] <= limit:
			return nil
		default:
			err = fmt.Errorf("%s is %v, outside -%.0f to %.0f", name, ends, limit, limit)
		}
		return optionError{key: key + "." + name, err: err}
	}

	return firstError(
		checkEnds("x", a.X, maxLength),
		checkEnds("y", a.Y, maxLength),
		checkEnds("yaw", a.Yaw, fullTurn),
		checkEnds("pitch", a.Pitch, maxPitch),
	)
}

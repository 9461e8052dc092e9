package config

import (
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/kernels"
)

// maxTagSizeInMetres is larger than any printed tag. A size above it is in some smaller unit.
const maxTagSizeInMetres = 2

// pageSetups describes each camera and rig to the web page. It returns nil after a mistake.
func (c *checker) pageSetups() map[string]web.CameraSetup {
	if c.Count() > 0 {
		return nil
	}

	setups := map[string]web.CameraSetup{}
	for at, cam := range c.camerasAndRigs() {
		built := c.builtStages[at]
		keys := []web.ShapeKey{cam.zonesKey(c, at), cam.linesKey(c, at)}
		// The stage of reid is not in the list. Only blur stages can follow it, and they move no pixels.
		for index := range min(len(built), len(cam.Stages)) {
			if cam.canDrawStage(index, built) {
				keys = append(keys, cam.stageKeys(c, at.Key("stages"), index, built)...)
			}
		}
		isBlur := func(key web.ShapeKey) bool { return key.Stage != nil && key.Stage.Name == "blur" }
		// A rig reads its cameras' own frames, so they cannot have a blur stage.
		if !slices.ContainsFunc(keys, isBlur) && !c.isInRig(cam.Name) {
			keys = append(keys, cam.newBlurKey(c, at))
		}
		setups[cam.Name] = web.CameraSetup{
			ViewName:     cam.viewName(),
			DistanceUnit: cam.distanceUnit(),
			Keys:         keys,
		}
	}
	return setups
}

// viewName says what the stages do to the image. Any user's code may paint a new one, and a model's
// class map or depth is painted into it.
func (cam cameraSettings) viewName() string {
	name := ""
	for _, item := range cam.Stages {
		_, builtIn := schema.Chosen(item)
		switch {
		case item.Remap != nil:
			return "Remapped"
		case item.Stereo != nil:
			return "Rectified"
		case item.Stitch != nil:
			return "Stitched"
		case item.Kernel != nil || item.Plugin != nil || builtIn == nil:
			name = "Processed"
		case item.Segment != nil || item.Tensor != nil:
			name = "Processed"
		}
	}
	return name
}

// distanceUnit names the unit of the tags' sizes, which the config does not state.
func (cam cameraSettings) distanceUnit() string {
	var largest float64
	for _, item := range cam.Stages {
		if item.AprilTag == nil {
			continue
		}
		largest = max(largest, item.AprilTag.Size)
		for _, size := range item.AprilTag.Sizes {
			largest = max(largest, size)
		}
	}

	if largest > maxTagSizeInMetres {
		return "units"
	}
	return "m"
}

func (cam cameraSettings) zonesKey(c *checker, at schema.Path) web.ShapeKey {
	key := web.ShapeKey{Key: "zones", Type: web.Zones, Written: c.HasKey(at, "zones"), Indent: c.indent(at)}
	for i, zone := range cam.Zones {
		key.Shapes = append(key.Shapes, web.Shape{
			Name:      zone.Name,
			Points:    zone.Polygon,
			OtherKeys: c.otherKeys(at.Key("zones").Index(i), "name", "polygon"),
		})
	}
	return key
}

func (cam cameraSettings) linesKey(c *checker, at schema.Path) web.ShapeKey {
	key := web.ShapeKey{Key: "lines", Type: web.Lines, Written: c.HasKey(at, "lines"), Indent: c.indent(at)}
	for i, line := range cam.Lines {
		key.Shapes = append(key.Shapes, web.Shape{
			Name:      line.Name,
			Points:    [][2]float64{line.From, line.To},
			OtherKeys: c.otherKeys(at.Key("lines").Index(i), "name", "from", "to"),
		})
	}
	return key
}

// stageKeys returns the keys of one built-in stage that hold polygons or a rectangle. It finds them by
// their types, so a new stage needs no entry here.
func (cam cameraSettings) stageKeys(c *checker, listAt schema.Path, index int, built []kernels.Stage) []web.ShapeKey {
	item := cam.Stages[index]
	name, chosen := schema.Chosen(item)
	if chosen == nil {
		return nil
	}

	var keys []web.ShapeKey
	for keyName, value := range schema.Values(chosen) {
		rewritten := []string{keyName}
		key := web.ShapeKey{Key: keyName, Raw: item.Remap != nil, Indent: c.indent(listAt)}
		switch value := value.(type) {
		case rectangle:
			key.Type = web.Rectangle
			key.Shapes = value.shapes()
		case [][][2]float64:
			key.Type = web.Polygons
			for _, polygon := range value {
				key.Shapes = append(key.Shapes, web.Shape{Points: polygon})
			}
			if item.Blur != nil {
				key.WithSize = true
				rewritten = append(rewritten, "size")
			}
		default:
			continue
		}

		key.Stage = &web.ShapeStage{
			Name:        name,
			Number:      index + 1,
			NeedsShapes: item.Blur != nil && (item.Blur.OnlyPolygons || !program.MayDetect(built[:index])),
			OtherKeys:   c.otherKeys(listAt.Index(index).Key(name), rewritten...),
		}
		keys = append(keys, key)
	}
	return keys
}

// newBlurKey lets the user hide a part of the picture of a camera that has no blur stage to draw on.
func (cam cameraSettings) newBlurKey(c *checker, at schema.Path) web.ShapeKey {
	key := web.ShapeKey{
		Key:      "polygons",
		Type:     web.Polygons,
		WithSize: true,
		Written:  c.HasKey(at, "stages"),
		Stage:    &web.ShapeStage{Name: "blur", NeedsShapes: true, OtherKeys: []string{"only_polygons: true"}},
		Indent:   c.indent(at.Key("stages")),
	}
	if len(cam.Stages) == 0 {
		key.Stage.StartsList = true
		key.Indent = c.indent(at)
	}
	return key
}

func (c *checker) isInRig(camera string) bool {
	return slices.ContainsFunc(c.settings.Rigs, func(rig rigSettings) bool {
		return slices.Contains(rig.Cameras, camera)
	})
}

// canDrawStage reports whether a view shows the image in whose pixels a stage's keys are given. That is the
// stage's input, except that a remap crops after it has undistorted.
func (cam cameraSettings) canDrawStage(index int, built []kernels.Stage) bool {
	if remap := cam.Stages[index].Remap; remap != nil {
		return index == 0 && remap.Calibration == nil && remap.MapX == "" && remap.Homography == nil
	}
	return !program.MovesPixels(built[index:])
}

// shapes returns no shape for an absent rectangle.
func (r rectangle) shapes() []web.Shape {
	if r == (rectangle{}) {
		return nil
	}
	first := [2]float64{float64(r[0]), float64(r[1])}
	last := [2]float64{float64(r[0] + r[2] - 1), float64(r[1] + r[3] - 1)}
	return []web.Shape{{Points: [][2]float64{first, last}}}
}

func (c *checker) indent(at schema.Path) *int {
	spaces, isBlock := c.Indent(at)
	if !isBlock {
		return nil
	}
	return &spaces
}

func (c *checker) otherKeys(at schema.Path, except ...string) []string {
	keys, err := c.WrittenKeys(at, except...)
	c.addError(at, err)
	return keys
}

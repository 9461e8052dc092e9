package web

// CameraSetup is what the page needs to know of a camera's config.
type CameraSetup struct {
	// ViewName is the page's name for the image that the stages leave. It is empty if that image is the
	// camera's own, so that there is no view to choose.
	ViewName string `json:"view_name"`
	// DistanceUnit is the unit of the poses of tags.
	DistanceUnit string `json:"distance_unit"`
	// Keys lists the keys whose values can be drawn on the picture.
	Keys []ShapeKey `json:"keys"`
}

// ShapeType says what a [ShapeKey] holds.
type ShapeType string

// The types of shape. Points have pixel centres on whole numbers, and a rectangle is whole pixels.
const (
	// Zones is a list of named polygons.
	Zones ShapeType = "zones"
	// Lines is a list of named lines.
	Lines ShapeType = "lines"
	// Polygons is a list of polygons without names.
	Polygons ShapeType = "polygons"
	// Rectangle is one [x, y, width, height], or absent.
	Rectangle ShapeType = "rectangle"
)

// ShapeKey is a key of the config that holds shapes, with all that page/yaml.js needs to write it anew.
type ShapeKey struct {
	Key  string    `json:"key"`
	Type ShapeType `json:"type"`
	// Raw is set if the coordinates are pixels of the camera's own picture, and not of the remapped image.
	Raw    bool    `json:"raw"`
	Shapes []Shape `json:"shapes"`

	// WithSize is set if the stage takes the size of the image on which the shapes were drawn, as its key size.
	WithSize bool `json:"with_size"`

	// Written is set if the camera has the key zones or lines in the config, even with no item. For a new stage,
	// it says the same of the key stages.
	Written bool `json:"written"`

	// Stage is nil for a key of the camera itself.
	Stage *ShapeStage `json:"stage"`
	// Indent is the number of spaces before the camera's keys, or before the dash of the stage. It is nil if
	// those are written in braces or brackets.
	Indent *int `json:"indent"`
}

// ShapeStage is the stage that has a [ShapeKey].
type ShapeStage struct {
	Name string `json:"name"`
	// Number counts the camera's stages from 1. It is 0 for a stage that the camera does not have yet.
	Number int `json:"number"`
	// StartsList is set for a new stage of a camera that has none. Indent is then that of the camera's keys.
	StartsList bool `json:"starts_list"`
	// NeedsShapes is set if the config refuses the stage without a shape.
	NeedsShapes bool `json:"needs_shapes"`
	// OtherKeys holds the stage's other keys, each as "key: value".
	OtherKeys []string `json:"other_keys"`
}

// Shape is a zone, a line, a polygon or a rectangle.
type Shape struct {
	Name string `json:"name"`
	// Points holds a polygon's vertices, a line's ends, or the first and the last pixel of a rectangle.
	Points [][2]float64 `json:"points"`
	// OtherKeys holds the other keys of a zone or a line, each as "key: value".
	OtherKeys []string `json:"other_keys"`
}

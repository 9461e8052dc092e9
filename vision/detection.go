// Package vision holds the plain data that cameras, stages and sinks exchange: the layouts of
// frames, detections, and the zones and lines at which detections are counted. It has no logic.
// Start with [Detection].
package vision

// The kinds of detections that zerocam's own stages report.
const (
	// MotionKind is the kind of a box around something that moves.
	MotionKind = "motion"
	// ObjectKind is the kind of a detection that a model has made.
	ObjectKind = "object"
	// TagKind is the kind of a detection that has a [Tag].
	TagKind = "tag"
)

// Detection is one thing that a stage found in a frame.
//
// The memory of its slices is used again for a later frame. Clone them to keep them for longer than
// the result that holds the detection.
type Detection struct {
	// Kind is [MotionKind], [ObjectKind], [TagKind], or a name that a custom stage chooses.
	Kind string
	// Label names what was found, such as "person". It is optional.
	Label string
	// Class is the number that an object's model gives to its class.
	Class int
	// Score is the stage's confidence, or 0 if it has none.
	Score float32
	// Box is x, y, width and height in pixels of the remapped image. Pixel centres lie on whole
	// numbers.
	Box [4]float32
	// Tag is zero unless the kind is [TagKind].
	Tag Tag
	// Keypoints are the thing's parts, in the order of its model. Most models give none.
	Keypoints []Keypoint
	// Polygon is the x and y of each vertex of the thing's outline, or of the four corners of its
	// rotated box. Most models give none.
	Polygon [][2]float32
	// Classes holds what classifiers say of the thing, stage by stage, and each stage's best first.
	Classes []Class
	// Embedding is a vector of length 1 that describes the thing's looks, by which tracking knows it. Records
	// leave it out.
	Embedding []float32

	// The pipeline sets the remaining fields. A stage leaves them zero.

	// Stage is the name of the stage that reported the detection.
	Stage string
	// Distance is how far the thing is from the left camera of an earlier stereo stage, in metres. It is 0 if
	// that is not known.
	Distance float32
	// Track identifies the same thing from frame to frame. Ids start at 1, and 0 means no track.
	Track uint64
	// Velocity is the x and y speed of the track's centre, in pixels per second.
	Velocity [2]float32
}

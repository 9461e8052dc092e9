// Package kernels holds the stages that work on pixels. Each is CUDA kernels,
// embedded as PTX, with a CPU twin that gives the same results. [Custom] adds
// your own.
package kernels

import "github.com/zerocam/zerocam/internal/program"

// Stage is one step of the work on a frame. It holds no state, so several
// cameras can share one. Its method Name returns its key among the latencies.
type Stage = program.Stage

// Detection is one thing that a stage found: its Kind, an optional Label and
// Score, and its Box as x, y, width and height in pixels of the remapped image.
// One of the kind "tag" also has a [Tag].
type Detection = program.Detection

// TagID is a tag's ID and the name of its Family. Where it chooses tags, an empty
// Family stands for any.
type TagID = program.TagID

// Tag is a marker that [AprilTag] found. It embeds a [TagID]. Hamming is the number
// of bits that were corrected, and Margin how many grey levels the bits lie from the
// threshold. Corners are the x and y of the tag's own bottom left, bottom right, top
// right and top left. Its [Pose] is zero unless HasPose is set.
type Tag = program.Tag

// Pose places a tag: its point X lies at Rotation·X + Translation in the real camera's
// axes, which are x right, y down and z forward. The tag's own axes start at its
// centre, and are x right, y down and z into it. Rotation is 9 numbers, row by row.
// ReprojectionError is the root of the corners' mean squared error, in pixels.
// Ambiguity, from 0 to 1, is that error divided by the error of the pose that is
// tilted the other way, or 0 if there is no such pose.
type Pose = program.Pose

// Intrinsics relates an image's pixels to directions: a point X in the camera's
// own axes is seen at the pixel CameraMatrix·Rotation·X, divided by its third
// part. Both are arrays of 9 numbers, row by row.
type Intrinsics = program.Intrinsics

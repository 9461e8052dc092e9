// Package coded describes the frames of a network camera or a video before they are decoded. It stands between the code
// that receives them and the code that decodes them, and neither of those knows the other.
//
// The receiver makes a [Unit] of each frame, with a [Parser] for H.264 and HEVC, and puts it into a
// [Queue]. The decoder takes it from there.
package coded

import (
	"fmt"
	"time"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
)

// Codec is a way to compress video.
type Codec string

// The codecs, by the names that messages use.
const (
	H264  Codec = "H.264"
	HEVC  Codec = "HEVC"
	MJPEG Codec = "MJPEG"
)

const (
	// MaxReorderFrames is the most frames that the codecs let a decoder hold back for reordering.
	MaxReorderFrames = 16
	// UnknownReorder stands for that number in an H.264 stream that does not state it.
	UnknownReorder = -1
)

// Picture describes the frames of a stream, as they are after decoding.
type Picture struct {
	Width  int
	Height int
	Matrix pixfmt.Matrix
	Range  pixfmt.Range
}

func (p Picture) String() string {
	return fmt.Sprintf("%dx%d (%s, %s range)", p.Width, p.Height, p.Matrix, p.Range)
}

// Unit is one compressed frame, which the standards call an access unit. Units come in the order in which
// they must be decoded. In a stream with B-frames, that is not the order in which they are shown.
type Unit struct {
	// Data is a JPEG image, or NAL units with start codes.
	Data []byte
	// Damage says why the frame must not be decoded. It is nil for an intact one.
	Damage error

	// IsKey is set if decoding can begin with this frame. Its Data then includes the parameter sets.
	IsKey bool
	// IsIDR is set for a key frame after which no frame depends on one from before it.
	IsIDR bool
	// RefreshFrames is how many frames, from this key frame on, show only a part of the picture if decoding
	// begins here. It is 0 unless the camera spreads its key frames out, which is called intra refresh.
	RefreshFrames int
	// Picture and FPS are what the latest parameter sets say. FPS is 0 if they state no rate.
	Picture Picture
	FPS     float64
	// ReorderFrames is how many frames those sets allow to overtake another, or [UnknownReorder].
	ReorderFrames int

	// AfterGap is set if something is missing between the previous unit and this one.
	AfterGap bool
	// Lost is the number of earlier frames that have no unit in the queue, and that no other unit reports.
	Lost uint64

	// Time is the frame's timestamp, counted from the stream's first.
	Time time.Duration
	// These are only for the frames of a file. IsHidden marks one that is there only because others depend on it.
	LacksTime bool
	IsHidden  bool
	// Arrived is when the frame's last packet came, in nanoseconds of CLOCK_MONOTONIC.
	Arrived int64
	// CameraTime is when the camera says that it took the frame, on the same clock. It is 0 if the camera
	// has not said so yet, and is only as right as the camera's wall clock.
	CameraTime int64
}

// CanBegin reports whether a decoder that knows no earlier frame can take the unit.
func (u *Unit) CanBegin() bool {
	return u.IsKey && u.Damage == nil
}

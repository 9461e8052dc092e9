// Package source produces the frames of virtual cameras, from a file, a sequence of pictures, a pipe, the
// demo scene or a function.
//
// [Open] returns a [Source], whose Configure returns a [Reader]. Each kind of file has a Go file
// with its Reader, and a row in the table in kinds.go. raw.go is the simplest example. A [Player]
// takes a Reader's frames, and gives each its time by the rules in timeline.go.
package source

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/filelist"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
)

// ErrCorrupt is returned by Read for a frame that cannot be decoded. The following frames can still
// be read.
var ErrCorrupt = errors.New("the frame is damaged")

// Source is a file, the demo scene or a [Painter]. Its owner calls Configure, uses the Reader,
// stops it, and then calls Close.
type Source interface {
	// Configure checks the request against the source, without decoding its frames. The Reader
	// holds no frame memory and no process until its Rewind. It is valid until Close.
	Configure(device.Request) (Reader, Clip, error)

	// Close frees the source.
	Close() error
}

// Clip describes the frames that a Reader delivers.
type Clip struct {
	// Layout has no padding between rows, except for a recording.
	Layout pixfmt.Layout
	// Codec names the compression that the source has already decoded, such as "H.264". It is empty if there is none.
	Codec string
	// FPS is 0 if the source has no frame rate.
	FPS float64
	// Frames is 0 if the number of frames is unknown, or there is no end.
	Frames int64
	// MayHaveGaps is set if frames can be missing, so that their number does not give the length in time.
	MayHaveGaps bool
	// IsSequence is set if each frame is a picture in a file of its own.
	IsSequence bool
	// Controls is nil if the source has none. They may be used at the same time as the Reader.
	Controls device.Controller
	// Lead is the position of the first frame. It is 0 unless the file's sound begins earlier.
	Lead time.Duration
	// Origin is zero unless the source is a recording that has kept its times.
	Origin Origin
	// Stall is nil unless another process decodes the frames. It returns an error while that process
	// keeps the Reader waiting. Any goroutine may call it at any time.
	Stall func() error

	// Live is set if the frames come at their own pace. The Reader must then be kept reading or skipping.
	Live bool
	// Monitor is nil unless the source receives frames in the background.
	Monitor Monitor
	// OnGPU is set if the GPU decodes the frames. The Reader is then a [GPUReader].
	OnGPU bool
}

// Origin says when a recording's first frame was captured.
type Origin struct {
	// Run identifies the run of zerocam that recorded it, and Time is on that run's clock.
	Run  string
	Time time.Duration
}

// Since returns how much later than another recording this one begins. That is 0 unless both are of one run.
func (o Origin) Since(other Origin) time.Duration {
	if o.Run == "" || o.Run != other.Run {
		return 0
	}
	return o.Time - other.Time
}

// Monitor tells of a source that receives frames in the background. Any goroutine may use it at any time.
type Monitor interface {
	// Backlog counts the frames that no [Stamp] has reported yet.
	Backlog() device.Backlog
	// ExplainSilence returns the cause and the remedy if no frame has come for a long time.
	ExplainSilence() string
}

// Reader delivers a source's frames in order. Call Rewind, then Read or Skip for each frame, and
// then Stop. Rewind may be called again at any point. Only one goroutine at a time may use a
// Reader.
type Reader interface {
	// Rewind goes to the first frame. A pipe or a network camera goes on where it is. Cancelling the
	// context ends a later Read or Skip that is waiting for another process.
	Rewind(context.Context) error

	// Peek returns the stamp of the frame that the next Read or Skip will take. It returns io.EOF after
	// a file's last frame, and may return their other errors.
	Peek() (Stamp, error)

	// Read fills buffers, which have exactly the layout's sizes, with the next frame. It returns
	// io.EOF after the last frame, and [ErrCorrupt] for a damaged one.
	Read(buffers [][]byte) error

	// Skip passes over the next frame. It returns io.EOF after the last frame.
	Skip() error

	// Stop ends any process that Rewind has started.
	Stop()
}

// Demo is the name of the built-in scene.
const Demo = "demo"

// Open opens the demo scene if name is [Demo], and otherwise a file or a sequence of pictures.
func Open(name string, log *zap.Logger) (Source, error) {
	if name == Demo {
		return demoSource{}, nil
	}
	if filelist.IsList(name) {
		return openSequence(name, log)
	}
	return openFile(name, log)
}

// nothingToStop provides Stop for the readers that start no process.
type nothingToStop struct{}

func (nothingToStop) Stop() {}

package pipeline

import (
	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/kernels"
)

// Backend says where the kernels run.
type Backend string

// The backends.
const (
	// Auto is CUDA on a machine with an NVIDIA GPU, and CPU on one without.
	Auto Backend = "auto"
	CUDA Backend = "cuda"
	CPU  Backend = "cpu"
)

// Config describes a pipeline.
type Config struct {
	// Backend defaults to [Auto].
	Backend Backend
	Cameras []Camera
	// Host names this machine in the results. The default is its host name.
	Host string
	// Frames ends each camera after that many results; 0 sets no limit.
	Frames uint64
	// PlainLaunches launches the kernels one by one and not as a CUDA graph.
	PlainLaunches bool
	Log           *zap.Logger
}

// Camera is a source and the work done on each of its frames.
type Camera struct {
	// Name is unique in the pipeline.
	Name    string
	Capture capture.Config
	// Stages run in order on the backend.
	Stages []kernels.Stage
	// HostStages run after them, on a goroutine of their own.
	HostStages []HostStage
	// Tracking, unless it is nil, follows the detections that those leave.
	Tracking *Tracking
	// TimeEvery has a GPU time the stages for one frame in so many, as that adds some
	// 10 µs to it. The default is 10. Each frame has its whole latency.
	TimeEvery int
	// Reconnect waits for a device that is absent or silent, at the start or
	// later. Without it, that is an error.
	Reconnect bool
}

// HostStage is work on a frame's result, done in Go.
type HostStage struct {
	// Name is the stage's key among the latencies.
	Name string
	// Process may change the detections. It must not keep the result. An error
	// ends the camera.
	Process func(*Result) error
}

// Sink takes results out of the pipeline. One goroutine calls all its methods.
// If it also has a method Flush() error, that is called whenever its queue runs
// empty. An error from either ends the run.
//
// A sink that can lose results after taking them, as to a network, may have a
// method Status() (lost uint64, problem error). [Pipeline.Stats] calls it from
// any goroutine, and it must not block. The same goes for a method Hurry(), which
// tells a Write or Close that waits for a peer to give up, as time is running out.
type Sink interface {
	// Write must neither change the result nor keep any part of it.
	Write(*Result) error
	Close() error
}

// Output attaches a sink to all cameras, behind a queue of its own. When that
// is full, a live camera's results are dropped and counted, and a file waits.
type Output struct {
	// Name is unique in the pipeline.
	Name string
	Sink Sink
	// Pixels makes this a sink of images. It is asked before each frame, from the
	// camera's goroutine, whether the sink wants that camera's nth result,
	// counted from 0. It must not block. The sink gets only those results.
	Pixels func(camera string, n uint64) bool
	// View says which pixels come with them. The default is the remapped image.
	View View
	// OnDetection asks Pixels only about frames in which a stage on the backend
	// has found something.
	OnDetection bool
}

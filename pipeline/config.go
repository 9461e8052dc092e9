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
	// CUDA runs the kernels on an NVIDIA GPU.
	CUDA Backend = "cuda"
	// CPU runs their counterparts in Go.
	CPU Backend = "cpu"
)

// Config describes a pipeline.
type Config struct {
	// Backend defaults to [Auto].
	Backend Backend
	Cameras []Camera
	// Rigs joins some of those cameras.
	Rigs []Rig
	// Host names this machine in the results. The default is its host name.
	Host string
	// StateDir is the folder in which counts, event numbers, track ids and undelivered events are kept
	// from one run to the next. Only one pipeline at a time can use it. Without it, nothing is kept.
	StateDir string
	// Frames ends each camera and rig after that many results. 0 sets no limit.
	Frames uint64
	// PlainLaunches launches the kernels one by one, and not as a CUDA graph.
	PlainLaunches bool
	// Log may be nil.
	Log *zap.Logger
}

// Camera is a source and the work done on each of its frames.
type Camera struct {
	// Name is unique in the pipeline.
	Name string
	// Capture selects the source, its mode and its GPU.
	Capture capture.Config
	// Stages run in order on the backend.
	Stages []kernels.Stage
	// HostStages run after them, on a goroutine of their own.
	HostStages []HostStage
	// Tracking, unless it is nil, follows the detections that the host stages leave.
	Tracking *Tracking
	// TimeEvery has a GPU time the stages of only one frame in so many, because timing adds some
	// 10 µs to a frame. The default is 10. The total and processing times are measured for each frame.
	TimeEvery int
	// Reconnect waits for a device that is absent or silent, at the start or later. Without it, such
	// a device is an error.
	Reconnect bool
}

// HostStage is work on a frame's result, done in Go.
type HostStage struct {
	// Name is the stage's key among the latencies.
	Name string
	// Process may change the detections and the values, or replace them with slices of its own, which are
	// then copied. It must not keep the result. An error ends the camera.
	Process func(*Result) error
}

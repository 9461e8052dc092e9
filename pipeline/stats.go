package pipeline

import (
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/vision"
)

// Stats is a snapshot of a pipeline's counters.
type Stats struct {
	Cameras []CameraStats
	Outputs []OutputStats
}

// State says what a camera is doing.
type State string

// The states.
const (
	Starting State = "starting"
	Running  State = "running"
	// Waiting is the state of a camera that is absent or silent, and is tried again.
	Waiting State = "waiting"
	Ended   State = "ended"
	Failed  State = "failed"
)

// CameraStats counts one camera's frames over all its epochs.
type CameraStats struct {
	Name    string
	Backend Backend
	// GPU is the index of the camera's GPU, on the backend [CUDA].
	GPU   int
	State State
	// Problem is why the camera is waited for, or has failed.
	Problem error
	// Busy is how long the stages have been at their current frame. It is 0 while
	// the camera waits for a frame or for a sink.
	Busy time.Duration
	// Reconnects counts how often the camera was lost and opened again.
	Reconnects uint64
	// Route is empty until the camera has been opened.
	Route dmabuf.Route
	// Live is false for a source that waits for the pipeline, such as a file.
	Live bool
	// Results is the number of frames processed, and Expected the number that
	// the run will reach, or 0 if that is unknown.
	Results, Expected uint64
	// Drops counts lost frames by cause: "driver" (it had no free buffer, or lost
	// the frame itself), "stale" (a newer frame was ready), "corrupt" and
	// "abandoned" (the camera stopped or failed before it had the frame's result).
	Drops          map[string]uint64
	CPUCopiedBytes uint64
	// Overflowed counts the results in which a stage's buffers were full.
	Overflowed uint64
	// Latency holds "total", "process" and then each stage.
	Latency []Distribution
	// Zones and Lines are those of the camera's [Tracking].
	Zones []vision.ZoneCount
	Lines []vision.LineCount
}

// Distribution summarises one latency, to three significant digits.
type Distribution struct {
	Name                string
	Count               uint64
	P50, P99, P999, Max time.Duration
}

// OutputStats counts the results that a sink wrote, and those that it lost
// because its queue was full or for reasons of its own.
type OutputStats struct {
	Name             string
	Written, Dropped uint64
	// Problem is what keeps the sink from working at present.
	Problem error
}

// Stats returns the counters so far. Any goroutine may call it at any time.
func (p *Pipeline) Stats() (stats Stats) {
	for _, w := range *p.workers.Load() {
		camera := w.meter.snapshot()
		camera.GPU = w.camera.Capture.GPU
		camera.Busy = max(w.frameWork.duration(), w.hostWork.duration())
		camera.Zones, camera.Lines = w.follower.counts()
		stats.Cameras = append(stats.Cameras, camera)
	}
	for _, q := range *p.queues.Load() {
		stats.Outputs = append(stats.Outputs, q.stats())
	}
	return stats
}

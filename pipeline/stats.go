package pipeline

import (
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/vision"
)

// Stats is a snapshot of a pipeline's counters.
type Stats struct {
	// Cameras holds the cameras, and then the rigs.
	Cameras []CameraStats
	Outputs []OutputStats
	// RemovedOutputs holds the latest 32 outputs that dropped results and were then detached for good.
	RemovedOutputs []OutputStats
	// Run is that of the results.
	Run string
	// EventsLost counts the events that sinks will never get, by the sink's name. It includes sinks that
	// have been removed.
	EventsLost map[string]uint64
	// EventProblems says which events or counts have been lost, and what keeps them from being saved.
	EventProblems []error
}

// State says what a camera is doing.
type State string

// The states.
const (
	// Starting is the state of a camera until its first frame, and while a change restarts it.
	Starting State = "starting"
	// Running is the state of a camera that gives frames.
	Running State = "running"
	// Waiting is the state of a camera that is absent or silent, and is tried again.
	Waiting State = "waiting"
	// Ended is the state of a camera that has stopped without an error.
	Ended State = "ended"
	// Failed is the state of a camera that an error has stopped.
	Failed State = "failed"
)

// CameraStats counts one camera's frames, or one rig's groups, over all its epochs.
type CameraStats struct {
	Name string
	// Cameras names the cameras of a [Rig]. It is nil for a camera.
	Cameras []string
	Backend Backend
	// GPU is the index of the camera's GPU, on the backend [CUDA].
	GPU   int
	State State
	// Problem is why the camera is waited for, or has failed.
	Problem error
	// Warnings lists what makes its results incomplete at present.
	Warnings []Warning
	// Busy is how long the stages have been at their current frame. It is 0 while
	// the camera waits for a frame or for a sink.
	Busy time.Duration
	// Reconnects counts how often the camera was lost and opened again.
	Reconnects uint64
	// Epoch is the present value of [Result.Epoch].
	Epoch int
	// RawWidth and RawHeight are the size of the camera's own frames, or 0 until it has been opened.
	RawWidth, RawHeight int
	// Route is empty until the camera has been opened.
	Route dmabuf.Route
	// Live is false for a source that waits for the pipeline, such as a file.
	Live bool
	// HidesPixels is set if the camera has a blur stage.
	HidesPixels bool
	// Results is the number of frames processed.
	Results uint64
	// Expected is the number of results that the run will reach, or 0 if that is unknown.
	Expected uint64
	// Drops counts lost frames by cause:
	//   - "driver": it had no free buffer, or lost the frame itself.
	//   - "stale": a newer frame was ready.
	//   - "corrupt": the frame was flagged or short, or could not be decoded.
	//   - "abandoned": the camera stopped or failed before it had the frame's result.
	//   - "unmatched": only for a rig; the other cameras had no frame of the same instant.
	//
	// A rig counts each of its cameras' frames that it has dropped, and not those that the cameras have lost.
	Drops map[string]uint64
	// CPUCopiedBytes is how much of the frames the CPU has copied on their way to the GPU.
	CPUCopiedBytes uint64
	// Overflowed counts the results in which a stage's buffers were full.
	Overflowed uint64
	// Values holds the numbers that users' stages measured in the last frame.
	Values []vision.Value
	// Latency holds "total", "process" and then each stage.
	Latency []Distribution
	// Zones and Lines are those of the camera's [Tracking].
	Zones []vision.ZoneCount
	Lines []vision.LineCount
}

// Noun returns "camera" or "rig", for a message.
func (s *CameraStats) Noun() string {
	if len(s.Cameras) > 0 {
		return "rig"
	}
	return "camera"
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
	// EventsWaiting is how many events the sink is yet to deliver.
	EventsWaiting uint64
	// Problem is what keeps the sink from working at present.
	Problem error
}

// Stats returns the counters so far. Any goroutine may call it at any time.
func (p *Pipeline) Stats() Stats {
	events := p.journal.Status()
	stats := Stats{
		Run:           p.journal.Run(),
		EventsLost:    events.Lost,
		EventProblems: events.Problems,
	}
	for _, s := range p.cameras() {
		stats.Cameras = append(stats.Cameras, s.stats())
	}
	for _, output := range p.sinks.Stats() {
		stats.Outputs = append(stats.Outputs, OutputStats{
			Name:          output.Name,
			Written:       output.Written,
			Dropped:       output.Dropped,
			EventsWaiting: events.Waiting[output.Name],
			Problem:       output.Problem,
		})
	}
	for _, output := range p.sinks.Removed() {
		removed := OutputStats{Name: output.Name, Written: output.Written, Dropped: output.Dropped}
		stats.RemovedOutputs = append(stats.RemovedOutputs, removed)
	}
	return stats
}

func (s *supervisor) stats() CameraStats {
	counts := s.config.Tracking.zeroCounts()
	s.events.FillCounts(counts)

	stats := s.state.meter.snapshot()
	stats.GPU = s.config.Capture.GPU
	stats.HidesPixels = s.config.HidesPixels()
	stats.Zones = counts.Zones
	stats.Lines = counts.Lines
	if s.config.isRig() {
		s.config.team.addRigStats(&stats)
	}
	return stats
}

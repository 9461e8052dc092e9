package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/vision"
)

// Result is what the pipeline learned from one frame. Its memory is used again
// once every sink has seen it.
type Result struct {
	// Host is [Config.Host], the name of this machine, and Camera is [Camera.Name].
	Host, Camera string
	// Run is a random id that is the same for all results of a pipeline.
	Run string
	// EventsOnly is set if there is no frame, and the result only carries events that are overdue: the
	// camera has stopped or is silent, or the sink is closing. Sequence is then that of the next frame.
	// A sink of images never gets such a result.
	EventsOnly bool
	// Epoch counts the camera's reconnections and restarts.
	Epoch int
	// Sequence counts the frames captured in this epoch from 0, including the lost ones.
	Sequence uint64
	// CaptureNanos is the capture time on CLOCK_MONOTONIC, and Time the same
	// instant in UTC. Without a plausible timestamp, it is the time of dequeue.
	CaptureNanos int64
	Time         time.Time
	// Playback says where the frame lies in its file.
	Playback vision.Playback
	// Group is empty unless the result is a [Rig]'s. It lists the frames in the order of the rig's cameras, and
	// Skew is the time from the earliest to the latest. CaptureNanos is then the earliest frame's, Playback is the
	// first camera's, and Dropped and Sequence count the dropped frames of all the cameras.
	Group []GroupedFrame
	Skew  time.Duration
	// Width and Height are the size of the remapped image.
	Width, Height int
	// Intrinsics describes that image. It is nil without a calibration, and never changes.
	Intrinsics *vision.Intrinsics
	// FPS is the camera's nominal frame rate, or 0 if that is unknown.
	FPS float64
	// Live is false for a source that waits for the sinks, such as a file.
	Live    bool
	Backend Backend
	// GPU is the index of the camera's GPU, on the backend [CUDA].
	GPU int
	// Route is how the frame reached the backend.
	Route dmabuf.Route
	// Dropped is the number of this camera's frames that were lost, before or in the
	// sink's queue, since the sink's previous result from it.
	Dropped uint64
	// CPUCopiedBytes is how much of this frame the CPU copied on its way to the GPU.
	CPUCopiedBytes int
	Latency        Latency
	Detections     []vision.Detection
	// FieldPose is where the tags of a layout put the camera. It is empty unless HasFieldPose is set.
	HasFieldPose bool
	FieldPose    vision.FieldPose
	// Classes holds what classifiers say of the whole image, stage by stage, and each stage's best first.
	// A stage that has skipped the frame repeats its last answer.
	Classes []vision.Class
	// Segments holds the shares of the classes that the stage segment has found: those of the whole image and then
	// those of each zone, the largest first. A stage that has skipped the frame repeats its last shares.
	Segments []vision.Segment
	// Values holds the numbers that users' stages have measured, stage by stage.
	Values []vision.Value
	// Skipped names the stages that left this frame out, and so found nothing in it.
	Skipped []string
	// Overflowed names the stages whose buffers were full, so that detections may be missing.
	Overflowed []string
	// Held is what the skipped stages found when they last ran, for drawing. For a second, a tracked
	// box moves on at its velocity.
	Held []vision.Detection
	// Tracking is the camera's, or nil. It never changes.
	Tracking *Tracking
	// Events holds what happened at its zones and lines. A sink that takes no images gets every event,
	// in order. If it has fallen behind, these are events of earlier frames.
	Events []vision.Event
	// LastEvent is the number of the camera's last event so far, or 0.
	LastEvent uint64
	// Zones and Lines hold the camera's counts so far, including the events up to LastEvent. They are
	// in the order of Tracking's zones and lines.
	Zones []vision.ZoneCount
	Lines []vision.LineCount
	// A sink of images gets either Image or Frame, as its [View] says.
	Image Image
	Frame Frame
	// Tensors holds the stages' tensors, if the sink's [View] asks for them. Their memory is the image's.
	Tensors []vision.Tensor

	weak       weakDetections
	classRules []program.ClassRule
	journal    *journal.Camera
}

// Latency is how long a frame took, until its results were readable on the host.
type Latency struct {
	// Total runs from the driver's timestamp. It is negative if that timestamp
	// is implausible.
	Total time.Duration
	// Process runs from dequeue.
	Process time.Duration
	// Stages holds the time of each stage that was timed for this frame; see [Camera.TimeEvery].
	Stages []StageTime
}

// StageTime is one stage's part of the latency. On a GPU it is measured with
// CUDA events, and the transfers appear as "upload", "download" and "share".
type StageTime struct {
	Name string
	Time time.Duration
}

// seconds returns the frame's time by the source's own clock, which for a file has
// nothing to do with how fast it is read.
func (r *Result) seconds() float64 {
	if r.Playback.FromFile {
		return r.Playback.Elapsed.Seconds()
	}
	if r.Live {
		return float64(r.CaptureNanos) / 1e9
	}
	if len(r.Group) > 0 {
		// The rig's rate is that of its slowest camera, which has counted the fewest frames.
		slowest := slices.MinFunc(r.Group, func(a, b GroupedFrame) int { return cmp.Compare(a.Sequence, b.Sequence) })
		return float64(slowest.Sequence) / cmp.Or(r.FPS, camera.AssumedFPS)
	}
	return float64(r.Sequence) / cmp.Or(r.FPS, camera.AssumedFPS)
}

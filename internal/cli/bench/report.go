package bench

import (
	"image"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/pipeline"
)

// Report holds the figures of one run. Times are in microseconds.
type Report struct {
	Backend pipeline.Backend `json:"backend"`
	GPU     string           `json:"gpu,omitempty"`
	Threads int              `json:"threads"`
	// Source is set if the cameras opened a real source.
	Source string `json:"source,omitempty"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	// Codec is set if the source decodes a video. Format is then that of the decoded frames.
	Codec string `json:"codec,omitempty"`
	// Format is empty for a pipe whose format was not named.
	Format string  `json:"format"`
	FPS    float64 `json:"fps,omitempty"`
	// Floor is F, the median time of one DMA of the frame from pinned memory.
	Floor float64 `json:"floor_us,omitempty"`
	Cases []Case  `json:"cases"`
}

// Case holds the figures of one workload, over all its cameras.
type Case struct {
	Name    string       `json:"name"`
	Cameras int          `json:"cameras"`
	Route   dmabuf.Route `json:"route"`
	Frames  int          `json:"frames"`
	Dropped uint64       `json:"dropped"`
	Seconds float64      `json:"seconds"`

	// Times is the latency from dequeuing a frame until it is done.
	Times
	// Total is the latency from the frame's timestamp, so it includes waking up the camera's
	// thread. Only paced cameras have it.
	Total *Times `json:"total,omitempty"`
	// Floors is the median latency divided by the floor.
	Floors float64 `json:"p50_over_floor,omitempty"`
	// Stages holds each stage's median time, over the frames whose stages were timed.
	Stages map[string]float64 `json:"stages_p50_us"`

	Rate float64 `json:"frames_per_second"`
	// PerFloor is the number of frames that are done in the time of one floor.
	PerFloor float64 `json:"frames_per_floor,omitempty"`
	// Cores is the CPU time of the whole process divided by the elapsed time.
	Cores          float64 `json:"cpu_cores"`
	ResidentBytes  int64   `json:"resident_bytes"`
	PinnedBytes    int64   `json:"pinned_bytes"`
	GPUBytes       int64   `json:"gpu_bytes"`
	CPUCopiedBytes uint64  `json:"cpu_copied_bytes"`
	Detections     float64 `json:"detections_per_frame"`

	backend pipeline.Backend
	rawSize image.Point
}

// Times summarises a latency.
type Times struct {
	Median float64 `json:"p50_us"`
	P99    float64 `json:"p99_us"`
	Max    float64 `json:"max_us"`
}

func (c *Case) compareWithFloor(floor float64) {
	const microsecondsPerSecond = 1e6
	c.Floors = c.Median / floor
	c.PerFloor = c.Rate * floor / microsecondsPerSecond
}

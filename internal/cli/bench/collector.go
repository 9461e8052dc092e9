package bench

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/pipeline"
)

// collector is the sink that records the frames' times during the measurement window. The window
// opens when every camera has warmed up, and closes while all cameras still run. So it includes
// neither their start nor their end.
//
// The pipeline calls Write from one goroutine. Call summary after the pipeline has stopped.
type collector struct {
	// The window lasts for windowTime or, if that is 0, for windowFrames frames.
	windowFrames int
	windowTime   time.Duration
	// stop ends the run when the window closes.
	stop func()

	// warmUpResults counts each camera's results until all cameras have warmed up.
	warmUpResults map[string]int
	// warmUpLength is how many results each camera needs. The cameras of a case are all alike.
	warmUpLength int
	coldCameras  int
	// warm is closed when the window opens.
	warm chan struct{}

	openedAt time.Time
	// cpuAtOpen is the CPU time that the process had used when the window opened.
	cpuAtOpen time.Duration
	closed    bool

	result       Case
	processTimes []time.Duration
	totalTimes   []time.Duration
	stageTimes   map[string][]time.Duration
	detections   int
}

func newCollector(cameras, windowFrames int, windowTime time.Duration, stop func()) *collector {
	return &collector{
		windowFrames:  windowFrames,
		windowTime:    windowTime,
		stop:          stop,
		warmUpResults: map[string]int{},
		warmUpLength:  warmUpFrames,
		coldCameras:   cameras,
		warm:          make(chan struct{}),
		result:        Case{Cameras: cameras},
		stageTimes:    map[string][]time.Duration{},
	}
}

func (c *collector) Write(r *pipeline.Result) error {
	if c.closed {
		return nil
	}
	if c.coldCameras > 0 {
		return c.countWarmUp(r)
	}

	c.add(r)
	if c.windowIsOver() {
		return c.closeWindow()
	}
	return nil
}

func (c *collector) Close() error {
	return nil
}

func (c *collector) countWarmUp(r *pipeline.Result) error {
	c.warmUpLength = warmUpFrames
	if r.Live && r.Backend == pipeline.CUDA {
		c.warmUpLength = pacedWarmUpFrames
	}

	c.warmUpResults[r.Camera]++
	if c.warmUpResults[r.Camera] == c.warmUpLength {
		c.coldCameras--
	}
	if c.coldCameras > 0 {
		return nil
	}
	return c.openWindow()
}

func (c *collector) openWindow() error {
	close(c.warm)
	c.openedAt = time.Now()

	cpu, err := cpuTime()
	if err != nil {
		return err
	}
	c.cpuAtOpen = cpu
	return nil
}

func (c *collector) add(r *pipeline.Result) {
	c.result.backend = r.Backend
	c.result.Route = r.Route
	c.result.Dropped += r.Dropped
	c.result.CPUCopiedBytes += uint64(r.CPUCopiedBytes)
	c.detections += len(r.Detections)

	c.processTimes = append(c.processTimes, r.Latency.Process)
	// The total latency means nothing for a camera that is not paced, because its frames are ready
	// long before they are dequeued.
	if r.Live && r.Latency.Total >= 0 {
		c.totalTimes = append(c.totalTimes, r.Latency.Total)
	}
	for _, stage := range r.Latency.Stages {
		c.stageTimes[stage.Name] = append(c.stageTimes[stage.Name], stage.Time)
	}
}

func (c *collector) windowIsOver() bool {
	if c.windowTime > 0 {
		return time.Since(c.openedAt) >= c.windowTime
	}
	return len(c.processTimes) >= c.windowFrames
}

func (c *collector) closeWindow() error {
	// The cameras are stopped last, so that their memory is still there to be measured.
	defer c.stop()

	c.closed = true
	c.result.Seconds = time.Since(c.openedAt).Seconds()

	cpu, err := cpuTime()
	if err != nil {
		return err
	}
	c.result.Cores = (cpu - c.cpuAtOpen).Seconds() / c.result.Seconds

	c.result.GPUBytes, c.result.PinnedBytes = cuda.Memory()
	c.result.ResidentBytes, err = residentBytes(os.Getpid())
	return err
}

func (c *collector) summary(name string) (Case, error) {
	if !c.closed {
		return Case{}, fmt.Errorf("the cameras ended before their time; a case needs %d frames to warm up, "+
			"and then those that --frames or --seconds asks for", c.warmUpLength)
	}

	frames := len(c.processTimes)
	result := c.result
	result.Name = name
	result.Frames = frames
	result.Rate = float64(frames) / result.Seconds
	result.Detections = float64(c.detections) / float64(frames)
	result.Times = summarize(c.processTimes)
	if len(c.totalTimes) > 0 {
		result.Total = new(summarize(c.totalTimes))
	}

	result.Stages = map[string]float64{}
	for stage, times := range c.stageTimes {
		result.Stages[stage] = percentile(times, 50)
	}
	return result, nil
}

func summarize(times []time.Duration) Times {
	return Times{
		Median: percentile(times, 50),
		P99:    percentile(times, 99),
		Max:    percentile(times, 100),
	}
}

// percentile uses the nearest-rank method, and returns microseconds. It sorts times in place.
func percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	rank := (len(times)*percent + 99) / 100
	return float64(times[rank-1]) / float64(time.Microsecond)
}

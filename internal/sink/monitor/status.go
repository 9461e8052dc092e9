package monitor

import (
	"encoding/json"
	"math"
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/sink/wire"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// Status is the state of a run, as /api/v1/status returns it.
type Status struct {
	Host    string           `json:"host"`
	Version string           `json:"version"`
	Run     string           `json:"run"`
	Started time.Time        `json:"started"`
	Backend pipeline.Backend `json:"backend"`
	Health  Health           `json:"health"`
	Cameras []Camera         `json:"cameras"`
	Sinks   []Sink           `json:"sinks"`
	Reloads Reloads          `json:"reloads"`
}

// Camera is the state of one camera. Width and Height are the size of the remapped image, and are 0
// until the first result. RawWidth and RawHeight are the size of the camera's own frames. Only a rig
// has Cameras.
type Camera struct {
	Name           string            `json:"name"`
	Cameras        []string          `json:"cameras,omitempty"`
	State          pipeline.State    `json:"state"`
	Error          string            `json:"error,omitempty"`
	Warnings       []Warning         `json:"warnings,omitempty"`
	Route          dmabuf.Route      `json:"route"`
	GPU            *int              `json:"gpu,omitempty"`
	Width          int               `json:"width"`
	Height         int               `json:"height"`
	RawWidth       int               `json:"raw_width"`
	RawHeight      int               `json:"raw_height"`
	Epoch          int               `json:"epoch"`
	Intrinsics     json.RawMessage   `json:"intrinsics,omitempty"`
	Blurred        bool              `json:"blurred,omitempty"`
	Results        uint64            `json:"results"`
	Drops          map[string]uint64 `json:"drops"`
	CPUCopiedBytes uint64            `json:"cpu_copied_bytes"`
	Reconnects     uint64            `json:"reconnects"`
	Zones          []Zone            `json:"zones,omitempty"`
	Lines          []Line            `json:"lines,omitempty"`

	// FPS and Latency cover the last ten seconds, or a slow camera's last two frames. Latency holds total,
	// process and then the stages, but leaves out any that was not measured in that time.
	FPS     float64   `json:"fps"`
	Latency []Latency `json:"latency"`
}

// Warning is a reason why a camera makes the health degraded.
type Warning struct {
	Cause   pipeline.WarningCause `json:"cause"`
	Message string                `json:"message"`
}

// Latency summarises the recent samples of one latency. Times are in microseconds.
type Latency struct {
	Name   string  `json:"name"`
	Frames int     `json:"frames"`
	P50    float64 `json:"p50_us"`
	P99    float64 `json:"p99_us"`
	Max    float64 `json:"max_us"`
	// Skipped is how many of the frames of the process latency a stage has left out. Frames does not
	// tell that, because a GPU times the stages of only some frames.
	Skipped int `json:"skipped,omitempty"`
}

// Sink is the state of one sink.
type Sink struct {
	Name          string `json:"name"`
	Written       uint64 `json:"written"`
	Dropped       uint64 `json:"dropped"`
	EventsWaiting uint64 `json:"events_waiting"`
	EventsLost    uint64 `json:"events_lost"`
	Error         string `json:"error,omitempty"`
}

// Reloads counts the reloads of the config. If the last one was refused, Error says why.
type Reloads struct {
	Applied uint64 `json:"applied"`
	Refused uint64 `json:"refused"`
	Error   string `json:"error,omitempty"`
}

// Status returns the current state of the run.
func (m *Monitor) Status() Status {
	stats := m.options.Stats()

	// The lists are not nil, so that JSON shows them as [] when they are empty.
	status := Status{
		Host:    m.options.Host,
		Version: m.options.Version,
		Run:     stats.Run,
		Started: m.started.UTC(),
		Health:  m.healthOf(stats),
		Cameras: []Camera{},
		Sinks:   []Sink{},
		Reloads: m.reloadCounts(),
	}
	for _, camera := range stats.Cameras {
		// All cameras have the same backend.
		status.Backend = camera.Backend
		status.Cameras = append(status.Cameras, m.cameraStatus(camera))
	}
	for _, output := range stats.Outputs {
		status.Sinks = append(status.Sinks, Sink{
			Name:          output.Name,
			Written:       output.Written,
			Dropped:       output.Dropped,
			EventsWaiting: output.EventsWaiting,
			EventsLost:    stats.EventsLost[output.Name],
			Error:         errorText(output.Problem),
		})
	}
	return status
}

func (m *Monitor) cameraStatus(stats pipeline.CameraStats) Camera {
	history := m.snapshot(stats.Name)
	camera := Camera{
		Name:           stats.Name,
		Cameras:        stats.Cameras,
		State:          stats.State,
		Error:          errorText(stats.Problem),
		Route:          stats.Route,
		Width:          history.width,
		Height:         history.height,
		RawWidth:       stats.RawWidth,
		RawHeight:      stats.RawHeight,
		Epoch:          stats.Epoch,
		Blurred:        stats.HidesPixels,
		Results:        stats.Results,
		Drops:          stats.Drops,
		CPUCopiedBytes: stats.CPUCopiedBytes,
		Reconnects:     stats.Reconnects,
		Zones:          zonesOf(stats),
		Lines:          linesOf(stats),
		Latency:        []Latency{},
	}
	for _, warning := range stats.Warnings {
		camera.Warnings = append(camera.Warnings, Warning(warning))
	}
	if stats.Backend == pipeline.CUDA {
		camera.GPU = &stats.GPU
	}
	if history.intrinsics != nil {
		camera.Intrinsics = wire.AppendIntrinsics(nil, history.intrinsics)
	}

	for _, latency := range history.latencies {
		// Every frame has a process latency, so its samples give the frame rate. The rate must be
		// taken before summarize reorders them.
		if latency.name == processLatency && camera.State == pipeline.Running {
			camera.FPS = roundRate(samplesPerSecond(latency.samples))
		}
		if len(latency.samples) > 0 {
			summary := summarize(latency.name, latency.samples)
			summary.Skipped = history.skipped[latency.name]
			camera.Latency = append(camera.Latency, summary)
		}
	}
	return camera
}

// roundRate keeps two decimals, or five of a rate below 1.
func roundRate(fps float64) float64 {
	if fps < 1 {
		return math.Round(1e5*fps) / 1e5
	}
	return math.Round(100*fps) / 100
}

// historySnapshot is a copy of a [cameraHistory], with only the samples of the last window.
type historySnapshot struct {
	width      int
	height     int
	intrinsics *vision.Intrinsics
	latencies  []recentSamples
	// skipped counts the frames that each stage has left out.
	skipped map[string]int
}

type recentSamples struct {
	name    string
	samples []sample
}

// snapshot copies a camera's history, so that its samples can be sorted without blocking Write. The
// copy is empty for a camera that has had no result yet.
func (m *Monitor) snapshot(camera string) historySnapshot {
	m.mu.Lock()
	defer m.mu.Unlock()

	history := m.cameras[camera]
	if history == nil {
		return historySnapshot{}
	}

	snapshot := historySnapshot{
		width:      history.width,
		height:     history.height,
		intrinsics: history.intrinsics,
		skipped:    map[string]int{},
	}
	process := m.seriesNamed(history, camera, processLatency)
	windowStart := process.windowStart(clock.Now())
	for _, s := range history.latencies {
		snapshot.latencies = append(snapshot.latencies, recentSamples{name: s.name, samples: s.since(windowStart)})
	}
	for stage, skips := range history.skips {
		snapshot.skipped[stage] = len(skips.since(windowStart))
	}
	return snapshot
}

// errorText returns an error's message, or "" for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

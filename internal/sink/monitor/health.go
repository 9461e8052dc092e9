package monitor

import (
	"fmt"
	"time"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/pipeline"
)

// StuckAfter is how long one frame, or one call to the GPU, may take before it counts as hung.
const StuckAfter = 5 * time.Second

// Verdict is the overall health of a run.
type Verdict string

const (
	// OK means that everything works.
	OK Verdict = "ok"
	// Degraded means that the cameras are there, but some of their results or events go missing, or that
	// the last reload was refused.
	Degraded Verdict = "degraded"
	// Failing means that a camera or the GPU does not work.
	Failing Verdict = "failing"
)

// Health is a verdict with its reasons.
type Health struct {
	Status   Verdict  `json:"status"`
	Problems []string `json:"problems"`
}

// addProblem adds a reason, and lowers the status to verdict unless it is worse already.
func (h *Health) addProblem(verdict Verdict, problem string) {
	if h.Status != Failing {
		h.Status = verdict
	}
	h.Problems = append(h.Problems, problem)
}

// Health returns the current health of the run.
func (m *Monitor) Health() Health {
	return m.healthOf(m.options.Stats())
}

func (m *Monitor) healthOf(stats pipeline.Stats) Health {
	// The list is not nil, so that JSON shows it as [] when it is empty.
	health := Health{Status: OK, Problems: []string{}}

	// Warnings come first, because systemd's status line shows only the last problem.
	for _, camera := range stats.Cameras {
		for _, warning := range camera.Warnings {
			health.addProblem(Degraded, fmt.Sprintf("%s %s: %s", camera.Noun(), camera.Name, warning.Message))
		}
	}

	if m.options.Fallback != "" {
		health.addProblem(Failing, m.options.Fallback)
	}
	if err := checkStuck(stats, StuckAfter); err != nil {
		health.addProblem(Failing, err.Error())
	}
	for _, camera := range stats.Cameras {
		if camera.Problem == nil {
			continue
		}
		verdict := Failing
		if len(camera.Cameras) > 0 && camera.State == pipeline.Waiting {
			// Nothing is wrong with a rig that waits for its cameras.
			verdict = Degraded
		}
		health.addProblem(verdict, fmt.Sprintf("%s %s: %v", camera.Noun(), camera.Name, camera.Problem))
	}

	for _, output := range stats.Outputs {
		if output.Problem != nil {
			health.addProblem(Degraded, fmt.Sprintf("sink %s: %v", output.Name, output.Problem))
		}
	}
	for _, problem := range stats.EventProblems {
		health.addProblem(Degraded, problem.Error())
	}
	if reason := m.reloadCounts().Error; reason != "" {
		health.addProblem(Degraded, "the last reload was refused: "+reason)
	}
	return health
}

// Stuck returns an error if a frame, or a call to the GPU, has been in progress for longer than limit.
// Time spent waiting for a camera or for a sink does not count.
func (m *Monitor) Stuck(limit time.Duration) error {
	return checkStuck(m.options.Stats(), limit)
}

func checkStuck(stats pipeline.Stats, limit time.Duration) error {
	const precision = 100 * time.Millisecond

	for _, camera := range stats.Cameras {
		if camera.Busy > limit {
			return fmt.Errorf("%s %s has been at one frame for %s", camera.Noun(), camera.Name, camera.Busy.Round(precision))
		}
	}
	if busy, gpu := cuda.Busy(); busy > limit {
		return fmt.Errorf("GPU %d has not answered for %s", gpu, busy.Round(precision))
	}
	return nil
}

package pipeline

import (
	"fmt"
	"time"

	"github.com/zerocam/zerocam/internal/camera"
)

// Warning is a reason why a camera's results are incomplete, although it has not failed.
type Warning struct {
	Cause WarningCause
	// Message gives the details and the remedy.
	Message string
}

// WarningCause is the kind of a [Warning].
type WarningCause string

// The causes.
const (
	// HeavyDrops means that the camera has lost many of its recent frames.
	HeavyDrops WarningCause = "drops"
	// Stalled means that the source or its decoder has given no frame for too long.
	Stalled WarningCause = "stalled"
	// CannotCount means that some zones or lines can never give an event.
	CannotCount WarningCause = "zones"
)

const (
	// The frames of the last dropPeriods periods decide whether drops are heavy. A period is a second, or
	// minPeriodFrames frames if those take longer.
	dropPeriods     = 5
	minPeriodFrames = 10
	// Drops are heavy if there are at least minHeavyDrops, and they exceed one of these shares of the
	// frames. Stale frames are allowed more, as it is common to run a model at half of a camera's rate.
	minHeavyDrops  = 10
	maxFaultyShare = 0.2
	maxLostShare   = 0.6
)

// recentFrames counts a camera's frames of the last few periods.
type recentFrames struct {
	// slowPeriod is the time of minPeriodFrames frames, or 0 if that is unknown.
	slowPeriod time.Duration
	periods    [dropPeriods]periodOfFrames
}

type periodOfFrames struct {
	number  int64
	results uint64
	lost    camera.Drops
}

// setRate takes the camera's frame rate, or 0 if that is unknown.
func (r *recentFrames) setRate(fps float64) {
	var slowPeriod time.Duration
	if fps > 0 {
		slowPeriod = time.Duration(minPeriodFrames / fps * float64(time.Second))
	}
	if slowPeriod != r.slowPeriod {
		*r = recentFrames{slowPeriod: slowPeriod}
	}
}

// periodAt returns the number of the period in which a time lies. The time is in nanoseconds.
func (r *recentFrames) periodAt(now int64) int64 {
	return now / int64(max(r.slowPeriod, time.Second))
}

// add counts a result and the frames that were lost before it.
func (r *recentFrames) add(now int64, lost camera.Drops) {
	number := r.periodAt(now)
	current := &r.periods[number%dropPeriods]
	if current.number != number {
		*current = periodOfFrames{number: number}
	}
	current.results++
	current.lost.Add(lost)
}

// dropCauses holds the end of the warning of heavy drops, for each kind of drop.
type dropCauses struct {
	driver  string
	corrupt string
	stale   string
}

const unmatchedCause = "as unmatched; synchronise the cameras, check their own drops, or raise tolerance"

func dropCausesOf(info camera.Info) dropCauses {
	if info.Remote {
		return dropCauses{
			driver:  "before decoding; check the network and the machine's load, or choose the camera's smaller stream",
			corrupt: "as corrupt; check the network, use transport: tcp, or shorten the camera's key frame interval",
			stale:   "as stale, because the stages are too slow; lower the camera's frame rate, or give them less to do",
		}
	}
	return dropCauses{
		driver:  "by the driver; check the bus's bandwidth and the machine's load, or choose a smaller mode",
		corrupt: "as corrupt; check the cable and the bus's bandwidth",
		stale:   "as stale, because the stages are too slow; lower fps, or give them less to do",
	}
}

// heavyDrops describes the recent drops if they are heavy, and returns "" otherwise.
func (r *recentFrames) heavyDrops(now int64, causes dropCauses) string {
	var frames uint64
	var lost camera.Drops
	for _, period := range r.periods {
		if r.periodAt(now)-period.number < dropPeriods {
			frames += period.results + period.lost.Total()
			lost.Add(period.lost)
		}
	}

	share := func(count uint64) float64 { return float64(count) / float64(frames) }
	isHeavy := share(lost.Driver+lost.Corrupt+lost.Unmatched) > maxFaultyShare || share(lost.Total()) > maxLostShare
	if lost.Total() < minHeavyDrops || !isHeavy {
		return ""
	}

	var cause string
	switch max(lost.Driver, lost.Stale, lost.Corrupt, lost.Unmatched) {
	case lost.Unmatched:
		cause = unmatchedCause
	case lost.Driver:
		cause = causes.driver
	case lost.Corrupt:
		cause = causes.corrupt
	default:
		cause = causes.stale
	}
	return fmt.Sprintf("%.0f%% of its frames are dropped, most of them %s", 100*share(lost.Total()), cause)
}

// warnings returns the camera's present warnings. The caller holds m.mu.
func (m *meter) warnings(now int64) []Warning {
	var warnings []Warning
	add := func(cause WarningCause, message string) {
		if message != "" {
			warnings = append(warnings, Warning{Cause: cause, Message: message})
		}
	}

	if m.stats.State == Running {
		add(HeavyDrops, m.recent.heavyDrops(now, m.dropCauses))
	}
	if m.stats.State == Running || m.stats.State == Starting {
		add(Stalled, m.stall())
	}
	add(CannotCount, m.cannotCount)
	return warnings
}

// A source is stalled after the longer of these without a frame.
const (
	stallTime   = 5 * time.Second
	stallFrames = 10
)

// stallLimit returns how long a camera may give no frame, or 0 if that may be any time.
func stallLimit(info camera.Info) time.Duration {
	if info.Triggered {
		return 0
	}
	limit := max(stallTime, info.Timeout)
	if info.Live && info.FPS > 0 {
		limit = max(limit, time.Duration(stallFrames/info.FPS*float64(time.Second)))
	}
	return limit
}

// stall describes the wait for the source if that has been too long, and returns "" otherwise.
func (m *meter) stall() string {
	if m.decoderStall != nil {
		if err := m.decoderStall(); err != nil {
			return err.Error()
		}
	}

	waited := m.sourceWait.elapsed()
	if m.stallAfter == 0 || waited <= m.stallAfter {
		return ""
	}
	return fmt.Sprintf("the source or its decoder has given no frame for %s", waited.Round(time.Second))
}

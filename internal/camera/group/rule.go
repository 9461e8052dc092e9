package group

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/zerocam/zerocam/internal/camera"
)

// none stands for no camera.
const none = -1

// tighterShare keeps jitter from dropping frames when two groupings are about equally good. A frame gives
// way to its successor only if that lowers the skew by more than one part in so many of a frame interval.
const tighterShare = 8

// rule decides whether frames, one of each camera, show the same instant.
type rule struct {
	tolerance time.Duration
	paces     []pace
}

// pace predicts the time from one frame of a camera to its next.
type pace struct {
	// nominal is the interval that the camera states. It is 0 for a triggered camera.
	nominal time.Duration
	// last is the time of the latest frame. gaps holds the times between the latest few, in no order.
	last   time.Duration
	gaps   [4]time.Duration
	frames int
}

func (p *pace) noteFrame(at time.Duration) {
	if p.frames > 0 {
		p.gaps[p.frames%len(p.gaps)] = at - p.last
	}
	p.last = at
	p.frames++
}

// interval returns 0 if nothing tells when the next frame comes. It allows for a camera that is slower than
// it says, as a webcam is in dim light, and is not misled by a few lost frames.
func (p *pace) interval() time.Duration {
	if p.nominal == 0 {
		return 0
	}
	return max(p.nominal, slices.Min(p.gaps[:]))
}

// newRule returns the rule for some cameras. If tolerance is 0, it follows from their frame rates.
func newRule(cameras []camera.Info, tolerance time.Duration) rule {
	r := rule{tolerance: cmp.Or(tolerance, defaultTolerance(cameras))}
	for _, info := range cameras {
		var p pace
		if !info.Triggered {
			p.nominal = intervalOf(info)
		}
		r.paces = append(r.paces, p)
	}
	return r
}

func intervalOf(info camera.Info) time.Duration {
	return time.Duration(float64(time.Second) / cmp.Or(info.FPS, camera.AssumedFPS))
}

// defaultTolerance returns the least tolerance with which free-running cameras form groups, however their
// frames lie to each other. It is less than a frame interval, so it keeps the instants of synchronised
// cameras apart.
//
// The frames of n cameras divide an interval into n gaps. A group can leave out the longest, which is at
// least 1/n of the interval. The slowest camera only sets how often there is a group, so the interval that
// matters is the second longest.
func defaultTolerance(cameras []camera.Info) time.Duration {
	var intervals []time.Duration
	for _, info := range cameras {
		intervals = append(intervals, intervalOf(info))
	}
	slices.Sort(intervals)

	n := time.Duration(len(intervals))
	return intervals[n-2] * (n - 1) / n
}

// unmatched takes the time of each camera's oldest waiting frame. It returns the camera whose frame
// belongs to no group, or none if the frames are a group.
func (r *rule) unmatched(times []time.Duration) int {
	oldest := slices.Index(times, slices.Min(times))
	skew := skewOf(times)
	if skew > r.tolerance {
		return oldest
	}

	// With a lost frame, or with more than two cameras, a tighter group can lie just ahead.
	margin := r.paces[oldest].interval() / tighterShare
	for _, cut := range times {
		if r.skewAfter(times, cut) < skew-margin {
			return oldest
		}
	}
	return none
}

// skewAfter returns the skew to expect if each frame up to a time gives way to its camera's next one.
func (r *rule) skewAfter(times []time.Duration, cut time.Duration) time.Duration {
	earliest := time.Duration(math.MaxInt64)
	latest := time.Duration(math.MinInt64)
	for i, t := range times {
		if t <= cut {
			interval := r.paces[i].interval()
			if interval == 0 {
				return math.MaxInt64
			}
			t += interval
		}
		earliest = min(earliest, t)
		latest = max(latest, t)
	}
	return latest - earliest
}

func skewOf(times []time.Duration) time.Duration {
	return slices.Max(times) - slices.Min(times)
}

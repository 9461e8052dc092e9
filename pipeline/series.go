package pipeline

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// longest is where the histograms end. The maximum is kept exactly.
const longest = 10 * time.Minute

type series struct {
	name      string
	histogram *hdrhistogram.Histogram
	max       time.Duration
}

func newSeries(name string) *series {
	const resolution, digits = 16 * time.Nanosecond, 3
	return &series{name: name, histogram: hdrhistogram.New(int64(resolution), int64(longest), digits)}
}

func (s *series) add(d time.Duration) {
	s.max = max(s.max, d)
	// The only error is a value out of range, which the clamp rules out.
	_ = s.histogram.RecordValue(int64(min(max(d, 0), longest)))
}

func (s *series) summary() Distribution {
	at := func(percent float64) time.Duration {
		return min(time.Duration(s.histogram.ValueAtPercentile(percent)), s.max)
	}
	return Distribution{s.name, uint64(s.histogram.TotalCount()), at(50), at(99), at(99.9), s.max}
}

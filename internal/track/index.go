package track

import (
	"cmp"
	"math"
	"slices"
)

// index finds the tracks near a box, so that a crowd is not compared pair by pair.
type index struct {
	reaches []reach // from left to right
	widest  float64
	found   []int
}

// reach holds all that a box must touch to have a gain with a track.
type reach struct {
	low, high [2]float64
	track     int
}

func (x *index) build(tracks []*Track) {
	x.reaches, x.widest = x.reaches[:0], 0
	for i, t := range tracks {
		// The detection is grown by as much as the track.
		r := reach{track: i}
		r.low, r.high = t.predicted.grown(2 * t.leeway()).edges()
		if t.rested {
			low, high := t.filter.edges()
			r.low, r.high = [2]float64{min(r.low[0], low[0]), min(r.low[1], low[1])}, [2]float64{max(r.high[0], high[0]), max(r.high[1], high[1])}
		}
		if width := r.high[0] - r.low[0]; !math.IsNaN(width) {
			x.reaches, x.widest = append(x.reaches, r), max(x.widest, width)
		}
	}
	slices.SortFunc(x.reaches, func(a, b reach) int { return cmp.Compare(a.low[0], b.low[0]) })
}

// near returns indices of tracks, in order. They are valid until the next call.
func (x *index) near(b Box) []int {
	low, high := b.edges()
	first, _ := slices.BinarySearchFunc(x.reaches, low[0]-x.widest, func(r reach, left float64) int { return cmp.Compare(r.low[0], left) })
	x.found = x.found[:0]
	for i := first; i < len(x.reaches) && x.reaches[i].low[0] <= high[0]; i++ {
		if r := &x.reaches[i]; r.low[1] <= high[1] && r.high[1] >= low[1] && r.high[0] >= low[0] {
			x.found = append(x.found, r.track)
		}
	}
	slices.Sort(x.found)
	return x.found
}

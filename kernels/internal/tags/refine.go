package tags

// refine.cuh is the twin of this file.

// Each side is probed in so many places, or for a long one in a multiple of them.
const probesPerSide, mostRounds = 16, 4

// probe finds the edge near a place: the middle of the rise along a normal, in steps
// of half a pixel.
func (t *twin) probe(place, normal vector) (offset float32, found bool) {
	steps := 2 * int(t.decimate+1)
	var recent [4]float32
	var sum, weight float32
	for i := -steps - 2; i <= steps+2; i++ {
		v := t.picture.at(place.plus(normal.times(float32(i) / 2)))
		if rise := v - recent[0]; i >= 2-steps && rise > 0 {
			sum, weight = sum+rise*rise*float32(i-2), weight+rise*rise
		}
		recent = [4]float32{recent[1], recent[2], recent[3], v}
	}
	return sum / (2 * weight), weight > 0
}

// trend sums up the probes of a side: their places along it, and their offsets.
type trend struct{ n, t, offset, tt, both float32 }

func (s trend) plus(o trend) trend {
	return trend{s.n + o.n, s.t + o.t, s.offset + o.offset, s.tt + o.tt, s.both + o.both}
}

// refine moves the sides onto the edges, unless that spoils the quad.
func (t *twin) refine(q *quad, inside int32) {
	var sides [4]line
	for i, start := range q {
		side := q[(i+1)%4].minus(start)
		length := side.length()
		middle, along := start.plus(side.times(0.5)), side.times(1/length)
		normal := vector{along.y, -along.x}.times(float32(3 - 2*inside)) // towards white
		rounds := 1 + int(within(length/64, mostRounds-1))
		var s trend
		for lane := range probesPerSide {
			var own trend
			for round := range rounds {
				at := (float32(lane*rounds+round+1)/float32(probesPerSide*rounds+1) - 0.5) * max(length-Inset, length/2)
				if offset, found := t.probe(middle.plus(along.times(at)), normal); found {
					own = own.plus(trend{1, at, offset, at * at, at * offset})
				}
			}
			s = s.plus(own)
		}
		slope := (s.n*s.both - s.t*s.offset) / (s.n*s.tt - s.t*s.t)
		turned := along.plus(normal.times(slope))
		sides[i] = line{middle.plus(normal.times((s.offset - slope*s.t) / s.n)), turned.times(1 / turned.length())}
	}
	if refined, convex := enclose(&sides, t.minArea); convex {
		*q = refined
	}
}

var Inset float32 = 2

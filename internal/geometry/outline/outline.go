// Package outline turns a grid of samples into one polygon around the places where they exceed 0.
//
// Start at [Tracer.Append]. grid.go clips the samples, ring.go follows each closed line with marching
// squares, and join.go makes one polygon of the lines.
package outline

import (
	"cmp"
	"slices"
)

const (
	// MaxVertices is the most vertices that a polygon has.
	MaxVertices = 1024
	// MaxRings is the most parts and holes that a polygon has. The largest are kept.
	MaxRings = 64
	// minRingShare is the least area of a part or a hole, as a share of the largest part's.
	minRingShare = 0.001

	// An edge of the polygon may on average lie this far from the true line: a share of the width plus the
	// height, but at most a share of the distance between two samples.
	relativeTolerance = 0.0006
	maxTolerance      = 0.1
)

// Samples is a grid of at least 2 by 2 values, between which a function is linear.
type Samples struct {
	// Values holds the rows one after another. The value in column x of row y lies at the point (x, y).
	Values []int16
	Width  int
	// Left, Top, Right and Bottom bound the polygon. Each lies between the outermost two columns or rows on
	// its side.
	Left, Top, Right, Bottom float32
}

// vertex is a struct because Go keeps a small struct in registers, but not an array.
type vertex struct {
	x, y float32
}

// Tracer reuses its memory, so it allocates nothing once it has seen its largest input. The zero value is
// ready to use.
type Tracer struct {
	grid     grid
	rings    []ring
	vertices []vertex // of all the rings
	joined   []vertex
}

// Append appends the vertices of the polygon, or nothing if no sample within the bounds exceeds 0.
//
// Each further part and each hole is joined to the rest by an edge that is walked there and back. Holes run the
// other way round. So both of the usual rules for filling a polygon give the same area.
func (t *Tracer) Append(polygon [][2]float32, samples Samples) [][2]float32 {
	tolerance := min(relativeTolerance*float32(samples.Width+len(samples.Values)/samples.Width), maxTolerance)
	for {
		t.grid.load(samples)
		t.findRings(tolerance)
		t.keepLargestRings()
		if t.countVertices() <= MaxVertices {
			break
		}
		tolerance *= 2
	}

	t.joined = t.joined[:0]
	for _, r := range t.rings {
		t.joined = join(t.joined, t.vertices[r.start:r.end])
	}
	for _, v := range t.joined {
		polygon = append(polygon, [2]float32{v.x, v.y})
	}
	return polygon
}

// keepLargestRings sorts the rings by falling area, and removes the specks.
func (t *Tracer) keepLargestRings() {
	slices.SortStableFunc(t.rings, func(a, b ring) int { return cmp.Compare(b.area, a.area) })
	for i, r := range t.rings {
		if i == MaxRings || r.area < minRingShare*t.rings[0].area {
			t.rings = t.rings[:i]
			return
		}
	}
}

func (t *Tracer) countVertices() int {
	count := 0
	for _, r := range t.rings {
		count += r.end - r.start + verticesPerJoin
	}
	return count
}

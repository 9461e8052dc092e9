package outline

import (
	"math"
	"slices"
)

// verticesPerJoin counts the ends of a joining edge, each of which the polygon has a second time.
const verticesPerJoin = 2

// join adds a ring to a polygon, where the two are closest.
func join(polygon, ring []vertex) []vertex {
	if len(polygon) == 0 {
		return append(polygon, ring...)
	}

	from, to := closestPair(polygon, ring)

	// The polygon goes from its own vertex to the ring, once around that, and back.
	added := len(ring) + verticesPerJoin
	polygon = slices.Grow(polygon, added)[:len(polygon)+added]
	copy(polygon[from+added:], polygon[from:])
	gap := polygon[from+1:]
	copied := copy(gap, ring[to:])
	copy(gap[copied:], ring[:to+1])
	return polygon
}

// closestPair returns the index of a vertex in each of two lists.
func closestPair(first, second []vertex) (inFirst, inSecond int) {
	least := float32(math.Inf(1))
	for i, a := range first {
		for j, b := range second {
			distance := squaredDistance(a, b)
			if distance < least {
				least = distance
				inFirst = i
				inSecond = j
			}
		}
	}
	return inFirst, inSecond
}

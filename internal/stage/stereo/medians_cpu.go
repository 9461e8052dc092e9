package stereo

import (
	"slices"

	"github.com/zerocam/zerocam/internal/stage/typed"
)

// These mirror the constants in medians.cuh.
const (
	filterRadius = 2
	filterSide   = 2*filterRadius + 1
	// A median counts only if this many pixels of its window are within one pixel of it.
	minSupport = 8
)

// dropOccluded is the CPU version of checked_winner, for some rows. It forgets a pixel's disparity if
// another pixel has a better claim to its match.
func (m *matcher) dropOccluded(first, end int) {
	width := int(m.paddedWidth)
	for y := first; y < end; y++ {
		winners := typed.View[uint16](m.winners)[y*width:][:width]
		claims := typed.View[int32](m.claims)[y*width:][:width]

		for x, fine := range winners {
			whole := (int(fine) + subpixels/2) / subpixels
			if fine == unknown || whole > x {
				continue
			}
			claimed := int(claims[x-whole] & 0xFFFF)
			if claimed < whole-1 || claimed > whole+1 {
				winners[x] = unknown
			}
		}
	}
}

// writeMedians is the CPU version of the rest of stereo_medians, for some rows.
func (m *matcher) writeMedians(first, end int) {
	medians := typed.View[uint16](m.medians)
	for y := first; y < end; y++ {
		for x := range int(m.width) {
			medians[m.medianIndex(x, y)] = uint16(m.supportedMedian(x, y))
		}
	}
}

// supportedMedian returns the median of the known disparities around a pixel. It returns unknown if too few of
// them agree with it.
func (m *matcher) supportedMedian(x, y int) int {
	winners := typed.View[uint16](m.winners)
	left := max(x-filterRadius, 0)
	right := min(x+filterRadius+1, int(m.width))
	bottom := min(y+filterRadius+1, int(m.height))

	known := make([]int, 0, filterSide*filterSide)
	for row := max(y-filterRadius, 0); row < bottom; row++ {
		for _, fine := range winners[row*int(m.paddedWidth):][left:right] {
			if fine != unknown {
				known = append(known, int(fine))
			}
		}
	}
	if len(known) < minSupport {
		return unknown
	}

	slices.Sort(known)
	median := known[(len(known)-1)/2]
	support := 0
	for _, fine := range known {
		if fine >= median-subpixels && fine <= median+subpixels {
			support++
		}
	}
	if support < minSupport {
		return unknown
	}
	return median
}

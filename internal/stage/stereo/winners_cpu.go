package stereo

import (
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/stage/typed"
)

// chooseWinners is the CPU version of stereo_winners, for some rows.
func (m *matcher) chooseWinners(first, end int) {
	width := int(m.paddedWidth)
	for y := first; y < end; y++ {
		winners := typed.View[uint16](m.winners)[y*width:][:width]
		claims := typed.View[int32](m.claims)[y*width:][:width]

		for x := range winners {
			sums := m.sumsAt(x, y)
			least := slices.Min(sums)
			disparity := slices.Index(sums, least)
			if !isUnique(sums, disparity) {
				winners[x] = unknown
				continue
			}

			winners[x] = uint16(disparity*subpixels + subpixelOffset(sums, disparity))
			if disparity <= x {
				claim := int32(least)<<16 | int32(disparity)
				claims[x-disparity] = min(claims[x-disparity], claim)
			}
		}
	}
}

// isUnique reports whether the best disparity is clearly cheaper than all that are not next to it.
func isUnique(sums []uint16, best int) bool {
	rival := uint16(math.MaxUint16)
	if best > 1 {
		rival = slices.Min(sums[:best-1])
	}
	if best+2 < len(sums) {
		rival = min(rival, slices.Min(sums[best+2:]))
	}
	return int(rival)*(100-uniquenessPercent) > int(sums[best])*100
}

// subpixelOffset returns where the tip of a V through the best cost and its neighbours lies. The result is
// less than half a pixel upward, so that rounding gives the best disparity back.
func subpixelOffset(sums []uint16, best int) int {
	if best == 0 || best == len(sums)-1 {
		return 0
	}

	// The best disparity is the lowest one with its cost, so the slope is not 0.
	below := int(sums[best-1])
	above := int(sums[best+1])
	slope := max(below, above) - int(sums[best])

	// Half a pixel is added, so that the division never sees a negative number.
	rounded := (subpixels*(below-above) + (subpixels+1)*slope) / (2 * slope)
	return min(rounded, subpixels-1) - subpixels/2
}

package stereo

import (
	"math"
	"math/bits"

	"github.com/zerocam/zerocam/internal/stage/typed"
)

// path holds the costs at a path's latest pixel. The zero value is a path that has not begun.
type path struct {
	costs [MaxDisparities + 1]int16
	least int16
}

// advance extends the path to a pixel, and adds its new costs to the pixel's sums. left is the pixel's census.
// right holds those of its matches, from the highest disparity to the lowest.
func (p *path) advance(left uint32, right []uint32, sums []uint16) {
	// The lowest and the highest disparity have only one neighbour.
	const tooHigh = 255
	costs := p.costs[:len(sums)+1]
	costs[len(sums)] = tooHigh
	below := int32(tooHigh)
	same := int32(costs[0])

	least := int32(p.least)
	newLeast := int32(math.MaxInt32)
	for d := range sums {
		above := int32(costs[d+1])
		cheapest := min(same, min(below, above)+smallPenalty, least+largePenalty)
		matching := int32(bits.OnesCount32(left ^ right[len(sums)-1-d]))
		cost := matching + cheapest - least

		costs[d] = int16(cost)
		sums[d] += uint16(cost)
		newLeast = min(newLeast, cost)
		below = same
		same = above
	}
	p.least = int16(newLeast)
}

// sumsAt returns the sums of a pixel's costs over all paths, by disparity.
func (m *matcher) sumsAt(x, y int) []uint16 {
	disparities := int(m.disparities)
	pixel := y*int(m.paddedWidth) + x
	return typed.View[uint16](m.paths[0])[pixel*disparities:][:disparities]
}

// visit extends a path to a pixel.
func (m *matcher) visit(p *path, x, y int) {
	margin := int(m.disparities)
	left := m.censusRow(0, y)[margin+x]
	right := m.censusRow(1, y)[x+1:][:margin]
	p.advance(left, right, m.sumsAt(x, y))
}

// followColumns is the CPU version of the vertical half of stereo_paths, for some columns. It begins the sums.
func (m *matcher) followColumns(first, end int) {
	// Neighbouring columns go together, because their memory does.
	const columnsAtOnce = 16
	height := int(m.height)

	for left := first; left < end; left += columnsAtOnce {
		columns := min(columnsAtOnce, end-left)

		var downward [columnsAtOnce]path
		for y := range height {
			for i := range columns {
				clear(m.sumsAt(left+i, y))
				m.visit(&downward[i], left+i, y)
			}
		}

		var upward [columnsAtOnce]path
		for y := height - 1; y >= 0; y-- {
			for i := range columns {
				m.visit(&upward[i], left+i, y)
			}
		}
	}
}

// followRows is the CPU version of the horizontal half of stereo_paths, for some rows.
func (m *matcher) followRows(first, end int) {
	width := int(m.paddedWidth)
	for y := first; y < end; y++ {
		var rightward, leftward path
		for x := range width {
			m.visit(&rightward, x, y)
			m.visit(&leftward, width-1-x, y)
		}
	}
}

package stereo

import (
	"math"
	"math/bits"

	"github.com/zerocam/zerocam/internal/stage/typed"
)

// path holds the costs at a path's latest pixel. The zero value is a path that has not begun.
type path struct {
	costs [MaxDisparities + 1]uint8
	least int32
}

// advance extends the path by a pixel, given the costs of matching that. It returns the path's new costs.
func (p *path) advance(matching []uint8) []uint8 {
	// The lowest and the highest disparity have only one neighbour.
	const tooHigh = 255
	costs := p.costs[:len(matching)+1]
	costs[len(matching)] = tooHigh
	below := int32(tooHigh)
	same := int32(costs[0])

	least := p.least
	newLeast := int32(math.MaxInt32)
	for d := range matching {
		above := int32(costs[d+1])
		cheapest := min(same, min(below, above)+smallPenalty, least+largePenalty)
		cost := int32(matching[d]) + cheapest - least

		costs[d] = uint8(cost)
		newLeast = min(newLeast, cost)
		below = same
		same = above
	}
	p.least = newLeast
	return costs[:len(matching)]
}

// match writes the costs of matching a pixel, by disparity.
func (m *matcher) match(costs []uint8, x, y int) {
	left := m.censusRow(0, y)[len(costs)+x]
	right := m.censusRow(1, y)[x+1:][:len(costs)]
	for d := range costs {
		costs[d] = uint8(bits.OnesCount32(left ^ right[len(costs)-1-d]))
	}
}

// sumsAt returns the sums of a pixel's costs over all paths, by disparity.
func (m *matcher) sumsAt(x, y int) []uint16 {
	disparities := int(m.disparities)
	pixel := y*int(m.paddedWidth) + x
	return typed.View[uint16](m.paths[0])[pixel*disparities:][:disparities]
}

func addCosts(sums []uint16, costs []uint8) {
	for d, cost := range costs[:len(sums)] {
		sums[d] += uint16(cost)
	}
}

// visitPixel extends a horizontal path to a pixel, and adds its costs to the pixel's sums.
func (m *matcher) visitPixel(p *path, x, y int) {
	var memory [MaxDisparities]uint8
	matching := memory[:m.disparities]
	m.match(matching, x, y)
	addCosts(m.sumsAt(x, y), p.advance(matching))
}

// visitGroup extends a vertical path to the group that begins at x, and adds its costs to the first pixel's sums.
func (m *matcher) visitGroup(p *path, x, y int) {
	var memory [groupPixels][MaxDisparities]uint8
	matching := memory[0][:m.disparities]
	second := memory[1][:m.disparities]
	m.match(matching, x, y)
	m.match(second, x+1, y)
	for d := range matching {
		matching[d] = (matching[d] + second[d]) / 2
	}
	addCosts(m.sumsAt(x, y), p.advance(matching))
}

// followColumns is the CPU version of the vertical half of stereo_paths, for some columns of groups. It begins
// the sums.
func (m *matcher) followColumns(first, end int) {
	// Neighbouring columns go together, because their memory does.
	const columnsAtOnce = 16
	height := int(m.height)

	for left := first; left < end; left += columnsAtOnce {
		columns := min(columnsAtOnce, end-left)

		var downward [columnsAtOnce]path
		for y := range height {
			for i := range columns {
				x := (left + i) * groupPixels
				clear(m.sumsAt(x, y))
				m.visitGroup(&downward[i], x, y)
			}
		}

		var upward [columnsAtOnce]path
		for y := height - 1; y >= 0; y-- {
			for i := range columns {
				x := (left + i) * groupPixels
				m.visitGroup(&upward[i], x, y)
				copy(m.sumsAt(x+1, y), m.sumsAt(x, y))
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
			m.visitPixel(&rightward, x, y)
			m.visitPixel(&leftward, width-1-x, y)
		}
	}
}

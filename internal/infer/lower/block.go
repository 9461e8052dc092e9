package lower

import (
	"cmp"
	"slices"
)

// Block is memory. It is a matrix whose pitch is left open, so that it can still
// become a part of a larger one: that is how a concatenation comes to be free. An
// image has a row for each pixel, and a column for each channel.
type Block struct {
	// Keep is set if the memory must start as zeros and serve nothing else.
	Keep bool
	// Constant holds the elements if they are known beforehand. It is then not nil.
	Constant []float64

	rows, columns int
	parent        *Block
	place         point // in the parent
	aligned       bool  // its columns are read four at a time
	sealed        bool  // views rely on its rows having no gaps
}

// point is a place in a block, or a stride.
type point struct{ row, column int }

func (p point) times(n int) point  { return point{p.row * n, p.column * n} }
func (p point) plus(q point) point { return point{p.row + q.row, p.column + q.column} }

func (b *Block) pitch() int {
	if b.sealed {
		return b.columns
	}
	return (b.columns + 3) &^ 3
}

// Size returns how many elements the block takes.
func (b *Block) Size() int { return b.rows * b.pitch() }

// seal closes the gaps between the rows, if nothing relies on them.
func (b *Block) seal() {
	if b.columns%4 == 0 || !b.aligned && !b.Keep {
		b.sealed = true
	}
}

// allocate returns a new block, as a view in which the given axes, outermost
// first, count its rows and its columns.
func allocate(shape, rowAxes, columnAxes []int) View {
	b := &Block{rows: 1, columns: 1}
	v := View{Shape: shape, block: b, strides: make([]point, len(shape))}
	count(shape)
	for _, axis := range slices.Backward(rowAxes) {
		v.strides[axis].row, b.rows = b.rows, b.rows*shape[axis]
	}
	for _, axis := range slices.Backward(columnAxes) {
		v.strides[axis].column, b.columns = b.columns, b.columns*shape[axis]
	}
	return v
}

func newImage(channels, height, width int) View {
	return allocate([]int{1, channels, height, width}, []int{0, 2, 3}, []int{1})
}

// newArray lays the elements out in their own order, with the last axis as columns.
func newArray(shape []int) View {
	axes, last := span(len(shape)), max(len(shape)-1, 0)
	return allocate(shape, axes[:last], axes[last:])
}

// newLike orders the axes as another view of the same rank does.
func newLike(v View, shape []int) View {
	v = v.rooted()
	axes := span(len(shape))
	slices.SortStableFunc(axes, func(a, b int) int {
		p, q := v.strides[a], v.strides[b]
		return cmp.Or(cmp.Compare(abs(q.row), abs(p.row)), cmp.Compare(abs(q.column), abs(p.column)))
	})
	rows := 0
	for rows < len(axes) && v.strides[axes[rows]].row != 0 {
		rows++
	}
	return allocate(shape, axes[:rows], axes[rows:])
}

// adopt makes the block of v a part of the block of place, if v is all of it and
// would then lie just there.
func adopt(place, v View) bool {
	v = v.rooted()
	b := v.block
	if b == place.block || b.sealed || b.Keep || b.aligned && place.offset.column%4 != 0 ||
		v.offset != (point{}) || count(v.Shape) != b.rows*b.columns || !sameStrides(v, place) {
		return false
	}
	b.parent, b.place = place.block, place.offset
	place.block.aligned = place.block.aligned || b.aligned
	return true
}

// sameStrides compares views of one shape.
func sameStrides(a, b View) bool {
	for axis, size := range a.Shape {
		if size > 1 && a.strides[axis] != b.strides[axis] {
			return false
		}
	}
	return true
}

func abs(n int) int { return max(n, -n) }

// span returns the numbers from 0 up to n.
func span(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

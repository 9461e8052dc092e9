package lower

import "slices"

// maxElements bounds a tensor, and all the constants together.
const maxElements = 1 << 28

// View is a tensor that lies in a block.
type View struct {
	Shape   []int
	block   *Block
	offset  point
	strides []point
}

// count returns how many elements a shape has.
func count(shape []int) int {
	n, empty := 1, false
	for _, size := range shape {
		require(size >= 0, "a tensor cannot have the shape %v", shape)
		require(size <= maxElements/n, "a tensor of the shape %v is too large", shape)
		n, empty = n*max(size, 1), empty || size == 0
	}
	if empty {
		return 0
	}
	return n
}

// rooted returns the same elements as a view of the outermost block.
func (v View) rooted() View {
	for v.block.parent != nil {
		v.block, v.offset = v.block.parent, v.offset.plus(v.block.place)
	}
	if b := v.block; b.sealed {
		flatten := func(p point) point { return point{0, p.row*b.columns + p.column} }
		v.offset, v.strides = flatten(v.offset), slices.Clone(v.strides)
		for i, stride := range v.strides {
			v.strides[i] = flatten(stride)
		}
	}
	return v
}

// Locate says where a finished plan's view lies, counted in elements.
func (v View) Locate() (block *Block, offset int, strides []int) {
	v = v.rooted()
	pitch := v.block.pitch()
	for _, stride := range v.strides {
		strides = append(strides, stride.row*pitch+stride.column)
	}
	return v.block, v.offset.row*pitch + v.offset.column, strides
}

// Overlaps reports whether two of a finished plan's views may share an element.
func (v View) Overlaps(other View) bool {
	v, other = v.rooted(), other.rooted()
	if v.block != other.block {
		return false
	}
	first, last := v.corners()
	otherFirst, otherLast := other.corners()
	return first.row <= otherLast.row && otherFirst.row <= last.row && first.column <= otherLast.column && otherFirst.column <= last.column
}

func (v View) corners() (first, last point) {
	first, last = v.offset, v.offset
	for axis, size := range v.Shape {
		reach := v.strides[axis].times(size - 1)
		first = first.plus(point{min(reach.row, 0), min(reach.column, 0)})
		last = last.plus(point{max(reach.row, 0), max(reach.column, 0)})
	}
	return first, last
}

func (v View) isConstant() bool { return v.block.Constant != nil }

// slice keeps size elements along an axis.
func (v View) slice(axis, start, size, step int) View {
	v.Shape, v.strides = slices.Clone(v.Shape), slices.Clone(v.strides)
	v.offset = v.offset.plus(v.strides[axis].times(start))
	v.Shape[axis], v.strides[axis] = size, v.strides[axis].times(step)
	return v
}

// permute keeps the given axes, in that order. One that is negative is new, and has size 1.
func (v View) permute(axes []int) View {
	shape, strides := make([]int, len(axes)), make([]point, len(axes))
	for i, axis := range axes {
		if shape[i] = 1; axis >= 0 {
			shape[i], strides[i] = v.Shape[axis], v.strides[axis]
		}
	}
	v.Shape, v.strides = shape, strides
	return v
}

// insert adds n axes of size 1 before the given one.
func (v View) insert(axis, n int) View {
	return v.permute(slices.Insert(span(len(v.Shape)), axis, slices.Repeat([]int{-1}, n)...))
}

// drop keeps the first element along an axis, and loses the axis.
func (v View) drop(axis int) View {
	return v.permute(slices.Delete(span(len(v.Shape)), axis, axis+1))
}

// along makes an axis the last.
func (v View) along(axis int) View {
	return v.permute(append(slices.Delete(span(len(v.Shape)), axis, axis+1), axis))
}

// broadcast repeats the view as NumPy would.
func (v View) broadcast(shape []int) View {
	require(len(v.Shape) <= len(shape), "the shape %v does not fit %v", v.Shape, shape)
	v = v.insert(0, len(shape)-len(v.Shape))
	for axis, size := range v.Shape {
		if size != shape[axis] {
			require(size == 1, "the shape %v does not fit %v", v.Shape, shape)
			v.strides[axis] = point{}
		}
	}
	v.Shape = shape
	return v
}

// jointShape returns what two shapes are broadcast to.
func jointShape(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := slices.Clone(a)
	for i, size := range b {
		if at := len(a) - len(b) + i; shape[at] == 1 {
			shape[at] = size
		}
	}
	return shape
}

// regroup gives the elements another shape, if strides can express that.
func (v View) regroup(shape []int) (View, bool) {
	v = v.rooted()
	strides := make([]point, len(shape))
	// From the innermost axis on, left elements are still to be had at this stride.
	old, left, stride := len(v.Shape)-1, 1, point{}
	for axis := len(shape) - 1; axis >= 0 && count(shape) > 0; axis-- {
		for ; left%shape[axis] != 0; old-- {
			switch size := v.Shape[old]; {
			case size == 1:
			case left == 1:
				left, stride = size, v.strides[old]
			case stride.times(left) == v.strides[old]:
				left *= size
			default:
				return View{}, false
			}
		}
		if shape[axis] > 1 {
			strides[axis], stride, left = stride, stride.times(shape[axis]), left/shape[axis]
		}
	}
	v.Shape, v.strides = shape, strides
	return v, true
}

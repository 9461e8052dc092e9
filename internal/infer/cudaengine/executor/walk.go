package executor

import (
	"cmp"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/cudaengine/common"
	"github.com/zerocam/zerocam/internal/infer/lower"
)

// maxViews is enough for the output and all operands of a Map.
const maxViews = 1 + lower.MaxOperands

// vectorBytes is the size of the GPU's widest load.
const vectorBytes = 16

// view is View in walk.cuh. Its strides count bytes.
type view struct {
	data uint64
	// imageBytes is the distance to the batch's next image.
	imageBytes uint64
	strides    [lower.MaxRank]int32
	// step is the stride along a row.
	step        int32
	elementSize int32
}

// walk is Walk in walk.cuh. It lets a kernel find the same index in several views.
type walk struct {
	batch common.Batch
	// views holds the outputs and then the inputs. Spare entries repeat the last.
	views [maxViews]view
	// sizes holds those of all axes but the rows, the innermost first. count is their product.
	sizes [lower.MaxRank]common.Divisor
	rank  int32
	count int32
	// rowLength is that of the first input's rows.
	rowLength int32
	_         int32
}

// walkOf returns the walk over an Op's views.
func (in *Instance) walkOf(op *lower.Op) walk {
	var locations []location
	for _, v := range slices.Concat(op.Out, op.In) {
		locations = append(locations, in.locate(v))
	}

	shape := op.In[0].Shape
	if op.Kind == lower.Map {
		return newWalk(in.batch(), shape, locations...)
	}

	rowAxis := len(shape) - 1
	w := newWalk(in.batch(), shape[:rowAxis], locations...)
	w.rowLength = int32(shape[rowAxis])
	return w
}

// newWalk orders the axes as the first location has them in memory, and joins those that it can.
// If a location has one more stride than the shape has axes, that is the stride along its rows.
func newWalk(batch common.Batch, shape []int, locations ...location) walk {
	for len(locations) < maxViews {
		locations = append(locations, locations[len(locations)-1])
	}

	w := walk{batch: batch, count: 1}
	for i, place := range locations {
		w.views[i] = view{
			data:        place.address,
			imageBytes:  uint64(place.imageBytes),
			elementSize: int32(place.elementSize),
		}
		if len(place.strides) > len(shape) {
			w.views[i].step = int32(place.strides[len(shape)])
		}
	}

	var axes []int
	for axis, size := range shape {
		if size > 1 {
			axes = append(axes, axis)
		}
	}
	outStrides := locations[0].strides
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(outStrides[a], outStrides[b]) })

	for _, axis := range axes {
		var strides [maxViews]int
		for i, place := range locations {
			strides[i] = place.strides[axis]
		}
		w.addAxis(shape[axis], strides)
	}
	return w
}

// addAxis adds an outer axis, or lengthens the last one if the new axis continues it in all views.
func (w *walk) addAxis(size int, strides [maxViews]int) {
	w.count *= int32(size)
	if w.isContinuedBy(strides) {
		last := &w.sizes[w.rank-1]
		*last = common.NewDivisor(int(last.Value) * size)
		return
	}

	for i, stride := range strides {
		w.views[i].strides[w.rank] = int32(stride)
	}
	w.sizes[w.rank] = common.NewDivisor(size)
	w.rank++
}

func (w *walk) isContinuedBy(strides [maxViews]int) bool {
	if w.rank == 0 {
		return false
	}

	last := w.rank - 1
	for i, stride := range strides {
		if stride != int(w.views[i].strides[last])*int(w.sizes[last].Value) {
			return false
		}
	}
	return true
}

// inRuns divides the outermost axis into so many equal parts, and returns the walk over the first. Each view's
// step leads to the next part.
func (w *walk) inRuns(parts int32) walk {
	runs := *w
	axis := w.rank - 1
	partSize := int32(w.sizes[axis].Value) / parts

	runs.count /= parts
	runs.sizes[axis] = common.NewDivisor(int(partSize))
	for i := range runs.views {
		runs.views[i].step = partSize * w.views[i].strides[axis]
	}
	return runs
}

// isAligned reports whether a view's address, and its strides from the given axis on, are whole vectors.
func (v *view) isAligned(firstAxis int) bool {
	for _, stride := range v.strides[firstAxis:] {
		if stride%vectorBytes != 0 {
			return false
		}
	}
	return v.data%vectorBytes == 0
}

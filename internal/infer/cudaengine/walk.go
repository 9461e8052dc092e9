package cudaengine

import (
	"cmp"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/lower"
)

// view and walk are as in walk.cuh.
type view struct {
	data    uint64
	strides [lower.MaxRank]int32
	step, _ int32 // along a row
}

type walk struct {
	// views holds the outputs and then the inputs. Spare ones repeat the last.
	views [1 + lower.MaxOperands]view
	// sizes are those of the axes but the rows, innermost first, and count is their product.
	sizes       [lower.MaxRank]int32
	rank, count int32
	length, _   int32 // of the first input's rows
}

// walk orders an Op's axes as its output has them, and joins those that it can.
func (l *loader) walk(op *lower.Op) walk {
	shape, w := op.In[0].Shape, walk{count: 1}
	if op.Kind != lower.Map {
		shape, w.length = shape[:len(shape)-1], int32(shape[len(shape)-1])
	}
	views := slices.Concat(op.Out, op.In)
	var strides [len(w.views)][]int
	for i := range w.views {
		w.views[i].data, strides[i] = l.memory.locate(views[min(i, len(views)-1)])
		if len(strides[i]) > len(shape) {
			w.views[i].step = int32(strides[i][len(shape)])
		}
	}
	var axes []int
	for axis, size := range shape {
		if size > 1 {
			axes = append(axes, axis)
		}
	}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(strides[0][a], strides[0][b]) })
	for _, axis := range axes {
		var next [len(w.views)]int32
		for i := range next {
			next[i] = int32(strides[i][axis])
		}
		w.addAxis(int32(shape[axis]), next)
	}
	return w
}

func (w *walk) addAxis(size int32, strides [1 + lower.MaxOperands]int32) {
	last, continues := w.rank-1, w.rank > 0
	for i, stride := range strides {
		continues = continues && int(stride) == int(w.views[i].strides[last])*int(w.sizes[last])
	}
	if w.count *= size; continues {
		w.sizes[last] *= size
		return
	}
	for i, stride := range strides {
		w.views[i].strides[w.rank] = stride
	}
	w.sizes[w.rank] = size
	w.rank++
}

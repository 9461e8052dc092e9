package lower

import (
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/onnx"
)

// This file lowers the operators that combine the elements along an axis.

func (n *node) softmax() value {
	x := n.input(0)
	in := x.View
	axis := resolveAxis(n.Int("axis", -1), len(x.Shape))

	// Before opset 13, all axes from the given one on count as a single axis.
	if n.model.Opset < 13 {
		axis = resolveAxis(n.Int("axis", 1), len(x.Shape))
		flattened := append(slices.Clone(x.Shape[:axis]), count(x.Shape[axis:]))
		in = n.reshape(in, flattened)
	}

	out := newLike(in, in.Shape)
	n.emit(&Op{Kind: Softmax, In: []View{in.withLastAxis(axis)}, Out: []View{out.withLastAxis(axis)}})
	return value{View: n.reshape(out, x.Shape), Type: x.Type}
}

// reduction describes an operator that reduces some axes to one element.
type reduction struct {
	kind Kind
	// mean divides a sum by the number of its terms.
	mean bool
	axes []int
	// keepAxes leaves the reduced axes in the result, with size 1.
	keepAxes bool
}

func (n *node) reduceMax() value {
	return n.reduce(n.input(0), n.readReduction(Largest))
}

func (n *node) reduceSum() value {
	x := n.input(0)
	r := n.readReduction(Sum)
	if !n.isTransformer || !x.isProduct() || len(r.axes) != 1 {
		return n.reduce(x, r)
	}

	// A deformable attention weights its samples and sums them.
	axis := r.axes[0]
	out := n.dotRows(x.producer.In[0].withLastAxis(axis), x.producer.In[1].withLastAxis(axis))
	if r.keepAxes {
		out = out.insertAxes(axis, 1)
	}
	return value{View: out, Type: x.Type}
}

// isProduct reports whether a value's producer does nothing but multiply two views.
func (v value) isProduct() bool {
	op := v.producer
	return op != nil && op.Kind == Map && len(op.In) == 2 && len(op.Steps) == 1 && op.Steps[0].Function == Multiply
}

func (n *node) reduceMean() value {
	r := n.readReduction(Sum)
	r.mean = true
	return n.reduce(n.input(0), r)
}

func (n *node) globalAveragePool() value {
	return n.globalPool(reduction{kind: Sum, mean: true})
}

func (n *node) globalMaxPool() value {
	return n.globalPool(reduction{kind: Largest})
}

func (n *node) globalPool(r reduction) value {
	x := n.input(0)
	require(len(x.Shape) == 4, "it takes two axes of pixels, and not the shape %v", x.Shape)
	r.axes = []int{2, 3}
	r.keepAxes = true
	return n.reduce(x, r)
}

// argMax gives each element that equals the largest a rank, which is highest for the first of them, and
// finds the highest rank.
func (n *node) argMax() value {
	require(n.Int("select_last_index", 0) == 0, "it selects the last index")
	x := n.input(0).shared()
	axis := resolveAxis(n.Int("axis", 0), len(x.Shape))
	length := x.Shape[axis]
	require(length <= maxIndex, "its axis is too long")

	countdown := make([]float64, n.spendBudget([]int{length}))
	for i := range countdown {
		countdown[i] = float64(length - i)
	}
	ranks := n.alongAxis(n.constant(onnx.Float32, []int{length}, countdown...), axis, len(x.Shape))

	r := reduction{kind: Largest, axes: []int{axis}, keepAxes: true}
	isLargest := n.apply(x, Equal, n.reduce(x, r))
	r.keepAxes = n.Int("keepdims", 1) != 0
	highest := n.reduce(n.apply(isLargest, Multiply, ranks), r)

	index := n.applyNumber(highest, SubtractFrom, float64(length))
	index.Type = onnx.Int64
	return index
}

func (n *node) readReduction(kind Kind) reduction {
	rank := len(n.input(0).Shape)
	axes := resolveAxes(n.integers(1, "axes"), rank)
	if axes == nil && n.Int("noop_with_empty_axes", 0) == 0 {
		axes = allAxes(rank)
	}

	slices.Sort(axes)
	return reduction{kind: kind, axes: axes, keepAxes: n.Int("keepdims", 1) != 0}
}

// reduce joins the reduced axes into rows, and emits an Op that reduces each row.
func (n *node) reduce(x value, r reduction) value {
	otherAxes := slices.DeleteFunc(allAxes(len(x.Shape)), func(axis int) bool {
		return slices.Contains(r.axes, axis)
	})

	outer := x.permute(otherAxes)
	rowLength := count(x.permute(r.axes).Shape)
	rows := x.permute(slices.Concat(otherAxes, r.axes))
	rows = n.reshape(rows, append(slices.Clone(outer.Shape), rowLength))

	op := &Op{
		Kind:    r.kind,
		In:      []View{n.shortenRows(rows, r.kind)},
		Out:     []View{newLike(outer, outer.Shape)},
		Divisor: 1,
	}
	if r.mean {
		op.Divisor = float32(rowLength)
	}
	n.emit(op)

	out := value{View: op.Out[0], Type: x.Type}
	if r.keepAxes {
		for _, axis := range r.axes {
			out.View = out.insertAxes(axis, 1)
		}
	}
	return out
}

// shortenRows reduces parts of each row first, if there are a few long rows. At most one block shares a row, so
// the mean of a whole image would otherwise leave nearly all of the GPU idle.
func (n *node) shortenRows(rows View, kind Kind) View {
	const (
		longestRow = 2048
		manyRows   = 1024
	)
	rowAxis := len(rows.Shape) - 1
	outerShape := rows.Shape[:rowAxis]
	length := rows.Shape[rowAxis]
	if length <= longestRow || count(outerShape) >= manyRows || len(outerShape) >= MaxRank {
		return rows
	}

	partLength := int(math.Sqrt(float64(length)))
	for length%partLength != 0 {
		partLength--
	}
	if partLength == 1 {
		return rows
	}

	// The parts are interleaved, so that neighbouring threads read neighbouring elements.
	parts := n.reshape(rows, slices.Concat(outerShape, []int{partLength, length / partLength}))
	outer := parts.dropAxis(rowAxis)
	out := newLike(outer, outer.Shape)
	n.emit(&Op{Kind: kind, In: []View{parts.withLastAxis(rowAxis)}, Out: []View{out}, Divisor: 1})
	return out
}

// matMul pairs each row of a with each column of b, by broadcasting.
func (n *node) matMul() value {
	a := n.input(0).View
	b := n.input(1).View
	if len(b.Shape) == 1 && len(a.Shape) >= 2 && a.Shape[len(a.Shape)-1] == b.Shape[0] {
		return value{View: n.dotRows(a, b.broadcast(a.Shape)), Type: n.input(0).Type}
	}
	return n.multiplyMatrices(a, b)
}

// dotRows multiplies the rows of two views of one shape, and sums each. If a is a softmax, as where D-FINE
// turns a distribution into a box's side, one Op does both.
func (n *node) dotRows(a, b View) View {
	op := &Op{Kind: Dot, In: []View{a, b}}
	if softmax := n.writerOf(a); softmax != nil && softmax.Kind == Softmax && sameElements(softmax.Out[0], a) {
		op.Kind = SoftmaxDot
		op.In[0] = softmax.In[0]
	}

	outer := a.dropAxis(len(a.Shape) - 1)
	op.Out = []View{newLike(outer, outer.Shape)}
	n.emit(op)
	return op.Out[0]
}

func (n *node) multiplyMatrices(a, b View) value {
	rankA := len(a.Shape)
	rankB := len(b.Shape)
	fits := rankA >= 2 && rankB >= 2 && a.Shape[rankA-1] == b.Shape[rankB-2]
	require(fits, "it cannot multiply the shapes %v and %v", a.Shape, b.Shape)

	if result, ok := n.linear(a, b); ok {
		return result
	}
	if out, ok := n.attention(a, b); ok {
		return value{View: out, Type: n.input(0).Type}
	}

	rows := a.insertAxes(rankA-1, 1)
	columns := b.withLastAxis(rankB-2).insertAxes(rankB-2, 1)
	shape := broadcastShape(rows.Shape, columns.Shape)

	out := newArray(shape[:len(shape)-1])
	n.emit(&Op{Kind: Dot, In: []View{rows.broadcast(shape), columns.broadcast(shape)}, Out: []View{out}})
	return value{View: out, Type: n.input(0).Type}
}

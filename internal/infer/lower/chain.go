package lower

import "slices"

// shared returns a value that can be used more than once.
func (v value) shared() value {
	v.maker = nil
	return v
}

// with applies a function whose operand, if it has one, is a number.
func (n *node) with(x value, f Function, y float64) value { return n.apply(x, f, n.scalar(y)) }

// apply computes f(x, y), as a part of the Op that makes one of them if it can.
func (n *node) apply(x value, f Function, y value) value {
	shape := jointShape(x.Shape, y.Shape)
	reverse, swappable := swapped[f]
	if n.extend(x, f, y, shape) {
		return x
	}
	if swappable && n.extend(y, reverse, x, shape) {
		y.Type = x.Type
		return y
	}
	t := x.Type
	if swappable && !leads(x.View, shape) && leads(y.View, shape) {
		x, f, y = y, reverse, x
	}
	layout := newArray
	if leads(x.View, shape) {
		layout = func(shape []int) View { return newLike(x.View, shape) }
	}
	out := n.newOutput(shape, layout, x.View, y.View)
	op := &Op{Kind: Map, In: []View{x.broadcast(shape)}, Out: []View{out}}
	op.addStep(f, y.View)
	return value{View: out, Type: t, maker: n.run(op)}
}

// leads reports whether a result of the given shape should be laid out like v.
func leads(v View, shape []int) bool { return !v.isConstant() && slices.Equal(v.Shape, shape) }

func (op *Op) addStep(f Function, y View) {
	step := Step{Function: f, Operand: len(op.In)}
	// The host keeps a constant's full precision.
	if x, ok := y.single(); ok && !op.Out[0].isConstant() {
		step.Operand, step.Value = -1, x
	} else {
		op.In = append(op.In, y.broadcast(op.Out[0].Shape))
	}
	op.Steps = append(op.Steps, step)
}

// single returns the number of a constant that has just one.
func (v View) single() (float32, bool) {
	if !v.isConstant() || count(v.Shape) != 1 {
		return 0, false
	}
	return float32(v.block.Constant[v.offset.column]), true
}

// extend adds f to the work of x's maker.
func (n *node) extend(x value, f Function, y value, shape []int) bool {
	op := x.maker
	switch {
	case op == nil || !slices.Equal(x.Shape, shape):
		return false
	case op.Kind == Map && len(op.Steps) < MaxSteps && len(op.In) < MaxOperands:
		op.addStep(f, y.View)
	case op.Kind == Map || !op.absorb(f, y.View):
		return false
	}
	n.postpone(op)
	return true
}

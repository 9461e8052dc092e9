package lower

import (
	"maps"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/onnx"
)

// A transformer normalises its tokens after each layer, and some other networks their gates. Exporters write an
// RMS norm as five nodes, and before opset 17 a layer norm as seven. This file makes one Op of those, and of the
// scale and the bias that follow.

// opTokenNorm is not an ONNX operator. It has the attributes of its ReduceMean, and "centre", which is 1 for a
// layer norm. Its inputs are the tensor, any axes of the ReduceMean, and epsilon.
const opTokenNorm = "Pow+ReduceMean+Sqrt"

// nodeFinder looks up the nodes that come before one.
type nodeFinder struct {
	producers map[string]onnx.Node
	constants map[string]*onnx.Tensor
}

// producer returns the node that gives a value, if it has the operator and at least so many inputs.
func (f nodeFinder) producer(name, op string, inputs int) (onnx.Node, bool) {
	n := f.producers[name]
	return n, n.Op == op && n.Domain == "" && len(n.Inputs) >= inputs
}

// isNumber reports whether a value is a constant with the given number as its only element and no axes.
func (f nodeFinder) isNumber(name string, number float32) bool {
	return f.isScalar(name) && slices.Equal(f.constants[name].Floats(), []float32{number})
}

func (f nodeFinder) isScalar(name string) bool {
	return f.constants[name] != nil && len(f.constants[name].Shape) == 0
}

// joinTokenNorm returns a node of opTokenNorm if n is the last node of a norm, and otherwise n.
func (f nodeFinder) joinTokenNorm(n onnx.Node) onnx.Node {
	x, root, ok := f.splitQuotient(n)
	if !ok {
		return n
	}
	sqrt, hasSqrt := f.producer(root, "Sqrt", 1)
	if !hasSqrt {
		return n
	}
	add, hasAdd := f.producer(sqrt.Inputs[0], "Add", 2)
	if !hasAdd || !f.isScalar(add.Inputs[1]) {
		return n
	}
	mean, hasMean := f.producer(add.Inputs[0], "ReduceMean", 1)
	if !hasMean || mean.Int("keepdims", 1) == 0 {
		return n
	}
	if !f.isSquare(mean.Inputs[0], x) {
		return n
	}

	n.Op = opTokenNorm
	n.Inputs = []string{x, axesInput(mean), add.Inputs[1]}
	n.Attributes = map[string]onnx.Attribute{}
	maps.Copy(n.Attributes, mean.Attributes)
	if uncentred, isCentred := f.beforeCentring(x, mean); isCentred {
		n.Inputs[0] = uncentred
		n.Attributes["centre"] = onnx.Attribute{Ints: []int64{1}}
	}
	return n
}

// isSquare matches x² and x·x.
func (f nodeFinder) isSquare(name, x string) bool {
	if power, isPower := f.producer(name, "Pow", 2); isPower {
		return power.Inputs[0] == x && f.isNumber(power.Inputs[1], 2)
	}
	product, isProduct := f.producer(name, "Mul", 2)
	return isProduct && product.Inputs[0] == x && product.Inputs[1] == x
}

// splitQuotient matches a/b, and a·(1/b).
func (f nodeFinder) splitQuotient(n onnx.Node) (a, b string, ok bool) {
	if n.Domain != "" || len(n.Inputs) != 2 {
		return "", "", false
	}
	if n.Op == "Div" {
		return n.Inputs[0], n.Inputs[1], true
	}

	inverse, isInverse := f.producer(n.Inputs[1], "Div", 2)
	if n.Op != "Mul" || !isInverse || !f.isNumber(inverse.Inputs[0], 1) {
		return "", "", false
	}
	return n.Inputs[0], inverse.Inputs[1], true
}

// beforeCentring returns x, if the value is x minus its mean along the same axes as another mean.
func (f nodeFinder) beforeCentring(name string, other onnx.Node) (string, bool) {
	difference, isDifference := f.producer(name, "Sub", 2)
	if !isDifference {
		return "", false
	}
	x := difference.Inputs[0]
	mean, isMean := f.producer(difference.Inputs[1], "ReduceMean", 1)
	if !isMean || mean.Inputs[0] != x || mean.Int("keepdims", 1) == 0 {
		return "", false
	}

	hasAxes := mean.Ints("axes") != nil || axesInput(mean) != ""
	return x, hasAxes && slices.Equal(mean.Ints("axes"), other.Ints("axes")) && axesInput(mean) == axesInput(other)
}

func axesInput(mean onnx.Node) string {
	if len(mean.Inputs) < 2 {
		return ""
	}
	return mean.Inputs[1]
}

func (n *node) tokenNorm() value {
	return n.normalize(n.input(0), n.readReduction(Sum).axes, n.Int("centre", 0) != 0, n.number(2, 0))
}

// emitNormalize normalises the rows of x in one Op.
func (n *node) emitNormalize(x value, centre bool, epsilon float64) value {
	out := newArray(x.Shape)
	op := &Op{Kind: Normalize, In: []View{x.View}, Out: []View{out}, Centre: centre, Epsilon: float32(epsilon)}
	return value{View: out, Type: x.Type, producer: n.emit(op)}
}

// fuseIntoNormalize makes y the scale or the bias of a Normalize, and reports whether that is possible.
func (op *Op) fuseIntoNormalize(f Function, y View) bool {
	isScale := f == Multiply && len(op.In) == 1
	isBias := f == Add && len(op.In) == 2
	if isScale || isBias {
		op.In = append(op.In, y.broadcast(op.Out[0].Shape))
	}
	return isScale || isBias
}

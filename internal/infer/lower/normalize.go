package lower

import "slices"

// This file lowers the operators that scale a tensor by its own statistics. Most become a few
// reductions and maps.

func (n *node) instanceNormalization() value {
	x := n.input(0)
	rank := len(x.Shape)
	require(rank >= 3, "it takes pixels, and not the shape %v", x.Shape)

	const channelAxis = 1
	x = n.standardize(x, allAxes(rank)[2:])
	x = n.apply(x, Multiply, n.alongAxis(n.input(1), channelAxis, rank))
	return n.apply(x, Add, n.alongAxis(n.input(2), channelAxis, rank))
}

func (n *node) layerNormalization() value {
	x := n.input(0)
	rank := len(x.Shape)
	firstAxis := resolveAxis(n.Int("axis", -1), rank)

	x = n.standardize(x, allAxes(rank)[firstAxis:])
	x = n.apply(x, Multiply, n.input(1))
	if n.hasInput(2) {
		x = n.apply(x, Add, n.input(2))
	}
	return x
}

// standardize gives x a mean of 0 and a variance of 1 along some axes.
func (n *node) standardize(x value, axes []int) value {
	return n.normalize(x, axes, true, float64(n.Float("epsilon", 1e-5)))
}

// normalize gives x a mean square of 1 along some axes, after subtracting the mean if centre is set.
func (n *node) normalize(x value, axes []int, centre bool, epsilon float64) value {
	if n.isTransformer && !x.isConstant() && slices.Equal(axes, []int{len(x.Shape) - 1}) {
		return n.emitNormalize(x, centre, epsilon)
	}

	if isSmallNorm(x, axes) {
		rowShape := append(slices.Clone(x.Shape[:axes[0]]), count(x.Shape[axes[0]:]))
		rows := n.emitNormalize(value{View: n.reshape(x.View, rowShape)}, centre, epsilon)
		return value{View: n.reshape(rows.View, x.Shape), Type: x.Type}
	}

	average := reduction{kind: Sum, mean: true, axes: axes, keepAxes: true}
	x = x.shared()
	if centre {
		x = n.apply(x, Subtract, n.reduce(x, average)).shared()
	}

	meanSquare := n.reduce(n.apply(x, Multiply, x), average)
	meanSquare = n.applyNumber(meanSquare, Add, epsilon)
	return n.apply(x, Divide, n.applyUnary(meanSquare, Sqrt).shared())
}

// isSmallNorm reports whether a norm is along the last axes of a small tensor. One Op is then the fastest,
// because starting a kernel takes longer than its work.
func isSmallNorm(x value, axes []int) bool {
	const maxSmallElements = 1024
	rank := len(x.Shape)
	isAlongLastAxes := len(axes) > 0 && slices.Equal(axes, allAxes(rank)[rank-len(axes):])
	return isAlongLastAxes && !x.isConstant() && count(x.Shape) <= maxSmallElements
}

func (n *node) reduceL2() value {
	return n.euclideanNorm(n.input(0), n.readReduction(Sum))
}

func (n *node) euclideanNorm(x value, r reduction) value {
	x = x.shared()
	return n.applyUnary(n.reduce(n.apply(x, Multiply, x), r), Sqrt)
}

func (n *node) lpNormalization() value {
	require(n.Int("p", 2) == 2, "it takes only the Euclidean norm")
	x := n.input(0).shared()
	axis := resolveAxis(n.Int("axis", -1), len(x.Shape))

	// A vector of zeros stays as it is.
	const smallestNormalFloat = 0x1p-126
	norm := n.euclideanNorm(x, reduction{kind: Sum, axes: []int{axis}, keepAxes: true})
	return n.apply(x, Divide, n.applyNumber(norm, Max, smallestNormalFloat).shared())
}

// logSoftmax does not take the logarithm of a softmax, whose smallest values would have become 0.
func (n *node) logSoftmax() value {
	x := n.input(0).shared()
	rank := len(x.Shape)
	axes := []int{resolveAxis(n.Int("axis", -1), rank)}
	if n.model.Opset < 13 {
		axes = allAxes(rank)[resolveAxis(n.Int("axis", 1), rank):]
	}

	largest := n.reduce(x, reduction{kind: Largest, axes: axes, keepAxes: true})
	shifted := n.apply(x, Subtract, largest).shared()
	total := n.reduce(n.applyUnary(shifted, Exp), reduction{kind: Sum, axes: axes, keepAxes: true})
	return n.apply(shifted, Subtract, n.applyUnary(total, Log).shared())
}

package lower

import "math"

var linear = Activation{Function: Leaky, Slope: 1, Low: float32(math.Inf(-1)), High: float32(math.Inf(1))}

// absorb makes f a part of a convolution: of its weights, its activation, or what
// it adds at the end.
func (op *Op) absorb(f Function, y View) bool {
	out, a := op.Out[0], &op.Activation
	number, isNumber := y.single()
	y = y.broadcast(out.Shape).rooted()
	switch {
	case len(op.In) > 1:
		return false
	case !y.isConstant():
		if f != Add || !sameStrides(y, out) {
			return false
		}
		op.In = append(op.In, y)
	case f == Min && isNumber && a.Function == Leaky:
		a.Low, a.High = min(a.Low, number), min(a.High, number)
	case *a != linear:
		return false
	case f == Max && isNumber:
		a.Low = number
	case f == Leaky && isNumber:
		a.Slope = number
	case f == SiLU || f == Sigmoid || f == HardSwish:
		a.Function = f
	default:
		return op.rescale(f, y)
	}
	return true
}

// rescale folds in a constant that differs by channel at most.
func (op *Op) rescale(f Function, y View) bool {
	everyPixel := y.slice(2, 0, 1, 1).slice(3, 0, 1, 1)
	if f != Add && f != Subtract && f != Multiply && f != Divide || !sameStrides(y, everyPixel.broadcast(y.Shape)) {
		return false
	}
	taps := len(op.Weights) / len(op.Bias)
	for channel, x := range everyPixel.elements() {
		op.Bias[channel] = float32(onHost[f](float64(op.Bias[channel]), x))
		if f == Multiply || f == Divide {
			weights := op.Weights[channel*taps:][:taps]
			for i, w := range weights {
				weights[i] = float32(onHost[f](float64(w), x))
			}
		}
	}
	return true
}

package lower

import "slices"

func init() {
	one("Conv", (*node).conv)
	one("ConvTranspose", (*node).convTranspose)
}

func (n *node) filter() View {
	filter := n.in(1)
	require(filter.isConstant(), "its weights depend on the image")
	require(len(filter.Shape) == 4 && count(filter.Shape) > 0, "it has weights of the shape %v", filter.Shape)
	return filter.View
}

func (n *node) bias(channels int) []float64 {
	if !n.has(2) {
		return make([]float64, channels)
	}
	bias := n.numbers(2)
	require(len(bias) == channels, "it has %d biases for %d channels", len(bias), channels)
	return bias
}

func (n *node) conv() value {
	in, filter, groups := n.image(n.in(0).View), n.filter(), n.Int("group", 1)
	inputs, outputs := in.Shape[1], filter.Shape[0]
	require(groups >= 1 && outputs%groups == 0 && filter.Shape[1]*groups == inputs, "the weights %v do not fit the image %v", filter.Shape, in.Shape)
	op := &Op{Kind: Conv, In: []View{in}}
	if groups == inputs && inputs == outputs {
		op.Kind = Depthwise
	} else if groups > 1 {
		filter = n.ungroup(filter, groups)
	}
	var size [2]int
	op.Window, size = n.window(in, filter.Shape[2:])
	return n.convolve(op, filter, n.bias(outputs), size)
}

// ungroup writes groups out as one convolution, with zeros between them.
func (n *node) ungroup(filter View, groups int) View {
	outputs, inputs := filter.Shape[0]/groups, filter.Shape[1]
	whole := n.newConstant([]int{outputs * groups, inputs * groups, filter.Shape[2], filter.Shape[3]})
	for g := range groups {
		n.copyTo(whole.slice(0, g*outputs, outputs, 1).slice(1, g*inputs, inputs, 1), filter.slice(0, g*outputs, outputs, 1))
	}
	return whole
}

func (n *node) convolve(op *Op, filter View, bias []float64, size [2]int) value {
	n.spend(filter.Shape)
	op.Weights, op.Bias, op.Activation = Narrow(filter.along(1).elements()), Narrow(bias), linear
	op.Out = []View{newImage(len(bias), size[0], size[1])}
	return value{View: op.Out[0], Type: n.in(0).Type, maker: n.emit(op)}
}

// Narrow converts a constant's elements for the GPU.
func Narrow(wide []float64) []float32 {
	narrow := make([]float32, len(wide))
	for i, x := range wide {
		narrow[i] = float32(x)
	}
	return narrow
}

// convTranspose handles windows that do not overlap, as detectors use to enlarge:
// one pixel's channels hold all the pixels that it becomes.
func (n *node) convTranspose() value {
	in, filter := n.image(n.in(0).View), n.filter()
	size, ones := filter.Shape[2:], [2]int{1, 1}
	require(slices.Equal(n.pairs("strides", 1, 1), size) && slices.Max(n.pairs("pads", 2, 0)) == 0 &&
		slices.Max(n.pairs("output_padding", 1, 0)) == 0 && slices.Max(n.pairs("dilations", 1, 1)) == 1 &&
		n.Int("group", 1) == 1 && len(n.Ints("output_shape")) == 0, "its stride must be its window, with no padding or groups")
	require(filter.Shape[0] == in.Shape[1], "the weights %v do not fit the image %v", filter.Shape, in.Shape)
	channels, height, width := filter.Shape[1], in.Shape[2], in.Shape[3]
	filter = n.reshape(filter.permute([]int{2, 3, 1, 0}), []int{size[0] * size[1] * channels, in.Shape[1], 1, 1})
	op := &Op{Kind: Conv, In: []View{in}, Window: Window{Size: ones, Stride: ones, Dilation: ones}}
	deep := n.convolve(op, filter, slices.Repeat(n.bias(channels), size[0]*size[1]), [2]int{height, width})
	cells := n.reshape(deep.View, []int{size[0], size[1], channels, height, width}).permute([]int{2, 3, 0, 4, 1})
	out := newImage(channels, height*size[0], width*size[1])
	n.copyTo(n.reshape(out, cells.Shape), cells)
	return value{View: out, Type: deep.Type}
}

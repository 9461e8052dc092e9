package lower

import (
	"slices"
	"strings"
)

// maxWindow bounds each of a window's measures.
const maxWindow = 1 << 12

func init() {
	one("MaxPool", func(n *node) value { return n.pool(MaxPool) })
	one("AveragePool", func(n *node) value { return n.pool(AveragePool) })
}

// image returns an input as the kinds from Conv on need it.
func (n *node) image(v View) View {
	require(len(v.Shape) == 4 && v.Shape[0] == 1, "it takes one image, and not the shape %v", v.Shape)
	v = v.rooted()
	if !readsInFours(v) {
		packed := newImage(v.Shape[1], v.Shape[2], v.Shape[3])
		n.copyTo(packed, v)
		v = packed
	}
	v.block.aligned = true
	v.block.Keep = v.block.Keep || v.Shape[1]%4 != 0
	return v
}

func readsInFours(v View) bool {
	b, channels := v.block, v.Shape[1]
	across := v.strides[2].column | v.strides[3].column
	switch {
	case v.isConstant(), channels > 1 && v.strides[1] != (point{0, 1}), (v.offset.column|across|b.pitch())%4 != 0:
		return false
	case channels%4 != 0: // the rest must be the gap after each row
		return !b.sealed && across == 0 && v.offset.column+channels == b.columns
	}
	return true
}

// pairs returns an attribute that has the given number of values for each of y and x.
func (n *node) pairs(name string, number, least int) []int {
	values := n.Ints(name)
	if len(values) == 0 {
		return slices.Repeat([]int{least}, 2*number)
	}
	require(len(values) == 2*number && slices.Min(values) >= least && slices.Max(values) <= maxWindow, "it cannot have the %s %v", name, values)
	return values
}

// window reads a node's attributes, and returns the output's height and width too.
func (n *node) window(in View, size []int) (w Window, out [2]int) {
	pads, mode := n.pairs("pads", 2, 0), n.Text("auto_pad", "NOTSET")
	w = Window{
		Size: [2]int(size), Stride: [2]int(n.pairs("strides", 1, 1)), Dilation: [2]int(n.pairs("dilations", 1, 1)),
		Pad: [2]int(pads), PadEnd: [2]int(pads[2:]), CountPad: n.Int("count_include_pad", 0) != 0,
	}
	for i, side := range in.Shape[2:] {
		require(size[i] >= 1 && size[i] <= maxWindow, "it cannot have a window of %v", size)
		reach, stride := (size[i]-1)*w.Dilation[i]+1, w.Stride[i]
		if strings.HasPrefix(mode, "SAME") {
			total := max((side-1)/stride*stride+reach-side, 0)
			if w.Pad[i], w.PadEnd[i] = total/2, total-total/2; mode == "SAME_LOWER" {
				w.Pad[i], w.PadEnd[i] = w.PadEnd[i], w.Pad[i]
			}
		}
		room := side + w.Pad[i] + w.PadEnd[i] - reach
		require(room >= 0, "its window is larger than the image of %v", in.Shape[2:])
		out[i] = room/stride + 1
		// A window that hangs over the end counts if it starts before the padding.
		if n.Int("ceil_mode", 0) != 0 && room%stride != 0 && out[i]*stride < side+w.Pad[i] {
			out[i]++
		}
	}
	return w, out
}

func (n *node) pool(kind Kind) value {
	in := n.image(n.in(0).View)
	w, size := n.window(in, n.pairs("kernel_shape", 1, 1))
	require(w.Dilation == [2]int{1, 1}, "it is dilated")
	out := newImage(in.Shape[1], size[0], size[1])
	n.emit(&Op{Kind: kind, In: []View{in}, Out: []View{out}, Window: w, Activation: linear})
	return value{View: out, Type: n.in(0).Type}
}

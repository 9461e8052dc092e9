package cudaengine

import "github.com/zerocam/zerocam/internal/infer/lower"

type pair struct{ y, x int32 }

func pairOf(p [2]int) pair { return pair{int32(p[0]), int32(p[1])} }

// layer is Layer in layer.cuh.
type layer struct {
	in, weights, bias uint64
	zero              uint64 // a quad of zeros
	residual          uint64 // or 0
	out               uint64
	inSize            pair
	inStride          pair // in quads

	size, stride, dilation, pad, padEnd pair // of the window

	inQuads, outWidth, pixels, channels int32
	outStride, residualStride           int32 // from pixel to pixel, in elements
	// wholeQuads is how many of a pixel's quads can be written in one piece.
	wholeQuads int32

	activation       lower.Function
	slope, low, high float32
}

func quads(channels int) int { return divideUp(channels, 4) }

func pixels(image lower.View) int { return image.Shape[2] * image.Shape[3] }

func (l *loader) layer(op *lower.Op) layer {
	in, out, w, a := op.In[0], op.Out[0], op.Window, op.Activation
	address, strides := l.memory.locate(in)
	y := layer{
		in: address, zero: l.weights.base,
		weights: l.weights.base + uint64(4*l.weights.filter[op]), bias: l.weights.base + uint64(4*l.weights.biases[op]),
		inSize: pairOf([2]int(in.Shape[2:])), inStride: pairOf([2]int{strides[2] / 4, strides[3] / 4}),
		size: pairOf(w.Size), stride: pairOf(w.Stride), dilation: pairOf(w.Dilation), pad: pairOf(w.Pad), padEnd: pairOf(w.PadEnd),
		inQuads: int32(quads(in.Shape[1])), outWidth: int32(out.Shape[3]), pixels: int32(pixels(out)), channels: int32(out.Shape[1]),
		activation: a.Function, slope: a.Slope, low: a.Low, high: a.High,
	}
	y.out, y.outStride = l.locatePixels(out)
	if len(op.In) > 1 {
		y.residual, y.residualStride = l.locatePixels(op.In[1])
	}
	if (y.out|y.residual)%16 == 0 && (y.outStride|y.residualStride)%4 == 0 {
		y.wholeQuads = y.channels / 4
	}
	return y
}

// locatePixels is for an image whose rows follow each other as its pixels do.
func (l *loader) locatePixels(image lower.View) (address uint64, stride int32) {
	address, strides := l.memory.locate(image)
	if image.Shape[3] == 1 {
		return address, int32(strides[2])
	}
	return address, int32(strides[3])
}

// hasEvenPixels tells whether an image is of that kind.
func hasEvenPixels(image lower.View) bool {
	_, _, strides := image.Locate()
	return strides[2] == strides[3]*image.Shape[3]
}

package cudaengine

import (
	"fmt"

	"github.com/zerocam/zerocam/internal/infer/lower"
)

// The weights are padded to suit every tile.
const stepsMultiple, quadsMultiple = 4, 2

// product is the size of a convolution as conv.cuh sees it.
type product struct {
	pixels, quads, steps int
	pointwise            bool
}

func productOf(op *lower.Op) product {
	w, one := op.Window, [2]int{1, 1}
	return product{
		pixels: pixels(op.Out[0]), quads: quads(len(op.Bias)), steps: w.Size[0] * w.Size[1] * quads(op.In[0].Shape[1]),
		pointwise: w.Size == one && w.Stride == one && w.Pad == [2]int{} && w.PadEnd == [2]int{} && hasEvenPixels(op.In[0]),
	}
}

// packConv orders the weights by step, then by channel within it, then by output.
func packConv(op *lower.Op) []float32 {
	p, inputs := productOf(op), op.In[0].Shape[1]
	columns, taps := 4*roundUp(p.quads, quadsMultiple), op.Window.Size[0]*op.Window.Size[1]
	packed := make([]float32, 4*roundUp(p.steps, stepsMultiple)*columns)
	for output := range op.Bias {
		for tap := range taps {
			for input, weight := range op.Weights[(output*taps+tap)*inputs:][:inputs] {
				packed[(tap*4*quads(inputs)+input)*columns+output] = weight
			}
		}
	}
	return packed
}

func (l *loader) conv(op *lower.Op) (task, error) {
	p := productOf(op)
	t := chooseTiling(p, l.processors)
	if l.tiling != nil {
		t = l.tiling(op)
	}
	kind := "conv"
	if p.pointwise {
		kind = "pointwise"
	}
	arguments := struct{ groups, weightQuads, steps, stepsEach int32 }{ // Tiling in conv.cuh
		int32(divideUp(p.quads, t.quads)), int32(roundUp(p.quads, quadsMultiple)), int32(p.steps), int32(t.stepsEach(p)),
	}
	return l.launch(fmt.Sprintf("net_%s_%dx%d", kind, t.pixels, t.quads), [2]int{t.columns(p), t.splits}, [2]int{t.width, t.splits}, l.layer(op), arguments)
}

package family

import (
	"testing"

	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
)

func TestEmbeddingsAreToldFromScores(t *testing.T) {
	cases := map[string]struct {
		end         func(g *graph, x string) string
		isEmbedding bool
	}{
		"logits": {func(g *graph, x string) string {
			return g.Op("Add", g.Op("MatMul", g.Op("Relu", x), g.Random(10, 10)), g.Random(10))
		}, false},
		"logits with a temperature": {func(g *graph, x string) string { return g.Op("Div", x, 2.0) }, false},
		"the logits of a cosine classifier": {func(g *graph, x string) string {
			return g.Op("Mul", g.Op("MatMul", g.Op("LpNormalization", x), g.Random(10, 10)), 100.0)
		}, false},
		"a softmax that is spelled out": {func(g *graph, x string) string {
			powers := g.Op("Exp", x)
			return g.Op("Div", powers, g.Op("ReduceSum", powers))
		}, false},
		"a ReLU":       {func(g *graph, x string) string { return g.Op("Flatten", g.Op("Relu", x)) }, true},
		"a layer norm": {func(g *graph, x string) string { return g.Op("LayerNormalization", x, g.Random(10)) }, true},
		"PyTorch's normalize": {func(g *graph, x string) string {
			length := g.Op("Clip", g.Op("ReduceL2", x), 1e-12)
			return g.Op("Div", x, g.Op("Expand", length, []int{1, 10}))
		}, true},
		"TensorFlow's l2_normalize": {func(g *graph, x string) string {
			squares := g.Op("Max", g.Op("ReduceSum", g.Op("Mul", x, x)), 1e-12)
			return g.Op("Mul", x, g.Op("Reciprocal", g.Op("Sqrt", squares)))
		}, true},
		"Keras's PReLU": {func(g *graph, x string) string {
			return g.Op("Add", g.Op("Relu", x), g.Op("Mul", g.Op("Relu", g.Op("Neg", x)), g.Random(10)))
		}, true},
	}
	for name, c := range cases {
		g := onnxtest.New(17)
		g.Output(c.end(g, g.Input("x", 1, 10)))
		if sign := EmbeddingSign(g.Model(t), 0); (sign != "") != c.isEmbedding {
			t.Errorf("%s: the sign is %q", name, sign)
		}
	}
}

package cudaengine

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/infer/lower"
	"github.com/zerocam/zerocam/internal/infer/onnx"
	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

var operatorInput = []int{1, 6, 9, 10}

// operatorCases each give several outputs of an input x of that shape.
var operatorCases = map[string]struct {
	opset int
	build func(g *graph, x string) []string
}{
	"functions": {17, func(g *graph, x string) (outs []string) {
		ops := "Sigmoid HardSwish HardSigmoid Tanh Softplus Exp Abs " +
			"Floor Ceil Round Relu LeakyRelu Neg Identity Dropout"
		for _, op := range strings.Fields(ops) {
			outs = append(outs, g.Op(op, x))
		}
		positive := g.Op("Add", x, 3.0)
		return append(outs,
			g.Op("Log", positive),
			g.Op("Sqrt", positive),
			g.Op("Pow", positive, 1.7),
			g.Op("Pow", x, 2.0),
			g.Op("Pow", x, 3.0),
			g.Op("Pow", 2.0, x),
			g.Op("Clip", x, -1.0, 0.5),
			g.Op("Clip", x, "", 0.5),
			g.Op("PRelu", x, g.Random(6, 1, 1)),
		)
	}},
	"arithmetic": {17, func(g *graph, x string) (outs []string) {
		y := g.Op("Exp", g.Op("ReduceMean", x, attrs{"axes": []int{2}}))
		for _, op := range strings.Fields("Add Sum Sub Mul Div Max Min") {
			outs = append(outs,
				g.Op(op, x, y),
				g.Op(op, y, g.Op("Add", x, 3.0)),
				g.Op(op, 3.0, g.Op("Exp", x)),
				g.Op(op, g.Random(10), y),
			)
		}
		for _, op := range strings.Fields("Equal Greater Less") {
			outs = append(outs,
				toFloat(g, g.Op(op, g.Op("Round", x), 1.0)),
				toFloat(g, g.Op(op, 1.0, g.Op("Round", x))),
			)
		}
		return append(outs,
			g.Op("Sum", x, y, x, g.Op("Abs", x), y, g.Op("Neg", x)),
			g.Op("Mod", x, 0.7, attrs{"fmod": 1}),
		)
	}},
	"whole numbers": {17, func(g *graph, x string) []string {
		n := g.Op("Cast", g.Op("Mul", x, 50.0), attrs{"to": onnx.Int64})
		return []string{
			toFloat(g, g.Op("Div", n, 7)),
			toFloat(g, g.Op("Mod", n, 7)),
			g.Op("CastLike", g.Op("Cast", n, attrs{"to": onnx.Bool}), x),
		}
	}},
	"epilogues": {17, func(g *graph, x string) []string {
		conv := func() string { return g.Op("Conv", x, g.Random(6, 6, 1, 1), g.Random(6)) }
		gate := func(op string, a attrs) string {
			c := conv()
			return g.Op("Mul", c, g.Op(op, c, a))
		}
		variance := g.Op("Exp", g.Random(6))
		return []string{
			gate("Sigmoid", nil),
			gate("HardSigmoid", attrs{"alpha": 1.0 / 6}),
			gate("HardSigmoid", nil),
			g.Op("Sigmoid", conv()),
			g.Op("Clip", conv(), 0.0, 1.0),
			g.Op("Relu", g.Op("Min", conv(), -1.0)),
			g.Op("Min", g.Op("LeakyRelu", conv()), 1.0),
			g.Op("Relu", g.Op("BatchNormalization", conv(), g.Random(6), g.Random(6), g.Random(6), variance)),
			g.Op("Add", x, g.Op("Relu", conv())),
			g.Op("Relu", g.Op("Add", conv(), x)),
			g.Op("Mul", g.Op("Relu", conv()), 2.0),
			g.Op("Add", conv(), g.Random(9, 1)),
			g.Op("Sub", 1.0, conv()),
			g.Op("Div", g.Op("Sub", conv(), 1.0), 4.0),
		}
	}},
	"views": {17, func(g *graph, x string) []string {
		lowerRows := g.Ops(2, "Split", x, []int{2, 7}, attrs{"axis": 2})[1]
		return []string{
			g.Op("Reshape", x, []int{0, 2, -1, 5}),
			g.Op("Flatten", x, attrs{"axis": 2}),
			g.Op("Squeeze", x),
			g.Op("Unsqueeze", x, []int{-1, 2}),
			g.Op("Reshape", g.Op("Transpose", x), []int{-1}),
			g.Op("Slice", x, []int{-2, 1}, []int{-99, 99}, []int{3, 1}, []int{-3, 2}),
			g.Op("Expand", x, []int{2, 1, 1, 1}),
			g.Op("Tile", x, []int{1, 2, 1, 3}),
			g.Op("Pad", x, []int{0, 1, 2, 0, 0, 0, 1, 3}, 0.5),
			g.Op("Concat", lowerRows, g.Random(1, 6, 1, 10), x, attrs{"axis": -2}),
		}
	}},
	"shapes": {17, func(g *graph, x string) []string {
		shape := g.Op("Shape", x)
		open := g.Op("Where", g.Op("Equal", shape, 9), g.Op("Mul", shape, 2), shape)
		one := attrs{"value": onnxtest.Tensor(onnx.Float32, []int{1}, 1)}
		ones := g.Op("ConstantOfShape", g.Op("Shape", x, attrs{"start": -2}), one)
		return []string{
			g.Op("Add", x, toFloat(g, g.Op("Range", 0, g.Op("Gather", shape, 3), 1))),
			g.Op("Add", x, ones),
			g.Op("Reshape", g.Op("Concat", x, x, attrs{"axis": 1}), open),
		}
	}},
	"rows": {17, func(g *graph, x string) []string {
		flat := g.Op("Reshape", x, []int{2, -1})
		return []string{
			g.Op("Softmax", x, attrs{"axis": 1}),
			g.Op("Softmax", g.Op("Mul", flat, 60.0)),
			g.Op("ReduceMax", x, attrs{"axes": []int{1, 3}, "keepdims": 0}),
			g.Op("ReduceSum", flat, []int{1}),
			g.Op("ReduceMax", x),
			g.Op("GlobalAveragePool", x),
			g.Op("MatMul", x, g.Random(10, 3)),
			g.Op("MatMul", flat, g.Op("Transpose", flat)),
			g.Op("Gather", x, []int{5, -2, 0}, attrs{"axis": 1}),
		}
	}},
	"long rows": {17, func(g *graph, x string) []string {
		large := g.Op("Mul", g.Op("Tile", x, []int{1, 1, 5, 5}), g.Random(45, 50))
		const prime = 2053
		indivisible := g.Op("Slice", g.Op("Flatten", large), []int{0}, []int{prime}, []int{1})
		return []string{
			g.Op("ReduceMean", large),
			g.Op("ReduceMax", large, attrs{"axes": []int{2, 3}}),
			g.Op("GlobalAveragePool", g.Op("Conv", large, g.Random(5, 6, 1, 1))),
			g.Op("ReduceSum", indivisible, []int{1}),
		}
	}},
	"spelled-out norms": {12, func(g *graph, x string) []string {
		norm := func(x string, axes ...int) string {
			centred := g.Op("Sub", x, g.Op("ReduceMean", x, attrs{"axes": axes}))
			variance := g.Op("ReduceMean", g.Op("Mul", centred, centred), attrs{"axes": axes})
			return g.Op("Div", centred, g.Op("Sqrt", g.Op("Add", variance, 0.01)))
		}
		return []string{
			g.Op("Mul", norm(x, 3), g.Random(10)),
			norm(x, 0, 1, 2, 3),
			norm(g.Op("Transpose", x), 2, 3),
			norm(x, 1),
			norm(g.Op("Tile", x, []int{1, 1, 3, 2}), 1, 2, 3),
		}
	}},
	"fully connected": {17, func(g *graph, x string) []string {
		row := g.Op("Flatten", x)
		pooled := g.Op("Flatten", g.Op("GlobalMaxPool", x))
		rows := g.Op("Reshape", x, []int{54, 10})
		return []string{
			g.Op("Relu", g.Op("Gemm", row, g.Random(7, 540), g.Random(7), attrs{"transB": 1})),
			g.Op("Gemm", pooled, g.Random(6, 5), g.Random(1, 5), attrs{"alpha": 0.5, "beta": 2.0}),
			g.Op("Gemm", pooled, g.Random(6, 1)),
			g.Op("Gemm", pooled, g.Random(6, 6), pooled),
			g.Op("Gemm", rows, g.Random(10, 3), 0.5),
			g.Op("Gemm", rows, rows, g.Random(10, 1), attrs{"transA": 1}),
		}
	}},
	"normalisations": {17, func(g *graph, x string) []string {
		return []string{
			g.Op("InstanceNormalization", x, g.Random(6), g.Random(6)),
			g.Op("LayerNormalization", g.Op("Abs", x), g.Random(10), g.Random(10)),
			g.Op("LayerNormalization", x, g.Random(9, 10), attrs{"axis": 2, "epsilon": 0.1}),
			g.Op("LpNormalization", g.Op("Relu", x), attrs{"axis": 1}),
			g.Op("ReduceL2", g.Op("Neg", x), attrs{"axes": []int{1, 3}, "keepdims": 0}),
			g.Op("LogSoftmax", g.Op("Mul", x, 60.0), attrs{"axis": 1}),
			g.Op("Reciprocal", g.Op("Add", x, 3.0)),
		}
	}},
	"largest": {17, func(g *graph, x string) []string {
		return []string{
			toFloat(g, g.Op("ArgMax", x, attrs{"axis": 1, "keepdims": 0})),
			toFloat(g, g.Op("ArgMax", g.Op("Round", x), attrs{"axis": -1})),
			toFloat(g, g.Op("ArgMax", x)),
			g.Op("AveragePool", g.Op("Tile", x, []int{1, 1, 3, 2}), attrs{"kernel_shape": []int{27, 20}}),
		}
	}},
	"top": {17, func(g *graph, x string) (outs []string) {
		flat := g.Op("Reshape", x, []int{1, -1})
		for _, top := range [][]string{
			g.Ops(2, "TopK", g.Op("Round", flat), []int{300}),
			g.Ops(2, "TopK", flat, []int{540}),
			g.Ops(2, "TopK", x, []int{1}, attrs{"axis": 1}),
		} {
			outs = append(outs, top[0], toFloat(g, top[1]))
		}
		indices := g.Ops(2, "TopK", g.Op("Abs", x), []int{4}, attrs{"axis": 2})[1]
		return append(outs, g.Op("GatherElements", x, indices, attrs{"axis": 2}))
	}},
	"pools": {19, func(g *graph, x string) (outs []string) {
		for _, a := range []attrs{
			{"kernel_shape": []int{2, 2}, "strides": []int{2, 2}},
			{"kernel_shape": []int{3, 2}, "strides": []int{2, 3}, "ceil_mode": 1},
			{"kernel_shape": []int{9, 7}, "pads": []int{3, 3, 3, 3}},
			{"kernel_shape": []int{2, 4}, "auto_pad": "SAME_LOWER"},
		} {
			outs = append(outs,
				g.Op("MaxPool", x, a),
				g.Op("AveragePool", x, a),
				g.Op("AveragePool", x, a, attrs{"count_include_pad": 1}),
			)
		}
		return outs
	}},
	"resizes": {17, func(g *graph, x string) (outs []string) {
		for _, transformation := range strings.Fields("asymmetric half_pixel pytorch_half_pixel align_corners") {
			for _, a := range []attrs{{"mode": "linear"}, {"nearest_mode": "floor"}, {}} {
				a["coordinate_transformation_mode"] = transformation
				outs = append(outs,
					g.Op("Resize", x, "", []float32{1, 1, 2, 2}, a),
					g.Op("Resize", x, "", "", []int{1, 6, 4, 16}, a),
				)
			}
		}
		return append(outs, g.Op("ConvTranspose", x, g.Random(6, 3, 2, 2), g.Random(3), attrs{"strides": []int{2, 2}}))
	}},
	"quantisation": {17, func(g *graph, x string) []string {
		zero := onnxtest.Tensor(onnx.Int8, []int{-3})
		zeros := onnxtest.Tensor(onnx.Uint8, []int{0, 9, 50, 99, 128, 255}, 6)
		scales := []float32{0.01, 0.02, 0.03, 0.1, 0.2, 0.3}
		return []string{
			g.Op("DequantizeLinear", g.Op("QuantizeLinear", x, 0.01, zero), 0.01, zero),
			g.Op("DequantizeLinear", g.Op("QuantizeLinear", x, scales, zeros), scales, zeros),
		}
	}},
	"transformers": {20, func(g *graph, x string) []string {
		wide := g.Op("Mul", x, 30.0)
		points := g.Op("Slice", g.Op("Reshape", x, []int{2, 15, 9, 2}), []int{0}, []int{5}, []int{1})
		return []string{
			g.Op("Sin", wide),
			g.Op("Cos", wide),
			g.Op("Erf", x),
			g.Op("Gelu", g.Op("Mul", x, 3.0)),
			g.Op("GridSample", g.Op("Reshape", x, []int{2, 3, 9, 10}), points),
			g.Op("GridSample", g.Random(2, 1, 1, 4), points),
			g.Op("MatMul", x, g.Random(10)),
			g.Op("MatMul", x, g.Random(10, 13)),
			g.Op("Add", g.Op("MatMul", x, g.Random(10, 10)), x),
			g.Op("Add", g.Op("MatMul", x, g.Random(10, 10)), g.Random(9, 10)),
		}
	}},
	"opset 9": {9, func(g *graph, x string) []string {
		return []string{
			g.Op("Upsample", x, []float32{1, 1, 2, 3}),
			g.Op("Softmax", x, attrs{"axis": 2}),
			g.Op("LogSoftmax", x, attrs{"axis": 2}),
			g.Op("Clip", x, attrs{"min": 0.0, "max": 1.0}),
			g.Op("Slice", x, attrs{"starts": []int{1}, "ends": []int{3}, "axes": []int{1}}),
			g.Op("Unsqueeze", x, attrs{"axes": []int{0}}),
			g.Ops(3, "Split", x, attrs{"axis": 1})[2],
			g.Op("Pad", x, attrs{"pads": []int{0, 0, 1, 1, 0, 0, 1, 1}}),
		}
	}},
}

func toFloat(g *graph, v string) string { return g.Op("Cast", v, attrs{"to": onnx.Float32}) }

func operatorGraph(name string) *graph {
	g := onnxtest.New(operatorCases[name].opset)
	for _, out := range operatorCases[name].build(g, g.Input("x", operatorInput...)) {
		g.Output(out)
	}
	return g
}

func TestOperators(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		for name := range operatorCases {
			if err := compareOnNoise(t, on(inFloat32), operatorGraph(name), operatorInput, exact); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestAMapThatFillsTheGPU(t *testing.T) {
	g := onnxtest.New(17)
	large := g.Op("Tile", g.Input("x", operatorInput...), []int{1, 2, 10, 20})
	mirrored := g.Op("Slice", large, []int{-1}, []int{-999}, []int{2}, []int{-1})
	g.Output(g.Op("Sub", g.Op("Mul", g.Op("Max", large, mirrored), g.Random(12, 1, 1)), g.Random(200)))

	gpu.Both(t, func(t *testing.T) {
		testenv.Must(t, compareOnNoise(t, on(inFloat32), g, operatorInput, exact))
	})
}

func TestEachOperatorIsTested(t *testing.T) {
	tested := map[string]bool{}
	for name := range operatorCases {
		for _, n := range operatorGraph(name).Model(t).Nodes {
			tested[n.Op] = true
		}
	}
	if got := slices.Sorted(maps.Keys(tested)); !slices.Equal(got, lower.Operators()) {
		t.Errorf("the cases have %v,\nthe engine %v", got, lower.Operators())
	}
}

func TestEachOperatorIsDocumented(t *testing.T) {
	testenv.NeedSource(t)
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/reference/cuda-engine.md"))
	testenv.Must(t, err)
	list := regexp.MustCompile(`(?s)## Operators\n\n(.*?)\.\n\n`).FindSubmatch(text)[1]
	if got := strings.Fields(strings.ReplaceAll(string(list), ",", "")); !slices.Equal(got, lower.Operators()) {
		t.Errorf("the docs should list %s", strings.Join(lower.Operators(), ", "))
	}
}

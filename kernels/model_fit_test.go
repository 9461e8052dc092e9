package kernels_test

import (
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/infer/onnx"
	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/kernels"
)

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if !usererr.IsInput(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}

// modelStages makes each stage from a model's options alone.
var modelStages = map[string]func(kernels.ModelOptions) (kernels.Stage, error){
	"objects": func(o kernels.ModelOptions) (kernels.Stage, error) {
		return kernels.Objects(kernels.ObjectsOptions{Model: o.Model})
	},
	"classify": func(o kernels.ModelOptions) (kernels.Stage, error) {
		return kernels.Classify(kernels.ClassifyOptions{ModelOptions: o})
	},
	"segment": func(o kernels.ModelOptions) (kernels.Stage, error) {
		return kernels.Segment(kernels.SegmentOptions{ModelOptions: o})
	},
	"reid": func(o kernels.ModelOptions) (kernels.Stage, error) {
		return kernels.ReID(kernels.ReIDOptions{ModelOptions: o})
	},
}

func TestAModelInTheWrongStageIsToldTheRightOne(t *testing.T) {
	models := map[string]*onnxtest.Graph{
		"objects":  fixedBoxes(onnx.Float32, 1, 3, 32, 32),
		"classify": onnxtest.ColourClassifier("Softmax"),
		"segment":  onnxtest.ColourSegmenter(),
		"tensor":   onnxtest.BlueDepth(),
	}
	for right, model := range models {
		options := kernels.ModelOptions{Model: model.File(t)}
		for name, construct := range modelStages {
			_, err := construct(options)
			if name != right {
				wantInputError(t, err, "; the stage "+right+" would fit it")
			} else if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestAModelThatMayGiveAnEmbeddingIsToldOfBothStages(t *testing.T) {
	_, err := kernels.Objects(kernels.ObjectsOptions{Model: onnxtest.ColourEmbedder().File(t)})
	wantInputError(t, err, "the stage classify would fit it, or track.reid if it gives an embedding")
}

func TestAModelThatShowsItsEmbeddingIsSentToReID(t *testing.T) {
	model := kernels.ModelOptions{Model: testenv.SharedFile(t, "models/person-reid-retail-0288.onnx")}
	for _, stage := range []string{"objects", "classify", "segment"} {
		_, err := modelStages[stage](model)
		wantInputError(t, err, "; track.reid would fit it")
	}

	must(t)(kernels.Classify(kernels.ClassifyOptions{ModelOptions: model, Activation: "none"}))
	labels := labelsFile(t, slices.Repeat([]string{"a"}, 256)...)
	must(t)(kernels.Classify(kernels.ClassifyOptions{ModelOptions: model, Labels: labels}))
}

// vectorModel has an output of each length. It shows nothing of how it wants its input.
func vectorModel(side int, lengths ...int) *onnxtest.Graph {
	g := onnxtest.New(17)
	means := g.Op("Flatten", g.Op("GlobalAveragePool", g.Input("image", -1, 3, side, side)))
	for i, length := range lengths {
		g.Output(g.Named([]string{"age", "mood"}[i], g.Op("Gemm", means, g.Random(3, length))), -1, length)
	}
	return g
}

func TestClassifyAsksForWhatItCannotKnow(t *testing.T) {
	scaled := func(g *onnxtest.Graph) kernels.ModelOptions {
		return kernels.ModelOptions{Model: g.File(t), Std: []float64{255}}
	}
	plain := scaled(vectorModel(8, 5))
	dogs := kernels.CropOptions{Of: []string{"dog"}}
	corner := kernels.ScopeOptions{Region: image.Rect(0, 0, 4, 4)}

	for text, options := range map[string]kernels.ClassifyOptions{
		"set mean and std":                {ModelOptions: kernels.ModelOptions{Model: plain.Model}},
		"set width and height":            {ModelOptions: scaled(vectorModel(-1, 5))},
		`set output to one of ["age" "mo`: {ModelOptions: scaled(vectorModel(8, 5, 7))},
		`did you mean "age"`:              {ModelOptions: plain, Output: "agee"},
		"is 2, but the model has 5":       {ModelOptions: plain, Labels: labelsFile(t, "a", "b")},
		"top is 33":                       {ModelOptions: plain, Top: 33},
		"unknown activation":              {ModelOptions: plain, Activation: "relu"},
		"a region is for the whole":       {ModelOptions: plain, CropOptions: dogs, ScopeOptions: corner},
		"max_crops is 257":                {ModelOptions: plain, CropOptions: kernels.CropOptions{MaxCrops: 257}},
	} {
		_, err := kernels.Classify(options)
		wantInputError(t, err, text)
	}

	// A side need not be a multiple of 32, as a detector's must.
	open := scaled(vectorModel(-1, 5, 7))
	open.Width = 518
	open.Height = 14
	must(t)(kernels.Classify(kernels.ClassifyOptions{ModelOptions: open, Output: "mood"}))
}

func TestStagesWithModelsCheckTheirNeighbours(t *testing.T) {
	of := func(label string) kernels.Stage {
		options := colourOptions(t, "")
		options.Of = []string{label}
		return must(t)(kernels.Classify(options))
	}
	boxes := new(boxSource).stage()
	depth := must(t)(kernels.Tensor(kernels.TensorOptions{ModelOptions: kernels.ModelOptions{Model: onnxtest.BlueDepth().File(t)}}))

	for text, stages := range map[string][]kernels.Stage{
		"none reports any":            {of("dog")},
		`the label "hen": there are`:  {boxes, of("hen")},
		"under the results of tensor": {depth, remapStage(t, kernels.RemapOptions{Width: 4})},
	} {
		_, err := program.Check(layoutOf(t, pixfmt.RGB24, 8, 8), stages)
		wantInputError(t, err, text)
	}
}

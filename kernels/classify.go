package kernels

import (
	"cmp"
	"image"
	"slices"
	"time"

	"github.com/zerocam/zerocam/internal/infer"
	"github.com/zerocam/zerocam/internal/infer/family"
	"github.com/zerocam/zerocam/internal/infer/heads"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/classify"
	"github.com/zerocam/zerocam/internal/stage/crops"
	"github.com/zerocam/zerocam/internal/stage/preprocess"
	"github.com/zerocam/zerocam/internal/usererr"
)

// ClassifyOptions configures [Classify]. A zero field takes its default.
type ClassifyOptions struct {
	ModelOptions
	// With CropOptions.Of, the stage has no Region, and Every counts for each thing: the model sees a thing when
	// it is new, and then in one out of that many frames.
	ScopeOptions
	// Without Of, the stage classifies the whole image or its Region.
	CropOptions

	// Labels is the path of a file that names the classes. By default, the labels are the names in
	// the model's metadata, or else the numbers of the classes.
	Labels string
	// Output names the model's output that has the scores, if there are several.
	Output string
	// Activation is "softmax", "sigmoid" or "none". The default, "auto", is none if the model ends in one of
	// the other two. Otherwise it is softmax, or sigmoid for a single class.
	Activation string
	// Top is how many of the best classes are reported. The default is 3, and the maximum 32.
	Top int
	// Score is the threshold that a class must exceed.
	Score float64
	// Smooth is the time constant with which a tracked thing's scores are averaged. The default is 1 s, and 0
	// turns the averaging off.
	Smooth *time.Duration
}

const (
	defaultTop    = 3
	maxTop        = 32
	defaultSmooth = time.Second
	maxSmooth     = time.Hour
)

var activations = map[string]classify.Activation{
	"none":    classify.None,
	"softmax": classify.Softmax,
	"sigmoid": classify.Sigmoid,
}

func (o *ClassifyOptions) smooth() time.Duration {
	if o.Smooth == nil {
		return defaultSmooth
	}
	return *o.Smooth
}

func (o *ClassifyOptions) check() error {
	if len(o.Of) > 0 && o.Region != (image.Rectangle{}) {
		return optionErrorf("region", "a region is for the whole image; remove it, or give it to the detector")
	}
	return firstError(
		o.ScopeOptions.check(),
		o.CropOptions.check(),
		checkOneOf("activation", o.Activation, auto, "softmax", "sigmoid", "none"),
		checkRange("top", o.Top, maxTop),
		checkRange("score", o.Score, 1),
		checkRange("smooth", o.smooth().Seconds(), maxSmooth.Seconds()),
	)
}

// Classify returns the stage "classify", which runs the classifier in an ONNX file on the image, or on the
// boxes of earlier stages' detections. It reads and checks its files before it returns.
func Classify(options ClassifyOptions) (Stage, error) {
	s, err := newClassifyStage(options)
	if err != nil {
		return Stage{}, usererr.Input(err)
	}

	return program.NewStage(program.Spec{
		Name:         classifyStageName,
		Fit:          s.scope.fit,
		Follows:      s.scope.follows(),
		CheckEarlier: func(earlier []Stage) error { return checkCropSources(s.selection.Of, earlier) },
		Build:        s.build,
		Digest:       slices.Clone(s.model.Digest[:]),
	}), nil
}

// classifyStage holds the checked options and the loaded files. It does not change after it is made,
// so cameras share it.
type classifyStage struct {
	model      *plainModel
	scope      ScopeOptions
	selection  crops.Selection
	names      classNames
	output     string
	activation string
	rule       program.ClassRule
}

func newClassifyStage(options ClassifyOptions) (*classifyStage, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	s := &classifyStage{
		scope:      options.ScopeOptions,
		selection:  options.selection(),
		output:     options.Output,
		activation: options.Activation,
		rule: program.ClassRule{
			Smooth: options.smooth().Seconds(),
			Top:    cmp.Or(options.Top, defaultTop),
			Score:  float32(options.Score),
		},
	}

	var err error
	s.model, err = openPlainModel(classifyStageName, options.ModelOptions)
	if err != nil {
		return nil, err
	}
	s.names, err = s.model.readClassNames(options.Labels)
	if err != nil {
		return nil, err
	}
	return s, s.model.complete(func(shapes [][]int) error {
		_, _, err := s.interpretOutputs(shapes)
		return err
	})
}

// interpretOutputs finds the scores among the outputs, and returns the label of each.
func (s *classifyStage) interpretOutputs(shapes [][]int) (classify.Ranking, []string, error) {
	index, classes, err := s.model.vectorOutput(s.output, shapes, "a score for each class, such as 1x1000")
	if err != nil {
		return classify.Ranking{}, nil, err
	}
	if !s.model.Outputs[index].Type.IsFloat() {
		return classify.Ranking{}, nil, optionErrorf("model", "%s: its output is %s, and has no scores; "+
			"export it with the scores as floats", s.model.options.Model, s.model.Outputs[index].Type)
	}
	if err := s.refuseEmbedding(index, classes); err != nil {
		return classify.Ranking{}, nil, err
	}
	labels, err := s.model.labelsOf(classes, heads.MaxClasses, s.names)
	if err != nil {
		return classify.Ranking{}, nil, err
	}

	ranking := classify.Ranking{
		Output:     index,
		Activation: s.activationOf(index, classes),
		Top:        min(s.rule.Top, classes),
	}
	return ranking, labels, nil
}

// refuseEmbedding returns an error if an output seems to be an embedding. Labels or an activation overrule that.
func (s *classifyStage) refuseEmbedding(output, length int) error {
	_, hasActivation := activations[s.activation]
	sign := s.model.embeddingSign(output, length)
	if sign == "" || hasActivation || s.names.list() != nil {
		return nil
	}
	return optionErrorf("model", "%s: the model seems to give an embedding, as %s; track.reid would fit it; "+
		"if it does give the scores of classes, set labels or activation", s.model.options.Model, sign)
}

func (s *classifyStage) activationOf(output, classes int) classify.Activation {
	if activation, isNamed := activations[s.activation]; isNamed {
		return activation
	}
	switch {
	case family.GivesProbabilities(s.model.Model, output):
		return classify.None
	case classes == 1:
		return classify.Sigmoid
	}
	return classify.Softmax
}

func (s *classifyStage) build(b *program.Builder) error {
	network, err := s.model.load(b, s.model.size)
	if err != nil {
		return err
	}
	ranking, labels, err := s.interpretOutputs(network.OutputShapes())
	if err != nil {
		return usererr.Input(err)
	}
	s.names.logAdvice(b.Log())

	report := classify.Report{Labels: labels, ClassRule: s.rule}
	report.Stage = b.Name()
	report.Top = ranking.Top
	if len(s.selection.Of) > 0 {
		return s.buildForCrops(b, network, ranking, report)
	}

	argument := b.Shared(ranking.Top * classify.AnswerBytes)
	images := &infer.Images{Arguments: []*program.Buffer{argument}}
	place := preprocess.Place(s.scope.regionIn(b), s.model.size, s.model.pixels.Fit)
	use := s.model.use(place, classify.Ranker{Ranking: ranking, Images: images}, ranking)
	if err := network.recordOnRegion(b, use, images); err != nil {
		return err
	}
	classify.ReportImage(b, report, argument)
	s.scope.skipOtherFrames(b)
	return nil
}

func (s *classifyStage) buildForCrops(
	b *program.Builder, network *stageNetwork, ranking classify.Ranking, report classify.Report,
) error {
	cutter := crops.NewCutter(b, s.selection, ranking.Top*classify.AnswerBytes)
	ranker := classify.Ranker{Ranking: ranking, Images: &cutter.Images}
	bound, err := s.model.bindToCrops(b, network, cutter, ranker, ranking)
	if err != nil {
		return err
	}

	classify.NewThings(b, cutter, report, max(s.scope.Every, 1)).Record(b, bound)
	ScopeOptions{OnMotion: s.scope.OnMotion}.skipOtherFrames(b)
	return nil
}

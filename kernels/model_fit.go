package kernels

import (
	"errors"
	"image"

	"github.com/zerocam/zerocam/internal/infer/family"
	"github.com/zerocam/zerocam/internal/infer/heads"
	"github.com/zerocam/zerocam/internal/stage/reid"
)

// These are the names of the stages that run a model.
const (
	objectsStageName  = "objects"
	classifyStageName = "classify"
	segmentStageName  = "segment"
	tensorStageName   = "tensor"
	reidStageName     = "reid"
)

// misfitError is the error for a model whose outputs do not suit a stage, because of a problem. It names
// the stage that they do suit.
func (m *stageModel) misfitError(stage string, problem error, size image.Point, shapes [][]int) error {
	fitting := m.fittingStage(size, shapes)
	if fitting == stage {
		return optionErrorf("model", "%s: %w", m.options.Model, problem)
	}

	advice := "the stage " + fitting + " would fit it"
	// Logits and an embedding can look alike.
	if fitting == classifyStageName && stage != reidStageName && !m.showsClasses() {
		advice += ", or track.reid if it gives an embedding"
		if length, _ := family.VectorLength(shapes[0]); m.embeddingSign(0, length) != "" {
			advice = "track.reid would fit it"
		}
	}
	return optionErrorf("model", "%s: %w; %s", m.options.Model, problem, advice)
}

// embeddingSign says what shows that an output of some length is an embedding, or else returns "".
func (m *stageModel) embeddingSign(output, length int) string {
	if length < reid.MinLength || length > reid.MaxLength || m.Metadata["task"] == "classify" {
		return ""
	}
	return family.EmbeddingSign(m.Model, output)
}

// showsClasses reports whether a model surely gives the scores of classes.
func (m *stageModel) showsClasses() bool {
	return m.Metadata["task"] == "classify" || family.LastOperator(m.Model, 0) == "Softmax"
}

// detectorSigns reports whether the model has exactly one detector's layout, or else may have one.
func (m *stageModel) detectorSigns(size image.Point, shapes [][]int) (isDetector, mayBeDetector bool) {
	_, _, err := heads.Choose(&heads.Model{Model: m.Model, Size: size, Shapes: shapes}, nil)
	return err == nil, errors.Is(err, heads.ErrUnsure)
}

// fittingStage returns the stage for a model, given the size of its input and the shapes of its outputs.
func (m *stageModel) fittingStage(size image.Point, shapes [][]int) string {
	isDetector, mayBeDetector := m.detectorSigns(size, shapes)
	_, isVector := family.VectorLength(shapes[0])
	_, isClassMap := m.segmentHead(0, size, shapes[0], 0)
	switch {
	case isDetector:
		return objectsStageName
	case m.Metadata["task"] == "classify" || (isVector && shapes[0] != nil):
		return classifyStageName
	case isClassMap:
		return segmentStageName
	case mayBeDetector:
		return objectsStageName
	}
	return tensorStageName
}

package program

import (
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/vision"
)

// Detector is a built stage that reports detections, as a later stage sees it. The methods that describe a
// frame may be called from a function given to [Builder.UseDetections], or from [Deferral.Instead].
type Detector struct {
	program *Program
	step    *step
}

// Detectors returns the earlier stages that report detections.
func (b *Builder) Detectors() []Detector {
	var detectors []Detector
	for _, s := range b.program.steps {
		if s.reportsDetections() {
			detectors = append(detectors, Detector{program: b.program, step: s})
		}
	}
	return detectors
}

// Name returns the name that the stage's detections have as their Stage.
func (d Detector) Name() string {
	return d.step.name
}

// MayReport reports whether a detection of the stage can have a label. A user's stage that names no labels can
// give its detections any.
func (d Detector) MayReport(label string) bool {
	if d.step.checkLabel == nil {
		return d.step.custom
	}
	return d.step.checkLabel(label) == nil
}

// MaySkip reports whether the stage runs only on some frames.
func (d Detector) MaySkip() bool {
	return d.step.hasCondition()
}

// RunAnywayWhen overrules the condition of the stage's [Builder.WhenFound], on the frames for which needed
// returns true.
func (d Detector) RunAnywayWhen(needed func() bool) {
	wanted := d.step.whenFound
	if wanted == nil {
		return
	}
	d.step.whenFound = func(found []vision.Detection) bool {
		return needed() || wanted(found)
	}
}

// Skipped reports whether the stage has left out this frame.
func (d Detector) Skipped() bool {
	return d.step.skipped
}

// MayHaveMissed reports whether a box with a score above the given one may be missing from this frame's
// detections, weak ones included. That is so if the stage had no room for it, or if a report has failed.
func (d Detector) MayHaveMissed(score float64) bool {
	if d.step.overflowed || d.program.reportErr != nil {
		return true
	}
	return d.step.bestLeftOut != nil && float64(d.step.bestLeftOut()) > score
}

// AppendWeak appends the stage's weak detections in this frame, whatever their visibility. The stage
// that calls it needs [Spec.UsesWeak].
func (d Detector) AppendWeak(found []vision.Detection) []vision.Detection {
	for _, weak := range d.step.weakReports {
		found = weak.report(found)
	}
	return found
}

// MayDetect reports whether one of the stages may report detections. For a user's stage, that can show
// only when it is built.
func MayDetect(stages []Stage) bool {
	return slices.ContainsFunc(stages, func(stage Stage) bool {
		return len(stage.spec.Kinds) > 0 || stage.spec.Custom
	})
}

// NarrowLabels replaces [Spec.CheckLabel], for a stage that knows its labels better once it is built.
func (b *Builder) NarrowLabels(check func(label string) error) {
	b.step.checkLabel = check
}

// labelled is a stage before or after it is built.
type labelled interface {
	// labelCheck returns nil if the stage does not name its labels.
	labelCheck() func(string) error
}

func (s Stage) labelCheck() func(string) error {
	return s.spec.CheckLabel
}

func (d Detector) labelCheck() func(string) error {
	return d.step.checkLabel
}

// RequireLabel returns an error unless one of the stages is known to have a label. Unlike [CheckLabel], it
// does not trust a stage that names no labels.
func RequireLabel[S labelled](stages []S, label string) error {
	namesLabels := func(stage S) bool { return stage.labelCheck() != nil }
	if !slices.ContainsFunc(stages, namesLabels) {
		return fmt.Errorf("no earlier stage reports the label %.40q; put a detector that names it first", label)
	}
	if err := CheckLabel(stages, label); err != nil {
		return fmt.Errorf("no earlier stage reports the label %.40q: %w", label, err)
	}
	return nil
}

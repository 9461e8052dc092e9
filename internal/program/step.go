package program

import "github.com/zerocam/zerocam/vision"

// step is the recorded work of one stage.
type step struct {
	name string
	// custom is set if the step runs a user's kernels.
	custom bool
	// measuresOnly is set by [Builder.MeasuresOnly].
	measuresOnly bool

	// A step has launches on the CUDA backend, and runs on the CPU backend.
	launches []launch
	runs     []func() error
	reports  []func([]vision.Detection) []vision.Detection

	annotate    func([]vision.Detection) (overflow bool)
	weakReports []weakReport
	values      []valueReport
	classes     func() []vision.Class
	segments    func([]vision.Segment) []vision.Segment
	fieldPose   func() *vision.FieldPose
	warmUp      func()
	// checkLabel and bestLeftOut may be nil. [Spec.CheckLabel] and [Builder.ReportBestLeftOut] explain them.
	checkLabel  func(string) error
	bestLeftOut func() float32

	// reads holds what the stage has declared with [Builder.Reads], for each camera.
	reads map[*input]declaredReads

	gate
	// overflowed is set if the stage's buffers were too small when it last reported.
	overflowed bool
}

func (s *step) reportsDetections() bool {
	return len(s.reports) > 0
}

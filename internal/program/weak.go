package program

import (
	"slices"

	"github.com/zerocam/zerocam/vision"
)

// Visibility says whether results show a weak detection. A weak detection is a box that a stage is
// too unsure of to report. It can continue a track, but cannot begin one.
type Visibility int

const (
	// ShownIfTracked means that the detection joins the frame's result if it continues a track.
	ShownIfTracked Visibility = iota
	// NeverShown means that only the tracker sees the detection.
	NeverShown
)

// weakReport is a function that appends a stage's weak detections.
type weakReport struct {
	visibility Visibility
	report     func([]vision.Detection) []vision.Detection
}

// IsTracked reports whether the camera tracks a kind of detection.
func (b *Builder) IsTracked(kind string) bool {
	return slices.Contains(b.program.trackedKinds, kind)
}

// WantsWeak reports whether the tracker or a stage uses the weak detections of a kind. If not, a stage need
// not look for them.
func (b *Builder) WantsWeak(kind string) bool {
	return b.program.usesWeak || b.IsTracked(kind)
}

// ReportWeak records a function that appends the stage's weak detections. It is called for each
// frame on which the stage has run, after the functions of [Builder.Report].
func (b *Builder) ReportWeak(visibility Visibility, report func([]vision.Detection) []vision.Detection) {
	b.step.weakReports = append(b.step.weakReports, weakReport{visibility: visibility, report: report})
}

// ReportBestLeftOut records a function that returns the score of the best box that the stage had no room
// for in this frame, or 0 if there is none. A weak box that is left out does not count as an overflow.
func (b *Builder) ReportBestLeftOut(best func() float32) {
	b.step.bestLeftOut = best
}

// AppendWeak appends the last frame's weak detections that have a visibility. Call it after
// AppendDetections.
func (p *Program) AppendWeak(found []vision.Detection, visibility Visibility) []vision.Detection {
	for _, s := range p.steps {
		first := len(found)
		for _, weak := range s.weakReports {
			if weak.visibility == visibility && !s.skipped {
				found = weak.report(found)
			}
		}
		for i := first; i < len(found); i++ {
			found[i].Stage = s.name
		}
		if visibility != NeverShown {
			p.measureDistances(found[first:])
		}
	}
	return found
}

package program

import (
	"errors"
	"slices"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// UseDetections records a function that gets what the earlier stages found in this frame. The host
// waits for those stages first. The function may queue work, unless the backend is the CPU, where
// the stream is 0.
func (b *Builder) UseDetections(use func(cuda.Stream, []vision.Detection) error) {
	p := b.program
	if !slices.ContainsFunc(p.steps, (*step).reportsDetections) {
		b.Fail(usererr.Input(errors.New("it reads detections, but no earlier stage reports any; add one before it")))
	}

	index := len(p.steps)
	b.CallOnEither(func(stream cuda.Stream) error {
		found, err := p.awaitDetections(index)
		if err != nil {
			return err
		}
		return use(stream, found)
	})
}

// awaitDetections waits for the steps before end, and returns what they found in this frame.
func (p *Program) awaitDetections(end int) ([]vision.Detection, error) {
	if p.gpu != nil {
		if err := p.wait(); err != nil {
			return nil, err
		}
	}
	p.collectDetections(end)
	return p.detections, nil
}

// collectDetections calls the report functions of the steps before end, unless they have already
// been called for this frame.
func (p *Program) collectDetections(end int) {
	for ; p.collectedSteps < end; p.collectedSteps++ {
		s := p.steps[p.collectedSteps]
		if !s.skipped {
			p.collectStep(s)
		}
	}
}

func (p *Program) collectStep(s *step) {
	if s.annotate != nil {
		s.overflowed = s.annotate(p.detections)
	}
	first := len(p.detections)
	for _, report := range s.reports {
		p.detections = report(p.detections)
	}
	for i := first; i < len(p.detections); i++ {
		p.detections[i].Stage = s.name
	}
	p.measureDistances(p.detections[first:])
}

// AppendDetections appends what the stages found in the last frame.
func (p *Program) AppendDetections(found []vision.Detection) []vision.Detection {
	p.collectDetections(len(p.steps))
	return append(found, p.detections...)
}

// ReportError returns an error if a stage could not report what it found in the last frame. Call it
// after AppendDetections.
func (p *Program) ReportError() error {
	return p.reportErr
}

// AppendSkipped appends the names of the stages that did not run on the last frame.
func (p *Program) AppendSkipped(names []string) []string {
	for _, s := range p.steps {
		if s.skipped {
			names = append(names, s.name)
		}
	}
	return names
}

// AppendOverflowed appends the names of the stages that had no room for all that they found in the
// last frame. Call it after AppendDetections.
func (p *Program) AppendOverflowed(names []string) []string {
	for _, s := range p.steps {
		if s.overflowed && !s.skipped {
			names = append(names, s.name)
		}
	}
	return names
}

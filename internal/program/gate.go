package program

import "github.com/zerocam/zerocam/vision"

// gate decides for each frame whether a step runs.
type gate struct {
	before  func() bool
	found   func([]vision.Detection) bool
	skipped bool // in the last frame
}

// When runs the stage only for the frames for which wanted returns true. It is
// asked once for each frame.
func (b *Builder) When(wanted func() bool) { b.step.before = wanted }

// WhenFound is When for a choice that rests on what the earlier stages found in
// this frame. The host waits for them, unless When has already said no.
func (b *Builder) WhenFound(wanted func(found []vision.Detection) bool) { b.step.found = wanted }

func (g *gate) isSet() bool { return g.before != nil || g.found != nil }

// decide settles whether the step with the given index is skipped.
func (p *Program) decide(index int) error {
	g := &p.steps[index].gate
	if g.skipped = g.before != nil && !g.before(); g.skipped || g.found == nil {
		return nil
	}
	if p.gpu != nil {
		if err := p.wait(); err != nil {
			return err
		}
	}
	p.collect(index)
	g.skipped = !g.found(p.found)
	return nil
}

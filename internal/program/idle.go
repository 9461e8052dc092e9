package program

import "slices"

// isIdle reports whether the GPU has nothing to do for the next frame, unless that is read back.
func (p *Program) isIdle() bool {
	hasWork := func(s *step) bool { return len(s.launches) > 0 || s.hasCondition() }
	r := p.replay
	return r.bands == nil && len(r.copies.targets) == 0 && !slices.ContainsFunc(p.steps, hasWork)
}

// skipFrame takes the place of runOnGPU for such a frame. A later Read uploads what it needs.
func (p *Program) skipFrame() {
	p.replay.timed = false
	p.replay.wholeFrameUploaded = false
}

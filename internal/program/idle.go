package program

import "slices"

// SkipsGPU reports whether Run leaves the GPU alone, unless a sink wants the frame's image.
func (p *Program) SkipsGPU() bool {
	if p.gpu == nil || !p.skipsIdleFrames {
		return false
	}
	hasWork := func(s *step) bool { return len(s.launches) > 0 || s.hasCondition() }
	return p.replay.bands == nil && !slices.ContainsFunc(p.steps, hasWork)
}

// skipFrame takes the place of runOnGPU for such a frame. A later Read uploads what it needs.
func (p *Program) skipFrame() {
	p.replay.timed = false
	p.replay.wholeFrameUploaded = false
}

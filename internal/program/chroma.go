package program

import "slices"

// ReadsChroma reports whether any stage may read more of the camera's frame than its first channel.
func (p *Program) ReadsChroma() bool {
	return p.ReadsChromaOf(0)
}

// ReadsChromaOf is like ReadsChroma, for the camera of a rig that has the given index.
func (p *Program) ReadsChromaOf(camera int) bool {
	if p.gpu == nil {
		// Stages declare what they read only on the GPU.
		return true
	}
	in := p.inputs[camera]
	return slices.ContainsFunc(p.steps, func(s *step) bool {
		return s.reads[in].channels > 1 || s.readsUndeclared(in)
	})
}

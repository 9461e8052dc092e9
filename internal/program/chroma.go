package program

import "slices"

// ReadsChroma reports whether any stage may read more of the camera's frame than its first channel.
func (p *Program) ReadsChroma() bool {
	if p.gpu == nil {
		// Stages declare what they read only on the GPU.
		return true
	}
	in := p.firstInput()
	return slices.ContainsFunc(p.steps, func(s *step) bool {
		return s.reads[in].channels > 1 || s.readsUndeclared(in)
	})
}

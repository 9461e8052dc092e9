package program

import "github.com/zerocam/zerocam/vision"

// collect takes the reports that are still due from the steps before end.
func (p *Program) collect(end int) {
	for ; p.collected < end; p.collected++ {
		s, first := p.steps[p.collected], len(p.found)
		if s.skipped {
			continue
		}
		for _, report := range s.reports {
			p.found = report(p.found)
		}
		for i := first; i < len(p.found); i++ {
			p.found[i].Stage = s.name
		}
	}
}

// AppendDetections appends what the last frame's stages found.
func (p *Program) AppendDetections(found []vision.Detection) []vision.Detection {
	p.collect(len(p.steps))
	return append(found, p.found...)
}

// AppendSkipped appends the names of the stages that left out the last frame.
func (p *Program) AppendSkipped(names []string) []string {
	for _, s := range p.steps {
		if s.skipped {
			names = append(names, s.name)
		}
	}
	return names
}

// AppendOverflowed appends the names of the stages that had no room for all that they
// found in the last frame. It follows AppendDetections.
func (p *Program) AppendOverflowed(names []string) []string {
	for _, s := range p.steps {
		if s.overflowed && !s.skipped {
			names = append(names, s.name)
		}
	}
	return names
}

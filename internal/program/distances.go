package program

import "github.com/zerocam/zerocam/vision"

// MeasureDistances records a function that gives each detection of the later stages its distance. It is called
// once the detection's own stage has finished.
func (b *Builder) MeasureDistances(distance func(*vision.Detection) float32) {
	b.program.distance = distance
}

func (p *Program) measureDistances(found []vision.Detection) {
	if p.distance == nil {
		return
	}
	for i := range found {
		found[i].Distance = p.distance(&found[i])
	}
}

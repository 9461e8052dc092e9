package lensfit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// problem holds the corners that one or two cameras have seen, and the current values of the unknowns.
type problem struct {
	board   *board.Board
	cameras []Camera
	// toSecond takes points from the first camera's axes to the second's, if there is one.
	toSecond rigid.Motion
	shots    []shot
}

// shot is one pose of the board.
type shot struct {
	// index is the shot's place among the views that were given.
	index int
	// pose takes points from the board's axes to the first camera's.
	pose rigid.Motion
	// corners holds each camera's corners. They are replaced, and never changed in place.
	corners [2][]board.Corner
}

func (p *problem) clone() *problem {
	clone := *p
	clone.shots = slices.Clone(p.shots)
	clone.cameras = nil
	for _, camera := range p.cameras {
		clone.cameras = append(clone.cameras, camera.clone())
	}
	return &clone
}

// sharedTerms counts the unknowns that all shots share: each camera's terms, and then those of toSecond.
func (p *problem) sharedTerms() int {
	count := motionTerms * (len(p.cameras) - 1)
	for _, camera := range p.cameras {
		count += len(camera.Terms)
	}
	return count
}

// stepped returns the problem after a step in its shared terms.
func (p *problem) stepped(step []float64) *problem {
	next := p.clone()
	for _, camera := range next.cameras {
		for i := range camera.Terms {
			camera.Terms[i] += step[i]
		}
		step = step[len(camera.Terms):]
	}
	if len(step) > 0 {
		next.toSecond = steppedMotion(p.toSecond, step)
	}
	return next
}

// residuals returns the x and the y by which each of a shot's corners is missed, camera after camera.
func (p *problem) residuals(s shot) []float64 {
	residuals := make([]float64, 0, 2*(len(s.corners[0])+len(s.corners[1])))
	pose := s.pose
	for i, camera := range p.cameras {
		if i == 1 {
			pose = p.toSecond.After(s.pose)
		}
		project := camera.projector()
		for _, corner := range s.corners[i] {
			position := p.board.Position(corner.ID)
			miss := r2.Sub(project(pose.Apply(r3.Vec{X: position.X, Y: position.Y})), corner.Pixel)
			residuals = append(residuals, miss.X, miss.Y)
		}
	}
	return residuals
}

// errors returns the distance by which each of a shot's corners is missed. It is infinite for a corner
// that the lens cannot show.
func (p *problem) errors(s shot) []float64 {
	residuals := p.residuals(s)
	distances := make([]float64, len(residuals)/2)
	for i := range distances {
		distances[i] = math.Hypot(residuals[2*i], residuals[2*i+1])
		if math.IsNaN(distances[i]) {
			distances[i] = math.Inf(1)
		}
	}
	return distances
}

func (p *problem) allErrors() []float64 {
	var all []float64
	for _, s := range p.shots {
		all = append(all, p.errors(s)...)
	}
	return all
}

func (p *problem) medianError() float64 {
	return median(p.allErrors())
}

func (p *problem) cornerCount() int {
	count := 0
	for _, s := range p.shots {
		count += len(s.corners[0]) + len(s.corners[1])
	}
	return count
}

func (p *problem) cost(l loss) float64 {
	sum := 0.0
	for _, distance := range p.allErrors() {
		sum += l.cost(distance)
	}
	return sum
}

func (p *problem) rms() float64 {
	return math.Sqrt(p.cost(squared) / float64(p.cornerCount()))
}

// loss is the distance in pixels beyond which a corner counts less and less, as in Cauchy's loss function.
type loss float64

// squared is the loss of plain least squares.
const squared loss = 0

func (l loss) cost(distance float64) float64 {
	if l == squared {
		return distance * distance
	}
	relative := distance / float64(l)
	return float64(l*l) * math.Log1p(relative*relative)
}

// weight returns the factor for a corner's residuals, with which least squares minimizes this loss.
func (l loss) weight(distance float64) float64 {
	if l == squared {
		return 1
	}
	return 1 / math.Hypot(1, distance/float64(l))
}

package lensfit

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// guess returns a problem with the ideal fisheye whose focal length explains the views best.
func guess(b *board.Board, views []View, size image.Point) *problem {
	// The focal lengths are in diagonals of the picture, from a small image circle to a long telephoto lens.
	const (
		shortest = 0.08
		longest  = 30
		ratio    = 1.25
	)

	var best *problem
	bestCost := math.Inf(1)
	for focal := shortest; focal < longest; focal *= ratio {
		camera := idealFisheye(size, focal*diagonal(size))
		p := &problem{board: b, cameras: []Camera{camera}}
		for i, view := range views {
			s := shot{index: i, pose: guessPose(b, view.Corners, camera)}
			s.corners[0] = view.Corners
			p.shots = append(p.shots, s)
		}

		cost := p.cost(loss(0.002 * diagonal(size)))
		if best == nil || cost < bestCost {
			best = p
			bestCost = cost
		}
	}
	return best
}

// guessPosesAgain frees the poses that have settled on the mirror image of their true tilt, which looks
// much the same from far away.
func (p *problem) guessPosesAgain() {
	for i, s := range p.shots {
		fresh := s
		fresh.pose = guessPose(p.board, s.corners[0], p.cameras[0])
		if median(p.errors(fresh)) < median(p.errors(s)) {
			p.shots[i] = fresh
		}
	}
}

// guessPose returns the board's pose from the homography between the board and the corners' rays.
func guessPose(b *board.Board, corners []board.Corner, camera Camera) rigid.Motion {
	var centre r2.Vec
	var meanRay r3.Vec
	rays := make([]r3.Vec, len(corners))
	for i, corner := range corners {
		centre = r2.Add(centre, r2.Scale(1/float64(len(corners)), b.Position(corner.ID)))
		rays[i] = camera.idealRay(corner.Pixel)
		meanRay = r3.Add(meanRay, rays[i])
	}

	// The points are centred and counted in squares, which keeps the equations well conditioned.
	points := make([]r3.Vec, len(corners))
	for i, corner := range corners {
		point := r2.Scale(1/b.Square, r2.Sub(b.Position(corner.ID), centre))
		points[i] = r3.Vec{X: point.X, Y: point.Y, Z: 1}
	}
	// If the homography is not unique, the view fits badly and is dropped as an outlier.
	h, _ := rigid.FitHomography(points, rays)

	// The columns are the board's two axes and its centre, times an unknown factor.
	xAxis := rigid.Rotate(h, r3.Vec{X: 1})
	yAxis := rigid.Rotate(h, r3.Vec{Y: 1})
	origin := rigid.Rotate(h, r3.Vec{Z: 1})
	factor := math.Copysign(2/(r3.Norm(xAxis)+r3.Norm(yAxis)), r3.Dot(origin, meanRay))
	xAxis = r3.Scale(factor, xAxis)
	yAxis = r3.Scale(factor, yAxis)

	centred := rigid.Motion{
		Rotation: nearestRotation(rigid.FromColumns(xAxis, yAxis, r3.Cross(xAxis, yAxis))),
		Shift:    r3.Scale(factor*b.Square, origin),
	}
	return centred.After(rigid.Motion{Rotation: optics.Identity, Shift: r3.Vec{X: -centre.X, Y: -centre.Y}})
}

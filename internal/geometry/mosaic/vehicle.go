package mosaic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	// cornerReach is how much further than the nearest side of the vehicle another side may be from a camera,
	// and still count as the camera's own. It is a share of the vehicle's shorter side.
	cornerReach = 0.15
	// lastResort scales the margin of a target that the vehicle may hide.
	lastResort = 1e-6
)

// beyondSides returns how far a point on the ground is beyond each of the area's sides. It is negative for a
// side that the point is within.
func (a Area) beyondSides(point r3.Vec) [4]float64 {
	return [4]float64{
		point.X - a.Vertical.High,
		a.Vertical.Low - point.X,
		point.Y - a.Horizontal.High,
		a.Horizontal.Low - point.Y,
	}
}

// sidesAt says at which of a vehicle's sides a camera is. That is one side, or two at a corner.
func (a Area) sidesAt(camera r3.Vec) (isAt [4]bool) {
	beyond := a.beyondSides(camera)
	threshold := slices.Max(beyond[:]) - cornerReach*min(a.Horizontal.Length(), a.Vertical.Length())
	for side, distance := range beyond {
		isAt[side] = distance >= threshold
	}
	return isAt
}

// marginOnVehicle is [camera.margin] for a camera on a vehicle.
//
// The camera has a clear view only of the ground beyond its own side. Elsewhere it may show the bodywork, so
// there it is used only if no other camera sees the target.
func (c *camera) marginOnVehicle(target r3.Vec, vehicle Area) float64 {
	beyond := vehicle.beyondSides(target)
	if slices.Max(beyond[:]) < 0 {
		return 0
	}
	margin := c.margin(target)
	if margin == 0 {
		return 0
	}

	clearance := 0.0
	for side, distance := range beyond {
		if c.isAtSide[side] {
			clearance = max(clearance, distance)
		}
	}
	lineOfSight := r3.Sub(r3.Vec{X: target.X, Y: target.Y}, c.position)
	clearAngle := clearance / math.Sqrt(r3.Norm2(lineOfSight))
	return max(min(margin, clearAngle), lastResort*margin)
}

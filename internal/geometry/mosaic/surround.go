package mosaic

import (
	"errors"
	"image"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// This file follows the conventions of the project surround-view-system-introduction. It draws on a canvas
// whose pixels are centimetres, with the car in the middle and facing up.

const surroundPixelsPerMetre = 100

var (
	// SurroundSides lists the names that the project gives its cameras.
	SurroundSides = []string{"front", "back", "left", "right"}
	// SurroundCanvas is the size of its canvas, unless the user has changed its param_settings.py.
	SurroundCanvas = image.Pt(1200, 1600)
	// SurroundVehicle is the part of that canvas that it covers with a picture of a car.
	SurroundVehicle = SurroundArea(image.Pt(200, 500))
)

// SurroundArea returns the ground that a canvas shows, in metres from its middle.
func SurroundArea(canvas image.Point) Area {
	halfWidth := float64(canvas.X) / 2 / surroundPixelsPerMetre
	halfLength := float64(canvas.Y) / 2 / surroundPixelsPerMetre
	return Area{
		Horizontal: Range{Low: -halfWidth, High: halfWidth},
		Vertical:   Range{Low: -halfLength, High: halfLength},
	}
}

// SurroundView is a place as that project stores it. Each camera has a view of its own edge of the canvas,
// which is turned so that the camera looks upwards.
type SurroundView struct {
	// Side is one of [SurroundSides].
	Side   string
	Canvas image.Point
	// ViewToRay takes a pixel of the camera's view to a ray, with either sign.
	ViewToRay optics.Mat3
}

func (s SurroundView) locate(*camera) (pose, error) {
	groundToRay := s.ViewToRay.Times(s.groundToView())
	// The determinant is negative for a camera above the ground.
	if groundToRay.Determinant() > 0 {
		groundToRay = groundToRay.Scaled(-1)
	}
	p := poseFromGround(groundToRay)
	if !optics.AllFinite([]float64{p.position.X, p.position.Y, p.position.Z}) {
		return pose{}, errors.New("its project_matrix is no view of the ground; choose the four points again")
	}
	return p, nil
}

func (s SurroundView) groundToView() optics.Mat3 {
	const scale = surroundPixelsPerMetre
	halfWidth := float64(s.Canvas.X-1) / 2
	halfLength := float64(s.Canvas.Y-1) / 2

	switch s.Side {
	case "front":
		return optics.Mat3{0, -scale, halfWidth, -scale, 0, halfLength, 0, 0, 1}
	case "back":
		return optics.Mat3{0, scale, halfWidth, scale, 0, halfLength, 0, 0, 1}
	case "left":
		return optics.Mat3{scale, 0, halfLength, 0, -scale, halfWidth, 0, 0, 1}
	default:
		return optics.Mat3{-scale, 0, halfLength, 0, scale, halfWidth, 0, 0, 1}
	}
}

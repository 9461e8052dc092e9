package rigid

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// Rectification describes two pinhole cameras that look the same way. A point is in the same row of both
// pictures, or in the same column if one camera is above the other.
type Rectification struct {
	// Rotations holds OpenCV's R1 and R2, and Matrix the camera matrix that both cameras then have.
	Rotations [2]optics.Mat3
	Matrix    optics.Mat3
	// Shift takes points from the first rectified camera's axes to the second's. It has only an X or a Y.
	Shift r3.Vec
}

// Rectify returns the rectification that looks midway between two cameras' axes. toSecond takes points from
// the first camera's axes to the second's, and cameras holds their camera matrices.
func Rectify(toSecond Motion, cameras [2]optics.Mat3) Rectification {
	toFirst := toSecond.Inverse()
	baseline := r3.Unit(toFirst.Shift)
	forward := r3.Add(r3.Vec{Z: 1}, Rotate(toFirst.Rotation, r3.Vec{Z: 1}))
	z := r3.Unit(r3.Sub(forward, r3.Scale(r3.Dot(forward, baseline), baseline)))

	var r Rectification
	distance := r3.Norm(toFirst.Shift)
	if math.Abs(baseline.X) >= math.Abs(baseline.Y) {
		x := r3.Scale(math.Copysign(1, baseline.X), baseline)
		r.Rotations[0] = FromRows(x, r3.Cross(z, x), z)
		r.Shift.X = -math.Copysign(distance, baseline.X)
	} else {
		y := r3.Scale(math.Copysign(1, baseline.Y), baseline)
		r.Rotations[0] = FromRows(r3.Cross(y, z), y, z)
		r.Shift.Y = -math.Copysign(distance, baseline.Y)
	}
	r.Rotations[1] = r.Rotations[0].Times(toFirst.Rotation)

	// The principal point keeps the two cameras' axes, on average, where they were in the pictures.
	focal := (cameras[0][optics.FY] + cameras[1][optics.FY]) / 2
	var cx, cy float64
	for i, camera := range cameras {
		axis := Rotate(r.Rotations[i], r3.Vec{Z: 1})
		cx += (camera[optics.CX] - focal*axis.X/axis.Z) / 2
		cy += (camera[optics.CY] - focal*axis.Y/axis.Z) / 2
	}
	r.Matrix = optics.CameraMatrix(focal, focal, cx, cy)
	return r
}

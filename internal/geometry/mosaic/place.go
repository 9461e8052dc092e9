package mosaic

import (
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/layout"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// Place says where a camera is on its rig. It is a [Mount], [Points] or a [SurroundView].
type Place interface {
	// locate may use the camera's lens and size, and add to its warnings.
	locate(c *camera) (pose, error)
}

// pose is a camera's place in the forms that the projections need. A camera's axes are x right, y down and
// z forward.
type pose struct {
	position r3.Vec
	// rigToCamera is a rotation.
	rigToCamera optics.Mat3
	// groundToRay takes a point (x, y, 1) of the ground to a ray in the camera's axes. If it was fitted to
	// points, it also absorbs some of the errors of the lens and the ground, and is no exact rigid motion.
	groundToRay optics.Mat3
}

// Mount is a camera's position and orientation in the rig's axes. Without a rotation, it looks along x.
// For a view of the ground, it must be above the ground.
type Mount layout.Placement

func (m Mount) locate(*camera) (pose, error) {
	q := quat.Number{Real: m.Quaternion[0], Imag: m.Quaternion[1], Jmag: m.Quaternion[2], Kmag: m.Quaternion[3]}
	rigToBody := r3.Rotation(quat.Inv(quat.Scale(1/quat.Abs(q), q)))
	inCamera := func(v r3.Vec) r3.Vec {
		inBody := rigToBody.Rotate(v)
		return r3.Vec{X: -inBody.Y, Y: -inBody.Z, Z: inBody.X}
	}

	position := r3.Vec{X: m.Position[0], Y: m.Position[1], Z: m.Position[2]}
	xAxis := inCamera(r3.Vec{X: 1})
	yAxis := inCamera(r3.Vec{Y: 1})
	return pose{
		position:    position,
		rigToCamera: rigid.FromColumns(xAxis, yAxis, r3.Cross(xAxis, yAxis)),
		groundToRay: rigid.FromColumns(xAxis, yAxis, inCamera(r3.Scale(-1, position))),
	}, nil
}

// poseFromGround returns the pose of a camera from its view of the ground, which must not be singular.
func poseFromGround(groundToRay optics.Mat3) pose {
	x, y := groundAxes(groundToRay)
	scale := (r3.Norm(x) + r3.Norm(y)) / 2

	// The diagonals between two unit vectors are perpendicular. So they give the nearest perpendicular axes.
	sum := r3.Unit(r3.Add(r3.Unit(x), r3.Unit(y)))
	difference := r3.Unit(r3.Sub(r3.Unit(x), r3.Unit(y)))
	xAxis := r3.Unit(r3.Add(sum, difference))
	yAxis := r3.Unit(r3.Sub(sum, difference))
	zAxis := r3.Cross(xAxis, yAxis)

	// The position is the vector from the origin to the camera, in terms of x, y and the vertical. This is
	// Cramer's rule.
	toCamera := rigid.Rotate(groundToRay, r3.Vec{Z: -1})
	area := r3.Norm(r3.Cross(x, y))
	position := r3.Vec{
		X: r3.Dot(r3.Cross(toCamera, y), zAxis) / area,
		Y: r3.Dot(r3.Cross(x, toCamera), zAxis) / area,
		Z: r3.Dot(toCamera, zAxis) / scale,
	}
	return pose{position: position, rigToCamera: rigid.FromColumns(xAxis, yAxis, zAxis), groundToRay: groundToRay}
}

// groundAxes returns the ground's x and y axes in the camera's axes, at the matrix's scale.
func groundAxes(groundToRay optics.Mat3) (xAxis, yAxis r3.Vec) {
	return rigid.Rotate(groundToRay, r3.Vec{X: 1}), rigid.Rotate(groundToRay, r3.Vec{Y: 1})
}

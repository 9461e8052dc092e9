// Package rigid describes how one camera is turned and shifted against another, and how to rectify two such
// cameras. Its axes are OpenCV's: x to the right, y down and z forward.
package rigid

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// Motion takes points from one set of axes to another: first by Rotation, and then by Shift, in metres.
type Motion struct {
	Rotation optics.Mat3
	Shift    r3.Vec
}

// Apply moves a point.
func (m *Motion) Apply(point r3.Vec) r3.Vec {
	return r3.Add(Rotate(m.Rotation, point), m.Shift)
}

// After returns the motion that applies first and then m.
func (m Motion) After(first Motion) Motion {
	return Motion{Rotation: m.Rotation.Times(first.Rotation), Shift: m.Apply(first.Shift)}
}

// Inverse returns the motion that undoes m.
func (m Motion) Inverse() Motion {
	back := m.Rotation.Transposed()
	return Motion{Rotation: back, Shift: r3.Scale(-1, Rotate(back, m.Shift))}
}

// Rotate multiplies a matrix by a vector.
func Rotate(m optics.Mat3, v r3.Vec) r3.Vec {
	x, y, z := m.Apply(v.X, v.Y, v.Z)
	return r3.Vec{X: x, Y: y, Z: z}
}

// RotationBy returns the rotation about a vector, by as many radians as the vector is long.
func RotationBy(v r3.Vec) optics.Mat3 {
	angle := r3.Norm(v)
	if angle == 0 {
		return optics.Identity
	}
	return MatrixOf(r3.NewRotation(angle, v))
}

// MatrixOf returns the matrix of a quaternion of length 1.
func MatrixOf(rotation r3.Rotation) optics.Mat3 {
	m := rotation.Mat()
	return FromRows(m.VecRow(0), m.VecRow(1), m.VecRow(2))
}

// FromRows returns the matrix that has three rows.
func FromRows(x, y, z r3.Vec) optics.Mat3 {
	return optics.Mat3{
		x.X, x.Y, x.Z,
		y.X, y.Y, y.Z,
		z.X, z.Y, z.Z,
	}
}

// FromColumns returns the matrix that has three columns.
func FromColumns(x, y, z r3.Vec) optics.Mat3 {
	return FromRows(x, y, z).Transposed()
}

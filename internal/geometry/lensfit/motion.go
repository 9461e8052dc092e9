package lensfit

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// motionTerms is the number of terms of a step of a motion: a rotation vector, and then a shift.
const motionTerms = 6

// steppedMotion returns a motion after a step of the solver.
func steppedMotion(m rigid.Motion, step []float64) rigid.Motion {
	turn := rigid.RotationBy(r3.Vec{X: step[0], Y: step[1], Z: step[2]})
	return rigid.Motion{
		Rotation: turn.Times(m.Rotation),
		Shift:    r3.Add(m.Shift, r3.Vec{X: step[3], Y: step[4], Z: step[5]}),
	}
}

// nearestRotation returns the rotation that is closest to a matrix with a positive determinant.
func nearestRotation(m optics.Mat3) optics.Mat3 {
	var svd mat.SVD
	if !optics.AllFinite(m[:]) || !svd.Factorize(mat.NewDense(3, 3, m[:]), mat.SVDFull) {
		return optics.Identity
	}
	var u, v, product mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	product.Mul(&u, v.T())
	return toMat3(&product)
}

func toMat3(m mat.Matrix) optics.Mat3 {
	var result optics.Mat3
	for i := range result {
		result[i] = m.At(i/3, i%3)
	}
	return result
}

package optics

import (
	"math"
	"slices"
)

// Mat3 is a 3x3 matrix, row after row.
type Mat3 [9]float64

// Identity is the matrix that changes nothing.
var Identity = Mat3{
	1, 0, 0,
	0, 1, 0,
	0, 0, 1,
}

// These are the indices of the entries of a camera matrix, [fx skew cx; 0 fy cy; 0 0 1].
const (
	FX   = 0
	Skew = 1
	CX   = 2
	FY   = 4
	CY   = 5
)

// CameraMatrix returns a camera matrix without skew.
func CameraMatrix(fx, fy, cx, cy float64) Mat3 {
	return Mat3{
		fx, 0, cx,
		0, fy, cy,
		0, 0, 1,
	}
}

// Apply multiplies m by the column (x, y, z).
func (m *Mat3) Apply(x, y, z float64) (u, v, w float64) {
	return m[0]*x + m[1]*y + m[2]*z,
		m[3]*x + m[4]*y + m[5]*z,
		m[6]*x + m[7]*y + m[8]*z
}

// Times returns the matrix that applies n and then m.
func (m Mat3) Times(n Mat3) Mat3 {
	var product Mat3
	for row := range 3 {
		left := m[3*row:]
		for col := range 3 {
			product[3*row+col] = left[0]*n[col] + left[1]*n[col+3] + left[2]*n[col+6]
		}
	}
	return product
}

// Transposed exchanges the rows and the columns. That inverts a rotation.
func (m Mat3) Transposed() Mat3 {
	return Mat3{
		m[0], m[3], m[6],
		m[1], m[4], m[7],
		m[2], m[5], m[8],
	}
}

// Scaled multiplies each entry by factor.
func (m Mat3) Scaled(factor float64) Mat3 {
	for i := range m {
		m[i] *= factor
	}
	return m
}

// Determinant is negative for a matrix that mirrors.
func (m Mat3) Determinant() float64 {
	return m[0]*m.cofactor(0, 0) + m[1]*m.cofactor(0, 1) + m[2]*m.cofactor(0, 2)
}

// cofactor needs no sign, because it takes the other rows and columns in cyclic order.
func (m Mat3) cofactor(row, col int) float64 {
	upper := m[3*((row+1)%3):]
	lower := m[3*((row+2)%3):]
	left := (col + 1) % 3
	right := (col + 2) % 3
	return upper[left]*lower[right] - upper[right]*lower[left]
}

// Inverse reports false if m is singular to within rounding.
func (m Mat3) Inverse() (Mat3, bool) {
	const rounding = 1e-12

	determinant := m.Determinant()
	var inverse Mat3
	for row := range 3 {
		for col := range 3 {
			inverse[3*col+row] = m.cofactor(row, col) / determinant
		}
	}

	// No determinant is larger than the product of the rows' lengths. Comparing with that makes the
	// test independent of the matrix's scale.
	largestPossible := 1.0
	for row := range slices.Chunk(m[:], 3) {
		largestPossible *= math.Hypot(math.Hypot(row[0], row[1]), row[2])
	}
	return inverse, math.Abs(determinant) > rounding*largestPossible && AllFinite(inverse[:])
}

// AllZero reports whether no value differs from 0, which is also true of an empty slice.
func AllZero(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != 0 })
}

// AllFinite reports whether no value is NaN or infinite.
func AllFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

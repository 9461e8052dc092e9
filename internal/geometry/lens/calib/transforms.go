package calib

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// This file reads the forms in which files write a rotation and a shift. A function that takes an entry and an
// error takes them from a search. It returns nil if that has failed, or has found nothing.

// rotationTolerance allows for numbers that were rounded to three places.
const rotationTolerance = 0.005

// readTransform reads a 4x4 matrix, or its first three rows.
func readTransform(e entry, err error) (*rigid.Motion, error) {
	if err != nil || !e.present() {
		return nil, err
	}
	list, err := e.numbers()
	if err != nil {
		return nil, err
	}

	values := list.value
	const fullSize = 16
	if len(values) != fullSize && len(values) != wideMatrixSize {
		return nil, e.errorf("a pose has 16 numbers (4x4) or 12 (3x4), not %d", len(values))
	}
	if len(values) == fullSize && !floats.EqualApprox(values[wideMatrixSize:], []float64{0, 0, 0, 1}, rotationTolerance) {
		return nil, e.errorf("the last row of a pose is 0, 0, 0, 1; if the matrix is transposed, write it row by row")
	}

	rotation, err := checkRotation(e.location, slices.Concat(values[0:3], values[4:7], values[8:11]))
	if err != nil {
		return nil, err
	}
	return &rigid.Motion{Rotation: rotation, Shift: fourthColumn(values[:wideMatrixSize])}, nil
}

// readVectors reads a rotation vector that is followed by a shift.
func readVectors(e entry, err error) (*rigid.Motion, error) {
	if err != nil || !e.present() {
		return nil, err
	}
	list, err := e.numbers()
	if err != nil {
		return nil, err
	}
	if len(list.value) != 6 {
		return nil, e.errorf("a rotation vector and a shift have 6 numbers, not %d", len(list.value))
	}
	return &rigid.Motion{Rotation: rigid.RotationBy(vectorOf(list.value)), Shift: vectorOf(list.value[3:])}, nil
}

// readRotationAndTranslation reads OpenCV's R, as a matrix or a vector, and its T.
func readRotationAndTranslation(s *section) (*rigid.Motion, error) {
	translation, err := s.numbersOf(pairTranslationKeys)
	if err != nil {
		return nil, err
	}
	if len(translation.value) != 3 {
		return nil, translation.location.errorf("a translation has 3 numbers, not %d", len(translation.value))
	}
	rotation, err := s.numbersOf(pairRotationKeys)
	if err != nil {
		return nil, err
	}

	motion := &rigid.Motion{Shift: vectorOf(translation.value)}
	switch len(rotation.value) {
	case 3:
		motion.Rotation = rigid.RotationBy(vectorOf(rotation.value))
	case matrixSize:
		motion.Rotation, err = checkRotation(rotation.location, rotation.value)
	default:
		err = rotation.location.errorf("a rotation has 9 numbers (3x3) or 3, not %d", len(rotation.value))
	}
	if err != nil {
		return nil, err
	}
	return motion, nil
}

// readPositionAndQuaternion reads a mapping with px, py, pz, qx, qy, qz and qw.
func readPositionAndQuaternion(e entry) (*rigid.Motion, error) {
	s := e.asSection()
	var values []float64
	for _, key := range []string{"px", "py", "pz", "qx", "qy", "qz", "qw"} {
		if s == nil || !s.has(key) {
			return nil, e.errorf("a pose needs %s", key)
		}
		value, err := s.findAll(key)[0].number()
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}

	q := quat.Number{Imag: values[3], Jmag: values[4], Kmag: values[5], Real: values[6]}
	length := quat.Abs(q)
	if math.Abs(length-1) > rotationTolerance {
		return nil, e.errorf("the quaternion has the length %g, and not 1", length)
	}
	return &rigid.Motion{Rotation: rigid.MatrixOf(r3.Rotation(quat.Scale(1/length, q))), Shift: vectorOf(values)}, nil
}

func (s *section) numbersOf(names []string) (located[[]float64], error) {
	e, err := s.find(names...)
	if err != nil {
		return located[[]float64]{}, err
	}
	return e.numbers()
}

// checkRotation refuses nine numbers that stretch or mirror.
func checkRotation(at location, values []float64) (optics.Mat3, error) {
	m := optics.Mat3(values)
	square := m.Times(m.Transposed())
	if !floats.EqualApprox(square[:], optics.Identity[:], rotationTolerance) || m.Determinant() < 0 {
		return m, at.errorf("%.3g is not a rotation; check for a missing sign or number", values)
	}
	return m, nil
}

func vectorOf(values []float64) r3.Vec {
	return r3.Vec{X: values[0], Y: values[1], Z: values[2]}
}

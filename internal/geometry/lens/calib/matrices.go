package calib

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

const (
	// matrixSize is the number of entries of a 3x3 matrix.
	matrixSize = len(optics.Mat3{})
	// wideMatrixSize is the number of entries of a 3x4 matrix.
	wideMatrixSize = 12
)

// pinhole returns a camera matrix in the form in which files give it.
func pinhole(fx, fy, cx, cy float64) []float64 {
	matrix := optics.CameraMatrix(fx, fy, cx, cy)
	return matrix[:]
}

// cameraMatrix checks that numbers have the form of a camera matrix.
func cameraMatrix(values []float64) (optics.Mat3, error) {
	if len(values) != matrixSize {
		return optics.Mat3{}, fmt.Errorf("a camera matrix has the 9 numbers [fx 0 cx; 0 fy cy; 0 0 1], not %d",
			len(values))
	}

	k := optics.Mat3(values)
	fx := k[optics.FX]
	fy := k[optics.FY]
	cx := k[optics.CX]
	cy := k[optics.CY]
	lastRowStartsWithZeros := k[6] == 0 && k[7] == 0

	switch {
	case !optics.AllFinite(values):
		return k, fmt.Errorf("fx, fy, cx and cy must be finite, not %g, %g, %g and %g", fx, fy, cx, cy)
	case optics.AllZero(values):
		return k, errors.New("the camera matrix is all zeros, as that of an uncalibrated camera is; " +
			"calibrate the camera first")
	case cx == 0 && cy == 0 && !lastRowStartsWithZeros:
		return k, errors.New("the camera matrix is transposed, as MATLAB's IntrinsicMatrix is; " +
			"write it as [fx 0 cx; 0 fy cy; 0 0 1], and if it is from MATLAB take 1 from cx and cy")
	case k[3] != 0 || !lastRowStartsWithZeros || k[8] != 1:
		return k, fmt.Errorf("%v is not a camera matrix; write it as [fx 0 cx; 0 fy cy; 0 0 1]", values)
	case fx <= 0 || fy <= 0:
		return k, fmt.Errorf("the focal lengths fx and fy must be positive numbers of pixels, not %g and %g", fx, fy)
	default:
		return k, nil
	}
}

// viewMatrices returns R and P, or their defaults. An uncalibrated ROS camera has only zeros in both,
// which counts as not giving them.
func (p *parameters) viewMatrices(camera optics.Mat3) (rectification, projection optics.Mat3, err error) {
	var none optics.Mat3
	// If the two together cannot be inverted, the error names this key.
	suspect := p.camera.location

	projection = camera
	if !optics.AllZero(p.projection.value) {
		projection, err = projectionMatrix(p.projection.value)
		if err != nil {
			return none, none, p.projection.location.wrap(err)
		}
		suspect = p.projection.location
	}

	rectification = optics.Identity
	if !optics.AllZero(p.rectification.value) {
		count := len(p.rectification.value)
		if count != matrixSize {
			return none, none, p.rectification.location.errorf("a rectification matrix has 9 numbers (3x3), not %d",
				count)
		}
		rectification = optics.Mat3(p.rectification.value)
		if _, ok := rectification.Inverse(); !ok {
			suspect = p.rectification.location
		}
	}

	if _, ok := projection.Times(rectification).Inverse(); !ok {
		return none, none, suspect.errorf("the matrix cannot be inverted, so it describes no view; " +
			"correct it or calibrate again")
	}
	return rectification, projection, nil
}

// fourthColumn returns zeros unless the matrix is 3x4.
func fourthColumn(values []float64) r3.Vec {
	if len(values) != wideMatrixSize {
		return r3.Vec{}
	}
	return r3.Vec{X: values[3], Y: values[7], Z: values[11]}
}

// projectionMatrix drops the fourth column of a 3x4 matrix. That holds a stereo pair's baseline, and
// moves no pixel.
func projectionMatrix(values []float64) (optics.Mat3, error) {
	var p optics.Mat3
	switch len(values) {
	case matrixSize:
		p = optics.Mat3(values)
	case wideMatrixSize:
		p = optics.Mat3(slices.Concat(values[0:3], values[4:7], values[8:11]))
	default:
		return p, fmt.Errorf("a projection matrix has 12 numbers (3x4) or 9 (3x3), not %d", len(values))
	}

	if p[6] != 0 || p[7] != 0 || p[8] <= 0 {
		return p, errors.New("the projection matrix is transposed or includes a pose; " +
			"write it as [fx 0 cx Tx; 0 fy cy Ty; 0 0 1 0], or remove it")
	}
	return p, nil
}

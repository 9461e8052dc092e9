package calib

import (
	"errors"

	"github.com/zerocam/zerocam/internal/format/textfile"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/usererr"
)

// LoadSurroundView reads what the project surround-view-system-introduction stores beside a camera's lens. It
// returns the matrix that takes a pixel of that camera's view of the ground to a ray in the camera's axes.
// The matrix's sign and scale mean nothing.
func LoadSurroundView(path string, c *Calibration) (optics.Mat3, error) {
	data, err := textfile.ReadBytes(path, maxFileSize)
	if err != nil {
		return optics.Mat3{}, err
	}
	toRay, err := parseSurroundView(data, c.Camera)
	if err != nil {
		return optics.Mat3{}, usererr.Inputf("%s: %w", path, err)
	}
	return toRay, nil
}

func parseSurroundView(data []byte, camera optics.Mat3) (optics.Mat3, error) {
	f, err := parseFile(data)
	if err != nil {
		return optics.Mat3{}, err
	}
	for _, s := range f.sections {
		if s.has("projectmatrix") {
			return s.readSurroundView(camera)
		}
	}
	return optics.Mat3{}, errors.New("has no project_matrix; " +
		"add it with that project's run_get_projection_maps.py, or give the camera a mount or points")
}

// readSurroundView inverts that project's two steps. It undistorts with a camera matrix that scale_xy and
// shift_xy have changed, and then warps the result with project_matrix.
func (s *section) readSurroundView(camera optics.Mat3) (optics.Mat3, error) {
	scale := []float64{1, 1}
	shift := []float64{0, 0}
	var warp optics.Mat3
	err := errors.Join(
		s.readNumbers("scalexy", scale),
		s.readNumbers("shiftxy", shift),
		s.readNumbers("projectmatrix", warp[:]),
	)
	if err != nil {
		return optics.Mat3{}, err
	}

	camera[optics.FX] *= scale[0]
	camera[optics.FY] *= scale[1]
	camera[optics.CX] += shift[0]
	camera[optics.CY] += shift[1]
	toRay, ok := warp.Times(camera).Inverse()
	if !ok {
		return optics.Mat3{}, errors.New("project_matrix and scale_xy flatten the image to a line; " +
			"choose the four points again")
	}
	return toRay, nil
}

// readNumbers fills values from a key that must have as many numbers. It leaves them if the key is absent.
func (s *section) readNumbers(name string, values []float64) error {
	e, err := s.find(name)
	if err != nil || !e.present() {
		return err
	}
	numbers, err := e.numbers()
	if err != nil {
		return err
	}
	if len(numbers.value) != len(values) {
		return e.errorf("must have %d numbers, not %d", len(values), len(numbers.value))
	}
	copy(values, numbers.value)
	return nil
}

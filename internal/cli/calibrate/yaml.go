package calibrate

import (
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/lensfit"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// rosModels holds the names that ROS has for the lens models.
var rosModels = map[optics.Model]string{
	optics.BrownConrady: "plumb_bob",
	optics.Equidistant:  "equidistant",
}

// document is YAML that both OpenCV's FileStorage and ordinary parsers read. FileStorage needs the first
// line and each matrix's dt, and knows only a part of YAML, so no encoder is used.
type document struct {
	text strings.Builder
}

func newDocument(camera lensfit.Camera) *document {
	d := &document{}
	d.text.WriteString("%YAML 1.1\n---\n")
	fmt.Fprintf(&d.text, "image_width: %d\nimage_height: %d\n", camera.Size.X, camera.Size.Y)
	fmt.Fprintf(&d.text, "distortion_model: %s\n", rosModels[camera.Model])
	return d
}

func (d *document) matrix(key string, rows int, values []float64) {
	var numbers []string
	for _, value := range values {
		// YAML 1.1 takes a number such as 1e-05 for text.
		number := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(number, ".") {
			number += ".0"
		}
		numbers = append(numbers, number)
	}
	fmt.Fprintf(&d.text, "%s:\n  rows: %d\n  cols: %d\n  dt: d\n", key, rows, len(values)/rows)
	fmt.Fprintf(&d.text, "  data: [%s]\n", strings.Join(numbers, ", "))
}

func (d *document) square(key string, m optics.Mat3) {
	d.matrix(key, 3, m[:])
}

// files returns the text of each of the outputPaths.
func (r *result) files(name string) []string {
	if r.pair == nil {
		camera := r.cameras[0].Camera
		return []string{cameraInfo(name, camera, optics.Identity, projection(camera.Matrix(), r3.Vec{}))}
	}

	rectified := r.pair.Rectify()
	projections := [maxSources][]float64{
		projection(rectified.Matrix, r3.Vec{}),
		projection(rectified.Matrix, rectified.Shift),
	}
	files := []string{pairFile(r.pair, rectified, projections)}
	for i, camera := range r.pair.Cameras {
		files = append(files, cameraInfo(name+"_"+cameraNames[i], camera, rectified.Rotations[i], projections[i]))
	}
	return files
}

// cameraInfo returns the file that ROS's camera_calibration_parsers reads.
func cameraInfo(name string, camera lensfit.Camera, rectification optics.Mat3, projection []float64) string {
	d := newDocument(camera)
	fmt.Fprintf(&d.text, "camera_name: %q\n", name)
	d.square("camera_matrix", camera.Matrix())
	d.matrix("distortion_coefficients", 1, camera.Spec().Coefficients)
	d.square("rectification_matrix", rectification)
	d.matrix("projection_matrix", 3, projection)
	return d.text.String()
}

// pairFile returns a file with the keys of OpenCV's stereo samples.
func pairFile(pair *lensfit.Pair, rectified rigid.Rectification, projections [maxSources][]float64) string {
	d := newDocument(pair.Cameras[0])
	for i, camera := range pair.Cameras {
		number := strconv.Itoa(i + 1)
		d.square("M"+number, camera.Matrix())
		d.matrix("D"+number, 1, camera.Spec().Coefficients)
		d.square("R"+number, rectified.Rotations[i])
		d.matrix("P"+number, 3, projections[i])
	}
	shift := pair.ToSecond.Shift
	d.square("R", pair.ToSecond.Rotation)
	d.matrix("T", 3, []float64{shift.X, shift.Y, shift.Z})

	// Q takes a pixel and its disparity to a point. Only one of the shift's X and Y is not zero.
	m := rectified.Matrix
	d.matrix("Q", 4, []float64{
		1, 0, 0, -m[optics.CX],
		0, 1, 0, -m[optics.CY],
		0, 0, 0, m[optics.FX],
		0, 0, -1 / (rectified.Shift.X + rectified.Shift.Y), 0,
	})
	return d.text.String()
}

// projection returns the 3x4 matrix that shifts a point and then applies a camera matrix.
func projection(m optics.Mat3, shift r3.Vec) []float64 {
	x, y, z := m.Apply(shift.X, shift.Y, shift.Z)
	return []float64{
		m[0], m[1], m[2], x,
		m[3], m[4], m[5], y,
		m[6], m[7], m[8], z,
	}
}

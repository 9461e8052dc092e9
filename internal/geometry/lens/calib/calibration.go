// Package calib reads and checks a camera's calibration. Its conventions are OpenCV's: the centres of
// pixels have whole coordinates.
//
// Every file is parsed into the same kind of tree (file.go), in which cameras are found by the keys
// that the usual tools write (find.go, keys.go). The chosen camera's numbers are read (camera.go), and
// then checked (parameters.go). A tool with a syntax or conventions of its own has a file with its
// name, such as colmap.go. Start at [Load], or at [LoadPair] for a stereo pair.
//
// All of its errors are marked by [usererr.Input].
package calib

import (
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Calibration describes one camera, and the undistorted view to make of it. It must not be changed
// once it is made, so goroutines may share it.
type Calibration struct {
	// Name is for messages. It is the file's path, or "lens" for numbers from the config.
	Name string
	// Size is that of the calibrated image. It is zero if unknown.
	Size   Size
	Camera optics.Mat3
	Spec   optics.Spec
	Lens   *optics.Lens
	// Rectification and then Projection take a ray to a pixel of the undistorted image. If they are not
	// given, they are the identity and the camera matrix.
	Rectification optics.Mat3
	Projection    optics.Mat3
	// Window is nil unless the camera was set to deliver less than Size.
	Window *Window
	// Choice is a message that says which camera was chosen, if the user named one of several.
	Choice   string
	Warnings []string

	// Pair is nil unless the file also says where a second camera is. Side is then this camera's index in it.
	Pair *Pair
	Side int

	// projectionShift is the fourth column of a 3x4 projection matrix.
	projectionShift r3.Vec
	// fromFirst is nil unless this is the second camera of a [Pair] whose files give its pose.
	fromFirst *rigid.Motion

	fromFile bool
	// modes is set if the file describes the camera at several sizes. See [Calibration.ForSize].
	modes []mode
}

// New returns the calibration with the given numbers. The model may have any of its names. It may
// also be "", unless there are exactly four coefficients. A size of 0x0 stands for the camera's own.
func New(lens optics.Spec, size Size, fx, fy, cx, cy float64) (*Calibration, error) {
	model, err := parseOptionalModel(string(lens.Model))
	if err != nil {
		return nil, err
	}
	lens.Model = model

	var p parameters
	p.lens.value = lens
	p.size.value = size
	p.camera.value = pinhole(fx, fy, cx, cy)
	c, err := p.calibration("lens")
	return c, usererr.Input(err)
}

// Window is a part of the calibrated image, and the size that it has after binning.
type Window struct {
	Area image.Rectangle
	Size Size
}

// Size is the size of an image, in pixels.
type Size struct {
	Width  int
	Height int
}

func (s Size) String() string {
	return fmt.Sprintf("%dx%d", s.Width, s.Height)
}

// Transposed returns the size with its width and height exchanged.
func (s Size) Transposed() Size {
	return Size{Width: s.Height, Height: s.Width}
}

// SameAspect allows for a side that was rounded, as in 854x480 for 16:9.
func (s Size) SameAspect(other Size) bool {
	difference := s.Width*other.Height - s.Height*other.Width
	return max(difference, -difference) < max(s.Width, s.Height, other.Width, other.Height)
}

// IsHalfOf reports whether two images of the size s fill frames side by side.
func (s Size) IsHalfOf(frames Size) bool {
	return 2*s.Width == frames.Width && s.Height == frames.Height
}

// offCentre returns how far a point is from the centre of an image of the size s, as a fraction of the
// width or of the height, whichever gives more.
func (s Size) offCentre(x, y float64) float64 {
	horizontal := math.Abs(x/float64(s.Width) - 0.5)
	vertical := math.Abs(y/float64(s.Height) - 0.5)
	return max(horizontal, vertical)
}

// farOffCentre is the [Size.offCentre] of a principal point above which the size is probably wrong,
// whatever the right one may be.
const farOffCentre = 1.0 / 8

// Package lens works out where each pixel of a remap's output is in the camera's image. It starts from
// a calibration or a pair of look-up tables, and from the output that the user wants. Its conventions
// are OpenCV's: the centres of pixels have whole coordinates.
//
// Start at [Remap.Plan]. Package calib reads calibrations, and package optics has the lens models.
//
// All of its errors are marked by [usererr.Input].
package lens

import (
	"errors"
	"fmt"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/usererr"
)

type size = calib.Size

var errDegenerate = errors.New("the output collapses to a line or a point; " +
	"check the homography and the calibration's projection")

// Remap says what to do to an image of any size. It has a calibration, or tables, or neither. Call
// Check once, and then Plan for each size.
type Remap struct {
	Calibration *calib.Calibration
	Tables      *Tables
	// Alpha or View replaces the calibration's projection.
	Alpha *float64
	View  *View
	// Pair, if set, replaces the calibration's rectification and projection by those that line its rows up with
	// the other camera's. It is the calibration's own Pair.
	Pair *calib.Pair
	Framing
}

// Plan is a Remap for one size of input and of output.
type Plan struct {
	// Map is nil for a plain resize.
	Map Map
	// Intrinsics describes the output. It is nil if that is not known.
	Intrinsics *Intrinsics
	// Warnings are for the user.
	Warnings []string
}

// Check refuses a Remap that would have no meaning at any size.
func (r *Remap) Check() error {
	if err := r.checkProjection(); err != nil {
		return usererr.Input(err)
	}
	return usererr.Input(r.check())
}

func (r *Remap) checkProjection() error {
	hasAlpha := r.Alpha != nil
	hasView := r.View != nil
	alphaInRange := hasAlpha && *r.Alpha >= 0 && *r.Alpha <= 1

	switch {
	case r.Calibration == nil && (hasAlpha || hasView):
		return errors.New("alpha and view need a calibration; add one, or use crop or homography")
	case hasAlpha && hasView:
		return errors.New("alpha and view both set the field of view; remove one")
	case r.Pair != nil && (hasAlpha || hasView):
		return errors.New("alpha and view would undo what rectify does; remove one")
	case hasAlpha && !alphaInRange:
		return fmt.Errorf("alpha is %g; it must be from 0 to 1", *r.Alpha)
	case r.hasCrop() && (hasView || r.Homography != nil):
		return errors.New("view and homography fill the whole output, which leaves crop no meaning; " +
			"narrow them, or crop in a second remap")
	case hasView:
		return r.View.check()
	default:
		return nil
	}
}

// undistortedSize returns the size of the image that the framing starts from.
func (r *Remap) undistortedSize(src size) size {
	if r.Tables != nil {
		return r.Tables.size()
	}
	return src
}

// NaturalSize returns the size of an output that is not resized.
func (r *Remap) NaturalSize(src calib.Size) calib.Size {
	cropped := r.croppedSize(r.undistortedSize(src))
	return r.rotatedSize(cropped)
}

// Plan applies the Remap to an input of the size src and an output of the size dst. known holds the
// input's own intrinsics, or is nil.
func (r *Remap) Plan(src, dst calib.Size, known *Intrinsics) (*Plan, error) {
	plan, err := r.plan(src, dst, known)
	return plan, usererr.Input(err)
}

func (r *Remap) plan(src, dst size, known *Intrinsics) (*Plan, error) {
	if err := pixfmt.CheckSize(src.Width, src.Height); err != nil {
		return nil, err
	}
	if err := pixfmt.CheckSize(dst.Width, dst.Height); err != nil {
		return nil, err
	}

	undistorted := r.undistortedSize(src)
	if r.View != nil {
		// A view is drawn at the size of the output.
		undistorted = r.rotatedSize(dst)
	}
	framing, err := r.matrix(undistorted, dst)
	if err != nil {
		return nil, err
	}

	if r.Calibration != nil {
		return r.planWithLens(src, undistorted, dst, framing)
	}
	return r.planWithoutLens(undistorted, framing, known)
}

func (r *Remap) planWithoutLens(undistorted size, framing optics.Mat3, known *Intrinsics) (*Plan, error) {
	plan := new(Plan)
	if known != nil && r.Tables == nil {
		plan.Intrinsics = newIntrinsics(framing.Times(known.CameraMatrix), known.Rotation)
	}
	if r.Tables == nil && r.Framing == (Framing{}) {
		return plan, nil
	}

	toImage, ok := framing.Inverse()
	if !ok {
		return nil, errDegenerate
	}
	plan.Map = &planeMap{toImage: toImage, imageSize: undistorted, tables: r.Tables}
	return plan, nil
}

func (r *Remap) planWithLens(src, undistorted, dst size, framing optics.Mat3) (*Plan, error) {
	c, err := scaleCalibration(r.Calibration, src)
	if err != nil {
		return nil, err
	}

	switch {
	case r.Pair != nil:
		rectified, err := rectifyPair(r.Pair, [2]size{src, src})
		if err != nil {
			return nil, err
		}
		c = rectified.cameras[r.Calibration.Side]
	case r.View != nil:
		c.projection = r.View.projection(undistorted)
		c.rotation = r.View.rotation()
	case r.Alpha != nil:
		if err := c.applyAlpha(*r.Alpha); err != nil {
			return nil, err
		}
	default:
		c.warnIfMagnified()
	}
	return c.plan(framing, dst)
}

// plan draws the calibration's view, after a framing, on an output of the size dst.
func (c *scaledCalibration) plan(framing optics.Mat3, dst size) (*Plan, error) {
	projection := framing.Times(c.projection)
	toRay, ok := projection.Times(c.rotation).Inverse()
	if !ok {
		return nil, errDegenerate
	}
	m := &rayMap{toRay: toRay, lens: c.Lens, camera: c.camera}
	if m.exceedsLimit(dst) {
		c.warnOfBlackAreas()
	}

	return &Plan{
		Map:        m,
		Intrinsics: newIntrinsics(projection, c.rotation),
		Warnings:   c.allWarnings(),
	}, nil
}

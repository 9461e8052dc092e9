package lens

import (
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Camera converts between single points of an image and rays in the real camera's axes. It never
// changes, so goroutines may share it.
type Camera struct {
	// lens is nil for an image that has been undistorted.
	lens    *optics.Lens
	toPixel optics.Mat3
	toRay   optics.Mat3
}

func newCamera(lens *optics.Lens, toPixel optics.Mat3) (*Camera, error) {
	toRay, ok := toPixel.Inverse()
	if !ok {
		return nil, usererr.Input(errDegenerate)
	}
	return &Camera{lens: lens, toPixel: toPixel, toRay: toRay}, nil
}

// RemappedCamera returns the camera of an image that a remap has made.
func RemappedCamera(in *Intrinsics) (*Camera, error) {
	return newCamera(nil, optics.Mat3(in.CameraMatrix).Times(in.Rotation))
}

// DistortedCamera returns the camera of an image that is still distorted, and warnings for the user. It
// does not use the calibration's rectification and projection.
func DistortedCamera(c *calib.Calibration, src calib.Size) (camera *Camera, warnings []string, err error) {
	scaled, err := scaleCalibration(c, src)
	if err != nil {
		return nil, nil, usererr.Input(err)
	}
	camera, err = newCamera(scaled.Lens, scaled.camera)
	return camera, scaled.allWarnings(), err
}

// Ray returns a ray, of any length, that is seen at a point. There is none beyond the limit of the
// lens model.
func (c *Camera) Ray(u, v float64) (x, y, z float64, ok bool) {
	x, y, z = c.toRay.Apply(u, v, 1)
	if c.lens == nil {
		return x, y, z, true
	}
	x, y, z, err := c.lens.Unproject(x, y)
	return x, y, z, err == nil
}

// Pixel returns the point at which a ray is seen, or NaN beyond the limit of the lens model.
func (c *Camera) Pixel(x, y, z float64) (u, v float64) {
	if c.lens != nil {
		x, y = c.lens.Project(x, y, z)
		z = 1
	}
	u, v, w := c.toPixel.Apply(x, y, z)
	return u / w, v / w
}

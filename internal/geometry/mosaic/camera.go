package mosaic

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// edgeInset is how far within the centres of a frame's outermost pixels its view ends. So even a rounded
// position has four pixels around it.
const edgeInset = 0.01

// camera is a source with the size of its frames and its pose.
type camera struct {
	pose
	lens *lens.Camera
	size calib.Size
	// focalLength is the number of pixels for each radian, on the lens's axis.
	focalLength float64
	// maxAngle is the largest angle from the axis that may be used, in radians.
	maxAngle    float64
	cosMaxAngle float64
	// toRay and then adding offset take a canvas's target to a ray in the camera's axes.
	toRay  optics.Mat3
	offset r3.Vec
	// isAtSide says at which of the vehicle's sides the camera is, if there is a vehicle.
	isAtSide [4]bool
	warnings []string
}

func newCamera(source Source, size calib.Size) (*camera, error) {
	calibration, err := source.Calibration.ForSize(size)
	if err != nil {
		return nil, err
	}
	c := &camera{size: size}
	c.lens, c.warnings, err = lens.DistortedCamera(calibration, size)
	if err != nil {
		return nil, err
	}

	const smallAngle = 1e-4
	left, _ := c.lens.Pixel(-smallAngle, 0, 1)
	right, _ := c.lens.Pixel(smallAngle, 0, 1)
	c.focalLength = (right - left) / (2 * smallAngle)
	c.maxAngle = min(source.FOV/2*degree, calibration.Lens.Limit().Angle)
	c.cosMaxAngle = math.Cos(c.maxAngle)

	c.pose, err = source.Place.locate(c)
	if err != nil {
		return nil, err
	}
	c.toRay = c.groundToRay
	return c, nil
}

// aimAtSphere prepares the cameras for a panorama, whose centre is the mean of their positions. A distance
// of 0 stands for infinity.
func aimAtSphere(cameras []*camera, distance float64) {
	var centre r3.Vec
	for _, c := range cameras {
		centre = r3.Add(centre, r3.Scale(1/float64(len(cameras)), c.position))
	}

	for _, c := range cameras {
		c.toRay = c.rigToCamera
		if distance > 0 {
			c.offset = r3.Scale(1/distance, rigid.Rotate(c.rigToCamera, r3.Sub(centre, c.position)))
		}
	}
}

// pixel returns where the camera's frame shows a target, which may be outside the frame, or NaN.
func (c *camera) pixel(target r3.Vec) (u, v float64) {
	ray := c.ray(target)
	return c.lens.Pixel(ray.X, ray.Y, ray.Z)
}

func (c *camera) ray(target r3.Vec) r3.Vec {
	return r3.Add(rigid.Rotate(c.toRay, target), c.offset)
}

// margin returns how far a target is from the edge of the camera's view, in radians. It is 0 if the camera
// does not see the target.
func (c *camera) margin(target r3.Vec) float64 {
	ray := c.ray(target)
	cosAngle := ray.Z / math.Sqrt(r3.Norm2(ray))
	if cosAngle <= c.cosMaxAngle {
		return 0
	}

	u, v := c.lens.Pixel(ray.X, ray.Y, ray.Z)
	pixelsToEdge := min(u, v, float64(c.size.Width-1)-u, float64(c.size.Height-1)-v) - edgeInset
	if pixelsToEdge > 0 {
		return min(pixelsToEdge/c.focalLength, c.maxAngle-math.Acos(min(cosAngle, 1)))
	}
	return 0
}

package mosaic

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// These limit the number of points that place a camera.
const (
	MinPoints = 4
	MaxPoints = 1000
)

const (
	// A point that is further than this from where the fit puts it, in degrees, gives a warning or an error.
	warnedMiss  = 0.5
	refusedMiss = 3
	// A fit that stretches the ground by more than this in one direction gives a warning or an error.
	warnedStretch  = 1.15
	refusedStretch = 2
	// A homography of norm 1 with a smaller determinant than this flattens the ground to a line.
	minDeterminant = 1e-12
)

var (
	errOnOneLine = errors.New("too many of its points are on one line, or are the same; " +
		"give four of which no three are on a line, such as the corners of a mat")
	errOutOfOrder = errors.New("its points go round in another order on the ground than in the image; " +
		"check which pixel belongs to which point")
	errMirrored = errors.New("its points show the ground mirrored; " +
		"x is forward and y is to the left, and the camera's image must not be flipped")
)

// Point is a point on the ground, and the pixel of a camera's frame that shows it.
type Point struct {
	Ground [2]float64
	Pixel  [2]float64
}

// Points places a camera by at least [MinPoints] points.
type Points []Point

func (points Points) locate(c *camera) (pose, error) {
	rays, err := points.rays(c)
	if err != nil {
		return pose{}, err
	}
	groundToRay, err := points.fit(rays)
	if err != nil {
		return pose{}, err
	}
	if err := points.checkMisses(c, groundToRay, rays); err != nil {
		return pose{}, err
	}
	p := poseFromGround(groundToRay)
	if p.position.Z <= 0 {
		return pose{}, errMirrored
	}
	return p, checkStretch(c, groundToRay)
}

// rays returns the unit ray of each point's pixel.
func (points Points) rays(c *camera) ([]r3.Vec, error) {
	across := Range{Low: -1, High: float64(c.size.Width)}
	down := Range{Low: -1, High: float64(c.size.Height)}

	var rays []r3.Vec
	for _, point := range points {
		if !across.contains(point.Pixel[0]) || !down.contains(point.Pixel[1]) {
			return nil, fmt.Errorf("the pixel %v is outside its frames of %s", point.Pixel, c.size)
		}
		x, y, z, ok := c.lens.Ray(point.Pixel[0], point.Pixel[1])
		if !ok {
			return nil, fmt.Errorf("its calibration does not reach the pixel %v; choose a point nearer the middle",
				point.Pixel)
		}
		rays = append(rays, r3.Unit(r3.Vec{X: x, Y: y, Z: z}))
	}
	return rays, nil
}

func (p Point) target() r3.Vec {
	return r3.Vec{X: p.Ground[0], Y: p.Ground[1], Z: 1}
}

// fit returns the homography that takes the points to their rays.
func (points Points) fit(rays []r3.Vec) (optics.Mat3, error) {
	normalize, ok := points.normalization()
	if !ok {
		return optics.Mat3{}, errOnOneLine
	}
	targets := make([]r3.Vec, len(points))
	for i, point := range points {
		targets[i] = rigid.Rotate(normalize, point.target())
	}

	// The fit weighs a point by its distance. Dividing each target by the distance that the last round
	// found makes it minimize the angles instead.
	const rounds = 3
	var homography optics.Mat3
	for range rounds {
		var isUnique bool
		homography, isUnique = rigid.FitHomography(targets, rays)
		keepsArea := math.Abs(homography.Determinant()) > minDeterminant
		if !isUnique || !keepsArea {
			return optics.Mat3{}, errOnOneLine
		}
		for i, target := range targets {
			targets[i] = r3.Scale(1/r3.Norm(rigid.Rotate(homography, target)), target)
		}
	}

	agreement := 0.0
	for i, target := range targets {
		agreement += r3.Dot(rigid.Rotate(homography, target), rays[i])
	}
	return homography.Times(normalize).Scaled(math.Copysign(1, agreement)), nil
}

// normalization returns the matrix that moves the points' mean to 0, and makes their mean distance from it 1.
func (points Points) normalization() (optics.Mat3, bool) {
	count := float64(len(points))
	var mean r3.Vec
	for _, point := range points {
		mean = r3.Add(mean, r3.Scale(1/count, point.target()))
	}
	spread := 0.0
	for _, point := range points {
		spread += r3.Norm(r3.Sub(point.target(), mean)) / count
	}
	return optics.Mat3{
		1 / spread, 0, -mean.X / spread,
		0, 1 / spread, -mean.Y / spread,
		0, 0, 1,
	}, spread > 0
}

// checkMisses finds a point that disagrees with the others.
func (points Points) checkMisses(c *camera, groundToRay optics.Mat3, rays []r3.Vec) error {
	var worst Point
	worstMiss := 0.0
	for i, point := range points {
		cosine := r3.Cos(rigid.Rotate(groundToRay, point.target()), rays[i])
		if cosine < 0 {
			return errOutOfOrder
		}
		miss := math.Acos(min(cosine, 1)) / degree
		if miss > worstMiss {
			worst = point
			worstMiss = miss
		}
	}

	problem := fmt.Sprintf("its points disagree by up to %.0f pixels, most of all the one at %v; "+
		"check their numbers and the calibration", worstMiss*degree*c.focalLength, worst.Ground)
	if worstMiss > refusedMiss {
		return errors.New(problem)
	}
	if worstMiss > warnedMiss {
		c.warnings = append(c.warnings, problem)
	}
	return nil
}

// checkStretch finds points that no real camera would see at their pixels. It is the only sign of a mistake
// among four points, which a homography always fits exactly.
func checkStretch(c *camera, groundToRay optics.Mat3) error {
	x, y := groundAxes(groundToRay)
	stretch := mat.Cond(mat.NewDense(2, 3, []float64{x.X, x.Y, x.Z, y.X, y.Y, y.Z}), 2)

	problem := fmt.Sprintf("its points fit only if the ground is stretched %.2f times in one direction; "+
		"check their numbers and the calibration, or spread them further", stretch)
	if stretch > refusedStretch {
		return errors.New(problem)
	}
	if stretch > warnedStretch {
		c.warnings = append(c.warnings, problem)
	}
	return nil
}

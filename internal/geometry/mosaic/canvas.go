package mosaic

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const degree = math.Pi / 180

// Range is the numbers from Low to High.
type Range struct {
	Low, High float64
}

// emptyRange holds no number. Adding one gives a range of only that number.
var emptyRange = Range{Low: math.Inf(1), High: math.Inf(-1)}

// Length returns High minus Low.
func (r Range) Length() float64 {
	return r.High - r.Low
}

func (r Range) contains(value float64) bool {
	return value > r.Low && value < r.High
}

func (r *Range) add(value float64) {
	r.Low = min(r.Low, value)
	r.High = max(r.High, value)
}

// at returns the number that lies a fraction of the way from Low to High.
func (r Range) at(fraction float64) float64 {
	return r.Low + fraction*r.Length()
}

// Area is a part of a projection's surface.
type Area struct {
	// Horizontal is y on the ground, and the yaw in degrees in a panorama. Both grow towards the left.
	Horizontal Range
	// Vertical is x on the ground, which grows upwards. In a panorama it is the pitch in degrees, which grows
	// downwards, as a mount's does.
	Vertical Range
}

// canvas gives the target of each pixel of an image. On the ground, a target is the point (x, y, 1). In a
// panorama, it is a unit vector in the rig's axes.
type canvas struct {
	projection Projection
	// On the ground these hold y and x. In a panorama, they hold the sine and cosine of the yaw and the pitch.
	columns [][2]float64
	rows    [][2]float64
}

func newCanvas(projection Projection, area Area, width, height int) *canvas {
	c := &canvas{
		projection: projection,
		columns:    make([][2]float64, width),
		rows:       make([][2]float64, height),
	}

	for x := range c.columns {
		value := area.Horizontal.at(1 - (float64(x)+0.5)/float64(width))
		c.columns[x] = [2]float64{value}
		if projection != Ground {
			c.columns[x] = sineAndCosine(value * degree)
		}
	}

	for y := range c.rows {
		fraction := (float64(y) + 0.5) / float64(height)
		switch projection {
		case Ground:
			c.rows[y] = [2]float64{area.Vertical.at(1 - fraction)}
		case Cylinder:
			c.rows[y] = sineAndCosine(math.Atan(onCylinder(area.Vertical).at(fraction)))
		case Sphere:
			c.rows[y] = sineAndCosine(area.Vertical.at(fraction) * degree)
		}
	}
	return c
}

func sineAndCosine(angle float64) [2]float64 {
	sine, cosine := math.Sincos(angle)
	return [2]float64{sine, cosine}
}

// onCylinder returns the depths below the horizon at which a range of pitches meets a cylinder of radius 1.
func onCylinder(pitch Range) Range {
	return Range{Low: math.Tan(pitch.Low * degree), High: math.Tan(pitch.High * degree)}
}

func (c *canvas) target(x, y int) r3.Vec {
	column := c.columns[x]
	row := c.rows[y]
	if c.projection == Ground {
		return r3.Vec{X: row[0], Y: column[0], Z: 1}
	}
	return r3.Vec{X: row[1] * column[1], Y: row[1] * column[0], Z: -row[0]}
}

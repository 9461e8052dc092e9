package track

import (
	"image"
	"math"
)

// Box is a rectangle by its centre and its size, each as x and y.
type Box struct{ Centre, Size [2]float64 }

// boxOf reports false for a box that has no area, or is not a number.
func boxOf(xywh [4]float32) (Box, bool) {
	x, y, w, h := float64(xywh[0]), float64(xywh[1]), float64(xywh[2]), float64(xywh[3])
	return Box{[2]float64{x + w/2, y + h/2}, [2]float64{w, h}}, w > 0 && h > 0 && math.Abs(x+y+w+h) < math.Inf(1)
}

func (b Box) area() float64 { return b.Size[0] * b.Size[1] }

// Scale is the side of a square of the same area.
func (b Box) Scale() float64 { return math.Sqrt(b.area()) }

// outside reports whether the centre lies beyond an image of that size.
func (b Box) outside(size image.Point) bool {
	x, y := b.Centre[0], b.Centre[1]
	return x < 0 || y < 0 || x > float64(size.X) || y > float64(size.Y)
}

// edges returns the top left corner and the bottom right one.
func (b Box) edges() (low, high [2]float64) {
	for axis := range 2 {
		low[axis], high[axis] = b.Centre[axis]-b.Size[axis]/2, b.Centre[axis]+b.Size[axis]/2
	}
	return low, high
}

// grown moves each side outwards.
func (b Box) grown(by float64) Box {
	return Box{b.Centre, [2]float64{b.Size[0] + 2*by, b.Size[1] + 2*by}}
}

// shared is the area that lies in both boxes.
func shared(a, b Box) float64 {
	area := 1.0
	for axis := range 2 {
		length := (a.Size[axis]+b.Size[axis])/2 - math.Abs(a.Centre[axis]-b.Centre[axis])
		if length <= 0 {
			return 0
		}
		area *= min(length, a.Size[axis], b.Size[axis])
	}
	return area
}

// overlap is the intersection over the union.
func overlap(a, b Box) float64 {
	both := shared(a, b)
	if both == 0 {
		return 0
	}
	return both / (a.area() + b.area() - both)
}

package mosaic

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"
)

const (
	// groundReach is how far from a camera the default area goes along x and y, in heights of that camera.
	// Further out, the ground is seen at such a flat angle that it is mostly blur.
	groundReach = 5
	// maxCylinderPitch limits the default area of a cylinder, which stretches what is far above or below.
	maxCylinderPitch = 45
	// maxDefaultSide limits a size that the user has not given.
	maxDefaultSide = 3840
	// sideMultiple divides a side that the user has not given. That suits the kernels and video encoders.
	sideMultiple = 4
)

// chooseArea fills in the ranges that the user has not given, so that they hold what the cameras see.
func (p *Plan) chooseArea() error {
	given := p.spec.Area
	p.Area = given
	if given.Horizontal != (Range{}) && given.Vertical != (Range{}) {
		return nil
	}

	var seen Area
	if p.spec.Projection == Ground {
		seen = p.seenGround()
	} else {
		seen = p.seenDirections()
	}
	if seen.Vertical.Length() <= 0 && p.spec.Projection == Ground {
		return errors.New("no camera sees the ground nearby; a camera that looks down has a positive pitch")
	}
	if seen.Vertical.Length() <= 0 {
		return errors.New("no camera looks near the horizon; set `projection: sphere`, or give an area")
	}
	p.Area.Horizontal = cmp.Or(given.Horizontal, seen.Horizontal)
	p.Area.Vertical = cmp.Or(given.Vertical, seen.Vertical)
	return nil
}

// seenGround returns the box around the ground that the cameras see within their reach.
func (p *Plan) seenGround() Area {
	const steps = 200
	seen := Area{Horizontal: emptyRange, Vertical: emptyRange}

	for _, c := range p.cameras {
		reach := groundReach * c.position.Z
		around := Area{
			Horizontal: Range{Low: c.position.Y - reach, High: c.position.Y + reach},
			Vertical:   Range{Low: c.position.X - reach, High: c.position.X + reach},
		}
		grid := newCanvas(Ground, around, steps, steps)
		halfStep := reach / steps
		for i := range steps * steps {
			target := grid.target(i%steps, i/steps)
			if c.margin(target) > 0 {
				seen.Vertical.add(target.X - halfStep)
				seen.Vertical.add(target.X + halfStep)
				seen.Horizontal.add(target.Y - halfStep)
				seen.Horizontal.add(target.Y + halfStep)
			}
		}
	}
	return Area{Horizontal: seen.Horizontal.rounded(), Vertical: seen.Vertical.rounded()}
}

// rounded keeps about three digits of the range's length, so that the log shows short numbers.
func (r Range) rounded() Range {
	if r.Length() <= 0 {
		return r
	}
	const digits = 3
	decimals := digits - int(math.Ceil(math.Log10(r.Length())))
	return Range{Low: scalar.Round(r.Low, decimals), High: scalar.Round(r.High, decimals)}
}

// seenDirections returns the box around the directions that the cameras see, in whole degrees.
func (p *Plan) seenDirections() Area {
	maxPitch := 90
	if p.spec.Projection == Cylinder {
		maxPitch = maxCylinderPitch
	}
	all := Area{
		Horizontal: Range{Low: -180, High: 180},
		Vertical:   Range{Low: -float64(maxPitch), High: float64(maxPitch)},
	}
	grid := newCanvas(Sphere, all, 360, 2*maxPitch)

	pitch := emptyRange
	var seenColumns [360]bool
	for y := range 2 * maxPitch {
		for x := range seenColumns {
			sees := func(c *camera) bool { return c.margin(grid.target(x, y)) > 0 }
			if slices.ContainsFunc(p.cameras, sees) {
				seenColumns[x] = true
				pitch.add(float64(y - maxPitch))
				pitch.add(float64(y - maxPitch + 1))
			}
		}
	}
	return Area{Horizontal: yawWithoutWidestGap(seenColumns), Vertical: pitch}
}

// yawWithoutWidestGap takes a flag for each degree, from a yaw of 180 down to -180.
func yawWithoutWidestGap(seen [360]bool) Range {
	widest := 0
	columnAfterWidest := 0
	gap := 0
	// The second turn finds a gap that goes across the ends.
	for column := range 2 * len(seen) {
		gap++
		if seen[column%len(seen)] {
			gap = 0
		}
		if gap > widest {
			widest = gap
			columnAfterWidest = (column + 1) % len(seen)
		}
	}

	high := 180 - columnAfterWidest
	return Range{Low: float64(high - (len(seen) - widest)), High: float64(high)}
}

// chooseSize fills in the sides that the user has not given, so that the pixels are square.
func (p *Plan) chooseSize() {
	width, height := p.surfaceSize()

	var pixelsPerUnit float64
	switch {
	case p.spec.Width > 0:
		pixelsPerUnit = float64(p.spec.Width) / width
	case p.spec.Height > 0:
		pixelsPerUnit = float64(p.spec.Height) / height
	default:
		pixelsPerUnit = p.defaultScale(max(width, height))
	}
	p.Width = cmp.Or(p.spec.Width, roundSide(width*pixelsPerUnit))
	p.Height = cmp.Or(p.spec.Height, roundSide(height*pixelsPerUnit))
}

// surfaceSize returns the size of the area on the ground, or on a cylinder or sphere of radius 1.
func (p *Plan) surfaceSize() (width, height float64) {
	switch p.spec.Projection {
	case Cylinder:
		return p.Area.Horizontal.Length() * degree, onCylinder(p.Area.Vertical).Length()
	case Sphere:
		return p.Area.Horizontal.Length() * degree, p.Area.Vertical.Length() * degree
	default:
		return p.Area.Horizontal.Length(), p.Area.Vertical.Length()
	}
}

// defaultScale returns the pixels for each unit of a surface whose longer side is given. A panorama is as
// sharp as the sharpest camera. A view of the ground is as long as the largest frame.
func (p *Plan) defaultScale(longerSide float64) float64 {
	scale := 0.0
	for _, c := range p.cameras {
		if p.spec.Projection == Ground {
			scale = max(scale, float64(max(c.size.Width, c.size.Height))/longerSide)
		} else {
			scale = max(scale, c.focalLength)
		}
	}
	return min(scale, maxDefaultSide/longerSide)
}

func roundSide(pixels float64) int {
	multiples := math.Round(min(pixels, math.MaxInt32) / sideMultiple)
	return sideMultiple * max(int(multiples), 1)
}

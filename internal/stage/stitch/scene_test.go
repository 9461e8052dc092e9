package stitch_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

// This file renders what ideal fisheye cameras see. It goes from a pixel to the world, which is the opposite
// way to the stage's, and shares no code with it.

const (
	degree      = math.Pi / 180
	frameWidth  = 160
	frameHeight = 120
	focalLength = 52
)

type colour = [3]float64

// world returns the colour that is seen from a position in a direction of length 1.
type world func(position, direction r3.Vec) colour

// groundColour changes by up to 4 levels in 5 cm, so a misplaced pixel shows.
func groundColour(x, y float64) colour {
	return colour{
		100 + 40*math.Sin(2*x),
		100 + 40*math.Sin(2*y+1),
		100 + 40*math.Sin(x-y),
	}
}

func paintedGround(position, direction r3.Vec) colour {
	if direction.Z >= 0 {
		return colour{}
	}
	point := r3.Add(position, r3.Scale(-position.Z/direction.Z, direction))
	return groundColour(point.X, point.Y)
}

func skyColour(direction r3.Vec) colour {
	return colour{
		100 + 40*math.Sin(6*direction.X),
		100 + 40*math.Sin(6*direction.Y+1),
		100 + 40*math.Sin(6*direction.Z+2),
	}
}

// paintedDome returns a world that is the inside of a sphere.
func paintedDome(centre r3.Vec, radius float64) world {
	return func(position, direction r3.Vec) colour {
		from := r3.Sub(position, centre)
		along := r3.Dot(from, direction)
		distance := math.Sqrt(along*along-r3.Norm2(from)+radius*radius) - along
		return skyColour(r3.Unit(r3.Add(from, r3.Scale(distance, direction))))
	}
}

type camera struct {
	name   string
	mount  kernels.Mount
	format pixfmt.Format
	gains  colour
}

// fourCameras returns the cameras of a vehicle of 2 by 1 metres. The mean of their positions is (0, 0, 2).
func fourCameras(pitch float64) []camera {
	cameras := []camera{
		{name: "front", mount: kernels.Mount{Position: [3]float64{1, 0, 1.8}, Roll: 3}},
		{name: "left", mount: kernels.Mount{Position: [3]float64{0, 0.5, 2.2}, Yaw: 85}},
		{name: "back", mount: kernels.Mount{Position: [3]float64{-1, 0, 2}, Yaw: 180, Roll: -5}},
		{name: "right", mount: kernels.Mount{Position: [3]float64{0, -0.5, 2}, Yaw: -90}},
	}
	for i := range cameras {
		cameras[i].mount.Pitch = pitch
		cameras[i].format = pixfmt.RGB24
		cameras[i].gains = colour{1, 1, 1}
	}
	return cameras
}

func (c camera) layout(t *testing.T) pixfmt.Layout {
	t.Helper()
	layout, err := pixfmt.NewLayout(c.format, frameWidth, frameHeight)
	testenv.Must(t, err)
	return layout
}

func (c camera) position() r3.Vec {
	return r3.Vec{X: c.mount.Position[0], Y: c.mount.Position[1], Z: c.mount.Position[2]}
}

// direction returns what a pixel looks at, in the rig's axes.
func (c camera) direction(u, v float64) r3.Vec {
	left := frameWidth/2 - u
	up := frameHeight/2 - v
	angle := math.Hypot(left, up) / focalLength
	sine, cosine := math.Sincos(math.Atan2(up, left))

	direction := r3.Vec{X: math.Cos(angle), Y: math.Sin(angle) * cosine, Z: math.Sin(angle) * sine}
	direction = r3.Rotate(direction, c.mount.Roll*degree, r3.Vec{X: 1})
	direction = r3.Rotate(direction, c.mount.Pitch*degree, r3.Vec{Y: 1})
	return r3.Rotate(direction, c.mount.Yaw*degree, r3.Vec{Z: 1})
}

// render returns the buffers of all the cameras' frames.
func render(t *testing.T, cameras []camera, w world) [][]byte {
	t.Helper()
	var all [][]byte
	for _, c := range cameras {
		var rgb []byte
		for i := range frameWidth * frameHeight {
			seen := w(c.position(), c.direction(float64(i%frameWidth), float64(i/frameWidth)))
			for channel, value := range seen {
				rgb = append(rgb, byte(min(math.Round(value*c.gains[channel]), 255)))
			}
		}

		layout := c.layout(t)
		buffers := pixfmt.NewBuffers(layout)
		if pixfmt.IsRaw(c.format) {
			pixfmt.Expose(layout, buffers[0], 0, rgb, 1)
		} else {
			pixfmt.Encode(layout, buffers, rgb)
		}
		all = append(all, buffers...)
	}
	return all
}

func idealLens() *kernels.Lens {
	return &kernels.Lens{
		Model: "equidistant",
		FX:    focalLength,
		FY:    focalLength,
		CX:    frameWidth / 2,
		CY:    frameHeight / 2,
	}
}

// newRig builds the stage. Unless the options describe the cameras, they get their true mounts.
func newRig(t *testing.T, onGPU bool, cameras []camera, options kernels.StitchOptions) *rig.Rig {
	t.Helper()
	var members []rig.Camera
	var mounted []kernels.StitchCamera
	for _, c := range cameras {
		members = append(members, rig.Camera{Name: c.name, Layout: c.layout(t)})
		mounted = append(mounted, kernels.StitchCamera{Name: c.name, Lens: idealLens(), Mount: &c.mount})
	}
	if options.Cameras == nil {
		options.Cameras = mounted
	}

	stage, err := kernels.Stitch(options)
	testenv.Must(t, err)
	return rig.NewGroup(t, rig.Route(onGPU), members, stage)
}

// groundView shows 6 by 5 metres, in pixels of 5 cm.
func groundView() kernels.StitchOptions {
	return kernels.StitchOptions{
		Area:  kernels.StitchArea{X: [2]float64{-2.5, 3.5}, Y: [2]float64{-2, 3}},
		Width: 100,
	}
}

// trueGroundView returns the colour that a pixel of [groundView] should have.
func trueGroundView(column, row float64) colour {
	return groundColour(3.5-0.05*row, 3-0.05*column)
}

// largestError compares a picture with the true colour at the centre of each pixel.
func largestError(rgb []byte, width int, truth func(column, row float64) colour) float64 {
	largest := 0.0
	for i := range len(rgb) / 3 {
		for channel, want := range truth(float64(i%width)+0.5, float64(i/width)+0.5) {
			largest = max(largest, math.Abs(float64(rgb[3*i+channel])-want))
		}
	}
	return largest
}

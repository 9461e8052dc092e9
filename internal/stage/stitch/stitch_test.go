package stitch_test

import (
	"bytes"
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

// maxError allows for rounding, and for interpolating the small frames.
const maxError = 3

func TestGroundIsWhereItWasRendered(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		cameras := fourCameras(50)
		picture := newRig(t, onGPU, cameras, groundView()).Picture(render(t, cameras, paintedGround)...)

		if len(picture) != 3*100*120 {
			t.Fatalf("the picture has %d bytes, want 100x120 pixels", len(picture))
		}
		if got := largestError(picture, 100, trueGroundView); got > maxError {
			t.Errorf("a pixel is off by %.1f levels", got)
		}
	})
}

func TestPointsPlaceACameraAsItsMountDoes(t *testing.T) {
	cameras := fourCameras(50)
	options := groundView()
	for _, c := range cameras {
		var points []kernels.GroundPoint
		for _, pixel := range [][2]float64{{30, 50}, {130, 55}, {110, 100}, {45, 110}} {
			direction := c.direction(pixel[0], pixel[1])
			point := r3.Add(c.position(), r3.Scale(-c.position().Z/direction.Z, direction))
			points = append(points, kernels.GroundPoint{Ground: [2]float64{point.X, point.Y}, Pixel: pixel})
		}
		options.Cameras = append(options.Cameras, kernels.StitchCamera{Name: c.name, Lens: idealLens(), Points: points})
	}

	picture := newRig(t, false, cameras, options).Picture(render(t, cameras, paintedGround)...)
	if got := largestError(picture, 100, trueGroundView); got > maxError {
		t.Errorf("a pixel is off by %.1f levels", got)
	}
}

func TestPanoramasAreWhereTheyWereRendered(t *testing.T) {
	const width, height = 200, 40
	pitches := map[string]func(fraction float64) float64{
		"sphere": func(fraction float64) float64 {
			return (-30 + 70*fraction) * degree
		},
		"cylinder": func(fraction float64) float64 {
			return math.Atan((1-fraction)*math.Tan(-30*degree) + fraction*math.Tan(40*degree))
		},
	}
	cameras := fourCameras(0)

	for _, distance := range []float64{0, 4} {
		radius := distance
		if distance == 0 {
			radius = 1e6
		}
		frames := render(t, cameras, paintedDome(r3.Vec{Z: 2}, radius))

		for projection, pitchAt := range pitches {
			options := kernels.StitchOptions{
				Projection: projection,
				Area:       kernels.StitchArea{Yaw: [2]float64{-100, 260}, Pitch: [2]float64{-30, 40}},
				Distance:   distance,
				Width:      width,
				Height:     height,
			}
			truth := func(column, row float64) colour {
				direction := r3.Rotate(r3.Vec{X: 1}, pitchAt(row/height), r3.Vec{Y: 1})
				return skyColour(r3.Rotate(direction, (260-360*column/width)*degree, r3.Vec{Z: 1}))
			}

			picture := newRig(t, false, cameras, options).Picture(frames...)
			if got := largestError(picture, width, truth); got > maxError {
				t.Errorf("%s at a distance of %g: a pixel is off by %.1f levels", projection, distance, got)
			}
		}
	}
}

func TestVehicleIsBlackAndItsBodyworkDoesNotShow(t *testing.T) {
	isUnderVehicle := func(x, y float64) bool { return math.Abs(x) < 1 && math.Abs(y) < 0.5 }
	// The body is a metre high. Where it hides the ground, a camera sees white.
	withBody := func(position, direction r3.Vec) colour {
		for height := 0.0; height <= 1 && direction.Z < 0; height += 0.1 {
			point := r3.Add(position, r3.Scale((height-position.Z)/direction.Z, direction))
			if math.Abs(point.X) < 0.85 && math.Abs(point.Y) < 0.35 {
				return colour{255, 255, 255}
			}
		}
		return paintedGround(position, direction)
	}
	truth := func(column, row float64) colour {
		if isUnderVehicle(3.5-0.05*row, 3-0.05*column) {
			return colour{}
		}
		return trueGroundView(column, row)
	}

	// By their angles alone, the side cameras would take much of the ground at both ends.
	cameras := fourCameras(35)
	cameras[1].mount.Pitch = 90
	cameras[3].mount.Pitch = 90
	options := groundView()
	options.Vehicle = kernels.StitchArea{X: [2]float64{-1, 1}, Y: [2]float64{-0.5, 0.5}}

	picture := newRig(t, false, cameras, options).Picture(render(t, cameras, withBody)...)
	if got := largestError(picture, 100, truth); got > maxError {
		t.Errorf("a pixel is off by %.1f levels", got)
	}
}

func TestGPUGivesTheSameBytesAsTheCPU(t *testing.T) {
	bayer, err := pixfmt.Parse("RGGB")
	testenv.Must(t, err)
	cases := []struct {
		formats [4]pixfmt.Format
		width   int
	}{
		{[4]pixfmt.Format{pixfmt.YUYV, pixfmt.UYVY, pixfmt.YUYV, pixfmt.YUYV}, 300},
		{[4]pixfmt.Format{pixfmt.YUYV, pixfmt.NV12M, pixfmt.GREY, pixfmt.BGR24}, 67},
		{[4]pixfmt.Format{pixfmt.NV12, bayer, pixfmt.Y10, pixfmt.YUYV}, 33},
	}

	compare := func(t *testing.T) {
		for _, c := range cases {
			cameras := fourCameras(30)
			for i := range cameras {
				cameras[i].format = c.formats[i]
			}
			// The area reaches beyond what the cameras see.
			options := kernels.StitchOptions{Projection: "sphere", Width: c.width, Height: 30}
			onCPU := newRig(t, false, cameras, options)
			onGPU := newRig(t, true, cameras, options)

			for frame, gain := range []float64{0.6, 2.2} {
				cameras[frame].gains = colour{gain, 1, gain / 2}
				frames := render(t, cameras, paintedDome(r3.Vec{}, 100))
				if !bytes.Equal(onGPU.Picture(frames...), onCPU.Picture(frames...)) {
					t.Errorf("%v: frame %d differs", c.formats, frame)
				}
			}
		}
	}
	gpu.Both(t, compare)
	t.Run("in place", func(t *testing.T) {
		gpu.Double(t, func(t *testing.T) {
			gpu.Quirks(t, "integrated")
			compare(t)
		})
	})
}

func TestEightCameras(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		cameras := fourCameras(60)
		for _, c := range fourCameras(60) {
			c.name += "-corner"
			c.mount.Yaw += 45
			cameras = append(cameras, c)
		}
		cameras[0].gains = colour{0.8, 0.8, 0.8}
		cameras[7].gains = colour{1.25, 1.25, 1.25}

		picture := newRig(t, onGPU, cameras, groundView()).Picture(render(t, cameras, paintedGround)...)
		if got := largestError(picture, 100, trueGroundView); got > maxError {
			t.Errorf("a pixel is off by %.1f levels", got)
		}
	})
}

func TestAnAreaThatNoCameraSeesIsRefused(t *testing.T) {
	c := fourCameras(0)[0]
	stage, err := kernels.Stitch(kernels.StitchOptions{
		Cameras: []kernels.StitchCamera{{Name: c.name, Lens: idealLens(), Mount: &c.mount}},
		Area:    kernels.StitchArea{X: [2]float64{-9, -5}},
	})
	testenv.Must(t, err)

	_, err = rig.TryGroup(t, rig.Route(false), []rig.Camera{{Name: c.name, Layout: c.layout(t)}}, stage)
	lenstest.CheckInputError(t, err, "no camera sees any of the area")
}

func TestStitchDoesNotAllocate(t *testing.T) {
	cameras := fourCameras(50)
	r := newRig(t, false, cameras, groundView())
	r.Detect(render(t, cameras, paintedGround)...)

	allocations := testing.AllocsPerRun(5, func() {
		testenv.Must(t, r.Program().Run(0, nil, nil))
	})
	if allocations > 0 {
		t.Errorf("a frame makes %v allocations", allocations)
	}
}

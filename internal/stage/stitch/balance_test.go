package stitch_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// unevenCameras differ in brightness and colour. In each channel the product of their gains is 1, so the
// balanced picture has the world's own colours.
func unevenCameras() []camera {
	cameras := fourCameras(50)
	cameras[0].gains = colour{1.5, 1.25, 1}
	cameras[1].gains = colour{1 / 1.5, 1, 0.625}
	cameras[2].gains = colour{1, 0.8, 1.6}
	return cameras
}

func largestDifference(a, b []byte) float64 {
	largest := 0.0
	for i := range a {
		largest = max(largest, math.Abs(float64(a[i])-float64(b[i])))
	}
	return largest
}

func plainWorld(level float64) world {
	return func(r3.Vec, r3.Vec) colour { return colour{level, level, level} }
}

func TestFirstFrameIsBalanced(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		cameras := unevenCameras()
		picture := newRig(t, onGPU, cameras, groundView()).Picture(render(t, cameras, paintedGround)...)
		if got := largestError(picture, 100, trueGroundView); got > maxError {
			t.Errorf("a pixel is off by %.1f levels", got)
		}
	})
}

func TestWithoutBalanceEachCameraKeepsItsBrightness(t *testing.T) {
	cameras := unevenCameras()
	options := groundView()
	options.NoBalance = true

	picture := newRig(t, false, cameras, options).Picture(render(t, cameras, plainWorld(100))...)
	const straightAhead = 3 * 60
	if got := picture[straightAhead:][:3]; !bytes.Equal(got, []byte{150, 125, 100}) {
		t.Errorf("the front camera's colour has become %v", got)
	}
}

func TestGainsFollowAChangeSmoothly(t *testing.T) {
	r := newRig(t, false, fourCameras(50), groundView())
	even := render(t, fourCameras(50), paintedGround)
	for range 20 {
		r.Picture(even...)
	}

	uneven := render(t, unevenCameras(), paintedGround)
	last := slices.Clone(r.Picture(uneven...))
	for frame := range 80 {
		picture := r.Picture(uneven...)
		if step := largestDifference(picture, last); step > 7 {
			t.Fatalf("frame %d jumps by %v levels", frame, step)
		}
		copy(last, picture)
	}
	if got := largestError(last, 100, trueGroundView); got > maxError {
		t.Errorf("in the end a pixel is off by %.1f levels", got)
	}
}

func TestSomethingBeforeOneCameraLeavesTheGainsAlone(t *testing.T) {
	cameras := fourCameras(50)
	frames := render(t, cameras, plainWorld(100))
	// Dark bars hide a quarter of the front camera's view.
	for row := 0; row < frameHeight; row += 16 {
		copy(frames[0][3*frameWidth*row:], bytes.Repeat([]byte{30}, 3*frameWidth*4))
	}

	picture := newRig(t, false, cameras, groundView()).Picture(frames...)
	if brightest := slices.Max(picture); brightest != 100 {
		t.Errorf("the ground of 100 has become as bright as %d", brightest)
	}
}

func TestFramesThatCannotBeMeasuredKeepTheGains(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		cameras := unevenCameras()
		frames := render(t, cameras, paintedGround)
		r := newRig(t, onGPU, cameras, groundView())
		before := slices.Clone(r.Picture(frames...))

		if darkest := slices.Min(r.Picture(render(t, cameras, plainWorld(1000))...)); darkest != 255 {
			t.Errorf("overexposed white has become as dark as %d", darkest)
		}
		r.Picture(render(t, cameras, plainWorld(3))...)

		if !bytes.Equal(r.Picture(frames...), before) {
			t.Error("the gains have changed")
		}
	})
}

package stereo_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/zerocam/zerocam/internal/stage/stereo"
	"github.com/zerocam/zerocam/internal/stage/typed"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

type matchSize struct {
	width, height, disparities int
}

func TestKernelsEqualTheCPU(t *testing.T) {
	// The widths are odd and even, and some are less than the range or than a block.
	sizes := []matchSize{
		{width: 1, height: 1, disparities: 64},
		{width: 70, height: 19, disparities: 64},
		{width: 36, height: 5, disparities: 128},
		{width: 135, height: 6, disparities: 128},
		{width: 261, height: 5, disparities: 256},
	}
	gpu.Both(t, func(t *testing.T) {
		for _, size := range sizes {
			compareWithCPU(t, size, stereo.AnyGPU)
		}
	})
}

func TestAmpereKernelsEqualTheCPU(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		gpu.Quirks(t, "ampere")
		gpu.NeedTensorCores(t)
		for _, disparities := range stereo.Disparities {
			compareWithCPU(t, matchSize{width: disparities + 7, height: 4, disparities: disparities}, stereo.Ampere)
		}
	})
}

func TestLargePairsEqualTheCPU(t *testing.T) {
	gpu.Real(t)
	compareWithCPU(t, matchSize{width: 1024, height: 440, disparities: 128}, stereo.AnyGPU)
	gpu.NeedTensorCores(t)
	compareWithCPU(t, matchSize{width: 1920, height: 1080, disparities: 256}, stereo.Ampere)
}

// compareWithCPU matches two different pairs, so that anything left over from the first would show.
func compareWithCPU(t *testing.T, size matchSize, code *stereo.SearchCode) {
	t.Helper()
	onCPU := newBench(t, size.width, size.height, size.disparities, nil)
	onGPU := newBench(t, size.width, size.height, size.disparities, code)

	first, _ := randomPair(1, size.width, size.height, size.disparities-1, 0)
	second, _ := randomPair(2, size.width, size.height, 3, size.disparities/4)
	for _, p := range []pair{first, second} {
		compareMaps(t, size, "disparity", onGPU.match(t, p), onCPU.match(t, p))
		compareMaps(t, size, "depth", onGPU.read(t, onGPU.maps.Depth), onCPU.read(t, onCPU.maps.Depth))
		if !bytes.Equal(onGPU.medians(t), onCPU.medians(t)) {
			t.Fatalf("%+v: the medians differ", size)
		}

		samples := typed.View[float32](onGPU.maps.Samples())
		compareMaps(t, size, "sample", samples, typed.View[float32](onCPU.maps.Samples()))
	}
}

func compareMaps(t *testing.T, size matchSize, name string, got, want []float32) {
	t.Helper()
	for i := range want {
		bothUnknown := isNaN(got[i]) && isNaN(want[i])
		if got[i] != want[i] && !bothUnknown {
			t.Fatalf("%+v: %s %d is %v on the GPU, and %v on the CPU", size, name, i, got[i], want[i])
		}
	}
}

func TestFindsAKnownScene(t *testing.T) {
	const (
		width  = 160
		height = 64
		wall   = 5
		board  = 25
	)
	p, truth := randomPair(3, width, height, wall, board)
	b := newBench(t, width, height, 64, nil)
	disparities := b.match(t, p)
	depths := b.read(t, b.maps.Depth)

	for name, pixel := range map[string]int{"wall": 32*width + 30, "board": 32*width + 100} {
		if math.Abs(float64(disparities[pixel])-float64(truth[pixel])) > 0.25 {
			t.Errorf("the %s has the disparity %v, want %d", name, disparities[pixel], truth[pixel])
		}
		if want := testDepthScale / disparities[pixel]; depths[pixel] != want {
			t.Errorf("the %s has the depth %v, want %v", name, depths[pixel], want)
		}
	}

	// The board hides the 20 columns of wall on its left from the right camera.
	unanswered := 0
	for y := 20; y < 44; y++ {
		for x := 64; x < 76; x++ {
			if isNaN(disparities[y*width+x]) && isNaN(depths[y*width+x]) {
				unanswered++
			}
		}
	}
	if unanswered < 24*12*3/4 {
		t.Errorf("only %d of %d hidden pixels are unknown", unanswered, 24*12)
	}
}

func TestBlankPicturesHaveNoDepth(t *testing.T) {
	const side = 40
	blank := make([]byte, 3*side*side)
	p := pair{width: side, height: side, left: blank, right: blank}
	for i, disparity := range newBench(t, side, side, 64, nil).match(t, p) {
		if !isNaN(disparity) {
			t.Fatalf("pixel %d has the disparity %v", i, disparity)
		}
	}
}

func TestUnrelatedPicturesHaveAlmostNoDepth(t *testing.T) {
	const (
		width  = 200
		height = 80
	)
	p, _ := randomPair(4, width, height, 0, 0)
	other, _ := randomPair(5, width, height, 0, 0)
	p.right = other.right

	// These columns are beyond the left edge, where few disparities compete, and before the plain patch.
	known := 0
	for pixel, disparity := range newBench(t, width, height, 128, nil).match(t, p) {
		if x := pixel % width; x >= 100 && x < 160 && !isNaN(disparity) {
			known++
		}
	}
	if known > 60*height/50 {
		t.Errorf("%d of %d pixels have a depth", known, 60*height)
	}
}

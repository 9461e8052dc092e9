package stereo_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/stereo"
	"github.com/zerocam/zerocam/internal/sys/ffi"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
)

// pair holds two rectified pictures as packed RGB.
type pair struct {
	width, height int
	left, right   []byte
}

// randomPair draws a wall of noise, with a nearer board in front of its middle and a plain patch in a corner.
// It also returns each left pixel's disparity.
func randomPair(seed uint64, width, height, wall, board int) (pair, []int) {
	random := rand.New(rand.NewPCG(seed, 0))
	p := pair{
		width:  width,
		height: height,
		left:   make([]byte, 3*width*height),
		right:  make([]byte, 3*width*height),
	}
	for i := range p.left {
		isPlain := i/3%width > width*7/8 && i/3/width < height/4
		if !isPlain {
			p.left[i] = byte(random.UintN(256))
			p.right[i] = byte(random.UintN(256))
		}
	}

	truth := make([]int, width*height)
	for pixel := range truth {
		x := pixel % width
		y := pixel / width
		truth[pixel] = wall
		if x >= width/2 && x < width*3/4 && y >= height/4 && y < height*3/4 {
			truth[pixel] = board
		}
	}

	// The board is drawn last, so that it hides the wall.
	for _, disparity := range []int{wall, board} {
		for pixel := range truth {
			if truth[pixel] == disparity && pixel%width >= disparity {
				copy(p.right[3*(pixel-disparity):][:3], p.left[3*pixel:])
			}
		}
	}
	return p, truth
}

// bench runs the matcher on frames that have the left picture above the right one.
type bench struct {
	rig  *rig.Rig
	maps stereo.Maps
	// layout is that of a map, as bytes.
	layout pixfmt.Layout
}

// testDepthScale is the depth at a disparity of one pixel.
const testDepthScale = 60

// newBench uses the CPU if code is nil.
func newBench(t *testing.T, width, height, disparities int, code *stereo.SearchCode) *bench {
	t.Helper()
	both, err := pixfmt.NewLayout(pixfmt.RGB24, width, 2*height)
	testenv.Must(t, err)
	one, err := pixfmt.NewLayout(pixfmt.RGB24, width, height)
	testenv.Must(t, err)

	result := new(bench)
	result.layout, err = pixfmt.NewLayout(pixfmt.GREY, 4*width, height)
	testenv.Must(t, err)
	build := func(b *program.Builder) error {
		frame := b.Input().Buffers[0]
		left := program.Image{Layout: one, Buffers: []*program.Buffer{frame}}
		right := program.Image{Layout: one, Buffers: []*program.Buffer{frame.From(3 * width * height)}}
		options := stereo.Options{Disparities: disparities, DepthScale: testDepthScale}
		if code == nil {
			result.maps = stereo.Build(b, left, right, options)
		} else {
			result.maps = stereo.BuildWith(b, left, right, options, code)
		}
		return nil
	}

	stage := program.NewStage(program.Spec{Name: "stereo", Build: build})
	result.rig = rig.New(t, rig.Route(code != nil), both, stage)
	return result
}

// match returns the disparities of a pair.
func (b *bench) match(t *testing.T, p pair) []float32 {
	t.Helper()
	b.rig.Detect(slices.Concat(p.left, p.right))
	return b.read(t, b.maps.Disparity)
}

// read returns a map of the last frame.
func (b *bench) read(t *testing.T, buffer *program.Buffer) []float32 {
	t.Helper()
	return ffi.View[float32](b.rig.Read(program.Image{Layout: b.layout, Buffers: []*program.Buffer{buffer}}))
}

// medians returns the last frame's medians as bytes.
func (b *bench) medians(t *testing.T) []byte {
	t.Helper()
	buffer, width, height := b.maps.Medians()
	layout, err := pixfmt.NewLayout(pixfmt.GREY, 2*width, height)
	testenv.Must(t, err)
	return b.rig.Read(program.Image{Layout: layout, Buffers: []*program.Buffer{buffer}})
}

func isNaN(value float32) bool {
	return math.IsNaN(float64(value))
}

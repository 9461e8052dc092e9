package yuv_test

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/stage/yuv"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
)

// convert returns some RGB noise, and what the stage makes of it.
func convert(t *testing.T, size image.Point) (rgb, converted []byte) {
	t.Helper()
	layout, err := pixfmt.NewLayout(pixfmt.RGB24, size.X, size.Y)
	testenv.Must(t, err)

	// Half of the values are extreme, so that an overflow would show.
	random := rand.New(rand.NewPCG(1, 2))
	rgb = make([]byte, 3*size.X*size.Y)
	for i := range rgb {
		rgb[i] = byte(min(max(random.IntN(512)-128, 0), 255))
	}

	r := rig.New(t, rig.Route(true), layout, yuv.Stage())
	r.Detect(rgb)
	return rgb, r.Read(r.Program().Output())
}

// withEvenSides repeats the last column or row of an odd side.
func withEvenSides(rgb []byte, size image.Point) []byte {
	var padded []byte
	for y := range size.Y + size.Y%2 {
		for x := range size.X + size.X%2 {
			pixel := min(y, size.Y-1)*size.X + min(x, size.X-1)
			padded = append(padded, rgb[3*pixel:][:3]...)
		}
	}
	return padded
}

func TestTheGPUGivesTheSameBytesAsTheCPU(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		for _, size := range []image.Point{{2, 2}, {70, 18}, {128, 34}, {5, 4}, {4, 5}, {1, 1}} {
			layout, err := pixfmt.NewEncoderLayout(size.X, size.Y)
			testenv.Must(t, err)
			rgb, got := convert(t, size)

			want := make([]byte, pixfmt.BufferSizes(layout)[0])
			pixfmt.Encode(layout, [][]byte{want}, withEvenSides(rgb, size))
			if !bytes.Equal(got, want) {
				t.Errorf("the bytes differ at a size of %v", size)
			}
		}
	})
}

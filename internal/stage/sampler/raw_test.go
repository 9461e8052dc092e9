package sampler

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
)

// gentleLine returns points as a row of an undistortion has them, which mostly fit their patches.
func gentleLine(random *rand.Rand, layout pixfmt.Layout, count int) []Point {
	step := Point{X: 100 + random.Int32N(260), Y: random.Int32N(60) - 30}
	p := Point{X: random.Int32N(4*onePixel) - onePixel, Y: random.Int32N(int32(layout.Height) * onePixel)}
	if random.IntN(4) == 0 {
		step.X = -step.X
		p.X = int32(layout.Width)*onePixel - p.X
	}

	var points []Point
	for range count {
		points = append(points, p)
		p.X += step.X
		p.Y += step.Y
	}
	return points
}

// The scattered points of the other test seldom fill a whole group of a raw frame's patches.
func TestBayerPatchesAgreeWithPlainGoAndStayInTheFrame(t *testing.T) {
	onCPU(t, func(b *program.Builder) {
		memory := []fenced{newFenced(t, b)}
		for _, name := range []string{"SRGGB8", "SGBRG8", "SGRBG10", "SBGGR12"} {
			format, err := pixfmt.Parse(name)
			testenv.Must(t, err)

			testenv.Property(t, func(t *rapid.T) {
				width := rapid.IntRange(40, 90).Draw(t, "width")
				height := rapid.IntRange(6, 14).Draw(t, "height")
				layout, err := pixfmt.NewLayout(format, width, height)
				if err != nil {
					t.Fatal(err)
				}
				layout.Sensor.Gamma = 1

				random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				frame := fencedFrame(b, memory, layout, random, rapid.Bool().Draw(t, "atEnd"))
				points := gentleLine(random, layout, 100)
				reader := NewReader(frame, gridOf(b, [][]Point{points}))
				checkReader(t, reader, points, func(size int) []byte { return make([]byte, size) })
			})
		}
	})
}

package sampler

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/vision"
)

func drawLayout(t *rapid.T, format pixfmt.Format) pixfmt.Layout {
	width, height := rapid.SampledFrom([]int{0, 0, 32, 100}).Draw(t, "wider")+rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "height")
	switch rapid.IntRange(0, 19).Draw(t, "extreme") {
	case 18:
		width, height = pixfmt.MaxSide, 2
	case 19:
		width, height = 20, pixfmt.MaxSide
	}
	l, err := pixfmt.NewLayout(format, width, height)
	if padding := rapid.SampledFrom([]int{0, 0, 2, 6, 8}).Draw(t, "padding"); err == nil && padding > 0 {
		var strides []int
		for _, p := range l.Planes[:len(pixfmt.BufferSizes(l))] {
			strides = append(strides, p.Stride+padding*rapid.IntRange(1, 2).Draw(t, "times"))
		}
		l, err = pixfmt.NewLayout(format, width, height, strides...)
	}
	if err != nil {
		t.Fatal(err)
	}
	l.Matrix = rapid.SampledFrom([]pixfmt.Matrix{pixfmt.BT601, pixfmt.BT709, pixfmt.BT2020, pixfmt.SMPTE240M}).Draw(t, "matrix")
	l.Range = rapid.SampledFrom([]pixfmt.Range{pixfmt.Limited, pixfmt.Full}).Draw(t, "range")
	return l
}

func drawSensor(t *rapid.T, format pixfmt.Format) vision.Raw {
	layout, err := pixfmt.NewLayout(format, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	maxSample := pixfmt.SamplesOf(layout).White
	gains := rapid.SampledFrom([]float64{1, 1, 0.125, 0.7, 1.9, 8})

	sensor := vision.Raw{
		Alignment: rapid.SampledFrom([]string{pixfmt.LSB, pixfmt.MSB}).Draw(t, "alignment"),
		Black:     rapid.IntRange(1, maxSample-1).Draw(t, "black"),
		White:     maxSample,
		Gamma:     1,
		Red:       gains.Draw(t, "red"),
		Blue:      gains.Draw(t, "blue"),
	}
	if rapid.Bool().Draw(t, "lower white") {
		sensor.White = rapid.IntRange(sensor.Black+1, maxSample).Draw(t, "white")
	}
	return sensor
}

// scatter favours the edges, whole pixels, and what lies outside.
func scatter(random *rand.Rand, size int) int32 {
	switch random.IntN(8) {
	case 0:
		return int32(random.IntN(size+2)-1) << 8
	case 1:
		return int32(random.IntN(4<<8) - 2<<8)
	case 2, 3:
		return int32(size<<8 - random.IntN(9<<8) + 1<<8)
	case 4:
		return int32(random.IntN(1<<24) - 1<<23)
	}
	return int32(random.IntN(size << 8))
}

// wander returns points that are scattered in some places, and in others neighbours.
func wander(random *rand.Rand, l pixfmt.Layout, count int) (points []Point) {
	for len(points) < count {
		p := Point{scatter(random, l.Width), scatter(random, l.Height)}
		step := []Point{{256, 0}, {-256, 0}, {0, 256}, {random.Int32N(2400) - 1200, random.Int32N(200) - 100}, {random.Int32N(600) - 300, random.Int32N(20) - 10}}[random.IntN(5)]
		for range []int{1, 1, 8, 40}[random.IntN(4)] {
			points, p = append(points, p), Point{p.X + step.X, p.Y + step.Y}
		}
	}
	return points[:count]
}

// fencedFrame is noise, half of it 0 or 255, with each buffer against a fence.
func fencedFrame(b *program.Builder, memory []fenced, l pixfmt.Layout, random *rand.Rand, atEnd bool) Frame {
	var picture program.Image
	var offsets []int
	for i, size := range pixfmt.BufferSizes(l) {
		data, offset := memory[i].take(size, atEnd)
		for j := range data {
			data[j] = byte(min(max(random.IntN(512)-128, 0), 255))
		}
		picture.Buffers, offsets = append(picture.Buffers, memory[i].buffer), append(offsets, offset)
	}
	for i, p := range l.Planes {
		l.Planes[i].Offset += offsets[p.Buffer]
	}
	picture.Layout = l
	return NewFrame(b, picture)
}

// The frame and the results touch pages that fault, at their start or their end.
func TestReaderAgreesWithPlainGoAndStaysInItsBuffers(t *testing.T) {
	onCPU(t, func(b *program.Builder) {
		memory := []fenced{newFenced(t, b), newFenced(t, b), newFenced(t, b)}
		results := newFenced(t, b)
		for _, format := range vectorFormats(t) {
			t.Run(format.String(), func(t *testing.T) {
				testenv.Property(t, func(t *rapid.T) {
					l, atEnd := drawLayout(t, format), rapid.Bool().Draw(t, "atEnd")
					if pixfmt.IsRaw(format) {
						l.Sensor = drawSensor(t, format)
					}
					random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
					frame := fencedFrame(b, memory, l, random, atEnd)
					points := wander(random, l, rapid.IntRange(1, 2*RunLength+groupSize).Draw(t, "points"))
					check := func() {
						reader := NewReader(frame, gridOf(b, [][]Point{points}))
						if hasVectors && l.Width >= 16 && !usesVectors(reader) {
							t.Fatal("the vector code is not used")
						}
						checkReader(t, reader, points, func(size int) []byte {
							data, _ := results.take(size, atEnd)
							return data
						})
					}
					check()
					defer withoutVectors()()
					check()
				})
			})
		}
	})
}

// usesVectors also accepts a frame that has too few rows for the vector code.
func usesVectors(reader *Reader) bool {
	if reader.frame.Raw() {
		return reader.raw != nil || reader.frame.height < 5
	}
	return (reader.rgb != nil && reader.luma != nil) || reader.frame.height < 2
}

func checkReader(t *rapid.T, reader *Reader, points []Point, take func(size int) []byte) {
	var scratch Scratch
	rgb := take(3 * len(points))
	reader.RGB(&scratch, rgb, 0, 0)
	for i, p := range points {
		if want := reader.frame.ColourAt(p); !bytes.Equal(rgb[3*i:][:3], want[:]) {
			t.Fatalf("point %d, at %v, has the colour %v, want %v", i, p, rgb[3*i:][:3], want)
		}
	}
	luma := take(len(points))
	reader.Luma(&scratch, luma, 0, 0)
	for i, p := range points {
		if want := reader.frame.lumaAt(p); luma[i] != want {
			t.Fatalf("point %d, at %v, has the luma %d, want %d", i, p, luma[i], want)
		}
	}
}

// BenchmarkReader reads 1080p frames on one thread.
func BenchmarkReader(b *testing.B) {
	size := calib.Size{Width: 1920, Height: 1080}
	turn, err := lens.NewHomography([9]float64{1.05, 0.05, -50, -0.05, 1.05, 20, 1e-5, 0, 1})
	testenv.Must(b, err)
	turned, err := (&lens.Remap{Framing: lens.Framing{Homography: turn}}).Plan(size, size, nil)
	testenv.Must(b, err)
	formats := []string{"YUYV", "NV12", "YUV420", "RGB24", "XRGB32", "GREY", "SRGGB8", "SRGGB10", "SRGGB10P", "Y16"}
	for _, name := range formats {
		format, err := pixfmt.Parse(name)
		testenv.Must(b, err)
		for _, work := range []struct {
			name string
			m    lens.Map
			out  image.Point
		}{{"remap", turned.Map, image.Pt(1920, 1080)}, {"convert", nil, image.Pt(1920, 1080)}, {"resize", nil, image.Pt(640, 360)}} {
			b.Run(format.String()+"/"+work.name, func(b *testing.B) {
				onCPU(b, func(builder *program.Builder) {
					l, err := pixfmt.NewLayout(format, size.Width, size.Height)
					testenv.Must(b, err)
					data := builder.Constant(pixfmt.BufferSizes(l)[0], func(data []byte) { _, _ = rand.NewChaCha8([32]byte{}).Read(data) })
					origin := &program.Origin{Image: program.Image{Layout: l, Buffers: []*program.Buffer{data}}, Map: work.m}
					grid, _ := NewGrid(builder, origin, work.out, image.Rectangle{Max: work.out}, work.out)
					reader, stride := NewReader(NewFrame(builder, origin.Image), grid), 3*work.out.X
					scratch, rgb := new(Scratch), make([]byte, stride*work.out.Y)
					for b.Loop() {
						for y := range work.out.Y {
							reader.RGB(scratch, rgb[y*stride:][:stride], 0, y)
						}
					}
				})
			})
		}
	}
}

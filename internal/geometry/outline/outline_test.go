package outline

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/testenv"
)

// sample takes a function at the whole numbers below a size. The bounds are the whole grid.
func sample(width, height int, f func(x, y float64) float64) Samples {
	s := Samples{Width: width, Right: float32(width - 1), Bottom: float32(height - 1)}
	for i := range width * height {
		s.Values = append(s.Values, int16(256*f(float64(i%width), float64(i/width))))
	}
	return s
}

// disc is above 0 within a circle.
func disc(centreX, centreY, radius float64) func(x, y float64) float64 {
	return func(x, y float64) float64 { return radius - math.Hypot(x-centreX, y-centreY) }
}

func TestAreasAreThoseOfTheShapes(t *testing.T) {
	halfDisc := sample(22, 41, disc(20.5, 20, 15))
	halfDisc.Right = 20.5
	rectangle := sample(2, 2, func(_, _ float64) float64 { return 1 })
	rectangle.Left = 0.25
	rectangle.Bottom = 0.5

	for name, c := range map[string]struct {
		samples Samples
		want    float64
	}{
		"nothing":   {sample(5, 5, disc(20, 20, 1)), 0},
		"disc":      {sample(41, 41, disc(20, 20, 15)), math.Pi * 15 * 15},
		"half disc": {halfDisc, math.Pi * 15 * 15 / 2},
		"rectangle": {rectangle, 0.75 * 0.5},
		"ring": {
			sample(41, 41, func(x, y float64) float64 { return min(disc(20, 20, 15)(x, y), -disc(20, 20, 8)(x, y)) }),
			math.Pi * (15*15 - 8*8),
		},
		"two discs": {
			sample(61, 31, func(x, y float64) float64 { return max(disc(15, 15, 12)(x, y), disc(45, 15, 9)(x, y)) }),
			math.Pi * (12*12 + 9*9),
		},
	} {
		var vertices []vertex
		for _, point := range new(Tracer).Append(nil, c.samples) {
			vertices = append(vertices, vertex{x: point[0], y: point[1]})
		}
		got := float64(areaOf(vertices))
		if math.Abs(got-c.want) > 0.015*c.want {
			t.Errorf("%s: the area is %v, want %v", name, got, c.want)
		}
	}
}

func TestThePolygonHoldsTheSamplesAbove0(t *testing.T) {
	var tracer Tracer
	testenv.Property(t, func(t *rapid.T) {
		// The outermost samples lie on the polygon itself if they are inside, so they are kept outside.
		const side = 7
		samples := sample(side, side, func(x, y float64) float64 {
			if min(x, y) == 0 || max(x, y) == side-1 {
				return -1
			}
			return rapid.SampledFrom([]float64{-2, -1, 1, 2}).Draw(t, "value")
		})

		earlier := [2]float32{-7, -7}
		polygon := tracer.Append([][2]float32{earlier}, samples)
		for i, isInside := range testenv.FillPolygon(polygon[1:], image.Pt(side, side)) {
			if isInside != (samples.Values[i] > 0) || polygon[0] != earlier {
				t.Fatalf("the polygon %v is wrong at sample %d", polygon, i)
			}
		}
	})
}

func TestNoiseGivesABoundedPolygon(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := sample(160, 160, func(_, _ float64) float64 { return 200*random.Float64() - 80 })

	var tracer Tracer
	polygon := tracer.Append(nil, samples)
	if len(polygon) < 3 || len(polygon) > MaxVertices {
		t.Errorf("the polygon has %d vertices", len(polygon))
	}
	if allocations := testing.AllocsPerRun(1, func() { polygon = tracer.Append(polygon[:0], samples) }); allocations > 0 {
		t.Errorf("tracing allocates %v times", allocations)
	}
}

// A model of 640 by 640 has this many cells for a person who fills a third of its height.
func BenchmarkPerson(b *testing.B) {
	samples := sample(22, 56, func(x, y float64) float64 { return disc(11, 11, 9+math.Sin(y/3))(x, y*0.4) })
	var tracer Tracer
	var polygon [][2]float32
	for b.Loop() {
		polygon = tracer.Append(polygon[:0], samples)
	}
	b.ReportMetric(float64(len(polygon)), "vertices")
}

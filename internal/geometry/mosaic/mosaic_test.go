package mosaic

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/geometry/layout"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/testenv"
)

var (
	frameSize = calib.Size{Width: 641, Height: 321}
	// pinhole sees 90 degrees across, and up to 26.6 degrees above and below its axis.
	pinhole = lenstest.Must(calib.New(optics.Spec{}, frameSize, 320, 320, 320, 160))
	fisheye = lenstest.Must(calib.New(optics.Spec{Model: optics.Equidistant}, frameSize, 180, 180, 320, 160))
)

func mounted(lens *calib.Calibration, position [3]float64, pitch, yaw float64) Source {
	placement := lenstest.Must(layout.Written{Position: &position, Pitch: pitch, Yaw: yaw}.Resolve())
	return Source{Name: fmt.Sprint(yaw), Calibration: lens, Place: Mount(placement), FOV: 180}
}

func planOf(spec Spec) (*Plan, error) {
	spec.Blend = 10
	return spec.Plan(slices.Repeat([]calib.Size{frameSize}, len(spec.Sources)))
}

func pinholesAt(yaws ...float64) (sources []Source) {
	for _, yaw := range yaws {
		sources = append(sources, mounted(pinhole, [3]float64{}, 0, yaw))
	}
	return sources
}

func TestDefaultPanoramaHoldsWhatTheCamerasSee(t *testing.T) {
	for _, c := range []struct {
		yaws []float64
		want Range
	}{
		{[]float64{30, -40}, Range{Low: -85, High: 75}},
		{[]float64{150, -150}, Range{Low: -255, High: -105}},
		{[]float64{0, 72, 144, -144, -72}, Range{Low: -180, High: 180}},
	} {
		plan, err := planOf(Spec{Sources: pinholesAt(c.yaws...), Projection: Sphere})
		testenv.Must(t, err)

		want := Area{Horizontal: c.want, Vertical: Range{Low: -27, High: 27}}
		if plan.Area != want {
			t.Errorf("cameras at %v give the area %v, want %v", c.yaws, plan.Area, want)
		}
		if wantWidth := 320 * c.want.Length() * degree; math.Abs(float64(plan.Width)-wantWidth) > 2 {
			t.Errorf("cameras at %v give the width %d, want about %.0f", c.yaws, plan.Width, wantWidth)
		}
	}
}

func TestDefaultGroundHoldsWhatTheCamerasSee(t *testing.T) {
	// From a height of 4, each sees 4 to the left and right, and 2 to the front and back.
	sources := []Source{
		mounted(pinhole, [3]float64{10, 0, 4}, 90, 0),
		mounted(pinhole, [3]float64{10, 6, 4}, 90, 0),
	}
	plan, err := planOf(Spec{Sources: sources, Projection: Ground})
	testenv.Must(t, err)

	want := Area{Horizontal: Range{Low: -4, High: 10}, Vertical: Range{Low: 8, High: 12}}
	if plan.Area != want {
		t.Errorf("the area is %v, want %v", plan.Area, want)
	}
	if plan.Width != 640 || plan.Height != 184 {
		t.Errorf("the size is %dx%d, want 640x184", plan.Width, plan.Height)
	}
}

func TestPlansThatAreRefused(t *testing.T) {
	lookingUp := []Source{mounted(pinhole, [3]float64{0, 0, 1}, -40, 0)}
	_, err := planOf(Spec{Sources: lookingUp, Projection: Ground})
	lenstest.CheckInputError(t, err, "a camera that looks down has a positive pitch")

	_, err = planOf(Spec{Sources: pinholesAt(0), Projection: Sphere, Width: 16000})
	lenstest.CheckInputError(t, err, "give a smaller width or height")

	narrow := Area{Horizontal: Range{High: 1e-300}}
	_, err = planOf(Spec{Sources: pinholesAt(0), Projection: Sphere, Area: narrow, Width: 100})
	lenstest.CheckInputError(t, err, "change its width, height or area")
}

func TestWeightsAddUpAndPointIntoTheFrames(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var sources []Source
		for range rapid.IntRange(1, 5).Draw(t, "cameras") {
			lens := rapid.SampledFrom([]*calib.Calibration{pinhole, fisheye}).Draw(t, "lens")
			pitch := rapid.Float64Range(-90, 90).Draw(t, "pitch")
			yaw := rapid.Float64Range(-180, 180).Draw(t, "yaw")
			sources = append(sources, mounted(lens, [3]float64{}, pitch, yaw))
		}
		everywhere := Area{Horizontal: Range{Low: -180, High: 180}, Vertical: Range{Low: -90, High: 90}}
		plan := lenstest.Must(planOf(Spec{Sources: sources, Projection: Sphere, Area: everywhere, Width: 32}))

		sums := make([]int, plan.Width*plan.Height)
		for camera, weights := range lenstest.Must(plan.Weights()) {
			for pixel, weight := range weights {
				sums[pixel] += int(weight)
				u, v := plan.Pixel(camera, pixel%plan.Width, pixel/plan.Width)
				isInFrame := u > 0 && u < 639.995 && v > 0 && v < 319.995
				if weight > 0 && !isInFrame {
					t.Fatalf("camera %d has a weight at (%v, %v)", camera, u, v)
				}
			}
		}
		if slices.ContainsFunc(sums, func(sum int) bool { return sum != 0 && sum != FullWeight }) {
			t.Fatalf("the weights add up to %v", sums)
		}
	})
}

func TestSeamIsARampMidwayBetweenTheCameras(t *testing.T) {
	// Each sees 40 degrees around its axis, and each column is one degree.
	sources := []Source{mounted(fisheye, [3]float64{}, 0, 20), mounted(fisheye, [3]float64{}, 0, -20)}
	sources[0].FOV = 80
	sources[1].FOV = 80
	area := Area{Horizontal: Range{Low: -70, High: 70}, Vertical: Range{Low: -0.5, High: 0.5}}
	plan, err := planOf(Spec{Sources: sources, Projection: Sphere, Area: area, Width: 140, Height: 1})
	testenv.Must(t, err)

	left := lenstest.Must(plan.Weights())[0]
	if slices.Max(left[:10]) != 0 || slices.Min(left[10:65]) != FullWeight || slices.Max(left[75:]) != 0 {
		t.Errorf("the left camera has the weights %v", left)
	}
	for x := 65; x < 76; x++ {
		if step := int(left[x-1]) - int(left[x]); step <= 0 || step > FullWeight/5 {
			t.Errorf("the seam has the weights %v", left[64:76])
		}
	}
}

// pointsSeenBy returns the points of the ground that a source sees, with their exact pixels.
func pointsSeenBy(source Source, ground ...[2]float64) (*camera, Points) {
	c := lenstest.Must(newCamera(source, frameSize))
	var points Points
	for _, point := range ground {
		u, v := c.pixel(r3.Vec{X: point[0], Y: point[1], Z: 1})
		points = append(points, Point{Ground: point, Pixel: [2]float64{u, v}})
	}
	return c, points
}

func TestPointsGiveBackTheMount(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		// The unit may be the millimetre, and the origin far away.
		unit := rapid.SampledFrom([]float64{1, 1000}).Draw(t, "unit")
		x := rapid.Float64Range(-500, 500).Draw(t, "x") * unit
		height := rapid.Float64Range(1, 3).Draw(t, "height") * unit
		pitch := rapid.Float64Range(50, 60).Draw(t, "pitch")
		source := mounted(fisheye, [3]float64{x, 0, height}, pitch, rapid.Float64Range(-5, 5).Draw(t, "yaw"))

		want, points := pointsSeenBy(source,
			[2]float64{x + height/2, 3 * height}, [2]float64{x + height/2, -height},
			[2]float64{x + 2*height, -height}, [2]float64{x + 2*height, height}, [2]float64{x + height, 0})
		source.Place = points[:rapid.IntRange(4, 5).Draw(t, "count")]
		got, err := newCamera(source, frameSize)
		if err != nil || got.warnings != nil {
			t.Fatalf("got the error %v, or a warning", err)
		}

		if r3.Norm(r3.Sub(got.position, want.position)) > 1e-5*unit {
			t.Errorf("the position is %v, want %v", got.position, want.position)
		}
		if diff := cmp.Diff(want.rigToCamera, got.rigToCamera, cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestMistakesInPoints(t *testing.T) {
	source := mounted(fisheye, [3]float64{0, 0, 1}, 45, 0)
	_, good := pointsSeenBy(source,
		[2]float64{0.5, 1}, [2]float64{0.5, -1}, [2]float64{2, -1}, [2]float64{2, 1},
		[2]float64{1, 0}, [2]float64{1, 1}, [2]float64{1.5, -0.5}, [2]float64{0.5, 0})
	scaled := func(points Points, x, y float64) Points {
		for i := range points {
			points[i].Ground[0] *= x
			points[i].Ground[1] *= y
		}
		return points
	}

	for want, spoil := range map[string]func(Points) Points{
		"on one line":     func(p Points) Points { return Points{p[0], p[1], p[7], p[2]} },
		"or are the same": func(p Points) Points { return Points{p[0], p[0], p[0], p[0]} },
		"mirrored":        func(p Points) Points { return scaled(p, 1, -1) },
		"stretched 3.00":  func(p Points) Points { return scaled(p[:4], 3, 1) },
		"in another order": func(p Points) Points {
			p[0].Pixel, p[1].Pixel = p[1].Pixel, p[0].Pixel
			return p[:4]
		},
		"most of all the one at [1 0]": func(p Points) Points {
			p[4].Pixel[0] += 30
			return p
		},
		"[700 10] is outside its frames of 641x321": func(p Points) Points {
			p[0].Pixel = [2]float64{700, 10}
			return p
		},
	} {
		source.Place = spoil(slices.Clone(good))
		_, err := planOf(Spec{Sources: []Source{source}, Projection: Ground})
		lenstest.CheckInputError(t, err, want)
	}

	source.Place = scaled(slices.Clone(good), 1.3, 1)
	plan, err := planOf(Spec{Sources: []Source{source}, Projection: Ground})
	testenv.Must(t, err)
	if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], "stretched 1.30 times") {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}

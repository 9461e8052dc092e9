package lens

import (
	"encoding/json"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/testenv"
)

// openCVPair is what testdata/pairs.py prints.
type openCVPair struct {
	File      string
	Rotations [2][]float64
	// Points are in the left camera's axes. Pixels holds where each camera sees them.
	Points [][3]float64
	Pixels [2][][2]float64
}

func loadPairText(t *testing.T, text string) *calib.Pair {
	t.Helper()
	return lenstest.Must(calib.LoadPair(calib.PairOptions{Paths: []string{lenstest.WriteFile(t, text)}}))
}

// sourceAt returns the position in the source of a point between a map's pixels.
func sourceAt(m Map, width int, u, v float64) (x, y float64) {
	xs := make([]float32, width)
	ys := make([]float32, width)
	for row := int(v); row <= int(v)+1; row++ {
		m.Row(row, xs, ys)
		for column := int(u); column <= int(u)+1; column++ {
			weight := (1 - math.Abs(u-float64(column))) * (1 - math.Abs(v-float64(row)))
			x += weight * float64(xs[column])
			y += weight * float64(ys[column])
		}
	}
	return x, y
}

// checkRows checks that each point is in one row of both outputs, with the disparity that its depth calls for.
func (p *openCVPair) checkRows(t *testing.T, plan *StereoPlan, width int) {
	t.Helper()
	intrinsics := plan.Cameras[0].Intrinsics
	toPixel := optics.Mat3(intrinsics.CameraMatrix).Times(intrinsics.Rotation)

	for i, point := range p.Points {
		u, v, depth := toPixel.Apply(point[0], point[1], point[2])
		disparity := intrinsics.CameraMatrix[optics.FX] * plan.Baseline / depth
		for side, column := range []float64{u / depth, u/depth - disparity} {
			x, y := sourceAt(plan.Cameras[side].Map, width, column, v/depth)
			want := p.Pixels[side][i]
			if !(math.Hypot(x-want[0], y-want[1]) < 0.01) {
				t.Fatalf("camera %d shows point %d from (%.3f, %.3f), but sees it at %.3f", side, i, x, y, want)
			}
		}
	}
}

func TestRectificationAgreesWithOpenCV(t *testing.T) {
	t.Parallel()
	var pairs []openCVPair
	testenv.Must(t, json.Unmarshal(testenv.RunOpenCV(t, nil, "testdata/pairs.py"), &pairs))
	src := sz(640, 480)
	sources := [2]size{src, src}

	for _, p := range pairs {
		stereo := Stereo{Pair: loadPairText(t, p.File)}
		testenv.Must(t, stereo.Check())
		plan := lenstest.Must(stereo.Plan(sources, src))
		for side, camera := range plan.Cameras {
			// The turn about the baseline is free, and OpenCV chooses it in another way.
			if !floats.EqualApprox(camera.Intrinsics.Rotation[:], p.Rotations[side], 0.001) {
				t.Errorf("the rotation is %.4f, and OpenCV's %.4f", camera.Intrinsics.Rotation, p.Rotations[side])
			}
		}
		p.checkRows(t, plan, src.Width)
		p.checkRows(t, lenstest.Must(stereo.Plan(sources, sz(400, 200))), 400)

		stereo.FOV = 70
		p.checkRows(t, lenstest.Must(stereo.Plan(sources, src)), src.Width)

		// A remap for each camera does the same.
		for side, name := range []string{"1", "2"} {
			c := lenstest.Must(calib.Load(lenstest.WriteFile(t, p.File), "", name))
			remap := Remap{Calibration: c, Pair: c.Pair}
			plan.Cameras[side] = lenstest.Must(remap.Plan(src, src, nil))
		}
		p.checkRows(t, plan, src.Width)
	}
}

const idealPair = "image_size: [640, 480]\nK1: [500, 0, 320, 0, 500, 240, 0, 0, 1]\nD1: []\n" +
	"K2: [500, 0, 320, 0, 500, 240, 0, 0, 1]\nD2: []\n"

func TestStatedRectificationGetsOnePrincipalPoint(t *testing.T) {
	const projections = "P1: [400, 0, 300, 0, 0, 400, 240, 0, 0, 0, 1, 0]\nP2: [400, 0, 330, -40, 0, 400, 240, 0, 0, 0, 1, 0]\n"
	stereo := Stereo{Pair: loadPairText(t, idealPair+projections)}
	plan := lenstest.Must(stereo.Plan([2]size{sz(640, 480), sz(320, 240)}, sz(640, 480)))

	want := optics.CameraMatrix(400, 400, 300, 240)
	for _, camera := range plan.Cameras {
		if !floats.EqualApprox(camera.Intrinsics.CameraMatrix[:], want[:], 1e-9) {
			t.Errorf("the camera matrix is %v, want %v", camera.Intrinsics.CameraMatrix, want)
		}
	}
	if math.Abs(plan.Baseline-0.1) > 1e-12 {
		t.Errorf("the baseline is %v, want 0.1", plan.Baseline)
	}
}

func TestPairsThatCannotBeMatched(t *testing.T) {
	for shift, want := range map[string]string{
		"[0.1, 0, 0]":  "the first camera is on the right",
		"[0, -0.1, 0]": "one camera is above the other",
		"[-120, 0, 0]": "such as 0.12 if the file is in millimetres",
	} {
		stereo := Stereo{Pair: loadPairText(t, idealPair+"R: [0, 0, 0]\nT: "+shift)}
		lenstest.CheckInputError(t, stereo.Check(), want)
	}

	oneBehind := Stereo{Pair: loadPairText(t, idealPair+"R: [0, 0, 0]\nT: [0, 0, -0.1]")}
	_, err := oneBehind.Plan([2]size{sz(640, 480), sz(640, 480)}, sz(640, 480))
	lenstest.CheckInputError(t, err, "cannot be rectified")
}

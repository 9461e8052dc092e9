package kernels_test

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sys/ffi"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

// The scene is a wall with a board in front of it. The right camera is rolled about its axis, which puts its rows
// up to three pixels away from the left one's.
const (
	eyeWidth     = 128
	eyeHeight    = 48
	eyeFocal     = 100
	eyeBaseline  = 0.2
	rightEyeRoll = 0.05
	wallDepth    = 4
	boardDepth   = 1.25
)

// boardBox is where the left camera sees the board.
var boardBox = [4]float32{80, 8, 32, 32}

func stereoCalibration(t *testing.T) []string {
	camera := fmt.Sprintf("[%d, 0, %d, 0, %[1]d, %[3]d, 0, 0, 1]", eyeFocal, eyeWidth/2, eyeHeight/2)
	sin, cos := math.Sincos(rightEyeRoll)
	text := fmt.Sprintf("image_size: [%d, %d]\nM1: %s\nD1: []\nM2: %[3]s\nD2: []\nR: [0, 0, %g]\nT: [%g, %g, 0]\n",
		eyeWidth, eyeHeight, camera, rightEyeRoll, -eyeBaseline*cos, -eyeBaseline*sin)
	return []string{lenstest.WriteFile(t, text)}
}

// wallpaper returns the brightness of a surface, at a position in the left camera's pixels.
func wallpaper(x, y float64) byte {
	waves := math.Sin(0.9*x+3*math.Sin(0.4*y)) + math.Sin(0.37*x+0.8*y) + math.Sin(0.004*x*x-0.5*y)
	return byte(128 + 40*waves)
}

// renderEye returns the grey frame of a camera that is so far to the right of the left one.
func renderEye(offset, roll float64) []byte {
	sin, cos := math.Sincos(roll)
	frame := make([]byte, eyeWidth*eyeHeight)
	for i := range frame {
		u := float64(i%eyeWidth - eyeWidth/2)
		v := float64(i/eyeWidth - eyeHeight/2)
		x := cos*u + sin*v + eyeWidth/2
		y := cos*v - sin*u + eyeHeight/2

		onBoard := x + eyeFocal*offset/boardDepth
		if onBoard >= 80 && onBoard < 112 && y >= 8 && y < 40 {
			frame[i] = wallpaper(onBoard, y+100)
		} else {
			frame[i] = wallpaper(x+eyeFocal*offset/wallDepth, y)
		}
	}
	return frame
}

func stereoFrames() [][]byte {
	return [][]byte{renderEye(0, 0), renderEye(eyeBaseline, rightEyeRoll)}
}

func stereoCameras(t *testing.T) []rig.Camera {
	layout := layoutOf(t, pixfmt.GREY, eyeWidth, eyeHeight)
	layout.Range = pixfmt.Full
	return []rig.Camera{{Name: "left", Layout: layout}, {Name: "right", Layout: layout}}
}

func stereoStage(t *testing.T, options kernels.StereoOptions) kernels.Stage {
	options.Calibration = stereoCalibration(t)
	options.Disparities = 64
	return must(t)(kernels.Stereo(options))
}

// reporterOf returns a stage that always finds the same things.
func reporterOf(things ...vision.Detection) kernels.Stage {
	build := func(b *program.Builder) error {
		b.Report(func(found []vision.Detection) []vision.Detection { return append(found, things...) })
		return nil
	}
	return program.NewStage(program.Spec{Name: "things", Build: build})
}

// depthOf returns the last frame's depth map, as a sink gets it.
func depthOf(t *testing.T, r *rig.Rig) []float32 {
	t.Helper()
	p := r.Program()
	readback, err := p.NewReadback(p.Output())
	testenv.Must(t, err)
	p.AttachTensors(readback)

	tensor := readback.Tensors[0]
	width, height := p.Size()
	if tensor.Name != "depth" || !slices.Equal(tensor.Shape, []int{height, width}) {
		t.Fatalf("the tensor is %+v", tensor.Tensor)
	}
	return ffi.View[float32](readInto(t, p, readback)[tensor.Offset:])
}

func wantNear(t *testing.T, what string, got float32, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= 0.04*want) {
		t.Errorf("%s is %v m away, want %.3f", what, got, want)
	}
}

func TestStereoGivesDetectionsTheirDistances(t *testing.T) {
	// Most of this outline's box shows the board, but the outline itself is on the wall.
	besideBoard := [][2]float32{{114, 12}, {122, 12}, {122, 36}, {114, 36}}
	things := reporterOf(
		vision.Detection{Box: boardBox},
		vision.Detection{Box: [4]float32{20, 14, 20, 20}},
		vision.Detection{Box: [4]float32{80, 12, 42, 24}, Polygon: besideBoard},
		vision.Detection{Box: [4]float32{200, 0, 10, 10}},
		vision.Detection{Box: [4]float32{float32(math.NaN()), 0, float32(math.Inf(1)), 10}},
	)

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		r := rig.NewGroup(t, rig.Route(onGPU), stereoCameras(t), stereoStage(t, kernels.StereoOptions{}), things)
		found := r.Detect(stereoFrames()...)

		// A distance is along the line of sight, and a depth along the camera's axis.
		wantNear(t, "the board", found[0].Distance, boardDepth*math.Hypot(1, 0.32))
		wantNear(t, "the wall", found[1].Distance, wallDepth*math.Hypot(1, 0.34))
		wantNear(t, "the outline", found[2].Distance, wallDepth*math.Hypot(1, 0.37))
		if found[3].Distance != 0 || found[4].Distance != 0 {
			t.Errorf("boxes outside the image have the distances %v and %v", found[3].Distance, found[4].Distance)
		}

		depth := depthOf(t, r)
		wantNear(t, "the board's plane", depth[24*eyeWidth+96], boardDepth)
		wantNear(t, "the wall's plane", depth[24*eyeWidth+30], wallDepth)
		if corner := depth[eyeWidth*eyeHeight-2]; !math.IsNaN(float64(corner)) {
			t.Errorf("a corner that the right camera does not see has the depth %v", corner)
		}
	})
}

func TestStereoLeavesTheLeftImage(t *testing.T) {
	frames := stereoFrames()
	r := rig.NewGroup(t, rig.Route(false), stereoCameras(t), stereoStage(t, kernels.StereoOptions{}))
	picture := r.Picture(frames...)
	for i, want := range frames[0] {
		if picture[3*i] != want {
			t.Fatalf("pixel %d is %d, and %d in the left frame", i, picture[3*i], want)
		}
	}

	// The wall's disparity of 5 is near the blue end of the colours. The board's of 16 is cyan.
	p := r.Program()
	readback, err := p.NewReadback(p.Output(), append([]kernels.Stage{remapStage(t, kernels.RemapOptions{})}, p.Painters()...)...)
	testenv.Must(t, err)
	painted := readInto(t, p, readback)
	wall := painted[3*(24*eyeWidth+30):][:3]
	board := painted[3*(24*eyeWidth+96):][:3]
	if wall[2] < wall[1]+50 || board[1] < board[0]+100 {
		t.Errorf("the wall is painted %v, and the board %v", wall, board)
	}
}

func TestStereoSideBySide(t *testing.T) {
	frames := stereoFrames()
	var wide []byte
	for y := range eyeHeight {
		wide = slices.Concat(wide, frames[0][y*eyeWidth:][:eyeWidth], frames[1][y*eyeWidth:][:eyeWidth])
	}

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		// The first of the two remaps then runs in bands, while the frame is uploaded.
		defer program.SetBandBytes(256)()
		stage := stereoStage(t, kernels.StereoOptions{SideBySide: true, Width: 96, Baseline: 2 * eyeBaseline})
		r := rig.New(t, rig.Route(onGPU), layoutOf(t, pixfmt.GREY, 2*eyeWidth, eyeHeight), stage)
		r.Picture(wide)
		wantNear(t, "the board, with twice the baseline,", depthOf(t, r)[18*96+72], 2*boardDepth)
	})
}

func TestStereoDoesNotAllocate(t *testing.T) {
	things := reporterOf(vision.Detection{Box: boardBox, Polygon: [][2]float32{{80, 8}, {112, 8}, {96, 40}}})
	r := rig.NewGroup(t, rig.Route(false), stereoCameras(t), stereoStage(t, kernels.StereoOptions{}), things)
	found := r.Detect(stereoFrames()...)

	p := r.Program()
	allocations := testing.AllocsPerRun(5, func() {
		testenv.Must(t, p.Run(0, nil, nil))
		found = p.AppendDetections(found[:0])
	})
	if allocations != 0 {
		t.Errorf("a frame makes %v allocations", allocations)
	}
}

func TestStereoOptions(t *testing.T) {
	calibration := stereoCalibration(t)
	for want, options := range map[string]kernels.StereoOptions{
		"1 to 3 files":       {},
		"64, 128 or 256":     {Calibration: calibration, Disparities: 100},
		"positive number":    {Calibration: calibration, Baseline: -1},
		"between 0 and 180":  {Calibration: calibration, FOV: 180},
		"has no camera":      {Calibration: calibration, Cameras: [2]string{"1", "middle"}},
		"in the same place":  {Calibration: calibration, Cameras: [2]string{"1", "1"}},
		"is on the right":    {Calibration: calibration, Cameras: [2]string{"2", "1"}},
		"how far apart":      {Calibration: calibration, Rectified: true},
		"was calibrated at":  {Calibration: calibration, CalibrationSize: image.Pt(640, 480)},
		"outside 0 to 16384": {Calibration: calibration, Width: -1},
	} {
		_, err := kernels.Stereo(options)
		wantInputError(t, err, want)
	}

	huge := stereoStage(t, kernels.StereoOptions{Width: 8192})
	_, err := rig.TryGroup(t, rig.Route(false), stereoCameras(t), huge)
	wantInputError(t, err, "take too much memory")

	_, err = rig.Try(t, rig.Route(false), stereoCameras(t)[0].Layout, stereoStage(t, kernels.StereoOptions{}))
	wantInputError(t, err, "move it to the stages of a rig")
}

func TestStereoRefusesToDiscardAnEarlierImage(t *testing.T) {
	paints := program.NewStage(program.Spec{Name: "paints", Build: func(b *program.Builder) error {
		b.OutputOver(b.Input())
		return nil
	}})
	_, err := rig.TryGroup(t, rig.Route(false), stereoCameras(t), paints, stereoStage(t, kernels.StereoOptions{}))
	wantInputError(t, err, "it would discard the earlier stages' image")
}

func TestStereoWarnsOfNamesInTheWrongOrder(t *testing.T) {
	layout := stereoCameras(t)[0].Layout
	for names, want := range map[[2]string]int{{"left", "right"}: 0, {"a", "b"}: 0, {"eye_Right", "eye_Left"}: 1} {
		core, logs := observer.New(zap.WarnLevel)
		options := program.Options{Stages: []kernels.Stage{stereoStage(t, kernels.StereoOptions{})}, Log: zap.New(core)}
		for _, name := range names {
			options.Rig = append(options.Rig, program.RigCamera{Name: name, Layout: layout, Slots: [][]*framebuf.Buffer{{nil}}})
		}
		p, err := program.New(options)
		testenv.Must(t, err)
		testenv.Must(t, p.Close())

		if got := logs.FilterMessageSnippet("swap them").Len(); got != want {
			t.Errorf("for %q there are %d warnings, want %d", names, got, want)
		}
	}
}

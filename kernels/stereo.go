package kernels

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/paint"
	"github.com/zerocam/zerocam/internal/stage/remap"
	"github.com/zerocam/zerocam/internal/stage/stereo"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// Stereo returns the stage "stereo", which rectifies the first two cameras of a rig and matches their pixels.
// Later stages see the rectified left image, and their detections get a Distance. The stage exports the tensor
// "depth", in metres, which is NaN where it is unknown. It reads its files before it returns.
func Stereo(options StereoOptions) (Stage, error) {
	if err := options.check(); err != nil {
		return Stage{}, usererr.Input(err)
	}
	geometry, err := options.loadGeometry()
	if err != nil {
		return Stage{}, usererr.Input(optionError{key: "calibration", err: err})
	}
	s := &stereoStage{options: options, geometry: geometry}

	spec := stereo.Spec(options.SideBySide, options.Unblurred, s.fit)
	spec.Build = s.build
	spec.SuitsCamera = s.suitsCamera
	if options.SideBySide {
		oneEye := calibratedSize(geometry.Pair.Cameras[0])
		spec.Suits = [2]int{2 * oneEye[0], oneEye[1]}
	}
	return program.NewStage(spec), nil
}

// stereoStage holds the checked options and the calibration. It does not change after it is made, so rigs
// share it.
type stereoStage struct {
	options  StereoOptions
	geometry *lens.Stereo
}

func (s *stereoStage) suitsCamera(index int, _ string) [2]int {
	cameras := s.geometry.Pair.Cameras
	if index >= len(cameras) {
		return [2]int{}
	}
	return calibratedSize(cameras[index])
}

// plan returns the layout of the rectified images, and how to compute them from the left and the right frame.
func (s *stereoStage) plan(frames [2]pixfmt.Layout) (pixfmt.Layout, *lens.StereoPlan, error) {
	sources := [2]calib.Size{sizeOf(frames[0]), sizeOf(frames[1])}
	if s.options.SideBySide {
		if frames[0].Width%2 != 0 {
			return pixfmt.Layout{}, nil, fmt.Errorf("side_by_side needs an even width, not %d", frames[0].Width)
		}
		sources[0].Width /= 2
		sources[1].Width /= 2
	}

	width, height := completeSize(s.options.Width, s.options.Height, sources[0].Width, sources[0].Height)
	if width*height*s.options.disparities() > stereo.MaxCosts {
		const format = "%dx%d pixels with %d disparities take too much memory; set a smaller width, or fewer disparities"
		return pixfmt.Layout{}, nil, fmt.Errorf(format, width, height, s.options.disparities())
	}
	plan, err := s.geometry.Plan(sources, calib.Size{Width: width, Height: height})
	if err != nil {
		return pixfmt.Layout{}, nil, err
	}

	if s.options.SideBySide {
		half := sources[0].Width
		for i, camera := range plan.Cameras {
			camera.Map = &lens.PartMap{Map: camera.Map, Left: i * half, Width: half}
		}
	}
	output, err := pixfmt.NewLayout(pixfmt.RGB24, width, height)
	return output, plan, err
}

func (s *stereoStage) fit(frames [2]pixfmt.Layout) (pixfmt.Layout, error) {
	output, _, err := s.plan(frames)
	return output, err
}

func (s *stereoStage) build(b *program.Builder) error {
	frames := [2]program.Image{b.Input(), b.Input()}
	if !s.options.SideBySide {
		cameras := b.Cameras()
		frames = [2]program.Image{cameras[0].Image, cameras[1].Image}
		warnIfSwapped(b.Log(), cameras[0].Name, cameras[1].Name)
	}
	output, plan, err := s.plan([2]pixfmt.Layout{frames[0].Layout, frames[1].Layout})
	if err != nil {
		return err
	}

	// The left image comes last, because the stage leaves it.
	right := rectify(b, frames[1], plan.Cameras[1], output)
	left := rectify(b, frames[0], plan.Cameras[0], output)

	camera := optics.Mat3(left.Intrinsics.CameraMatrix)
	matching := stereo.Options{Disparities: s.options.disparities(), DepthScale: camera[optics.FX] * plan.Baseline}
	maps := stereo.Build(b, left, right, matching)
	b.MeasureDistances(stereo.NewRanger(maps, camera).Distance)
	s.export(b, maps, image.Pt(output.Width, output.Height))
	s.log(b.Log(), output, plan, matching)
	return nil
}

// warnIfSwapped goes by the cameras' names. Those may be right after all, as for a pair that looks backwards.
func warnIfSwapped(log *zap.Logger, first, second string) {
	firstIsRight := strings.Contains(strings.ToLower(first), "right")
	secondIsLeft := strings.Contains(strings.ToLower(second), "left")
	if firstIsRight && secondIsLeft {
		const format = "stereo takes %q as the left camera and %q as the right one; " +
			"if that is wrong, swap them in the rig's cameras"
		log.Warn(fmt.Sprintf(format, first, second))
	}
}

// rectify records the remap of one camera's frame, and returns its output.
func rectify(b *program.Builder, frame program.Image, plan *lens.Plan, output pixfmt.Layout) program.Image {
	b.SetInput(frame)
	remap.Build(b, plan.Map, output.Width, output.Height, false)
	b.SetIntrinsics((*vision.Intrinsics)(plan.Intrinsics))
	return b.Input()
}

// export offers the depth to sinks and later stages. Pictures show the disparity instead, whose range is fixed.
func (s *stereoStage) export(b *program.Builder, maps stereo.Maps, size image.Point) {
	description := vision.Tensor{
		Name:  "depth",
		Shape: []int{size.Y, size.X},
		Box:   [4]float32{0, 0, float32(size.X), float32(size.Y)},
	}
	b.Export(program.Tensor{Tensor: description, Buffer: maps.Depth})
	if s.options.Undrawn {
		return
	}

	disparity := paint.Map{
		Tensor: program.Tensor{Tensor: description, Buffer: maps.Disparity},
		Size:   size,
		Region: image.Rectangle{Max: size},
	}
	paint.Scale(b, disparity, float32(s.options.disparities()))
}

func (s *stereoStage) log(log *zap.Logger, output pixfmt.Layout, plan *lens.StereoPlan, matching stereo.Options) {
	warnings := slices.Concat(plan.Cameras[0].Warnings, plan.Cameras[1].Warnings)
	slices.Sort(warnings)
	logCalibration(log, nil, slices.Compact(warnings))
	logIntrinsics(log, output, plan.Cameras[0])
	log.Info("stereo pair",
		zap.Float32("baseline_m", float32(plan.Baseline)),
		zap.Float32("nearest_depth_m", float32(matching.DepthScale)/float32(matching.Disparities-1)),
	)
}

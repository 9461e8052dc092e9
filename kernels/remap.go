package kernels

import (
	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/remap"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// Remap returns the stage "remap", which converts to RGB, undistorts, crops, rotates and resizes in
// one pass. Parts of the output that the input does not show are black. It reads its files before it
// returns.
func Remap(options RemapOptions) (Stage, error) {
	geometry, err := options.loadGeometry()
	if err != nil {
		return Stage{}, usererr.Input(err)
	}
	r := &remapStage{
		geometry: *geometry,
		width:    options.Width,
		height:   options.Height,
		nearest:  options.Nearest,

		overlooksPair: options.overlooksPair(geometry.Calibration),
	}
	return r.stage(), nil
}

// remapStage holds the checked options. It does not change after it is made, so cameras share it.
// The zero value only converts to RGB.
type remapStage struct {
	geometry      lens.Remap
	width, height int
	nearest       bool
	overlooksPair bool
}

func (r *remapStage) stage() Stage {
	return program.NewStage(program.Spec{
		Name:     "remap",
		Moves:    true,
		Suits:    calibratedSize(r.geometry.Calibration),
		Geometry: r.outputGeometry,
		Fit:      r.fit,
		Build:    r.build,
	})
}

// outputGeometry says what later stages can know about the directions that the pixels show.
func (r *remapStage) outputGeometry(input program.Geometry) (program.Geometry, error) {
	reframes := r.geometry.Framing != lens.Framing{}

	switch {
	case r.geometry.Calibration != nil:
		return program.Calibrated, nil
	case r.geometry.Tables != nil:
		return program.Moved, nil
	case reframes && input == program.AsSeen:
		return program.Moved, nil
	default:
		return input, nil
	}
}

// plan returns the layout of the output, and how to compute it. intrinsics are those of the input,
// or nil if they are unknown.
func (r *remapStage) plan(input pixfmt.Layout, intrinsics *vision.Intrinsics) (pixfmt.Layout, *lens.Plan, error) {
	inputSize := sizeOf(input)
	natural := r.geometry.NaturalSize(inputSize)
	width, height := completeSize(r.width, r.height, natural.Width, natural.Height)

	plan, err := r.geometry.Plan(inputSize, calib.Size{Width: width, Height: height}, (*lens.Intrinsics)(intrinsics))
	if err != nil {
		return pixfmt.Layout{}, nil, err
	}
	output, err := pixfmt.NewLayout(pixfmt.RGB24, width, height)
	return output, plan, err
}

func (r *remapStage) fit(input pixfmt.Layout) (pixfmt.Layout, error) {
	output, _, err := r.plan(input, nil)
	return output, err
}

func (r *remapStage) build(b *program.Builder) error {
	input := b.Input()
	output, plan, err := r.plan(input.Layout, input.Intrinsics)
	if err != nil {
		return err
	}
	logCalibration(b.Log(), r.geometry.Calibration, plan.Warnings)
	if r.overlooksPair {
		b.Log().Warn(r.geometry.Calibration.Name + ": describes a stereo pair, but this image is only undistorted, " +
			"so its rows do not line up with the other camera's; set `rectify: true` for that, or `rectify: false`")
	}
	logIntrinsics(b.Log(), output, plan)

	remap.Build(b, plan.Map, output.Width, output.Height, r.nearest)
	b.SetIntrinsics((*vision.Intrinsics)(plan.Intrinsics))
	return nil
}

// logIntrinsics logs nothing for a plain resize, because every preview for a sink is one.
func logIntrinsics(log *zap.Logger, output pixfmt.Layout, plan *lens.Plan) {
	if plan.Map == nil || plan.Intrinsics == nil {
		return
	}

	fields := []zap.Field{
		zap.Int("width", output.Width),
		zap.Int("height", output.Height),
		zap.Float64s("camera_matrix", plan.Intrinsics.CameraMatrix[:]),
	}
	if plan.Intrinsics.Rotation != optics.Identity {
		fields = append(fields, zap.Float64s("rotation", plan.Intrinsics.Rotation[:]))
	}
	log.Info("intrinsics of the remapped image", fields...)
}

func sizeOf(layout pixfmt.Layout) calib.Size {
	return calib.Size{Width: layout.Width, Height: layout.Height}
}

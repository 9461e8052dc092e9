package kernels

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/mosaic"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/stitch"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/internal/usererr/suggest"
)

// Stitch returns the stage "stitch", which blends the cameras of a rig into one bird's-eye view or one
// panorama, and evens out their brightness. Parts that no camera shows are black. It reads its files before
// it returns.
func Stitch(options StitchOptions) (Stage, error) {
	s, err := options.load()
	if err != nil {
		return Stage{}, usererr.Input(err)
	}

	return program.NewStage(program.Spec{
		Name:            "stitch",
		Moves:           true,
		DrawsFromCamera: true,
		Geometry:        func(program.Geometry) (program.Geometry, error) { return program.Moved, nil },
		CheckCameras:    s.checkCameras,
		SuitsCamera:     s.calibratedSize,
		FitRig:          s.fit,
		Build:           s.build,
	}), nil
}

// stitchStage holds the checked options. It does not change after it is made.
type stitchStage struct {
	// spec has no sources, as their order is the rig's.
	spec     mosaic.Spec
	sources  map[string]mosaic.Source
	balances bool
}

func (s *stitchStage) checkCameras(names []string) error {
	if len(names) > stitch.MaxCameras {
		return fmt.Errorf("stitch takes at most %d cameras, but the rig has %d", stitch.MaxCameras, len(names))
	}
	for _, name := range slices.Sorted(maps.Keys(s.sources)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the rig has no camera %.40q; %s", name, suggest.Advice(name, names))
		}
	}

	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := s.sources[name]
		return found
	})
	if len(missing) > 0 {
		return fmt.Errorf("stitch needs the lens and the place of %s; add each under its cameras, as in "+
			"`cameras: [{name: %s, calibration: %[2]s.yaml, mount: {position: [0, 0, 1], pitch: 30}}]`",
			strings.Join(missing, ", "), missing[0])
	}
	return nil
}

func (s *stitchStage) calibratedSize(_ int, name string) [2]int {
	return calibratedSize(s.sources[name].Calibration)
}

func (s *stitchStage) plan(cameras []program.RigCamera) (*mosaic.Plan, error) {
	spec := s.spec
	var sizes []calib.Size
	for _, camera := range cameras {
		spec.Sources = append(spec.Sources, s.sources[camera.Name])
		sizes = append(sizes, sizeOf(camera.Layout))
	}
	return spec.Plan(sizes)
}

func (s *stitchStage) fit(cameras []program.RigCamera) (pixfmt.Layout, error) {
	plan, err := s.plan(cameras)
	if err != nil {
		return pixfmt.Layout{}, err
	}
	return pixfmt.NewLayout(pixfmt.RGB24, plan.Width, plan.Height)
}

func (s *stitchStage) build(b *program.Builder) error {
	var cameras []program.RigCamera
	for _, camera := range b.Cameras() {
		cameras = append(cameras, program.RigCamera{Name: camera.Name, Layout: camera.Image.Layout})
		logCalibration(b.Log(), s.sources[camera.Name].Calibration, nil)
	}
	plan, err := s.plan(cameras)
	if err != nil {
		return err
	}
	logCalibration(b.Log(), nil, plan.Warnings)
	s.logArea(b.Log(), plan)

	weights, err := plan.Weights()
	if err != nil {
		return err
	}
	if err := checkCamerasShow(b.Log(), cameras, weights); err != nil {
		return err
	}
	stitch.Build(b, plan, weights, s.balances)
	return nil
}

// logArea logs what the image shows, by the names of the options. With that, users can crop it, or turn its
// pixels into places.
func (s *stitchStage) logArea(log *zap.Logger, plan *mosaic.Plan) {
	horizontal, vertical := areaKeys(s.spec.Projection)
	log.Info("area of the stitched image",
		zap.Int("width", plan.Width),
		zap.Int("height", plan.Height),
		zap.Float64s(vertical, []float64{plan.Area.Vertical.Low, plan.Area.Vertical.High}),
		zap.Float64s(horizontal, []float64{plan.Area.Horizontal.Low, plan.Area.Horizontal.High}))
}

// checkCamerasShow warns of each camera that has no part in the image. It fails if none has.
func checkCamerasShow(log *zap.Logger, cameras []program.RigCamera, weights []mosaic.Weights) error {
	var unused []string
	for i, camera := range cameras {
		if slices.Max(weights[i]) == 0 {
			unused = append(unused, camera.Name)
		}
	}

	if len(unused) == len(cameras) {
		return usererr.Inputf("no camera sees any of the area; check the area, the vehicle and the cameras' places")
	}
	for _, name := range unused {
		log.Warn("camera " + name + " has no part in the stitched image; check its place and the area")
	}
	return nil
}

package config

import (
	"image"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/layout"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
)

// stitchSettings implements [stageSettings]. [kernels.Stitch] supplies the defaults.
type stitchSettings struct {
	Cameras    []stitchCameraSettings `key:"cameras" max:"8"`
	Projection string                 `key:"projection" default:"ground" oneof:"ground cylinder sphere"`
	Area       stitchAreaSettings     `key:"area"`
	Vehicle    vehicleSettings        `key:"vehicle"`
	Distance   float64                `key:"distance" min:"0.001" max:"1000000"`
	Width      int                    `key:"width" min:"1" max:"16384"`
	Height     int                    `key:"height" min:"1" max:"16384"`
	Blend      float64                `key:"blend" min:"1" max:"180"`
	Balance    bool                   `key:"balance" default:"true"`

	SurroundViewSize [2]int `key:"surround_view_size" min:"1" max:"16384"`
}

type stitchCameraSettings struct {
	Name            string               `key:"name" required:""`
	Calibration     *calibrationSettings `key:"calibration" required:""`
	Camera          string               `key:"camera"`
	Model           lensModel            `key:"model"`
	CalibrationSize [2]int               `key:"calibration_size" min:"1" max:"16384"`

	Mount        *layout.Written       `key:"mount"`
	Points       []groundPointSettings `key:"points" max:"1000"`
	SurroundView string                `key:"surround_view" oneof:"front back left right"`
	FOV          float64               `key:"fov" min:"1" max:"360"`
}

type groundPointSettings struct {
	Ground [2]float64 `key:"ground" required:""`
	Pixel  [2]float64 `key:"pixel" required:""`
}

type stitchAreaSettings struct {
	X     [2]float64 `key:"x"`
	Y     [2]float64 `key:"y"`
	Yaw   [2]float64 `key:"yaw"`
	Pitch [2]float64 `key:"pitch"`
}

type vehicleSettings struct {
	X [2]float64 `key:"x"`
	Y [2]float64 `key:"y"`
}

var _ stageSettings = (*stitchSettings)(nil)

func (s *stitchSettings) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.StitchOptions{
		Projection:       s.Projection,
		Area:             kernels.StitchArea(s.Area),
		Vehicle:          kernels.StitchArea{X: s.Vehicle.X, Y: s.Vehicle.Y},
		Distance:         s.Distance,
		Width:            s.Width,
		Height:           s.Height,
		Blend:            s.Blend,
		NoBalance:        !s.Balance,
		SurroundViewSize: image.Pt(s.SurroundViewSize[0], s.SurroundViewSize[1]),
	}
	for i, camera := range s.Cameras {
		options.Cameras = append(options.Cameras, camera.options(c, at.Key("cameras").Index(i)))
	}
	if !c.keysValid(at, "cameras", "projection", "area", "vehicle", "surround_view_size") {
		return kernels.Stage{}, false
	}

	stage, err := kernels.Stitch(options)
	c.addStageError(at, err)
	return stage, err == nil
}

func (s stitchCameraSettings) options(c *checker, at schema.Path) kernels.StitchCamera {
	camera := kernels.StitchCamera{
		Name:            s.Name,
		Camera:          s.Camera,
		Model:           string(s.Model),
		CalibrationSize: image.Pt(s.CalibrationSize[0], s.CalibrationSize[1]),
		Mount:           mountOf(s.Mount),
		SurroundView:    s.SurroundView,
		FOV:             s.FOV,
	}
	camera.Calibration, camera.Lens = s.Calibration.pathOrLens(c, at)
	for _, point := range s.Points {
		camera.Points = append(camera.Points, kernels.GroundPoint(point))
	}
	return camera
}

// placeholder does not call [kernels.Stitch], whose stage fits only a rig of the cameras that it describes.
func (*stitchSettings) placeholder() (kernels.Stage, error) {
	return program.NewStage(program.Spec{
		Name:            "stitch",
		Moves:           true,
		DrawsFromCamera: true,
		FitRig:          func(cameras []program.RigCamera) (pixfmt.Layout, error) { return cameras[0].Layout, nil },
		Build:           func(*program.Builder) error { return nil },
	}), nil
}

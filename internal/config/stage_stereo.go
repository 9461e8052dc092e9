package config

import (
	"image"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/stereo"
	"github.com/zerocam/zerocam/kernels"
)

// stereoSettings implements [stageSettings].
type stereoSettings struct {
	Calibration     []string  `key:"calibration" required:"" single:"" max:"3"`
	Cameras         [2]string `key:"cameras"`
	Model           lensModel `key:"model"`
	CalibrationSize [2]int    `key:"calibration_size" min:"1" max:"16384"`
	Rectified       bool      `key:"rectified" default:"false"`
	Baseline        float64   `key:"baseline" above:"0"`
	SideBySide      bool      `key:"side_by_side" default:"false"`
	Width           int       `key:"width" min:"1" max:"16384"`
	Height          int       `key:"height" min:"1" max:"16384"`
	FOV             float64   `key:"fov" above:"0" max:"160"`
	Disparities     int       `key:"disparities" default:"128" min:"64" max:"256"`
	mapSettings     `section:"map keys"`
}

var _ stageSettings = (*stereoSettings)(nil)

func (s *stereoSettings) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.StereoOptions{
		Cameras:         s.Cameras,
		Model:           string(s.Model),
		CalibrationSize: image.Pt(s.CalibrationSize[0], s.CalibrationSize[1]),
		Rectified:       s.Rectified,
		Baseline:        s.Baseline,
		SideBySide:      s.SideBySide,
		Width:           s.Width,
		Height:          s.Height,
		FOV:             s.FOV,
		Disparities:     s.Disparities,
		MapOptions:      s.mapOptions(),
	}
	for i, path := range s.Calibration {
		options.Calibration = append(options.Calibration, c.claimInput(at.Key("calibration").Index(i), path))
	}

	keysAreValid := c.keysValid(at, "calibration", "cameras", "model", "calibration_size", "rectified", "baseline")
	if !keysAreValid || slices.Contains(options.Calibration, "") {
		return kernels.Stage{}, false
	}
	stage, err := kernels.Stereo(options)
	if err != nil {
		c.addStageError(at, err)
		return kernels.Stage{}, false
	}
	return stage, true
}

func (s *stereoSettings) placeholder() (kernels.Stage, error) {
	spec := stereo.Spec(s.SideBySide, s.Unblurred, func(frames [2]pixfmt.Layout) (pixfmt.Layout, error) {
		return frames[0], nil
	})
	spec.Build = func(*program.Builder) error { return nil }
	return program.NewStage(spec), nil
}

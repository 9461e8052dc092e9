package config

import (
	"image"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/kernels"
)

// remapSettings implements [stageSettings]. The keys that choose what the output shows are handled
// in stage_remap_framing.go.
type remapSettings struct {
	Calibration     *calibrationSettings `key:"calibration"`
	Camera          string               `key:"camera"`
	Model           lensModel            `key:"model"`
	CalibrationSize [2]int               `key:"calibration_size" min:"1" max:"16384"`
	Rectify         *bool                `key:"rectify"`
	MapX            string               `key:"map_x"`
	MapY            string               `key:"map_y"`
	Alpha           *float64             `key:"alpha" min:"0" max:"1"`
	View            *viewSettings        `key:"view"`
	Homography      *homographySettings  `key:"homography"`
	Crop            rectangle            `key:"crop"`
	Rotate          int                  `key:"rotate"`
	Flip            string               `key:"flip" default:"none" oneof:"none horizontal vertical both"`
	Width           int                  `key:"width" min:"1" max:"16384"`
	Height          int                  `key:"height" min:"1" max:"16384"`
	Interpolation   string               `key:"interpolation" default:"bilinear" oneof:"bilinear nearest"`
}

var _ stageSettings = (*remapSettings)(nil)

func (s *remapSettings) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.RemapOptions{
		Width:   s.Width,
		Height:  s.Height,
		Rectify: s.Rectify,
		Nearest: s.Interpolation == "nearest",
	}

	errorAt := at
	var lensIsValid bool
	if c.Given(at.Key("calibration")) {
		errorAt = at.Key("calibration")
		lensIsValid = s.setCalibration(c, at, &options)
	} else {
		lensIsValid = s.setMaps(c, at, &options)
	}
	framingIsValid := s.setFraming(c, at, &options)
	if !lensIsValid {
		return kernels.Stage{}, false
	}

	// The files are loaded even if the framing is invalid, so that their mistakes are reported too.
	stage, err := kernels.Remap(options)
	if err != nil {
		c.Addf(errorAt, "%v", err)
		return kernels.Stage{}, false
	}
	return stage, framingIsValid
}

func (*remapSettings) placeholder() (kernels.Stage, error) {
	return kernels.Remap(kernels.RemapOptions{})
}

// setCalibration sets the options of a remap with a calibration, and reports whether they are valid.
func (s *remapSettings) setCalibration(c *checker, at schema.Path, options *kernels.RemapOptions) bool {
	c.refuseKeys(at, "cannot be used with a calibration; remove one or the other", "map_x", "map_y")

	options.Calibration, options.Lens = s.Calibration.pathOrLens(c, at)
	options.Camera = s.Camera
	options.Model = string(s.Model)
	options.CalibrationSize = image.Pt(s.CalibrationSize[0], s.CalibrationSize[1])
	return s.Calibration != nil && c.keysValid(at, "calibration", "camera", "model", "calibration_size")
}

// setMaps sets the options of a remap without a calibration, and reports whether they are valid.
func (s *remapSettings) setMaps(c *checker, at schema.Path, options *kernels.RemapOptions) bool {
	c.refuseLensKeys(at)
	if c.Given(at.Key("map_x")) || c.Given(at.Key("map_y")) {
		c.requireKeys(at, "map_x and map_y come as a pair", "map_x", "map_y")
	}

	options.MapX = c.claimInput(at.Key("map_x"), s.MapX)
	options.MapY = c.claimInput(at.Key("map_y"), s.MapY)
	return c.keysValid(at, "map_x", "map_y")
}

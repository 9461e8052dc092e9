package config

import (
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/kernels"
)

type remap struct {
	Calibration   *calibration `key:"calibration"`
	Camera        string       `key:"camera"`
	Model         lensModel    `key:"model"`
	MapX          string       `key:"map_x"`
	MapY          string       `key:"map_y"`
	Alpha         *float64     `key:"alpha" min:"0" max:"1"`
	View          *remapView   `key:"view"`
	Homography    *homography  `key:"homography"`
	Crop          [4]int       `key:"crop"`
	Rotate        int          `key:"rotate"`
	Flip          string       `key:"flip" default:"none" oneof:"none horizontal vertical both"`
	Width         int          `key:"width" min:"1" max:"16384"`
	Height        int          `key:"height" min:"1" max:"16384"`
	Interpolation string       `key:"interpolation" default:"bilinear" oneof:"bilinear nearest"`
}

func (r *remap) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.RemapOptions{Width: r.Width, Height: r.Height, Nearest: r.Interpolation == "nearest"}
	blame := at
	var ok bool
	if c.Given(at.Key("calibration")) {
		blame, ok = at.Key("calibration"), r.useCalibration(c, at, &options)
	} else {
		ok = r.useTables(c, at, &options)
	}
	// The files are checked even if the framing is wrong, so that all is told at once.
	framed := options
	wellFramed := r.frame(c, at, &framed)
	if !ok {
		return kernels.Stage{}, false
	}
	if wellFramed {
		options = framed
	}
	stage, err := kernels.Remap(options)
	if err != nil {
		c.Addf(blame, "%v", err)
	}
	return stage, err == nil && wellFramed
}

func (*remap) plain() (kernels.Stage, error) { return kernels.Remap(kernels.RemapOptions{}) }

// useCalibration and useTables report whether the options are worth loading.
func (r *remap) useCalibration(c *checker, at schema.Path, options *kernels.RemapOptions) bool {
	c.refuse(at, "cannot be used with a calibration; remove one or the other", "map_x", "map_y")
	options.Calibration, options.Lens = r.Calibration.source(c, at)
	options.Camera, options.Model = r.Camera, string(r.Model)
	return r.Calibration != nil && c.sound(at, "calibration", "camera", "model")
}

func (r *remap) useTables(c *checker, at schema.Path, options *kernels.RemapOptions) bool {
	c.refuseLensKeys(at)
	if c.Given(at.Key("map_x")) || c.Given(at.Key("map_y")) {
		c.require(at, "map_x and map_y come as a pair", "map_x", "map_y")
	}
	options.MapX, options.MapY = c.input(at.Key("map_x"), r.MapX), c.input(at.Key("map_y"), r.MapY)
	return c.sound(at, "map_x", "map_y")
}

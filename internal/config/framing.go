package config

import (
	"image"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/kernels"
)

type remapView struct {
	Pan  float64 `key:"pan"`
	Tilt float64 `key:"tilt"`
	Roll float64 `key:"roll"`
	FOV  float64 `key:"fov" default:"90" above:"0" max:"179"`
}

type homography struct {
	Matrix [9]float64    `key:"matrix" flatten:""`
	From   [4][2]float64 `key:"from"`
	To     [4][2]float64 `key:"to"`
}

// frame sets the options that choose what the output shows, and reports whether
// they are sound.
func (r *remap) frame(c *checker, at schema.Path, options *kernels.RemapOptions) bool {
	given := func(key string) bool { return c.Given(at.Key(key)) }
	if !given("calibration") {
		c.refuse(at, "needs a calibration; add one, or use crop or homography", "alpha", "view")
	}
	if given("view") {
		c.refuse(at, "cannot be used with view, whose fov sets the field of view; remove one or the other", "alpha")
	}
	if given("view") || given("homography") {
		c.refuse(at, "cannot be used with view or homography, which fill the whole output; narrow those, or crop in a second remap", "crop")
	}
	if r.Rotate%90 != 0 {
		c.Addf(at.Key("rotate"), "must be a multiple of 90, not %d; for other angles, use roll in view, or a homography", r.Rotate)
	}
	if given("crop") && c.sound(at, "crop") {
		c.checkRectangle(at.Key("crop"), r.Crop)
	}
	if r.Homography != nil {
		options.Homography = r.Homography.build(c, at.Key("homography"))
	}
	options.Alpha, options.View = r.Alpha, (*kernels.View)(r.View)
	options.Crop, options.Rotate = rectangle(r.Crop), r.Rotate
	options.FlipHorizontal, options.FlipVertical = r.Flip == "horizontal" || r.Flip == "both", r.Flip == "vertical" || r.Flip == "both"
	return c.sound(at, "alpha", "view", "homography", "crop", "rotate")
}

func rectangle(r [4]int) image.Rectangle { return image.Rect(r[0], r[1], r[0]+r[2], r[1]+r[3]) }

func (c *checker) checkRectangle(at schema.Path, r [4]int) bool {
	sound := min(r[0], r[1]) >= 0 && min(r[2], r[3]) >= 1
	if !sound {
		c.Addf(at, "must be [x, y, width, height], with x and y at least 0 and the sides at least 1")
	}
	return sound
}

func (h *homography) build(c *checker, at schema.Path) *kernels.Homography {
	if c.Given(at.Key("matrix")) {
		c.refuse(at, "cannot be used with matrix; remove one or the other", "from", "to")
	} else {
		c.require(at, "give four points in each of from and to, or else matrix", "from", "to")
	}
	built := (*kernels.Homography)(h)
	if c.Sound(at) {
		if _, err := kernels.Remap(kernels.RemapOptions{Homography: built}); err != nil {
			c.Addf(at, "%v", err)
		}
	}
	return built
}

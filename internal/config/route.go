package config

import (
	"cmp"
	"slices"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	zeroCopyKey     = "zero_copy"
	zeroCopyRequire = "require"
	requireNeedsGPU = "require needs a GPU, but the backend is cpu; use prefer, or backend auto or cuda"
)

// checkRoute holds the camera's route and GPU against the backend, and reports whether
// the camera requires zero copy.
func (cam camera) checkRoute(c *checker, at schema.Path) (require bool) {
	require = c.Sound(at.Key(zeroCopyKey)) && cmp.Or(cam.ZeroCopy, c.settings.ZeroCopy) == zeroCopyRequire
	onCPU := c.settings.Backend == pipeline.CPU
	if onCPU && cam.ZeroCopy == zeroCopyRequire {
		c.Addf(at.Key(zeroCopyKey), requireNeedsGPU)
	}
	if onCPU && cam.Memory != "" && cam.Memory != dmabuf.Auto {
		c.Addf(at.Key("memory"), "%s is a route to the GPU, but the backend is cpu; use auto, or backend cuda", cam.Memory)
	}
	if onCPU && cam.GPU != 0 {
		c.Addf(at.Key("gpu"), "names a GPU, but the backend is cpu; remove it, or use backend cuda")
	}
	if onCPU && cam.Wait == capture.Block {
		c.Addf(at.Key("wait"), "block is a way to wait for the GPU, but the backend is cpu; remove it, or use backend cuda")
	}
	if require && cam.Memory == dmabuf.Copy {
		c.Addf(at.Key("memory"), "copy contradicts zero_copy: require; choose another route, or zero_copy: prefer")
	}
	return require
}

// checkGlobalZeroCopy reports the top-level key once, not for each camera that
// inherits it.
func (c *checker) checkGlobalZeroCopy() {
	inherited := slices.ContainsFunc(c.settings.Cameras, func(cam camera) bool { return cam.ZeroCopy == "" })
	if inherited && c.settings.ZeroCopy == zeroCopyRequire && c.settings.Backend == pipeline.CPU {
		c.Addf(zeroCopyKey, requireNeedsGPU)
	}
}

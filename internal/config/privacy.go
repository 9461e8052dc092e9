package config

import (
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/pipeline"
)

// This file refuses sinks that would show what a blur stage hides. It only makes the mistake plain, and
// early: package sink/view withholds those pixels from any sink that has not asked for them by name.

const showsHiddenFormat = "would show what the blur stage of camera %.60q hides; " +
	"leave that camera out, or add unblurred: true"

func (cam cameraSettings) hasBlur() bool {
	return slices.ContainsFunc(cam.Stages, func(stage anyStage) bool { return stage.Blur != nil })
}

// blurredCameras returns the names of the cameras and rigs that have a blur stage, and of those rigs' cameras.
func (c *checker) blurredCameras() []string {
	var names []string
	for _, cam := range c.settings.Cameras {
		if cam.hasBlur() {
			names = append(names, cam.Name)
		}
	}
	for _, rig := range c.settings.Rigs {
		if rig.asCamera().hasBlur() {
			names = append(names, rig.Name)
			names = append(names, rig.Cameras...)
		}
	}
	return names
}

// refuseBlurred reports a sink that takes the named cameras' own pixels, if one of them has a blur stage.
func (c *checker) refuseBlurred(at schema.Path, cameras []string) {
	for _, name := range c.blurredCameras() {
		if slices.Contains(cameras, name) && c.keysValid(at, "unblurred") {
			c.Addf(at, showsHiddenFormat, name)
			return
		}
	}
}

// blurPolicy returns the meaning of a sink's key unblurred.
func blurPolicy(unblurred bool) pipeline.BlurPolicy {
	if unblurred {
		return pipeline.Unblurred
	}
	return pipeline.RefuseBlurred
}

// applyUnblurred applies the key unblurred to a user's sink, whose view is known only once it is open. The
// program cannot allow itself the hidden pixels, but it may do without them.
func applyUnblurred(output *pipeline.Output, unblurred bool, blurredCameras []string) error {
	if output.Pixels == nil {
		return nil
	}
	if unblurred || output.View.Blurred != pipeline.SkipBlurred {
		output.View.Blurred = blurPolicy(unblurred)
	}

	i := slices.IndexFunc(blurredCameras, output.ShowsHiddenPixelsOf)
	if i >= 0 {
		return fmt.Errorf(showsHiddenFormat, blurredCameras[i])
	}
	return nil
}

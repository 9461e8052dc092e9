package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// tracking leaves its defaults to [pipeline.Tracking].
type tracking struct {
	On      bool     `key:"on" shorthand:"" default:"true"`
	Kinds   []string `key:"kinds" max:"16"`
	Score   float64  `key:"score" above:"0" max:"1"`
	IoU     float64  `key:"iou" above:"0" max:"0.9"`
	Keep    float64  `key:"keep" min:"0.001" max:"3600"`
	Confirm int      `key:"confirm" min:"1" max:"1000"`
}

// detectors holds the stages that detect, and their kinds. The first that a camera
// has is the one that is tracked by default, so that nothing is counted twice.
// Tags are tracked beside it.
var detectors = []struct{ stage, kind string }{
	{"objects", "object"},
	{"motion", "motion"},
	{"apriltag", vision.TagKind},
}

// kinds lists what the camera's stages find, in the order of detectors.
func (cam camera) kinds() (kinds []string) {
	for _, d := range detectors {
		if slices.ContainsFunc(cam.Stages, func(item anyStage) bool { stage, _ := schema.Chosen(item); return stage == d.stage }) {
			kinds = append(kinds, d.kind)
		}
	}
	return kinds
}

// tracking returns nil if the camera has none.
func (cam camera) tracking(c *checker, at schema.Path, stages []kernels.Stage) *pipeline.Tracking {
	found, t := cam.kinds(), cmp.Or(cam.Track, &tracking{On: true})
	switch asked := cam.Track != nil || len(cam.Zones)+len(cam.Lines) > 0; {
	case !t.On:
		if c.sound(at, "track") {
			c.refuse(at, "cannot work without tracks; remove it, or \"track: false\"", "zones", "lines")
		}
		return nil
	case !asked && !slices.Contains(found, "object"):
		return nil
	case len(found) == 0:
		if c.sound(at, "stages") {
			c.refuse(at, "has no detections to work on; add a stage such as objects, motion or apriltag", "track", "zones", "lines")
		}
		return nil
	}
	built := &pipeline.Tracking{Kinds: []string{found[0]}, Score: t.Score, IoU: t.IoU, Keep: seconds(t.Keep), Confirm: t.Confirm}
	if len(t.Kinds) > 0 {
		built.Kinds = nil
	} else if slices.Contains(found[1:], vision.TagKind) {
		built.Kinds = append(built.Kinds, vision.TagKind)
	}
	for i, kind := range t.Kinds {
		built.Kinds = append(built.Kinds, c.kind(at.Key("track").Key("kinds").Index(i), kind, found))
	}
	// The order in which the kinds are written does not choose what is counted.
	slices.SortFunc(built.Kinds, func(a, b string) int { return slices.Index(found, a) - slices.Index(found, b) })
	built.Zones, built.Lines = cam.places(c, at, stages, found, built.Kinds[0])
	return built
}

// kind takes a kind that the camera's stages find, or the name of such a stage.
func (c *checker) kind(at schema.Path, word string, found []string) string {
	kind := strings.ToLower(strings.TrimSpace(word))
	for _, d := range detectors {
		if d.stage == kind {
			kind = d.kind
		}
	}
	if !slices.Contains(found, kind) && c.Sound(at) {
		c.Addf(at, "no stage of this camera finds %.60q; use %s", word, strings.Join(found, " or "))
	}
	return kind
}

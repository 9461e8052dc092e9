package config

import (
	"iter"
	"slices"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/group"
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/pipeline"
)

type rigSettings struct {
	Name      string         `key:"name" required:""`
	Cameras   []string       `key:"cameras" required:"" max:"8"`
	Tolerance float64        `key:"tolerance" min:"0.000001" max:"60"`
	TimeEvery int            `key:"time_every" min:"1" max:"1000000"`
	Stages    []anyStage     `key:"stages" choice:"stage" max:"32" like:"cameras"`
	Track     *trackSettings `key:"track" like:"cameras"`
	Zones     []zoneSettings `key:"zones" max:"64" like:"cameras"`
	Lines     []lineSettings `key:"lines" max:"64" like:"cameras"`
}

// asCamera returns the keys that a rig shares with a camera.
func (rig rigSettings) asCamera() cameraSettings {
	return cameraSettings{
		Name:      rig.Name,
		TimeEvery: rig.TimeEvery,
		Stages:    rig.Stages,
		Track:     rig.Track,
		Zones:     rig.Zones,
		Lines:     rig.Lines,
	}
}

// camerasAndRigs yields the path and the settings of everything that sinks know as a camera.
func (c *checker) camerasAndRigs() iter.Seq2[schema.Path, cameraSettings] {
	return func(yield func(schema.Path, cameraSettings) bool) {
		for i, cam := range c.settings.Cameras {
			if !yield(camerasKey.Index(i), cam) {
				return
			}
		}
		for i, rig := range c.settings.Rigs {
			if !yield(rigsKey.Index(i), rig.asCamera()) {
				return
			}
		}
	}
}

// isRig reports whether a rig has that name.
func (c *checker) isRig(name string) bool {
	return slices.ContainsFunc(c.settings.Rigs, func(rig rigSettings) bool { return rig.Name == name })
}

// rigs builds all rigs, once the cameras have been built, and adds their fingerprints.
func (c *checker) rigs(fingerprints map[string]Fingerprint) []pipeline.Rig {
	var rigs []pipeline.Rig
	for i, rig := range c.settings.Rigs {
		at := rigsKey.Index(i)
		c.checkUniqueName(at, "camera and rig", rig.Name, c.cameraPaths)

		firstInput := len(c.inputs)
		c.userSettings = nil
		built := rig.build(c, at, rigs)
		rigs = append(rigs, built)

		parts := []any{rig, program.Digests(built.Stages), c.userSettings}
		fingerprints[rig.Name] = c.fingerprint(at, parts, c.inputs[firstInput:])
	}
	return rigs
}

func (rig rigSettings) build(c *checker, at schema.Path, earlier []pipeline.Rig) pipeline.Rig {
	rig.checkCameras(c, at.Key("cameras"), earlier)

	// The list is never nil, because that would stand for a camera.
	c.rigCameras = append([]string{}, rig.Cameras...)
	c.rigCamerasValid = c.keysValid(at, "cameras") && c.Given(at.Key("cameras"))
	defer func() { c.rigCameras = nil }()

	own := rig.asCamera()
	stages := c.stages(at.Key("stages"), rig.Stages, c.layoutsOf(rig.Cameras))
	own.addReID(c, at, &stages)
	c.builtStages[at] = stages.built

	built := pipeline.Rig{
		Name:       rig.Name,
		Cameras:    rig.Cameras,
		Tolerance:  secondsToDuration(rig.Tolerance),
		Stages:     stages.built,
		HostStages: stages.onHost,
		TimeEvery:  rig.TimeEvery,
		Tracking:   own.buildTracking(c, at, stages),
	}
	if built.HidesPixels() {
		rig.checkCamerasCanBeHidden(c)
	}
	return built
}

func (rig rigSettings) checkCameras(c *checker, at schema.Path, earlier []pipeline.Rig) {
	if len(rig.Cameras) < 2 && c.Given(at) && c.Valid(at) {
		c.Addf(at, "a rig needs at least two cameras; name them, as in [left, right]")
	}

	var first *pipeline.Camera
	for i, name := range rig.Cameras {
		nameAt := at.Index(i)
		if !c.Valid(nameAt) {
			continue
		}
		index := slices.Index(c.ownCameraNames(), name)
		otherRig := slices.IndexFunc(earlier, func(r pipeline.Rig) bool { return slices.Contains(r.Cameras, name) })

		switch {
		case index < 0 && c.isRig(name):
			c.Addf(nameAt, "%.60q is a rig, and a rig can only have cameras", name)
		case index < 0:
			c.Addf(nameAt, "no camera is called %.60q; name one of %.40q", name, c.ownCameraNames())
		case slices.Contains(rig.Cameras[:i], name):
			c.Addf(nameAt, "%.60q is listed twice; remove one", name)
		case otherRig >= 0:
			c.Addf(nameAt, "%.60q is already in the rig %.60q; a camera can be in only one", name, earlier[otherRig].Name)
		case c.settings.Cameras[index].hasBlur():
			c.Addf(nameAt, "the rig would show what the blur stage of camera %.60q hides; move that stage to the rig", name)
		case first == nil:
			first = &c.builtCameras[index]
		default:
			c.checkCamerasAgree(nameAt, first, &c.builtCameras[index])
		}
	}
}

// checkCamerasAgree reports a camera that cannot be in one rig with the first.
func (c *checker) checkCamerasAgree(at schema.Path, first, other *pipeline.Camera) {
	firstIsLive := camera.Config(first.Capture).IsLive()
	otherIsLive := camera.Config(other.Capture).IsLive()
	sourcesAreKnown := first.Capture.Source != "" && other.Capture.Source != ""

	switch {
	case first.Capture.GPU != other.Capture.GPU:
		c.Addf(at, "camera %.60q is on GPU %d, and camera %.60q on GPU %d; give both the same gpu",
			other.Name, other.Capture.GPU, first.Name, first.Capture.GPU)
	case !sourcesAreKnown:
	case firstIsLive && !otherIsLive:
		c.addError(at, group.MixedPaceError(first.Name, other.Name))
	case !firstIsLive && otherIsLive:
		c.addError(at, group.MixedPaceError(other.Name, first.Name))
	}
}

// checkCamerasCanBeHidden reports the cameras with a stage that would give out what the rig's blur stage hides.
func (rig rigSettings) checkCamerasCanBeHidden(c *checker) {
	for i, cam := range c.builtCameras {
		at := camerasKey.Index(i).Key("stages")
		if !slices.Contains(rig.Cameras, cam.Name) || !c.Valid(at) {
			continue
		}
		exporter := program.FirstExporter(cam.Stages)
		if exporter != "" {
			c.Addf(at, "%s gives out data from the pixels that the rig %.60q is to hide; "+
				"move it to the rig, or give it unblurred: true", exporter, rig.Name)
		}
	}
}

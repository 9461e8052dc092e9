package config

import (
	"go.uber.org/zap/zapcore"
	"go.yaml.in/yaml/v3"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	camerasKey schema.Path = "cameras"
	sinksKey   schema.Path = "sinks"
	httpKey    schema.Path = "http"
)

// checker applies the rules that involve more than one key, or a file, while it
// builds a plan. A value that the schema refused is zero in its settings, and
// the rules go on with the rest.
type checker struct {
	*schema.Report
	settings settings
	// dir is what relative paths start from. It is "" or ends in a slash.
	dir             string
	inputs, outputs []claim
	// devices holds the camera of each V4L2 device.
	devices   map[string]schema.Path
	sinkNames map[string]int
	// tagsChosen counts the ids that zones and lines have named.
	tagsChosen int
	// portIsOptional is set if nobody asked for the server's port, so that another will do.
	portIsOptional bool
}

func newChecker(root *yaml.Node) (c *checker, err error) {
	c = &checker{devices: map[string]schema.Path{}, sinkNames: map[string]int{}}
	c.Report, err = schema.Decode(root, &c.settings)
	return c, err
}

// plan returns a plan that is good only if the report stays empty.
func (c *checker) plan() *Plan {
	// An empty level, which stands for a wrong one, reads as info.
	level, _ := zapcore.ParseLevel(c.settings.Log.Level)
	plan := &Plan{Log: Log{Level: level, Format: c.settings.Log.Format}}
	plan.Pipeline = pipeline.Config{Backend: c.settings.Backend, Host: c.settings.Host, PlainLaunches: !c.settings.CUDAGraphs}
	plan.Pipeline.Cameras, plan.Cameras = c.cameras()
	// The server is opened first, as a port that is taken must not cost a file.
	if http := c.settings.HTTP; http != nil {
		plan.Sinks = append(plan.Sinks, c.planSink(httpKey, http))
	}
	// Sinks come last, to be checked against every input.
	plan.Sinks = append(plan.Sinks, c.sinks()...)
	return plan
}

func (c *checker) cameras() (cameras []pipeline.Camera, fingerprints map[string]Fingerprint) {
	fingerprints = map[string]Fingerprint{}
	if len(c.settings.Cameras) == 0 && c.Sound(camerasKey) {
		c.Addf(camerasKey, `names no camera; add one, such as "- {name: door, source: /dev/video0}"`)
	}
	named := map[string]schema.Path{}
	for i, camera := range c.settings.Cameras {
		at := camerasKey.Index(i)
		if first, taken := named[camera.Name]; taken {
			c.Addf(at.Key("name"), "%q is already the name of %s; give each camera its own", camera.Name, first)
		} else if camera.Name != "" {
			named[camera.Name] = at
		}
		known := len(c.inputs)
		cameras = append(cameras, camera.build(c, at))
		fingerprints[camera.Name] = c.fingerprint(at, []any{camera, cameras[i].Capture.RequireZeroCopy, program.Digests(cameras[i].Stages)}, c.inputs[known:])
	}
	c.checkGlobalZeroCopy()
	return cameras, fingerprints
}

// refuse reports each of the keys under at that the document gives.
func (c *checker) refuse(at schema.Path, why string, keys ...string) {
	for _, key := range keys {
		if c.Given(at.Key(key)) && c.Sound(at.Key(key)) {
			c.Addf(at.Key(key), "%s", why)
		}
	}
}

// require reports each of the keys under at that the document lacks.
func (c *checker) require(at schema.Path, why string, keys ...string) {
	for _, key := range keys {
		if !c.Given(at.Key(key)) {
			c.Addf(at.Key(key), "is missing; %s", why)
		}
	}
}

// sound reports whether nothing is wrong with any of the keys under at.
func (c *checker) sound(at schema.Path, keys ...string) bool {
	for _, key := range keys {
		if !c.Sound(at.Key(key)) {
			return false
		}
	}
	return true
}

// blame reports an error, if there is one, unless the value is known to be wrong.
func (c *checker) blame(at schema.Path, err error) {
	if err != nil && c.Sound(at) {
		c.Addf(at, "%v", err)
	}
}

func (c *checker) allCameras() (names []string) {
	for _, cam := range c.settings.Cameras {
		names = append(names, cam.Name)
	}
	return names
}

package config

import (
	"reflect"

	"go.uber.org/zap/zapcore"
	"go.yaml.in/yaml/v3"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// checker builds a plan from the settings. On the way it applies the rules that involve several
// keys or a file, and adds the problems to its report.
//
// A value that the schema has refused is zero in the settings, and the rules go on with the rest.
// Call newChecker, then plan once, and then Problems. Each method that takes a parameter "at" gets
// the path of the settings that it works on.
type checker struct {
	*schema.Report
	settings   settings
	extensions Extensions

	// dir is the folder from which relative paths start. It is "" or ends in a slash.
	dir string
	// portIsOptional is true if the user did not choose the server's port, so another one will do.
	portIsOptional bool

	// inputs and outputs hold the files that the run reads and writes.
	inputs  []claim
	outputs []claim
	// devices maps each device to the path of the camera that uses it.
	devices map[string]schema.Path
	// userSettings holds the names and options of the present camera's user stages, for its fingerprint.
	userSettings []any
	// builtCameras has an item for each camera of the settings, once those have been checked.
	builtCameras []pipeline.Camera
	// builtStages holds the stages of each camera and rig that has been checked, by its path.
	builtStages map[schema.Path][]kernels.Stage
	// cameraPaths holds the path of each of those, by its name.
	cameraPaths map[string]schema.Path
	// layouts holds the layout of each camera's frames, by its name. One that is not known is zero.
	layouts map[string]pixfmt.Layout
	// rigCameras names the cameras of the rig whose stages are being built. It is nil for a camera's stages.
	// It can have mistakes, and any length, unless rigCamerasValid is set.
	rigCameras      []string
	rigCamerasValid bool
	// sinkNames counts the sinks of each name.
	sinkNames map[string]int
	// tagIDCount is the number of tag ids that the settings have named so far.
	tagIDCount int
}

// newChecker checks a document against the schema, and applies the environment and the flags.
func newChecker(root *yaml.Node, flags givenFlags) (*checker, error) {
	return Extensions{}.newChecker(root, flags)
}

// newChecker is like the function of that name, and also accepts the extensions.
func (e Extensions) newChecker(root *yaml.Node, flags givenFlags) (*checker, error) {
	values, report := schema.Check(root, reflect.TypeFor[settings](), e.choices()...)
	merged, err := mergeSettings(values, flags, report)
	if err != nil {
		return nil, err
	}
	return &checker{
		Report:      report,
		settings:    merged,
		extensions:  e,
		devices:     map[string]schema.Path{},
		builtStages: map[schema.Path][]kernels.Stage{},
		cameraPaths: map[string]schema.Path{},
		layouts:     map[string]pixfmt.Layout{},
		sinkNames:   map[string]int{},
	}, nil
}

// plan builds the plan. It may be used only if there are no problems afterwards.
func (c *checker) plan() *Plan {
	// The level is valid or, after a mistake, empty. An empty level parses as info.
	level, _ := zapcore.ParseLevel(c.settings.Log.Level)
	cameras, fingerprints := c.cameras()
	c.builtCameras = cameras

	plan := &Plan{
		Pipeline: pipeline.Config{
			Backend:       c.settings.Backend,
			Host:          c.settings.Host,
			PlainLaunches: !c.settings.CUDAGraphs,
			Cameras:       cameras,
			Rigs:          c.rigs(fingerprints),
			StateDir:      c.stateDir(),
		},
		Cameras:   fingerprints,
		Log:       Log{Level: level, Format: c.settings.Log.Format},
		Variables: c.variablesInUse(),
	}

	// The server is opened before the sinks, so that no file is touched if its port is taken.
	if c.settings.HTTP != nil {
		plan.Sinks = append(plan.Sinks, c.planSink(httpKey, c.settings.HTTP))
		plan.Page = c.pageSetups()
		plan.ListenByFlag = c.Origin(listenKey) == "--listen"
	}
	// The sinks are checked last, because their outputs are compared with all inputs.
	plan.Sinks = append(plan.Sinks, c.sinks()...)
	return plan
}

// cameras builds all cameras, and returns their fingerprints by name.
func (c *checker) cameras() ([]pipeline.Camera, map[string]Fingerprint) {
	if len(c.settings.Cameras) == 0 && c.Valid(camerasKey) {
		c.Addf(camerasKey, `names no camera; add one, such as "- {name: door, source: /dev/video0}"`)
	}

	var cameras []pipeline.Camera
	fingerprints := map[string]Fingerprint{}
	for i, cam := range c.settings.Cameras {
		at := camerasKey.Index(i)
		c.checkUniqueName(at, "camera", cam.Name, c.cameraPaths)

		firstInput := len(c.inputs)
		c.userSettings = nil
		built := cam.build(c, at)
		cameras = append(cameras, built)

		// A camera also depends on the top level's zero_copy, and on what its stages have loaded.
		parts := []any{cam, built.Capture.RequireZeroCopy, program.Digests(built.Stages), c.userSettings}
		fingerprints[cam.Name] = c.fingerprint(at, parts, c.inputs[firstInput:])
	}

	c.checkTopLevelZeroCopy()
	return cameras, fingerprints
}

// cameraNames returns the names that sinks know as cameras, which include those of the rigs.
func (c *checker) cameraNames() []string {
	var names []string
	for _, cam := range c.camerasAndRigs() {
		names = append(names, cam.Name)
	}
	return names
}

// ownCameraNames is cameraNames without the rigs.
func (c *checker) ownCameraNames() []string {
	var names []string
	for _, cam := range c.settings.Cameras {
		names = append(names, cam.Name)
	}
	return names
}

// checkUniqueName reports the name of the item at a path if it is among the taken ones, and
// otherwise adds it to those. noun says what the item is.
func (c *checker) checkUniqueName(at schema.Path, noun, name string, taken map[string]schema.Path) {
	if name == "" {
		return
	}
	if first, isTaken := taken[name]; isTaken {
		c.Addf(at.Key("name"), "%q is already the name of %s; give each %s its own", name, first, noun)
		return
	}
	taken[name] = at
}

// refuseKeys reports each of the keys that is given, unless it has a problem already.
func (c *checker) refuseKeys(at schema.Path, message string, keys ...string) {
	for _, key := range keys {
		path := at.Key(key)
		if c.Given(path) && c.Valid(path) {
			c.Addf(path, "%s", message)
		}
	}
}

// requireKeys reports each of the keys that is absent.
func (c *checker) requireKeys(at schema.Path, reason string, keys ...string) {
	for _, key := range keys {
		path := at.Key(key)
		if !c.Given(path) {
			c.Addf(path, "is missing; %s", reason)
		}
	}
}

// keysValid reports whether none of the keys has a problem. An absent key is valid.
func (c *checker) keysValid(at schema.Path, keys ...string) bool {
	for _, key := range keys {
		if !c.Valid(at.Key(key)) {
			return false
		}
	}
	return true
}

// addError reports err as a problem of the value at a path. It does nothing if err is nil, or if
// the value has a problem already.
func (c *checker) addError(at schema.Path, err error) {
	if err != nil && c.Valid(at) {
		c.Addf(at, "%v", err)
	}
}

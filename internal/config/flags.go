package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/zerocam/zerocam/internal/config/schema"
)

// keyFlag is a flag that stands for a key. Its value stays text until the schema
// reads it, so that it is judged exactly as in a file.
type keyFlag struct {
	name   string
	key    schema.Path
	usage  string
	toggle bool // takes no value
	list   bool // takes values with commas between them
}

const (
	flagCamera schema.Path = "cameras[0]"
	flagRemap              = flagCamera + ".stages[0].remap"
	// sourceDocument moves these up if a stage before them is absent.
	flagObjects = flagCamera + ".stages[1].objects"
	flagTags    = flagCamera + ".stages[2].apriltag"
)

// sourceFlags describe the one camera of a run without a config file.
var sourceFlags = []keyFlag{
	{name: "source", key: flagCamera + ".source", usage: "the `SOURCE`: a V4L2 device, serial:…, bus:…, a file, or demo (default demo)"},
	{name: "width", key: flagCamera + ".width", usage: "the source's width in `PIXELS`"},
	{name: "height", key: flagCamera + ".height", usage: "the source's height in `PIXELS`"},
	{name: "fps", key: flagCamera + ".fps", usage: "the source's frame `RATE`"},
	{name: "format", key: flagCamera + ".format", usage: "the source's pixel `FORMAT`, such as YUYV"},
	{name: "calibration", key: flagRemap + ".calibration", usage: "undistort with this calibration `FILE`, from ROS, OpenCV, Kalibr or another tool"},
	{name: "calibration-camera", key: flagRemap + ".camera", usage: "the `NAME` or index of one of its cameras (default the first)"},
	{name: "lens-model", key: flagRemap + ".model", usage: "the calibration's `MODEL`, such as brown_conrady or equidistant"},
	{name: "model", key: flagObjects + ".model", usage: "detect objects, in the place of motion, with this ONNX `FILE`"},
	{name: "layout", key: flagObjects + ".layout", usage: "the model's `LAYOUT`, such as yolov8 or yolox (default auto)"},
	{name: "labels", key: flagObjects + ".labels", usage: "the `FILE` that names the model's classes"},
	{name: "score", key: flagObjects + ".score", usage: "report objects above this `SCORE` (default the layout's)"},
	{name: "engine", key: flagObjects + ".engine", usage: "the `ENGINE` that runs the model: auto, cuda or onnxruntime"},
	{name: "tags", key: flagTags + ".families", usage: "find the tags of these `FAMILIES`, such as tag36h11,aruco_4x4_50, in the place of motion", list: true},
	{name: "tag-size", key: flagTags + ".size", usage: "give each tag a pose, in the unit of this `SIZE`; needs --calibration"},
	{name: "tag-decimate", key: flagTags + ".decimate", usage: "seek tags in one pixel of `N` each way; 1 finds the smallest (default 2)"},
	{name: "loop", key: flagCamera + ".loop", usage: "start a file again at its end", toggle: true},
	{name: "realtime", key: flagCamera + ".realtime", usage: "play a file at its frame rate (default true for demo)", toggle: true},
	{name: "memory", key: flagCamera + ".memory", usage: "the `ROUTE` to the GPU: auto, egl, nvbuf, mapped, pinned or copy"},
	{name: "gpu", key: flagCamera + ".gpu", usage: "the `INDEX` of the GPU, as CUDA counts them (default 0)"},
	{name: "wait", key: flagCamera + ".wait", usage: "the `WAY` to wait for the GPU: spin, or block for less CPU (default spin)"},
	{name: "listen", key: httpKey + ".listen", usage: "serve the web page at this `ADDRESS` (default 127.0.0.1:8080 without --source)"},
	{name: "images", key: "sinks[1].images.dir", usage: "also save each frame as a PNG in `DIR`"},
}

// overrideFlags go with a config file too, and win over it.
var overrideFlags = []keyFlag{
	{name: "backend", key: "backend", usage: "the `BACKEND`: auto, cuda or cpu"},
	{name: "log-level", key: "log.level", usage: "the least `LEVEL` to log: debug, info, warn or error"},
}

// AddFlags defines the flags that [FromFlags] reads.
func AddFlags(set *pflag.FlagSet) {
	set.SortFlags = false
	set.StringP("config", "c", "", "take cameras, stages and sinks from this `FILE`")
	for _, f := range slices.Concat(sourceFlags, overrideFlags) {
		if f.toggle {
			set.Bool(f.name, false, f.usage)
		} else {
			set.String(f.name, "", f.usage)
		}
	}
	set.String("trace", "", "write each frame's timeline to this `FILE`, for Perfetto")
	set.String("frames", "", "end each camera after `N` records")
}

// FromFlags returns the plan that parsed flags ask for: that of a config file,
// or else one camera, which by default is the demo. Errors are as for [Load].
func FromFlags(set *pflag.FlagSet) (*Plan, error) {
	given := flagValues{}
	set.Visit(func(f *pflag.Flag) { given[f.Name] = f.Value.String() })

	planner := given.planSource
	if given.has("config") {
		planner = given.planFile
	}
	plan, err := planner()
	frames, wrong := given.frames()
	if err := withMistakes(wrong, err); err != nil {
		return nil, err
	}
	plan.Pipeline.Frames = frames
	return plan, nil
}

// flagValues holds the flags that were given, by name.
type flagValues map[string]string

func (v flagValues) has(name string) bool {
	_, ok := v[name]
	return ok
}

func (v flagValues) frames() (uint64, Mistakes) {
	if !v.has("frames") {
		return 0, nil
	}
	n, err := strconv.ParseUint(v["frames"], 10, 64)
	if err != nil || n == 0 {
		return 0, Mistakes{mistake("--frames", "must be a whole number of at least 1, not "+strconv.Quote(v["frames"]))}
	}
	return n, nil
}

func (v flagValues) planSource() (*Plan, error) {
	root, err := v.sourceDocument()
	if err != nil {
		return nil, err
	}
	c, err := newChecker(root)
	if err != nil {
		return nil, err
	}
	c.portIsOptional = !v.has("listen")
	plan := c.plan()
	if mistakes := v.blame(c.Problems()); mistakes != nil {
		return nil, mistakes.err()
	}
	return plan, v.addTrace(c, plan).err()
}

func (v flagValues) planFile() (*Plan, error) {
	overrides, err := newChecker(v.document(overrideFlags))
	if err != nil {
		return nil, err
	}
	mistakes := v.blame(overrides.Problems())
	for _, f := range sourceFlags {
		if v.has(f.name) {
			mistakes = append(mistakes, mistake("--"+f.name, "cannot be used with --config; set it in the config file"))
		}
	}
	if v["config"] == "" {
		return nil, append(mistakes, mistake("--config", "is empty; name a file")).err()
	}
	plan, err := load(v["config"], func(s *settings) {
		if v.has("backend") {
			s.Backend = overrides.settings.Backend
		}
		if v.has("log-level") {
			s.Log.Level = overrides.settings.Log.Level
		}
	}, v)
	return plan, withMistakes(mistakes, err)
}

// flagPath returns the key that a flag has for a place in the flags' document.
func flagPath(at schema.Path) schema.Path {
	if _, key, found := strings.Cut(string(at), "].objects"); found {
		return flagObjects + schema.Path(key)
	}
	if _, key, found := strings.Cut(string(at), "].apriltag"); found {
		key, _, _ = strings.Cut(key, "[")
		return flagTags + schema.Path(key)
	}
	return at
}

// blame puts each problem on the flag of its key. One that is on a whole stage
// goes to the calibration, the model or the tags' size, or else to the source.
func (v flagValues) blame(problems []schema.Problem) (mistakes Mistakes) {
	flags := slices.Concat(sourceFlags, overrideFlags)
	for _, p := range problems {
		name := "source"
		p.Path = flagPath(p.Path)
		switch i := slices.IndexFunc(flags, func(f keyFlag) bool { return f.key == p.Path }); {
		case i >= 0:
			name = flags[i].name
		case p.Path == flagRemap && v.has("calibration"):
			name = "calibration"
		case strings.HasPrefix(string(p.Path), string(flagObjects)):
			name = "model"
		case p.Path == flagTags:
			name, p.Message = "tag-size", "is for poses, which need a calibration; add --calibration"
		}
		mistakes = append(mistakes, mistake("--"+name, strings.Replace(p.Message, "add this key", "add this flag", 1)))
	}
	return mistakes
}

// withMistakes returns one error for the mistakes and err, which may both be nil.
func withMistakes(mistakes Mistakes, err error) error {
	if more, ok := errors.AsType[Mistakes](err); ok {
		return append(mistakes, more...).err()
	}
	if err != nil && len(mistakes) > 0 {
		return append(mistakes, err.Error()).err()
	}
	return errors.Join(mistakes.err(), err)
}

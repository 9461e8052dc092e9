package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/zerocam/zerocam/internal/config/schema"
)

// keyFlag is a flag that sets a key. Its value stays text until the schema reads it, so that it is
// checked exactly as in a config file.
type keyFlag struct {
	name  string
	key   schema.Path
	usage string
	// isBool is true for a flag that needs no value.
	isBool bool
	// isList is true for a flag whose values are separated by commas.
	isList bool
}

// These are paths in the document that is made from the flags. If a stage is absent, the later ones
// move up, and [flagKeyOf] maps their paths back to these.
const (
	flagCamera  schema.Path = "cameras[0]"
	flagRemap               = flagCamera + ".stages[0].remap"
	flagKernel              = flagCamera + ".stages[1].kernel"
	flagObjects             = flagCamera + ".stages[2].objects"
	flagTags                = flagCamera + ".stages[3].apriltag"
)

// sourceFlags describe the only camera of a run without a config file.
var sourceFlags = []keyFlag{
	{
		name:  "source",
		key:   flagCamera + ".source",
		usage: "`SOURCE` of the frames: a V4L2 device, serial:…, bus:…, rtsp://…, a file, - or demo (default demo)",
	},
	{
		name:  "password-file",
		key:   flagCamera + ".password_file",
		usage: "`FILE` with the password of a network camera",
	},
	{
		name:  "transport",
		key:   flagCamera + ".transport",
		usage: "`PROTOCOL` of a network camera's video: tcp or udp (default tcp)",
	},
	{
		name:  "ca-file",
		key:   flagCamera + ".ca_file",
		usage: "trust the certificates in this PEM `FILE` for an rtsps:// camera",
	},
	{
		name:  "width",
		key:   flagCamera + ".width",
		usage: "frame width in `PIXELS`",
	},
	{
		name:  "height",
		key:   flagCamera + ".height",
		usage: "frame height in `PIXELS`",
	},
	{
		name:  "fps",
		key:   flagCamera + ".fps",
		usage: "frame `RATE` of the source",
	},
	{
		name:  "format",
		key:   flagCamera + ".format",
		usage: "pixel `FORMAT` of the source, such as YUYV",
	},
	{
		name:  "calibration",
		key:   flagRemap + ".calibration",
		usage: "undistort with this calibration `FILE` from ROS, OpenCV, Kalibr or another tool",
	},
	{
		name:  "calibration-camera",
		key:   flagRemap + ".camera",
		usage: "`NAME` or index of the camera in the calibration file (default the first)",
	},
	{
		name:  "lens-model",
		key:   flagRemap + ".model",
		usage: "lens `MODEL` of the calibration, such as brown_conrady or equidistant",
	},
	{
		name:  "kernel",
		key:   flagKernel + ".file",
		usage: "run the CUDA kernel in this .cu, .ptx or .cubin `FILE` instead of detecting motion",
	},
	{
		name:  "model",
		key:   flagObjects + ".model",
		usage: "detect objects with this ONNX `FILE` instead of detecting motion",
	},
	{
		name:  "layout",
		key:   flagObjects + ".layout",
		usage: "output `LAYOUT` of the model, such as yolov8 or yolox (default auto)",
	},
	{
		name:  "labels",
		key:   flagObjects + ".labels",
		usage: "`FILE` with the names of the model's classes",
	},
	{
		name:  "score",
		key:   flagObjects + ".score",
		usage: "report objects above this `SCORE` (default depends on the layout)",
	},
	{
		name:  "engine",
		key:   flagObjects + ".engine",
		usage: "`ENGINE` that runs the model: auto, cuda or onnxruntime",
	},
	{
		name:  "precision",
		key:   flagObjects + ".precision",
		usage: "`PRECISION` of the model's arithmetic: auto, fp16 or fp32",
	},
	{
		name:   "tags",
		key:    flagTags + ".families",
		usage:  "detect tags of these `FAMILIES`, such as tag36h11,aruco_4x4_50, instead of motion",
		isList: true,
	},
	{
		name:  "tag-size",
		key:   flagTags + ".size",
		usage: "side `SIZE` of the tags, to estimate poses in the same unit; needs --calibration",
	},
	{
		name:  "tag-decimate",
		key:   flagTags + ".decimate",
		usage: "search for tags at 1/`N` of the resolution; 1 finds the smallest tags (default 2)",
	},
	{
		name:   "loop",
		key:    flagCamera + ".loop",
		usage:  "restart a file when it ends",
		isBool: true,
	},
	{
		name:   "realtime",
		key:    flagCamera + ".realtime",
		usage:  "play a file at its frame rate, or a pipe at its writer's pace (default true for demo)",
		isBool: true,
	},
	{
		name:  "memory",
		key:   flagCamera + ".memory",
		usage: "`ROUTE` to the GPU: auto, egl, nvbuf, mapped, pinned or copy",
	},
	{
		name:  "gpu",
		key:   flagCamera + ".gpu",
		usage: "CUDA device `INDEX` of the GPU (default 0)",
	},
	{
		name:  "wait",
		key:   flagCamera + ".wait",
		usage: "`MODE` of waiting for the GPU: spin, or block to use less CPU (default spin)",
	},
	{
		name:  "images",
		key:   "sinks[1].images.dir",
		usage: "also save each frame as a PNG file in `DIR`",
	},
}

// overrideFlags also work with a config file. They win over the file and the environment.
var overrideFlags = []keyFlag{
	{
		name:  "listen",
		key:   listenKey,
		usage: "serve the web page at this `ADDRESS` (default 127.0.0.1:8080 without --source and --config)",
	},
	{
		name:  "backend",
		key:   backendKey,
		usage: "`BACKEND` that runs the stages: auto, cuda or cpu",
	},
	{
		name:  "log-level",
		key:   "log.level",
		usage: "minimum log `LEVEL`: debug, info, warn or error",
	},
}

// AddFlags defines the flags that [Extensions.FromFlags] reads.
func AddFlags(set *pflag.FlagSet) {
	set.SortFlags = false
	set.StringP("config", "c", "", "read cameras, stages and sinks from this config `FILE`")
	for _, flag := range slices.Concat(sourceFlags, overrideFlags) {
		if flag.isBool {
			set.Bool(flag.name, false, flag.usage)
		} else {
			set.String(flag.name, "", flag.usage)
		}
	}
	set.String("trace", "", "write a timeline of each frame to this `FILE`, for Perfetto")
	set.String("frames", "", "stop each camera after `N` records")
}

// FromFlags returns the plan that the parsed flags ask for. That is the plan of a config file, or
// else a plan with one camera, which is the demo by default. Errors are as for [Load].
func (e Extensions) FromFlags(set *pflag.FlagSet) (*Plan, error) {
	flags := givenFlags{}
	set.Visit(func(flag *pflag.Flag) {
		flags[flag.Name] = flag
	})

	var plan *Plan
	var err error
	if flags.has("config") {
		plan, err = e.planFromFile(flags.value("config"), flags)
	} else {
		plan, err = planFromSourceFlags(flags)
	}

	frames, mistakes := flags.frameLimit()
	if err := mistakes.join(err); err != nil {
		return nil, err
	}
	plan.Pipeline.Frames = frames
	return plan, nil
}

// givenFlags holds the flags that the user gave, by name. A nil map means none.
type givenFlags map[string]*pflag.Flag

func (f givenFlags) has(name string) bool {
	return f[name] != nil
}

// value returns the text of a flag that was given.
func (f givenFlags) value(name string) string {
	return f[name].Value.String()
}

// overriding returns the flag that overrides a key, or nil if none was given.
func (f givenFlags) overriding(key schema.Path) *pflag.Flag {
	for _, flag := range overrideFlags {
		if flag.key == key {
			return f[flag.name]
		}
	}
	return nil
}

// frameLimit returns the value of --frames, or 0 for no limit.
func (f givenFlags) frameLimit() (uint64, Mistakes) {
	if !f.has("frames") {
		return 0, nil
	}

	text := f.value("frames")
	frames, err := strconv.ParseUint(text, 10, 64)
	if err != nil || frames == 0 {
		message := fmt.Sprintf("must be a whole number of at least 1, not %q", text)
		return 0, Mistakes{formatMistake("--frames", message)}
	}
	return frames, nil
}

// refuseSourceFlags reports the flags that cannot be combined with a config file.
func (f givenFlags) refuseSourceFlags() Mistakes {
	const message = "cannot be used with --config; set it in the config file"

	var mistakes Mistakes
	for _, flag := range sourceFlags {
		if f.has(flag.name) {
			mistakes = append(mistakes, formatMistake("--"+flag.name, message))
		}
	}
	return mistakes
}

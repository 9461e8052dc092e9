package command

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zerocam/zerocam/internal/cli/bench"
	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/usererr"
)

// benchFlags holds the flags of "zerocam bench".
type benchFlags struct {
	options     bench.Options
	config      string
	source      string
	openSources bool
	startup     bool
	asJSON      bool
}

func newBenchCommand(p Program) *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench",
		Short: "Time the pipeline against one DMA of the frame",
		Example: `  zerocam bench --work remap,remap+motion --width 3840 --height 2160
  zerocam bench --work remap+motion --fps 30 --seconds 10 --cameras 1,64
  zerocam bench --work remap --format MJPG --fps 0
  zerocam bench --work remap --source clip.mp4
  zerocam bench --work apriltag --picture photo.jpg --decimate 1
  zerocam bench -c zerocam.yaml
  zerocam bench --startup`,
		Args: refuseArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			reports, err := measure(command, flags, p.Extensions)
			if err != nil {
				return err
			}
			return printReports(command.OutOrStdout(), reports, flags.asJSON)
		},
	}
	flags.define(command.Flags())

	command.MarkFlagsMutuallyExclusive("frames", "seconds")
	notWithStartup := []string{
		"work", "cameras", "fps", "frames", "seconds", "plain-launches", "save-frames", "decimate", "format",
	}
	for _, name := range notWithStartup {
		command.MarkFlagsMutuallyExclusive("startup", name)
	}
	notWithConfig := []string{
		"work", "startup", "save-frames", "decimate", "model", "layout", "engine", "precision",
	}
	for _, name := range notWithConfig {
		command.MarkFlagsMutuallyExclusive("config", name)
	}
	for _, name := range []string{"config", "startup", "open-sources", "picture", "save-frames"} {
		command.MarkFlagsMutuallyExclusive("source", name)
	}
	command.MarkFlagsMutuallyExclusive("open-sources", "picture")
	return command
}

func (f *benchFlags) define(set *pflag.FlagSet) {
	set.SortFlags = false
	options := &f.options

	set.StringVarP(&f.config, "config", "c", "",
		"time the stages of each camera in this config `FILE` instead of the default work")
	set.BoolVar(&f.openSources, "open-sources", false,
		"with --config, open the cameras' own sources instead of virtual cameras")
	set.StringVar(&f.source, "source", "",
		"open this device, file, pipe or URL as the `SOURCE` instead of virtual cameras")
	set.StringSliceVar(&options.Work, "work", nil,
		"time only these `KINDS` of work: "+bench.WorkNames())
	set.IntVar(&options.Width, "width", 1920,
		"frame width in pixels")
	set.IntVar(&options.Height, "height", 1080,
		"frame height in pixels")
	set.StringVar(&options.Format, "format", bench.DefaultFormat,
		"pixel `FORMAT` of the frames, such as NV12, RG10 or MJPG")
	set.IntSliceVar(&options.Cameras, "cameras", []int{1},
		"run each kind of work with these `NUMBERS` of cameras")
	set.Float64Var(&options.FPS, "fps", bench.DefaultFPS,
		"run the cameras at this frame `RATE`, evenly staggered; 0 runs them as fast as possible")
	set.IntVar(&options.Frames, "frames", 300,
		"number of frames to time for each camera")
	set.Float64Var(&options.Seconds, "seconds", 0,
		"number of seconds to time, instead of --frames")
	set.BoolVar(&f.startup, "startup", false,
		"only measure the start-up time and memory use of zerocam run")

	set.StringVar((*string)(&options.Backend), "backend", "auto",
		"where the stages run: auto, cuda or cpu")
	set.IntVar(&options.Threads, "threads", 0,
		"maximum number of threads that run at once, mainly for the cpu backend (default one per core)")
	set.StringVar((*string)(&options.Memory), "memory", "auto",
		"route to the GPU: auto, mapped, pinned or copy")
	set.IntVar(&options.GPU, "gpu", 0,
		"CUDA device `INDEX` of the GPU")
	set.StringVar((*string)(&options.Wait), "wait", "spin",
		"how the cameras wait for the GPU: spin or block")
	set.BoolVar(&options.PlainLaunches, "plain-launches", false,
		"launch kernels one by one instead of as a CUDA graph")

	set.StringVar(&options.Picture, "picture", "",
		"fill the frames with this PNG or JPEG `FILE` instead of the demo scene")
	set.StringVar(&options.SaveFrames, "save-frames", "",
		"write the frames to this `FILE` in their format, for timing other programs")
	set.IntVar(&options.Decimate, "decimate", 2,
		"search for tags at 1/`N` of the resolution")
	set.StringVar(&options.Objects.Model, "model", "",
		"time object detection with this ONNX `FILE` instead of the default work")
	set.StringVar(&options.Objects.Layout, "layout", "auto",
		"output layout of the model, such as yolov8 or yolox")
	set.StringVar(&options.Objects.Engine, "engine", "auto",
		"engine that runs the model: auto, cuda or onnxruntime")
	set.StringVar(&options.Objects.Precision, "precision", "auto",
		"precision of the model's arithmetic: auto, fp16 or fp32")

	set.BoolVar(&f.asJSON, "json", false,
		"print JSON")
}

// measure returns one report, or one for each camera of a config file.
func measure(command *cobra.Command, flags benchFlags, extensions config.Extensions) ([]fmt.Stringer, error) {
	ctx := command.Context()
	isGiven := command.Flags().Changed

	switch {
	case isGiven("config"):
		reports, err := bench.RunConfigured(ctx, flags.options, bench.Configured{
			Load:        func() (*config.Plan, error) { return extensions.Load(flags.config) },
			IsGiven:     isGiven,
			OpenSources: flags.openSources,
		})
		var printable []fmt.Stringer
		for _, report := range reports {
			printable = append(printable, report)
		}
		return printable, err

	case flags.openSources:
		return nil, usererr.Inputf("--open-sources needs a config file; give one with -c, or use --source")

	case isGiven("source"):
		report, err := bench.RunSource(ctx, flags.options, flags.source, isGiven)
		return []fmt.Stringer{report}, err

	case flags.startup:
		executable, err := os.Executable()
		if err != nil {
			return nil, err
		}
		report, err := bench.TimeStartup(ctx, flags.options, executable)
		return []fmt.Stringer{report}, err

	default:
		report, err := bench.Run(ctx, flags.options)
		return []fmt.Stringer{report}, err
	}
}

func printReports(out io.Writer, reports []fmt.Stringer, asJSON bool) error {
	if !asJSON {
		var texts []string
		for _, report := range reports {
			texts = append(texts, report.String())
		}
		_, err := io.WriteString(out, strings.Join(texts, "\n"))
		return err
	}

	for _, report := range reports {
		if err := json.NewEncoder(out).Encode(report); err != nil {
			return err
		}
	}
	return nil
}

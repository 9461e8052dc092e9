package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/bench"
	"github.com/zerocam/zerocam/internal/fault"
)

func newBenchCommand() *cobra.Command {
	var options bench.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "bench",
		Short: "Time the pipeline against one DMA of the frame",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if !slices.Contains([]dmabuf.Route{dmabuf.Auto, dmabuf.Mapped, dmabuf.Pinned, dmabuf.Copy}, options.Memory) {
				return fault.Inputf("--memory: %q is none of auto, mapped, pinned and copy", options.Memory)
			}
			report, err := bench.Run(c.Context(), options)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(c.OutOrStdout()).Encode(report)
			}
			_, err = fmt.Fprint(c.OutOrStdout(), report)
			return err
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.Width, "width", 1920, "width of the frames")
	flags.IntVar(&options.Height, "height", 1080, "height of the frames")
	flags.IntVar(&options.Frames, "frames", 300, "frames to time for each kind of work")
	flags.StringVar((*string)(&options.Backend), "backend", "auto", "auto, cuda or cpu")
	flags.StringVar((*string)(&options.Memory), "memory", "auto", "route to the GPU: auto, mapped, pinned or copy")
	flags.BoolVar(&options.PlainLaunches, "plain-launches", false, "launch kernels one by one, not as a CUDA graph")
	flags.StringVar(&options.Picture, "picture", "", "fill the frames with this PNG or JPEG `FILE`, in place of the demo scene")
	flags.StringVar(&options.Objects.Model, "model", "", "time object detection with this ONNX `FILE`, in place of the other work")
	flags.StringVar(&options.Objects.Layout, "layout", "auto", "the model's layout, such as yolov8 or yolox")
	flags.StringVar(&options.Objects.Engine, "engine", "auto", "what runs the model: auto, cuda or onnxruntime")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

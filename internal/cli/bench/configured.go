package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/pipeline"
)

// Configured says which config file is timed.
type Configured struct {
	// Load reads the file.
	Load func() (*config.Plan, error)
	// IsGiven reports whether the user gave a flag. Such a flag wins over the file.
	IsGiven func(flag string) bool
	// OpenSources has the cameras open their own sources.
	OpenSources bool
}

// RunConfigured times the stages of a config's cameras and rigs, one after another, and returns a
// report for each. Unless the sources are to be opened, a virtual camera of the same size and format
// takes the place of each. No sink is opened.
func RunConfigured(ctx context.Context, options Options, configured Configured) ([]Report, error) {
	plan, err := configured.Load()
	if err != nil {
		return nil, err
	}

	var reports []Report
	for _, model := range plan.Pipeline.Cameras {
		if len(model.Stages)+len(model.HostStages) == 0 && isInRig(plan.Pipeline.Rigs, model.Name) {
			continue
		}
		b, err := configured.benchFor(ctx, options, plan.Pipeline, model)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", model.Name, err)
		}

		w := workload{name: model.Name, configured: configured.copiesOf(model)}
		report, err := b.measureAll(ctx, []workload{w})
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}

	for _, rig := range plan.Pipeline.Rigs {
		report, err := configured.runRig(ctx, options, plan.Pipeline, rig)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// benchFor returns a bench with a camera's own settings in place of the flags' defaults.
func (c Configured) benchFor(
	ctx context.Context,
	options Options,
	settings pipeline.Config,
	model pipeline.Camera,
) (*bench, error) {
	options.PlainLaunches = options.PlainLaunches || settings.PlainLaunches
	if !c.IsGiven("backend") {
		options.Backend = settings.Backend
	}
	if !c.IsGiven("gpu") {
		options.GPU = model.Capture.GPU
	}
	if !c.IsGiven("wait") {
		options.Wait = model.Capture.Wait
	}

	if c.OpenSources {
		return newSourceBench(ctx, options, model.Capture, c.IsGiven)
	}
	return c.virtualBenchFor(options, model)
}

func (c Configured) virtualBenchFor(options Options, model pipeline.Camera) (*bench, error) {
	// A virtual camera cannot take the routes that need a driver's buffers.
	if !c.IsGiven("memory") && slices.Contains(virtualRoutes, model.Capture.Memory) {
		options.Memory = model.Capture.Memory
	}

	mode, err := modeOf(model)
	if err != nil {
		return nil, err
	}
	if !c.IsGiven("width") {
		options.Width = cmp.Or(mode.Width, options.Width)
	}
	if !c.IsGiven("height") {
		options.Height = cmp.Or(mode.Height, options.Height)
	}
	if !c.IsGiven("format") && mode.Format != 0 {
		options.Format = mode.Format.String()
	}
	return newBench(options, false)
}

// modeOf returns the size and the format of a camera's frames. What only the device could tell is zero.
func modeOf(model pipeline.Camera) (pixfmt.Layout, error) {
	source := model.Capture
	mode, known, err := camera.Check(camera.Config(source))
	if known || err != nil {
		return mode, err
	}

	suited := cmp.Or(source.PreferredSize, program.SuitedSize(model.Stages))
	mode.Width = cmp.Or(source.Width, suited[0])
	mode.Height = cmp.Or(source.Height, suited[1])
	if source.Format != "" {
		mode.Format, err = pixfmt.Parse(source.Format)
	}
	return mode, err
}

// copiesOf returns a function that gives a copy of a camera's settings at each call. A host stage may
// keep state, so for such a camera it reads the file again.
func (c Configured) copiesOf(model pipeline.Camera) func() (pipeline.Camera, error) {
	return func() (pipeline.Camera, error) {
		if len(model.HostStages) == 0 {
			return model, nil
		}
		plan, err := c.Load()
		if err != nil {
			return pipeline.Camera{}, err
		}
		for _, fresh := range plan.Pipeline.Cameras {
			if fresh.Name == model.Name {
				return fresh, nil
			}
		}
		return pipeline.Camera{}, fmt.Errorf("the camera %s has left the config", model.Name)
	}
}

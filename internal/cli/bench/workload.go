package bench

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/camera/virtual/demo"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// workload says what is done with each frame.
type workload struct {
	name    string
	remap   bool
	motion  bool
	objects bool
	tags    bool
	// download makes the sink ask for each remapped image.
	download bool
	// configured is set instead of those for a camera of a config file. It returns a copy of that.
	configured func() (pipeline.Camera, error)
	// rig is set instead for a rig of a config file.
	rig *configuredRig
}

var workloads = []workload{
	{name: "remap", remap: true},
	{name: "remap+download", remap: true, download: true},
	{name: "remap+motion", remap: true, motion: true},
	{name: "motion", motion: true},
	{name: "objects", objects: true},
	{name: "remap+objects", remap: true, objects: true},
	{name: "apriltag", tags: true},
	{name: "remap+apriltag", remap: true, tags: true},
}

// WorkNames lists the values that [Options.Work] takes, separated by commas.
func WorkNames() string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return strings.Join(names, ", ")
}

func (o Options) chosenWorkloads() ([]workload, error) {
	hasModel := o.Objects.Model != ""
	if len(o.Work) == 0 {
		return defaultWorkloads(hasModel), nil
	}

	var chosen []workload
	for _, name := range o.Work {
		index := slices.IndexFunc(workloads, func(w workload) bool {
			return w.name == name
		})
		if index < 0 {
			return nil, fmt.Errorf("--work: %q is none of %s", name, WorkNames())
		}
		if workloads[index].objects && !hasModel {
			return nil, fmt.Errorf("--work: %s needs --model", name)
		}
		chosen = append(chosen, workloads[index])
	}
	return chosen, nil
}

func defaultWorkloads(hasModel bool) []workload {
	var chosen []workload
	for _, w := range workloads {
		if !w.tags && w.objects == hasModel {
			chosen = append(chosen, w)
		}
	}
	return chosen
}

// newStages returns the stages of a workload, set up for the lens of the demo scene.
func (b *bench) newStages(w workload) ([]kernels.Stage, error) {
	var stages []kernels.Stage
	var errs []error
	add := func(stage kernels.Stage, err error) {
		stages = append(stages, stage)
		errs = append(errs, err)
	}

	demoLens := demo.LensFor(b.Width, b.Height)
	pinhole := kernels.Lens{FX: demoLens.FX, FY: demoLens.FY, CX: demoLens.CX, CY: demoLens.CY}
	if w.remap {
		distorted := pinhole
		distorted.Distortion = demoLens.Distortion[:]
		add(kernels.Remap(kernels.RemapOptions{Lens: &distorted}))
	}
	if w.motion {
		add(kernels.Motion(kernels.MotionOptions{}))
	}
	if w.objects {
		add(kernels.Objects(b.Objects))
	}
	if w.tags {
		options := kernels.AprilTagOptions{Decimate: b.Decimate, Size: 1}
		// After a remap, the stage takes the intrinsics for its poses from that.
		if !w.remap {
			options.Lens = &pinhole
		}
		add(kernels.AprilTag(options))
	}
	return stages, errors.Join(errs...)
}

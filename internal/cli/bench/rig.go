package bench

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/pipeline"
)

// configuredRig makes copies of a config's rig, together with their cameras.
type configuredRig struct {
	configured Configured
	model      pipeline.Rig
	// cameras and benches have an element for each of the rig's cameras.
	cameras []pipeline.Camera
	benches []*bench
}

func isInRig(rigs []pipeline.Rig, camera string) bool {
	return slices.ContainsFunc(rigs, func(rig pipeline.Rig) bool { return slices.Contains(rig.Cameras, camera) })
}

// runRig times one of a config's rigs.
func (c Configured) runRig(
	ctx context.Context,
	options Options,
	settings pipeline.Config,
	model pipeline.Rig,
) (Report, error) {
	rig := &configuredRig{configured: c, model: model}
	for i, name := range model.Cameras {
		index := slices.IndexFunc(settings.Cameras, func(camera pipeline.Camera) bool { return camera.Name == name })
		camera := settings.Cameras[index]
		camera.Capture.PreferredSize = program.SuitedCameraSize(model.Stages, i, name)

		b, err := c.benchFor(ctx, options, settings, camera)
		if err != nil {
			return Report{}, fmt.Errorf("%s: %w", name, err)
		}
		if b.readsPipe() && len(camera.Stages)+len(camera.HostStages) > 0 {
			return Report{}, usererr.Inputf("%s: a pipe can be read only once, for its camera or for the rig", name)
		}
		rig.cameras = append(rig.cameras, camera)
		rig.benches = append(rig.benches, b)
	}

	// A bench without frames measures no floor, which would be that of one camera.
	whole := *rig.benches[0]
	whole.frames = nil
	return whole.measureAll(ctx, []workload{{name: model.Name, rig: rig}})
}

// newCopies returns so many rigs, and all their cameras. running is as for [bench.newCameras].
func (r *configuredRig) newCopies(count int, running *atomic.Bool) ([]pipeline.Camera, []pipeline.Rig, error) {
	var cameras []pipeline.Camera
	for i, b := range r.benches {
		copies, err := b.newCameras(count, workload{configured: r.configured.copiesOf(r.cameras[i])}, running)
		if err != nil {
			return nil, nil, err
		}
		cameras = append(cameras, copies...)
	}

	var rigs []pipeline.Rig
	for index := range count {
		rig, err := r.freshModel()
		if err != nil {
			return nil, nil, err
		}
		rig.Name = copyName(rig.Name, index)
		rig.Cameras = nil
		for _, name := range r.model.Cameras {
			rig.Cameras = append(rig.Cameras, copyName(name, index))
		}
		rigs = append(rigs, rig)
	}
	return cameras, rigs, nil
}

// freshModel is to a rig what [Configured.copiesOf] is to a camera.
func (r *configuredRig) freshModel() (pipeline.Rig, error) {
	if len(r.model.HostStages) == 0 {
		return r.model, nil
	}
	plan, err := r.configured.Load()
	if err != nil {
		return pipeline.Rig{}, err
	}
	for _, fresh := range plan.Pipeline.Rigs {
		if fresh.Name == r.model.Name {
			return fresh, nil
		}
	}
	return pipeline.Rig{}, fmt.Errorf("the rig %s has left the config", r.model.Name)
}

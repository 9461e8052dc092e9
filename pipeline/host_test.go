package pipeline_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

func TestAHostStageKeepsItsOwnSlices(t *testing.T) {
	// The first stage puts the same slices into each result, and the second changes what it finds there.
	detections := []vision.Detection{{Kind: "fixed", Class: 1}}
	values := []vision.Value{{Name: "fixed", Number: 1}}
	replace := func(r *pipeline.Result) error {
		r.Detections = detections
		r.Values = values
		return nil
	}
	increment := func(r *pipeline.Result) error {
		r.Detections[0].Class++
		r.Values[0].Number++
		return nil
	}
	camera := counting("door", 3)
	camera.HostStages = []pipeline.HostStage{{Name: "replace", Process: replace}, {Name: "increment", Process: increment}}

	var got []float64
	collect := output("collect", func(r *pipeline.Result) error {
		got = append(got, float64(r.Detections[0].Class), r.Values[0].Number)
		return nil
	})
	run(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{camera}}, collect)

	if want := []float64{2, 2, 2, 2, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("the sink got %v, want %v", got, want)
	}
}

func TestALiveCameraGoesOnWhileItsHostStageIsBusy(t *testing.T) {
	var processed atomic.Int32
	counter := program.NewStage(program.Spec{
		Name:  "counter",
		Kinds: []string{vision.ObjectKind},
		Build: func(b *program.Builder) error {
			b.Report(func(found []vision.Detection) []vision.Detection {
				processed.Add(1)
				return found
			})
			return nil
		},
	})
	awaitSecondFrame := func(*pipeline.Result) error {
		eventually(t, "the second frame has been processed", func() bool { return processed.Load() >= 2 })
		return nil
	}
	camera := live(counting("door", 0, counter), 200)
	camera.HostStages = []pipeline.HostStage{{Name: "slow", Process: awaitSecondFrame}}

	stats := run(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{camera}, Frames: 2})
	if results := stats.Cameras[0].Results; results != 2 {
		t.Errorf("got %d results, want 2", results)
	}
}

package pipeline_test

import (
	"testing"

	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// pair returns a config with the rig "head" of two cameras.
func pair(onGPU bool, left, right pipeline.Camera, stages ...kernels.Stage) pipeline.Config {
	return pipeline.Config{
		Backend: backendOf(onGPU),
		Cameras: []pipeline.Camera{left, right},
		Rigs:    []pipeline.Rig{{Name: "head", Cameras: []string{left.Name, right.Name}, Stages: stages}},
	}
}

// keepClones makes a sink that keeps whole results, with their images.
func keepClones(list *[]*pipeline.Result) sinkFunc {
	return func(r *pipeline.Result) error {
		*list = append(*list, r.Clone())
		return nil
	}
}

func ofCamera(camera string, o pipeline.Output) pipeline.Output {
	o.Cameras = []string{camera}
	return o
}

func statsOf(stats pipeline.Stats, name string) pipeline.CameraStats {
	for _, camera := range stats.Cameras {
		if camera.Name == name {
			return camera
		}
	}
	return pipeline.CameraStats{}
}

func TestRigOfFilesLosesNoFrame(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		const frames, surplus = 200, 7
		var results []*pipeline.Result
		config := pair(onGPU, counting("left", frames), counting("right", frames+surplus))
		stats := run(t, config, ofCamera("head", pictures("kept", keepClones(&results))))

		if len(results) != frames {
			t.Fatalf("the rig gave %d results", len(results))
		}
		for i, r := range results {
			n := uint64(i)
			if r.Sequence != n || r.Group[0].Sequence != n || r.Group[1].Sequence != n || r.Skew != 0 {
				t.Fatalf("result %d has the sequence %d, the skew %s and the frames %+v", n, r.Sequence, r.Skew, r.Group)
			}
			if r.Image.Pix[0] != countByte(n, 0) {
				t.Fatalf("result %d shows frame %d", n, r.Image.Pix[0])
			}
		}
		if got := statsOf(stats, "head").Drops["unmatched"]; got != surplus {
			t.Errorf("%d frames are unmatched", got)
		}
		if got := statsOf(stats, "right").Results; got != frames+surplus {
			t.Errorf("the longer camera gave %d results", got)
		}
	})
}

package clips

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// The GPU converts an image for the encoder, unless it has an odd side or is drawn on.
func TestABlurredClipIsTheSameOnBothBackends(t *testing.T) {
	blur, err := kernels.Blur(kernels.BlurOptions{Polygons: [][][2]float64{{{0, 0}, {50, 0}, {0, 50}}}})
	must(t, err)
	isRight := func(r *pipeline.Result) bool { return r.Sequence >= 5 }

	gpu.Both(t, func(t *testing.T) {
		encoder := findEncoder(t)
		videoOn := func(backend pipeline.Backend, height int, overlay bool) []byte {
			camera := withWalker(street("door", 8), isRight)
			camera.Capture.Height = height
			camera.Stages = []kernels.Stage{blur}
			options := Options{Dir: t.TempDir(), Before: time.Second, Encoder: encoder, Overlay: overlay}
			must(t, <-startRunOn(t, backend, options, camera).ended)

			clips := readClips(t, options.Dir)
			if len(clips) != 1 {
				t.Fatalf("the clips are %+v", clips)
			}
			return slices.Concat(decode(t, clips[0], "yuv420p", streetWidth)...)
		}

		for _, c := range []struct {
			height  int
			overlay bool
		}{{streetHeight, false}, {streetHeight + 1, false}, {streetHeight, true}} {
			want := videoOn(pipeline.CPU, c.height, c.overlay)
			if len(want) == 0 || !bytes.Equal(videoOn(pipeline.CUDA, c.height, c.overlay), want) {
				t.Errorf("%+v: the videos differ", c)
			}
		}
	})
}

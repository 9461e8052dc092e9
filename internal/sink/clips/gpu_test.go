package clips

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// The GPU converts an image for an encoder of ffmpeg's, unless it is drawn on.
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

func TestTheGPUEncodesClipsThatShowTheirEvents(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		checkEventsAtOffsets(t, pipeline.CUDA, video.GPUEncoder(0))
	})
}

func TestTheAutomaticEncoderLeavesToFFmpegWhatTheGPUCannotEncode(t *testing.T) {
	isRight := func(r *pipeline.Result) bool { return r.Sequence >= 5 }
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		backend := pipeline.CPU
		if onGPU {
			backend = pipeline.CUDA
		}
		pids := notePIDs(t)
		encoder, err := video.FindH264Encoder(video.AutoEncoder, 0)
		must(t, err)

		for _, overlay := range []bool{false, true} {
			before := len(pids())
			options := Options{Dir: t.TempDir(), Before: time.Second, After: time.Second, Encoder: encoder, Overlay: overlay}
			must(t, <-startRunOn(t, backend, options, withWalker(street("door", 8), isRight)).ended)

			usedFFmpeg := len(pids()) > before
			if want := !onGPU || overlay; usedFFmpeg != want {
				t.Errorf("with overlay %v, the use of ffmpeg is %v", overlay, usedFFmpeg)
			}
			if frames := streetFrames(t, readClips(t, options.Dir)[0]); len(frames) != 8 {
				t.Errorf("with overlay %v, the clip has the frames %v", overlay, frames)
			}
		}
	})
}

// The second sink shares the GPU's encoder with the first. A frame that it cannot decode would count as lost.
func TestASinkThatJoinsLaterBeginsWithAKeyFrame(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		open := func(name string) (*Sink, pipeline.Output) {
			options := Options{Dir: t.TempDir(), MaxLength: time.Hour, Encoder: video.GPUEncoder(0)}
			s, err := Open(new(sink.Files), options, zap.NewNop())
			must(t, err)
			output := s.Output()
			output.Name = name
			return s, output
		}
		var results atomic.Int64
		counter := pipeline.Output{Name: "counter", Sink: sinkFunc(func(*pipeline.Result) error {
			results.Add(1)
			return nil
		})}

		// At this rate, no other key frame is due.
		camera := street("door", 0)
		camera.Capture.FPS = 1000
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p, err := pipeline.New(ctx, pipeline.Config{Backend: pipeline.CUDA, Cameras: []pipeline.Camera{camera}})
		must(t, err)
		_, first := open("first")
		ended := make(chan error, 1)
		go func() { ended <- p.Run(ctx, first, counter) }()
		testenv.Await(t, "the first sink has frames", func() bool { return results.Load() >= 3 })

		joined, second := open("second")
		must(t, p.Apply(pipeline.Change{Attach: func() ([]pipeline.Output, error) { return []pipeline.Output{second}, nil }}))
		enough := results.Load() + 2*jobQueueLength
		testenv.Await(t, "the second sink has frames", func() bool { return results.Load() >= enough })
		if lost, _ := joined.Status(); lost > 0 {
			t.Errorf("it has lost %d frames", lost)
		}

		cancel()
		must(t, <-ended)
		must(t, p.Close())
	})
}

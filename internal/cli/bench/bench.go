// Package bench implements "zerocam bench". It times the real pipeline on virtual cameras, and
// compares it with the floor: the time of one DMA of the frame, which no pipeline on a discrete GPU
// can beat.
//
// Start with [Run], which measures one case for each workload and number of cameras.
// [RunSource] does that on a real source, and [RunConfigured] takes the workloads from a config file.
// [TimeStartup] measures the start of the daemon instead.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	// ringSize is the number of buffers of each camera, and so the number of different frames.
	ringSize = 4
	// warmUpFrames is how many frames of each camera run before the measurement starts.
	warmUpFrames = 20
	// pacedWarmUpFrames replaces that for a live camera on a GPU. Package poll needs so many frames to learn
	// when the next is due, and until then the dry run comes too early to help.
	pacedWarmUpFrames = 60
)

// bench holds checked options, and the frames or the source that all cases share. The options' size,
// format and rate are those that the cameras will have, as far as that is known.
type bench struct {
	Options
	// frames holds each frame's buffers in one piece. It is nil if there is a source.
	frames [][]byte
	source *capture.Config
	// codec is empty unless the source decodes a video.
	codec string
}

// newBench returns a bench with virtual cameras.
func newBench(options Options, withTags bool) (*bench, error) {
	format, err := pixfmt.Parse(cmp.Or(options.Format, DefaultFormat))
	if err != nil {
		return nil, usererr.Inputf("--format: %w", err)
	}
	options.Format = format.String()
	layout, err := pixfmt.NewLayout(format, options.Width, options.Height)
	if err != nil {
		return nil, usererr.Input(err)
	}
	if err := errors.Join(options.check(), options.checkVirtualRoute()); err != nil {
		return nil, usererr.Input(err)
	}

	frames, err := drawFrames(layout, options.Picture, withTags)
	if err != nil {
		return nil, err
	}
	return &bench{Options: options, frames: frames}, nil
}

// Run times each workload with each number of cameras. The cameras' frames are drawn
// before the measurement.
func Run(ctx context.Context, options Options) (Report, error) {
	chosen, err := options.chosenWorkloads()
	if err != nil {
		return Report{}, usererr.Input(err)
	}
	withTags := slices.ContainsFunc(chosen, func(w workload) bool {
		return w.tags
	})
	b, err := newBench(options, withTags)
	if err != nil {
		return Report{}, err
	}

	if options.SaveFrames != "" {
		if err := b.saveFrames(options.SaveFrames); err != nil {
			return Report{}, usererr.Inputf("--save-frames: %w", err)
		}
	}
	return b.measureAll(ctx, chosen)
}

func (b *bench) measureAll(ctx context.Context, chosen []workload) (Report, error) {
	if b.Threads > 0 {
		previous := runtime.GOMAXPROCS(b.Threads)
		defer runtime.GOMAXPROCS(previous)
	}

	report := Report{
		Width:   b.Width,
		Height:  b.Height,
		Codec:   b.codec,
		Format:  b.Format,
		FPS:     b.FPS,
		Threads: runtime.GOMAXPROCS(0),
	}
	if b.source != nil {
		report.Source = camera.Config(*b.source).PublicName()
	}
	for _, w := range chosen {
		for _, cameras := range b.Cameras {
			measured, err := b.measure(ctx, w, cameras)
			if err != nil {
				return Report{}, fmt.Errorf("%s: %w", w.name, err)
			}
			report.Backend = measured.backend
			if b.readsPipe() {
				report.Width = measured.rawSize.X
				report.Height = measured.rawSize.Y
			}
			// The source's mode was read without the GPU, whose decoder has a format of its own.
			if measured.Route == dmabuf.NVDEC {
				report.Format = nvdec.Format.String()
			}
			report.Cases = append(report.Cases, measured)
		}
	}
	if report.Backend != pipeline.CUDA {
		return report, nil
	}

	if err := b.measureGPU(&report); err != nil {
		return Report{}, err
	}
	return report, nil
}

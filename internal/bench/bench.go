// Package bench times the real pipeline against the floor that the bus sets.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/fault"
	"github.com/zerocam/zerocam/internal/pixfmt"
	"github.com/zerocam/zerocam/internal/virtual/demo"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	ringSize = 4
	// warmUp frames are run first and not counted.
	warmUp    = 20
	maxFrames = 10_000_000
)

// Options selects what is timed.
type Options struct {
	Width, Height, Frames int
	Backend               pipeline.Backend
	Memory                dmabuf.Route
	PlainLaunches         bool
	// Picture is a PNG or JPEG file to fill the frames with, in place of the demo scene.
	Picture string
	// Objects is timed in place of the other work, if it names a model.
	Objects kernels.ObjectsOptions
}

// Report holds the figures of one run. Times are in microseconds.
type Report struct {
	Backend pipeline.Backend `json:"backend"`
	GPU     string           `json:"gpu,omitempty"`
	Width   int              `json:"width"`
	Height  int              `json:"height"`
	Format  string           `json:"format"`
	Frames  int              `json:"frames"`
	// Floor is F, the median time of one DMA of the frame from pinned memory.
	Floor float64 `json:"floor_us,omitempty"`
	Cases []Case  `json:"cases"`
}

// Case holds the times from dequeue to done for one kind of work.
type Case struct {
	Name           string             `json:"name"`
	Route          dmabuf.Route       `json:"route"`
	Median         float64            `json:"p50_us"`
	P99            float64            `json:"p99_us"`
	Floors         float64            `json:"p50_over_floor,omitempty"`
	Stages         map[string]float64 `json:"stages_p50_us"`
	CPUCopiedBytes uint64             `json:"cpu_copied_bytes"`
	Detections     float64            `json:"detections_per_frame"`
}

type work struct {
	name                           string
	remap, motion, objects, pixels bool
}

var works = []work{
	{name: "remap", remap: true},
	{name: "remap+download", remap: true, pixels: true},
	{name: "remap+motion", remap: true, motion: true},
	{name: "objects", objects: true},
	{name: "remap+objects", remap: true, objects: true},
}

// Run times each kind of work, back to back, on a YUYV camera whose buffers are
// filled beforehand.
func Run(ctx context.Context, options Options) (Report, error) {
	layout, err := pixfmt.NewLayout(pixfmt.YUYV, options.Width, options.Height)
	if err != nil {
		return Report{}, fault.Input(err)
	}
	if options.Frames < 1 || options.Frames > maxFrames {
		return Report{}, fault.Inputf("the number of frames must be from 1 to %d", maxFrames)
	}
	draw, err := newPainter(layout, options.Picture)
	if err != nil {
		return Report{}, err
	}
	b := &bench{options, layout, draw}
	report := Report{Width: layout.Width, Height: layout.Height, Format: layout.Format.String(), Frames: options.Frames}
	for _, w := range works {
		if w.objects != (options.Objects.Model != "") {
			continue
		}
		if err := b.measure(ctx, w, &report); err != nil {
			return Report{}, fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return report, nil
}

type bench struct {
	Options
	layout pixfmt.Layout
	draw   func(n uint64, buffers [][]byte)
}

// paint draws a different frame into each slot, once.
func (b *bench) paint(n uint64, buffers [][]byte) error {
	if n < ringSize {
		b.draw(n, buffers)
	}
	return nil
}

func (b *bench) measure(ctx context.Context, w work, report *Report) (err error) {
	stages, err := b.stages(w)
	if err != nil {
		return err
	}
	p, err := pipeline.New(ctx, pipeline.Config{
		Backend: b.Backend, Frames: uint64(warmUp + b.Frames), PlainLaunches: b.PlainLaunches,
		Cameras: []pipeline.Camera{{Name: "bench", Stages: stages, Capture: capture.Config{
			Paint: b.paint, Width: b.Width, Height: b.Height, Format: b.layout.Format.String(), Buffers: ringSize, Memory: b.Memory,
		}}},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	times := &collector{stages: map[string][]time.Duration{}}
	output := pipeline.Output{Name: "bench", Sink: times}
	if w.pixels {
		output.Pixels = func(string, uint64) bool { return true }
	}
	if err := errors.Join(p.Run(ctx, output), ctx.Err()); err != nil {
		return err
	}
	stats := p.Stats().Cameras[0]
	if report.Backend = stats.Backend; stats.Backend == pipeline.CUDA && report.Floor == 0 {
		if report.GPU, report.Floor, err = b.floor(); err != nil {
			return err
		}
	}
	report.Cases = append(report.Cases, times.summary(w.name, stats, report.Floor))
	return nil
}

func (b *bench) stages(w work) (stages []kernels.Stage, err error) {
	add := func(stage kernels.Stage, stageErr error) {
		stages, err = append(stages, stage), errors.Join(err, stageErr)
	}
	if lens := demo.LensFor(b.Width, b.Height); w.remap {
		add(kernels.Remap(kernels.RemapOptions{
			Lens: &kernels.Lens{FX: lens.FX, FY: lens.FY, CX: lens.CX, CY: lens.CY, Distortion: lens.Distortion[:]},
		}))
	}
	if w.motion {
		add(kernels.Motion(kernels.MotionOptions{}))
	}
	if w.objects {
		add(kernels.Objects(b.Objects))
	}
	return stages, err
}

// collector is a sink that keeps each frame's times.
type collector struct {
	process []time.Duration
	stages  map[string][]time.Duration
	found   int
}

func (c *collector) Write(r *pipeline.Result) error {
	if r.Sequence >= warmUp {
		c.process, c.found = append(c.process, r.Latency.Process), c.found+len(r.Detections)
		for _, stage := range r.Latency.Stages {
			c.stages[stage.Name] = append(c.stages[stage.Name], stage.Time)
		}
	}
	return nil
}

func (c *collector) Close() error { return nil }

func (c *collector) summary(name string, stats pipeline.CameraStats, floor float64) Case {
	result := Case{
		Name: name, Route: stats.Route, Median: percentile(c.process, 50), P99: percentile(c.process, 99),
		Stages: map[string]float64{}, CPUCopiedBytes: stats.CPUCopiedBytes, Detections: float64(c.found) / float64(len(c.process)),
	}
	if floor > 0 {
		result.Floors = result.Median / floor
	}
	for stage, times := range c.stages {
		result.Stages[stage] = percentile(times, 50)
	}
	return result
}

// percentile returns the nearest rank, in microseconds.
func percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return float64(times[(len(times)*percent+99)/100-1]) / float64(time.Microsecond)
}

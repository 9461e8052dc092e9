package bench

import (
	"context"
	"errors"
	"image"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/pipeline"
)

// measure runs one case in a pipeline of its own.
func (b *bench) measure(ctx context.Context, w workload, cameras int) (_ Case, err error) {
	var running atomic.Bool
	config := pipeline.Config{Backend: b.Backend, PlainLaunches: b.PlainLaunches}
	if w.rig != nil {
		config.Cameras, config.Rigs, err = w.rig.newCopies(cameras, &running)
	} else {
		config.Cameras, err = b.newCameras(cameras, w, &running)
	}
	if err != nil {
		return Case{}, err
	}

	// What the previous case has left must not count as this one's memory.
	debug.FreeOSMemory()

	p, err := pipeline.New(ctx, config)
	if err != nil {
		return Case{}, err
	}
	defer func() {
		err = errors.Join(err, p.Close())
	}()

	runCtx, stop := context.WithCancel(ctx)
	windowTime := time.Duration(b.Seconds * float64(time.Second))
	times := newCollector(cameras, b.Frames*cameras, windowTime, stop)
	output := pipeline.Output{Name: "bench", Sink: times}
	for _, rig := range config.Rigs {
		output.Cameras = append(output.Cameras, rig.Name)
	}
	if w.download {
		output.Pixels = func(string, uint64) bool { return true }
	}

	var watcher sync.WaitGroup
	watcher.Go(func() {
		watchWarmUp(runCtx, p, times.warm, stop)
	})
	running.Store(true)
	runErr := p.Run(runCtx, output)
	stop()
	watcher.Wait()

	if err := errors.Join(runErr, ctx.Err()); err != nil {
		return Case{}, err
	}
	result, err := times.summary(w.name)
	first := p.Stats().Cameras[0]
	result.rawSize = image.Pt(first.RawWidth, first.RawHeight)
	return result, err
}

// watchWarmUp stops the run if a camera fails before all cameras have warmed up. Otherwise the
// measurement would wait for that camera forever.
func watchWarmUp(ctx context.Context, p *pipeline.Pipeline, warm <-chan struct{}, stop func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-warm:
			return
		case <-time.After(time.Second):
		}

		for _, camera := range p.Stats().Cameras {
			if camera.State == pipeline.Failed {
				stop()
			}
		}
	}
}

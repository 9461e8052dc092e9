package program

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// In the pause between a camera's frames, the driver's code and data leave the CPU's caches, and its
// first calls then take several times as long. A dry run makes those calls shortly before a frame is
// due, with almost no work for the GPU.

const (
	// dryRunBytes is how much a dry run uploads. More gains nothing.
	dryRunBytes = 4 << 10
	// staysWarmFor is how long after any camera's frame the driver needs no dry run.
	staysWarmFor = int64(2 * time.Millisecond)
)

// lastFrameBegan is when a program of this process last began a frame on a GPU, by [clock.Now].
var lastFrameBegan atomic.Int64

// dryRun has one of each kind of call that a frame makes.
type dryRun struct {
	source []byte
	target uint64
	kernel queueFunc
	graph  cuda.Graph // 0 if the program has no graphs

	// wasQueued is set once there has been a dry run. The program must then wait before it frees anything.
	wasQueued bool
	// err is the error of the last dry run, which the next frame reports.
	err error
}

func (p *Program) prepareDryRun() error {
	d := &p.replay.dryRun

	var err error
	d.source, _, err = p.gpu.AllocHost(dryRunBytes)
	if err != nil {
		return err
	}
	d.target, err = p.gpu.Alloc(dryRunBytes)
	if err != nil {
		return err
	}

	// A frame begins at step 0, so noting that step changes nothing.
	noteFirstStep := p.progressLaunch(0)
	d.kernel, err = noteFirstStep.prepare()
	if err != nil || !p.useGraphs {
		return err
	}
	d.graph, err = p.gpu.Capture(p.stream, func() error {
		return d.kernel(p.stream)
	})
	return err
}

// DryRun prepares the driver for a frame that is about to come. It does not wait for the GPU, so a GPU
// that is busy with other work cannot delay the frame's dequeue. It runs no stage, and does nothing on
// the CPU backend.
func (p *Program) DryRun() {
	if p.gpu == nil || clock.Now()-lastFrameBegan.Load() < staysWarmFor {
		return
	}

	d := &p.replay.dryRun
	d.wasQueued = true
	err := p.gpu.Do(p.queueDryRun)
	switch {
	case cuda.IsFatal(err):
		d.err = contextLost(err)
	case err != nil:
		d.err = fmt.Errorf("preparing the GPU for a frame: %w", err)
	}
}

func (p *Program) queueDryRun() error {
	d := &p.replay.dryRun
	if err := p.stream.Upload(d.target, d.source); err != nil {
		return err
	}
	if err := d.kernel(p.stream); err != nil {
		return err
	}
	if d.graph == 0 {
		return nil
	}
	return p.stream.Replay(d.graph)
}

// takeError returns the last dry run's error, only once.
func (d *dryRun) takeError() error {
	err := d.err
	d.err = nil
	return err
}

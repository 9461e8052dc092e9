package program

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/cuda"
)

// ErrBystander is wrapped by the error of a frame that could not start, as
// other work had already ruined the GPU's context.
var ErrBystander = errors.New("the GPU had already failed")

func bystander(err error) error { return fmt.Errorf("%w: %w", ErrBystander, err) }

func (p *Program) runOnGPU(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	atomic.StoreUint32(r.progress, 0)
	r.timed, r.downloaded = r.frames%p.timeEvery == 0, readback != nil
	if r.frames++; cuda.Ruined() != nil {
		return bystander(cuda.Ruined())
	}
	queueErr := p.queueFrame(slot, readback, pixels)
	// Even after a failure, earlier work may still be reading the slot.
	err := cmp.Or(queueErr, p.wait(), r.bands.wait(r.bands.returns(readback), queueErr != nil))
	if err != nil && (queueErr == nil || cuda.IsFatal(err)) && !errors.Is(err, ErrBystander) {
		return p.blame(err)
	}
	if err == nil && readback != nil {
		pixels.settle()
	}
	return err
}

// blame names the stage that the GPU was in. The call that happened to notice
// the fault says nothing about that.
func (p *Program) blame(err error) error {
	if cause, ok := errors.AsType[*cuda.Error](err); ok {
		err = cause
	}
	stage, custom := downloadName, false
	if index := int(atomic.LoadUint32(p.replay.progress)); index < len(p.steps) {
		stage, custom = p.steps[index].name, p.steps[index].custom
	}
	return &FaultError{stage, custom, stageError(stage, err)}
}

// FaultError is the error of a frame that was on the GPU when that failed.
type FaultError struct {
	Stage  string
	Custom bool // the stage runs a user's kernels
	error
}

func (e *FaultError) Unwrap() error { return e.error }

// queueFrame keeps the upload outside the graph: it starts at once, and the cost of
// launching the rest hides behind it.
func (p *Program) queueFrame(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	if err := p.queueArrival(slot, readback, pixels); cuda.IsFatal(err) {
		return bystander(err)
	} else if err != nil {
		return err
	}
	if err := p.queueSegments(r.variants[r.variantOf(slot)]); err != nil || readback == nil {
		return err
	}
	if r.bands.returns(readback) {
		return named(downloadName, p.mark(r.bands.down.Stream, r.done))
	}
	return cmp.Or(p.queueReadback(slot, readback, pixels), named(downloadName, p.mark(p.stream, r.done)))
}

// queueArrival queues the upload, and any bands that go with it.
func (p *Program) queueArrival(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	r.isWhole = readback != nil && readback.ofInput
	switch {
	case r.inPlace:
		return nil
	case r.bands.returns(readback):
		return p.queueBands(slot, r.bands.returning, pixels.target())
	case r.bands != nil && r.isWhole:
		return p.queueBands(slot, r.bands.whole, nil)
	case r.bands != nil:
		return p.queueBands(slot, r.bands.staying, nil)
	}
	upload := r.upload
	if r.isWhole {
		upload = r.wholeUpload
	}
	return named(uploadName, cmp.Or(p.mark(p.stream, r.start), upload.queue(p.stream, slot)))
}

// mark records an event if this frame is timed.
func (p *Program) mark(s cuda.Stream, e *cuda.Event) error {
	if !p.replay.timed {
		return nil
	}
	return s.Record(e)
}

func (p *Program) readEvents() (err error) {
	r := p.replay
	p.timings = p.timings[:0]
	span := func(name string, from, to *cuda.Event) {
		elapsed, spanErr := to.Since(from)
		p.timings, err = append(p.timings, Timing{name, max(elapsed, 0)}), cmp.Or(err, spanErr)
	}
	if !r.inPlace {
		span(uploadName, r.start, r.marks[0])
	}
	for i, s := range p.steps {
		if !s.skipped {
			span(s.name, r.marks[i], r.marks[i+1])
		}
	}
	if r.downloaded {
		span(downloadName, r.marks[len(p.steps)], r.done)
	}
	if cuda.IsFatal(err) {
		return bystander(err)
	}
	return err
}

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
	if err := p.stream.Record(r.start); cuda.IsFatal(err) {
		return bystander(err)
	} else if err != nil {
		return err
	}
	queueErr := p.queueFrame(slot, readback, pixels)
	// Even after a failure, earlier work may still be reading the slot.
	err := cmp.Or(queueErr, p.wait())
	if err != nil && (queueErr == nil || cuda.IsFatal(err)) {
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
	if index := int(atomic.LoadUint32(p.replay.progress)); index < len(p.steps) {
		return stageError(p.steps[index].name, err)
	}
	return stageError(downloadName, err)
}

func (p *Program) queueFrame(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	v := r.variants[r.variantOf(slot)]
	upload := r.upload
	if r.isWhole = r.alwaysWhole || readback != nil && readback.ofInput; r.isWhole {
		upload = r.wholeUpload
	}
	if err := upload.queue(p.stream, slot); err != nil {
		return err
	}
	// The upload is outside the graph: it starts at once, and the cost of
	// launching the rest hides behind it.
	err := p.queueSegments(v)
	if r.downloaded = readback != nil; err != nil || readback == nil {
		return err
	}
	return cmp.Or(p.queueReadback(slot, readback, pixels), downloadError(p.stream.Record(r.done)))
}

func (p *Program) readEvents() (err error) {
	r := p.replay
	p.timings = p.timings[:0]
	span := func(name string, from, to *cuda.Event) {
		elapsed, spanErr := to.Since(from)
		p.timings, err = append(p.timings, Timing{name, elapsed}), cmp.Or(err, spanErr)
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

package program

import (
	"cmp"
	"errors"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// runOnGPU queues all of a frame's work and waits for it.
func (p *Program) runOnGPU(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	defer r.copies.endFrame()
	atomic.StoreUint32(r.currentStep, 0)
	p.selectSlot(slot)
	r.timed = p.timesNextFrame()
	r.downloaded = readback != nil
	r.frames++
	if err := cuda.FatalError(); err != nil {
		return contextLost(err)
	}

	queueErr := p.queueFrame(slot, readback, pixels)
	p.warmUpReports()

	// Wait even after a failure, because work that was queued before it may still read the slot.
	waitErr := p.wait()
	var bandsErr error
	if r.bands != nil {
		bandsErr = r.bands.wait(readback, queueErr != nil)
	}

	err := cmp.Or(queueErr, waitErr, bandsErr)
	switch {
	case err == nil:
		if readback != nil {
			pixels.finishDownload()
		}
		return nil
	case errors.Is(err, ErrContextLost):
		return err
	case queueErr == nil || cuda.IsFatal(err):
		return p.faultError(err)
	}
	return err
}

// queueFrame queues the upload, the stages, the readback and the copies.
//
// The upload, and a first kernel that runs in bands, are not part of the graph. They start at once,
// and the time that it takes to launch the graph is hidden behind them.
func (p *Program) queueFrame(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay

	err := p.queueUpload(slot, readback, pixels)
	if cuda.IsFatal(err) {
		// None of this frame's kernels has run yet, so other work caused the fault.
		return contextLost(err)
	}
	if err != nil {
		return err
	}

	for _, s := range r.variants[r.variantOf(slot)].segments {
		if err := p.queueSegment(s); err != nil {
			return err
		}
	}

	if err := p.queueDeferredEarly(slot, readback); err != nil {
		return err
	}
	if err := p.queueDownload(slot, readback, pixels); err != nil {
		return err
	}
	return stageError(shareName, p.queueCopies(slot))
}

// queueDownload queues the readback, unless that is nil.
func (p *Program) queueDownload(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	if readback == nil {
		return nil
	}
	if r.bands.canDownload(readback) {
		// The bands have already queued the download, on their own stream.
		return stageError(downloadName, p.recordIfTimed(r.bands.download.Stream, r.done))
	}
	if err := p.queueReadback(slot, readback, pixels); err != nil {
		return err
	}
	return stageError(downloadName, p.recordIfTimed(p.stream, r.done))
}

// queueUpload queues the upload, together with the first kernel if that runs in bands.
func (p *Program) queueUpload(slot int, readback *Readback, pixels *Pixels) error {
	r := p.replay
	r.wholeFrameUploaded = (readback != nil && readback.ofInput) || r.copies.needInput()

	switch {
	case r.inPlace:
		return nil
	case r.bands.canDownload(readback):
		return p.queueBands(slot, r.bands.withDownload, pixels.downloadTarget())
	case r.bands != nil && r.wholeFrameUploaded:
		return p.queueBands(slot, r.bands.wholeFrame, nil)
	case r.bands != nil:
		return p.queueBands(slot, r.bands.withoutDownload, nil)
	}

	if !r.startRecorded {
		if err := p.recordIfTimed(p.stream, r.start); err != nil {
			return stageError(uploadName, err)
		}
	}
	r.startRecorded = false

	for _, in := range p.inputs {
		if err := p.dueUpload(in).queue(p.stream, in.slot); err != nil {
			return stageError(uploadName, err)
		}
	}
	return nil
}

// dueUpload returns what has yet to be uploaded of a camera's current frame.
func (p *Program) dueUpload(in *input) upload {
	needsWholeFrame := p.replay.wholeFrameUploaded && in == p.firstInput()
	switch {
	case needsWholeFrame && !in.stagesReadWholeFrame:
		return in.wholeUpload
	case in.uploadStarted:
		return nil
	case needsWholeFrame:
		return in.wholeUpload
	}
	return in.upload
}

// uploadError describes the failure of an upload that no kernel of this program has run before.
func uploadError(err error) error {
	if cuda.IsFatal(err) {
		return contextLost(err)
	}
	return stageError(uploadName, err)
}

// wait returns when the stream's work is done. All waits of a frame go through it.
func (p *Program) wait() error {
	return p.waiter.Wait()
}

func (p *Program) queueAndWait(queue queueFunc) error {
	return p.gpu.Do(func() error {
		if err := queue(p.stream); err != nil {
			return err
		}
		return p.wait()
	})
}

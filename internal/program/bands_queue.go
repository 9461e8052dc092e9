package program

import (
	"cmp"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// canDownload reports whether a readback is exactly the first kernel's output, so that the bands
// can download it. b and readback may be nil.
func (b *bands) canDownload(readback *Readback) bool {
	if b == nil || readback == nil {
		return false
	}
	return len(readback.step.launches) == 0 && len(readback.Tensors) == 0 && readback.buffers[0] == b.output
}

// queueBands queues the upload and the first kernel. It also downloads the kernel's output to
// target, unless that is nil.
func (p *Program) queueBands(slot int, all []band, target []byte) error {
	// A single band overlaps nothing, so it needs no second stream.
	uploadStream := p.replay.bands.upload.Stream
	if len(all) == 1 {
		uploadStream = p.stream
	}

	if err := p.recordIfTimed(uploadStream, p.replay.start); err != nil {
		return stageError(uploadName, err)
	}
	if err := p.queueBandUpload(uploadStream, slot, all, 0); err != nil {
		return stageError(uploadName, err)
	}

	// A fault is blamed on the kernel's step, which does far more than a measurement.
	step := p.replay.bands.step
	atomic.StoreUint32(p.replay.currentStep, uint32(step))
	if err := p.queueMeasurement(slot); err != nil {
		return stageError(p.steps[0].name, err)
	}

	for i := range all {
		// The next upload is queued first, so that the bus does not idle during the other calls.
		if i+1 < len(all) {
			if err := p.queueBandUpload(uploadStream, slot, all, i+1); err != nil {
				return stageError(uploadName, err)
			}
		}
		if err := p.queueBandKernel(&all[i], uploadStream); err != nil {
			return stageError(p.steps[step].name, err)
		}
		if target == nil {
			continue
		}
		if err := p.queueBandDownload(&all[i], target); err != nil {
			return stageError(downloadName, err)
		}
	}
	return nil
}

func (p *Program) queueBandUpload(stream cuda.Stream, slot int, all []band, index int) error {
	if err := all[index].upload.queue(stream, slot); err != nil {
		return err
	}

	if index == len(all)-1 {
		if err := p.recordIfTimed(stream, p.replay.marks[0]); err != nil {
			return err
		}
	}

	if stream == p.stream {
		return nil
	}
	return stream.Record(all[index].uploaded)
}

func (p *Program) queueBandKernel(b *band, uploadStream cuda.Stream) error {
	if uploadStream != p.stream {
		if err := p.stream.WaitFor(b.uploaded); err != nil {
			return err
		}
	}
	return b.kernel(p.stream)
}

func (p *Program) queueBandDownload(b *band, target []byte) error {
	if err := p.stream.Record(b.computed); err != nil {
		return err
	}

	stream := p.replay.bands.download
	if err := stream.WaitFor(b.computed); err != nil {
		return err
	}

	source := p.replay.bands.output.device + uint64(b.firstByte)
	return stream.Download(target[b.firstByte:b.endByte], source)
}

// wait waits for the side streams, after the frame's own stream has finished. That stream has
// already waited for the uploads, unless queueing failed halfway.
func (b *bands) wait(readback *Readback, queueFailed bool) error {
	if queueFailed {
		uploadErr := b.upload.waiter.Wait()
		downloadErr := b.download.waiter.Wait()
		return cmp.Or(uploadErr, downloadErr)
	}

	if b.canDownload(readback) {
		return b.download.waiter.Wait()
	}
	return nil
}

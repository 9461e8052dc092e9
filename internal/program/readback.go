package program

import (
	"cmp"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// Readback copies one view of a frame to the host, for the frames that need it. It is valid as long
// as its program.
type Readback struct {
	// Layout describes the image. Sizes holds the sizes of its buffers, which arrive one after
	// another in [Pixels].
	Layout pixfmt.Layout
	Sizes  []int
	// Tensors lists what follows the image.
	Tensors []AttachedTensor

	// ofInput is set if making the view reads the camera's own image.
	ofInput bool
	// needsDeferred is set if the view is made from the image that the deferred work leaves.
	needsDeferred bool

	step    *step
	buffers []*Buffer
	// variants has the tasks for each variant of the program, on the CUDA backend.
	variants [][]task
}

// NewReadback prepares to read the program's input or output, after some stages such as a resize.
func (p *Program) NewReadback(from Image, stages ...Stage) (*Readback, error) {
	s, image, err := p.buildStep(downloadName, from, stages...)
	if err != nil {
		return nil, err
	}

	needsDeferred := p.deferred.step != nil && from.Buffers[0] == p.output.Buffers[0]
	r := &Readback{
		Layout:        image.Layout,
		Sizes:         pixfmt.BufferSizes(image.Layout),
		ofInput:       p.inputOf(from) == p.firstInput() || (needsDeferred && p.deferred.readsInput),
		needsDeferred: needsDeferred,
		step:          s,
		buffers:       image.Buffers,
	}
	if image.EncodedBytes > 0 {
		r.Sizes = []int{image.EncodedBytes}
	}
	if p.gpu == nil {
		return r, nil
	}

	r.variants, err = p.prepareVariantTasks(len(p.steps), s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// prepareVariantTasks packs the launches of a step that is outside the segments, for each variant.
func (p *Program) prepareVariantTasks(index int, s *step) ([][]task, error) {
	var variants [][]task
	for _, v := range p.replay.variants {
		tasks, err := p.prepareTasks(v, index, s)
		if err != nil {
			return nil, err
		}
		variants = append(variants, tasks)
	}
	return variants, nil
}

// Size returns how many bytes the image and its tensors take.
func (r *Readback) Size() int {
	if len(r.Tensors) > 0 {
		last := r.Tensors[len(r.Tensors)-1]
		return last.Offset + last.Bytes()
	}
	total := 0
	for _, size := range r.Sizes {
		total += size
	}
	return total
}

// Read fills pixels from the frame that was run last. The caller must still hold that frame's slot,
// and the pixels that it gave to Run.
func (p *Program) Read(slot int, r *Readback, pixels *Pixels) error {
	if p.gpu == nil {
		return p.readOnCPU(r, pixels)
	}
	return p.gpu.Do(func() error {
		return p.readOnGPU(slot, r, pixels)
	})
}

func (p *Program) readOnGPU(slot int, r *Readback, pixels *Pixels) error {
	err := p.runLate(slot, r.ofInput, func() error {
		if p.isDeferredFor(r) {
			if err := p.queueDeferred(slot); err != nil {
				return err
			}
		}
		return p.queueReadback(slot, r, pixels)
	})
	if err != nil {
		return err
	}

	pixels.finishDownload()
	return nil
}

// runLate queues more work for the frame that was run last, and waits for it.
func (p *Program) runLate(slot int, readsInput bool, queue func() error) error {
	atomic.StoreUint32(p.replay.currentStep, uint32(len(p.steps)))
	p.selectSlot(slot)

	var queueErr error
	if readsInput {
		queueErr = p.completeUpload(slot)
	}
	if queueErr == nil {
		queueErr = queue()
	}

	// Wait even after a failure, because work that was queued before it may still read the slot.
	waitErr := stageError(downloadName, p.wait())
	err := cmp.Or(queueErr, waitErr)
	if cuda.IsFatal(err) {
		// Late work runs no user's kernel, so another camera caused the fault.
		return contextLost(err)
	}
	return err
}

// completeUpload uploads the whole frame, unless that has been done.
func (p *Program) completeUpload(slot int) error {
	in := p.firstInput()
	if p.replay.wholeFrameUploaded || in.stagesReadWholeFrame {
		return nil
	}

	p.replay.wholeFrameUploaded = true
	return stageError(uploadName, in.wholeUpload.queue(p.stream, slot))
}

func (p *Program) queueReadback(slot int, r *Readback, pixels *Pixels) error {
	if err := p.queueTasks(r.variants[p.replay.variantOf(slot)], nil); err != nil {
		return err
	}

	target := pixels.downloadTarget()
	for i, source := range r.buffers {
		size := r.Sizes[i]
		if err := p.stream.Download(target[:size], source.Device()); err != nil {
			return stageError(downloadName, err)
		}
		target = target[size:]
	}
	for _, t := range r.Tensors {
		if err := p.stream.Download(pixels.downloadTarget()[t.Offset:][:t.Bytes()], t.Buffer.Device()); err != nil {
			return stageError(downloadName, err)
		}
	}
	return nil
}

func (p *Program) readOnCPU(r *Readback, pixels *Pixels) error {
	if p.isDeferredFor(r) {
		if err := p.runDeferred(); err != nil {
			return err
		}
	}

	r.copyTensors(pixels)
	if len(r.step.runs) > 0 {
		r.buffers[0].host = pixels.Bytes
		return r.step.run()
	}

	target := pixels.Bytes
	for i, buffer := range r.buffers {
		copied := copy(target, buffer.host[:r.Sizes[i]])
		target = target[copied:]
	}
	return nil
}

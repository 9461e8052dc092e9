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

	// ofInput is set if the view is made from the camera's own image.
	ofInput bool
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

	r := &Readback{
		Layout:  image.Layout,
		Sizes:   pixfmt.BufferSizes(image.Layout),
		ofInput: p.inputOf(from) == p.firstInput(),
		step:    s,
		buffers: image.Buffers,
	}
	if p.gpu == nil {
		return r, nil
	}

	for _, v := range p.replay.variants {
		tasks, err := p.prepareTasks(v, len(p.steps), s)
		if err != nil {
			return nil, err
		}
		r.variants = append(r.variants, tasks)
	}
	return r, nil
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
	atomic.StoreUint32(p.replay.currentStep, uint32(len(p.steps)))
	p.selectSlot(slot)

	queueErr := p.completeUpload(slot, r)
	if queueErr == nil {
		queueErr = p.queueReadback(slot, r, pixels)
	}

	// Wait even after a failure, because work that was queued before it may still read the slot.
	waitErr := stageError(downloadName, p.wait())
	err := cmp.Or(queueErr, waitErr)
	if cuda.IsFatal(err) {
		// A readback runs no user's kernel, so another camera caused the fault.
		return contextLost(err)
	}
	if err != nil {
		return err
	}

	pixels.finishDownload()
	return nil
}

// completeUpload uploads the whole frame if a readback needs more of it than the stages did.
func (p *Program) completeUpload(slot int, r *Readback) error {
	in := p.firstInput()
	if !r.ofInput || p.replay.wholeFrameUploaded || in.stagesReadWholeFrame {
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

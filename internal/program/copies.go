package program

import "github.com/zerocam/zerocam/internal/sys/cuda"

// copies describes the GPU memory that gets a copy of a frame's output, for other processes to read.
type copies struct {
	readback *Readback
	// targets holds the addresses for the next frame.
	targets []uint64
	// made is set if the last frame was copied.
	made bool

	// The events time the copies.
	start *cuda.Event
	done  *cuda.Event
}

// GPU returns the index of the program's GPU. It must have one.
func (p *Program) GPU() int {
	return p.gpu.Index()
}

// CopyNextFrame makes the next Run copy an image to GPU memory at an address, as part of the frame's
// work. It may be called for several addresses, but always with the same readback, of an RGB image.
func (p *Program) CopyNextFrame(r *Readback, address uint64) {
	c := &p.replay.copies
	c.readback = r
	c.targets = append(c.targets, address)
}

// needInput reports whether the next frame's copies are made from the camera's own image.
func (c *copies) needInput() bool {
	return len(c.targets) > 0 && c.readback.ofInput
}

// endFrame forgets the targets of the frame that has just run.
func (c *copies) endFrame() {
	c.made = len(c.targets) > 0
	c.targets = c.targets[:0]
}

// queueCopies queues the copies, after the stages.
func (p *Program) queueCopies(slot int) error {
	c := &p.replay.copies
	if len(c.targets) == 0 {
		return nil
	}
	if err := p.recordIfTimed(p.stream, c.start); err != nil {
		return err
	}

	if err := p.queueTasks(c.readback.variants[p.replay.variantOf(slot)], nil); err != nil {
		return err
	}
	for _, target := range c.targets {
		if err := p.stream.Copy(target, c.readback.buffers[0].Device(), c.readback.Sizes[0]); err != nil {
			return err
		}
		for _, t := range c.readback.Tensors {
			if err := p.stream.Copy(target+uint64(t.Offset), t.Buffer.Device(), t.Bytes()); err != nil {
				return err
			}
		}
	}
	return p.recordIfTimed(p.stream, c.done)
}

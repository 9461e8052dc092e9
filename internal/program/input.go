package program

import (
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
)

// input is one camera whose frames a program reads. Only a rig's program has more than one.
type input struct {
	name string
	// slots holds the buffers of each slot of the camera's ring, and slot is that of the current frame.
	slots [][]*framebuf.Buffer
	slot  int
	image Image

	// The other fields are for the CUDA backend.

	// inPlace is set if kernels read the camera's buffers directly, as on an integrated GPU. Otherwise
	// they read an uploaded copy of the frame.
	inPlace bool
	// upload copies what the stages read, and wholeUpload copies the whole frame.
	upload      upload
	wholeUpload upload
	// stagesReadWholeFrame is set if the two are the same.
	stagesReadWholeFrame bool
	// uploadStarted is set if [Program.StartUpload] has been called for the current frame.
	uploadStarted bool
}

func newInput(name string, layout pixfmt.Layout, slots [][]*framebuf.Buffer) *input {
	in := &input{name: name, slots: slots, image: Image{Layout: layout}}
	for range slots[0] {
		in.image.Buffers = append(in.image.Buffers, new(Buffer))
	}
	return in
}

// firstInput returns the only camera, or the first camera of a rig.
func (p *Program) firstInput() *input {
	return p.inputs[0]
}

// inputOf returns the camera whose own image this is, or nil if a stage has made the image.
func (p *Program) inputOf(image Image) *input {
	for _, in := range p.inputs {
		if image.Buffers[0] == in.image.Buffers[0] {
			return in
		}
	}
	return nil
}

// allBuffers reports whether a condition holds for every buffer of the ring.
func (in *input) allBuffers(condition func(*framebuf.Buffer) bool) bool {
	for _, slot := range in.slots {
		for _, buffer := range slot {
			if !condition(buffer) {
				return false
			}
		}
	}
	return true
}

func (in *input) canReadInPlace() bool {
	return in.allBuffers(func(b *framebuf.Buffer) bool { return b.DevicePointer() != 0 })
}

// owns reports whether a buffer is one of the camera's image, or a part of one.
func (in *input) owns(buffer *Buffer) bool {
	if buffer != nil && buffer.whole != nil {
		return in.owns(buffer.whole)
	}
	return slices.Contains(in.image.Buffers, buffer)
}

// useSlotOnCPU gives the image the memory of the current slot.
func (in *input) useSlotOnCPU() {
	for i, buffer := range in.slots[in.slot] {
		in.image.Buffers[i].host = buffer.Bytes()
	}
}

// useSlotOnGPU gives the image the addresses of the current slot, if kernels read that in place.
func (in *input) useSlotOnGPU() {
	if !in.inPlace {
		return
	}
	for i, buffer := range in.slots[in.slot] {
		in.image.Buffers[i].device = buffer.DevicePointer()
	}
}

// selectSlot makes the first camera's image stand for the frame in a slot, on the CUDA backend.
func (p *Program) selectSlot(slot int) {
	p.firstInput().slot = slot
	p.firstInput().useSlotOnGPU()
}

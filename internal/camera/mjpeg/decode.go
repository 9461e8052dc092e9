package mjpeg

import (
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
)

// Decode decodes one JPEG into a slot.
func (d *jpegDecoder) Decode(slot int, coded []byte) (decoder.Decoded, error) {
	if d.cuda != nil {
		return d.decodeWithCUDA(slot, coded)
	}
	if err := d.parse(coded); err != nil {
		return decoder.Decoded{}, corrupt(err)
	}

	// libjpeg-turbo writes the planes as the JPEG has them. Only Go's decoder can resample them.
	buffers := d.slots[slot]
	var err error
	if d.turbo != nil && d.fitsLayout() {
		err = d.decodeWithTurbo(buffers)
	} else {
		err = d.decodeInGo(func(buffer int) []byte { return buffers[buffer].Bytes() })
	}
	if err != nil {
		return decoder.Decoded{}, err
	}
	return decoder.Decoded{Coded: d.jpeg.Stored(), Copied: d.bytesForGPU()}, nil
}

// parse reads a frame's headers into d.jpeg, and compares them with those of the first frame.
func (d *jpegDecoder) parse(coded []byte) error {
	if _, err := d.jpeg.ParseJPEG(coded); err != nil {
		return err
	}

	// With another size, libjpeg-turbo would write beyond the slot.
	if d.jpeg.Width != d.layout.Width || d.jpeg.Height != d.layout.Height {
		return fmt.Errorf("it is %dx%d, and the first was %dx%d",
			d.jpeg.Width, d.jpeg.Height, d.layout.Width, d.layout.Height)
	}

	if d.jpeg.Format() != d.layout.Format && !d.warnedOfSampling {
		d.warnedOfSampling = true
		d.options.Log.Warn("the CPU converts the frames that are sampled otherwise than the first, to its sampling",
			zap.Stringer("first", d.layout.Format),
			zap.Stringer("now", d.jpeg.Format()))
	}
	return nil
}

// fitsLayout reports whether the parsed frame has the same planes as the slots.
func (d *jpegDecoder) fitsLayout() bool {
	return d.jpeg.Planar && d.jpeg.Format() == d.layout.Format
}

// bytesForGPU returns how many bytes the CPU writes for the GPU if it decodes a frame.
func (d *jpegDecoder) bytesForGPU() int {
	if d.route == dmabuf.CPU {
		return 0
	}
	total := 0
	for _, size := range d.bufferSizes {
		total += size
	}
	return total
}

func (d *jpegDecoder) decodeWithTurbo(buffers []*framebuf.Buffer) error {
	var planes [pixfmt.MaxPlanes][]byte
	var strides [pixfmt.MaxPlanes]int
	for i, plane := range d.layout.Planes {
		if plane.Stride != 0 {
			planes[i] = buffers[plane.Buffer].Bytes()[plane.Offset:]
			strides[i] = plane.Stride
		}
	}

	data := d.jpeg.Repaired(&d.scratch)
	unread, err := d.turbo.Decode(data, d.layout.Width, d.layout.Height, planes, strides)
	if err != nil {
		return corrupt(err)
	}
	surplus := imagefile.Surplus(data[:len(data)-len(imagefile.JPEGEnd)], unread)
	if !d.surplus.admit(surplus, len(data)) {
		return corrupt(fmt.Errorf("it has %d bytes more than its blocks take", surplus))
	}
	return nil
}

// corrupt marks an error as the fault of one frame. It leaves out the remedy after the semicolon,
// which is advice for someone who has a damaged file.
func corrupt(cause error) error {
	problem, _, _ := strings.Cut(cause.Error(), "; ")
	return fmt.Errorf("%w: %s", decoder.ErrCorrupt, problem)
}

package mjpeg

import (
	"bytes"
	"errors"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/camera/mjpeg/cudajpeg"
	"github.com/zerocam/zerocam/internal/framebuf"
)

// This file has the route [dmabuf.CUDAJPEG].

// chromaState implements [decoder.ChromaDeferrer].
type chromaState struct {
	canDefer bool
	// These describe the last frame.
	isMissing bool
	wasWanted bool
}

// openCUDA sets up zerocam's own decoder. It holds nothing if it fails.
func (d *jpegDecoder) openCUDA(first []byte) error {
	own, err := cudajpeg.New(d.jpeg.Stored(), cudajpeg.Options{
		GPU:          d.options.GPU,
		Block:        d.options.Block,
		AdmitSurplus: d.surplus.admit,
	})
	if errors.Is(err, cudajpeg.ErrDamaged) {
		return corrupt(err)
	}
	if err != nil {
		return err
	}

	d.cuda = own
	d.route = dmabuf.CUDAJPEG
	return d.allocateAndTry(dmabuf.CUDAJPEG, first)
}

// decodeWithCUDA is Decode on this route. The CPU parses the whole frame only if the GPU has refused it.
func (d *jpegDecoder) decodeWithCUDA(slot int, coded []byte) (decoder.Decoded, error) {
	target := d.targetOf(slot)
	// Adding the chroma later costs a second wait, so a sink that wants every frame gets it at once.
	target.LumaOnly = d.chroma.canDefer && !d.chroma.wasWanted
	d.chroma.wasWanted = false
	d.chroma.isMissing = false

	trimmed, err := d.cuda.Decode(coded, target)
	if errors.Is(err, cudajpeg.ErrDamaged) || errors.Is(err, cudajpeg.ErrUnsupported) {
		if err := d.parse(coded); err != nil {
			return decoder.Decoded{}, corrupt(err)
		}
		// Parsing can find the end of a frame that has no end marker and is followed by junk.
		if !bytes.HasPrefix(coded, d.jpeg.Stored()) {
			trimmed, err = d.cuda.Decode(d.jpeg.Stored(), target)
		}
	}

	switch {
	case errors.Is(err, cudajpeg.ErrDamaged):
		return decoder.Decoded{}, corrupt(err)
	case errors.Is(err, cudajpeg.ErrUnsupported):
		return d.decodeUnsupported(slot, err)
	case err != nil:
		return decoder.Decoded{}, err
	}
	d.chroma.isMissing = target.LumaOnly
	return decoder.Decoded{Coded: trimmed}, nil
}

// targetOf returns where the planes of a slot are on the GPU.
func (d *jpegDecoder) targetOf(slot int) cudajpeg.Target {
	var target cudajpeg.Target
	for i, plane := range d.layout.Planes {
		if plane.Stride != 0 {
			target.Planes[i] = d.slots[slot][plane.Buffer].DevicePointer() + uint64(plane.Offset)
			target.Strides[i] = plane.Stride
		}
	}
	return target
}

// decodeUnsupported has the CPU decode the parsed frame, which the GPU could not take.
func (d *jpegDecoder) decodeUnsupported(slot int, cause error) (decoder.Decoded, error) {
	if d.options.RequireGPU {
		return decoder.Decoded{}, corrupt(cause)
	}
	if err := d.decodeAndUpload(d.slots[slot]); err != nil {
		return decoder.Decoded{}, err
	}

	// parse has its own warning for a frame with another sampling.
	if d.fitsLayout() && !d.warnedOfUnsupported {
		d.warnedOfUnsupported = true
		d.options.Log.Warn("the CPU decodes the frames that the GPU cannot take", zap.Error(cause))
	}
	return decoder.Decoded{Coded: d.jpeg.Stored(), Copied: d.bytesForGPU()}, nil
}

// decodeAndUpload decodes on the CPU into slots that lie in the GPU's memory.
func (d *jpegDecoder) decodeAndUpload(buffers []*framebuf.Buffer) error {
	if d.staging == nil {
		for _, size := range d.bufferSizes {
			d.staging = append(d.staging, make([]byte, size))
		}
	}

	err := d.decodeInGo(func(buffer int) []byte { return d.staging[buffer] })
	if err != nil {
		return err
	}
	for i, buffer := range buffers {
		if err := d.cuda.Upload(buffer.DevicePointer(), d.staging[i]); err != nil {
			return err
		}
	}
	return nil
}

// DeferChroma has an effect only on this route.
func (d *jpegDecoder) DeferChroma() {
	d.chroma.canDefer = true
}

// CompleteChroma writes the planes that the last frame lacks.
func (d *jpegDecoder) CompleteChroma() error {
	d.chroma.wasWanted = true
	if !d.chroma.isMissing {
		return nil
	}
	d.chroma.isMissing = false
	return d.cuda.DecodeChroma()
}

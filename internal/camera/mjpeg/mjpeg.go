// Package mjpeg decodes a camera's JPEG frames into planar YUV for the kernels. It uses zerocam's own
// decoder on the GPU if it can, else libjpeg-turbo, else Go's decoder.
//
// [New] makes that choice, and decode.go has the work for each frame.
package mjpeg

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/camera/mjpeg/cudajpeg"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/turbojpeg"
)

// blockSize is the side of JPEG's largest block of pixels, the MCU of 4:2:0.
const blockSize = 16

// newTurbo is a variable so that tests can hide the library.
var newTurbo = turbojpeg.New

// jpegDecoder implements [decoder.Decoder].
type jpegDecoder struct {
	options decoder.Options

	layout      pixfmt.Layout
	bufferSizes []int // of the buffers of one slot
	route       dmabuf.Route
	pool        *framebuf.Pool
	slots       [][]*framebuf.Buffer

	// At most one of these is set. With none, Go's decoder does all the work.
	cuda  *cudajpeg.Decoder
	turbo *turbojpeg.Decoder

	jpeg                imagefile.Encoded // the frame that is being decoded
	scratch             []byte            // for a frame that needs the standard Huffman tables added
	staging             [][]byte          // for the pixels of a frame that the GPU cannot take
	chroma              chromaState
	surplus             surplusHistory
	warnedOfSampling    bool
	warnedOfUnsupported bool
}

// New returns a decoder for frames like the first, which it has decoded into slot 0.
func New(first []byte, options decoder.Options) (decoder.Decoder, error) {
	d := &jpegDecoder{options: options}
	if _, err := d.jpeg.ParseJPEG(first); err != nil {
		return nil, corrupt(err)
	}
	if err := d.chooseLayout(); err != nil {
		return nil, err
	}

	cpuRoute := options.Route
	var gpuErr error
	if options.Route != dmabuf.CPU && options.Route != dmabuf.Copy {
		gpuErr = d.openCUDA(first)
		if gpuErr == nil {
			return d, nil
		}
		// libjpeg-turbo overlooks some damage, and one such frame must not keep a camera off the GPU.
		if errors.Is(gpuErr, decoder.ErrCorrupt) || cuda.IsFatal(gpuErr) {
			return nil, gpuErr
		}
		cpuRoute = dmabuf.Copy
	}

	// The CPU gets a try even if it is ruled out. If it fails too, the fault lies with the frame and
	// not with the GPU, and the camera should go on to its next frame.
	if err := d.openOnCPU(cpuRoute, first); err != nil {
		return nil, err
	}
	if options.RequireGPU {
		err := fmt.Errorf("zero copy is required, which rules out decoding MJPEG on the CPU: %s; "+
			"choose an uncompressed format, or set zero_copy: prefer", gpuErr.Error())
		return nil, errors.Join(err, d.Close())
	}

	d.logCPUDecoder(gpuErr)
	return d, nil
}

// chooseLayout lays out the decoded frames like the parsed one. It leaves room for whole blocks,
// because the decoders round an odd size up.
func (d *jpegDecoder) chooseLayout() error {
	layout, err := pixfmt.NewLayout(d.jpeg.Format(), wholeBlocks(d.jpeg.Width), wholeBlocks(d.jpeg.Height))
	if err != nil {
		return err
	}
	d.bufferSizes = pixfmt.BufferSizes(layout)

	layout.Width = d.jpeg.Width
	layout.Height = d.jpeg.Height
	layout.Range = pixfmt.Full
	d.layout = layout
	return nil
}

// wholeBlocks rounds a number of pixels up to a multiple of blockSize.
func wholeBlocks(pixels int) int {
	return (pixels + blockSize - 1) / blockSize * blockSize
}

// openOnCPU sets up decoding on the CPU, for the route CPU or Copy. It holds nothing if it fails.
func (d *jpegDecoder) openOnCPU(route dmabuf.Route, first []byte) error {
	// The library is optional, and logCPUDecoder says if it is missing.
	d.turbo, _ = newTurbo()

	d.route = route
	if route == dmabuf.Copy {
		// Decoding into pinned memory is the one copy. The GPU uploads from there.
		return d.allocateAndTry(dmabuf.Pinned, first)
	}
	return d.allocateAndTry(route, first)
}

// allocateAndTry allocates the slots and decodes the first frame. It closes d if either fails.
func (d *jpegDecoder) allocateAndTry(memory dmabuf.Route, first []byte) error {
	if err := d.allocateSlots(memory); err != nil {
		return errors.Join(err, d.Close())
	}
	if _, err := d.Decode(0, first); err != nil {
		return errors.Join(err, d.Close())
	}
	return nil
}

func (d *jpegDecoder) allocateSlots(memory dmabuf.Route) error {
	pool, err := framebuf.NewPool(memory, d.options.GPU)
	if err != nil {
		return err
	}
	d.pool = pool

	d.slots = make([][]*framebuf.Buffer, d.options.Slots)
	for slot := range d.slots {
		for _, size := range d.bufferSizes {
			buffer, err := pool.Allocate(size)
			if err != nil {
				return err
			}
			d.slots[slot] = append(d.slots[slot], buffer)
		}
	}
	return nil
}

// logCPUDecoder says which decoder the CPU uses. Where there is a GPU that is a warning, which
// includes why the GPU was passed over.
func (d *jpegDecoder) logCPUDecoder(gpuErr error) {
	message := "the CPU decodes each frame, with libjpeg-turbo"
	if d.turbo == nil {
		message = "the CPU decodes each frame, with Go's decoder; " +
			"libturbojpeg.so.0 would be several times faster (the package libturbojpeg0, on Ubuntu libturbojpeg)"
	}

	if d.route == dmabuf.Copy {
		d.options.Log.Warn(message, zap.NamedError(string(dmabuf.CUDAJPEG), gpuErr))
		return
	}
	d.options.Log.Info(message)
}

// Output describes the decoded frames.
func (d *jpegDecoder) Output() decoder.Output {
	return decoder.Output{
		Layout: d.layout,
		Route:  d.route,
		Slots:  d.slots,
	}
}

// Close frees the slots and the decoder.
func (d *jpegDecoder) Close() error {
	var errs []error
	if d.cuda != nil {
		errs = append(errs, d.cuda.Close())
		d.cuda = nil
	}
	if d.turbo != nil {
		errs = append(errs, d.turbo.Close())
		d.turbo = nil
	}
	if d.pool != nil {
		errs = append(errs, d.pool.Close())
		d.pool = nil
	}
	return errors.Join(errs...)
}

package nvjpeg

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// Encoder makes baseline 4:2:0 JPEGs on a CUDA stream of its own.
//
// The caller of [NewEncoder] owns it, calls Append for each image, and then Close. Only one
// goroutine at a time may use it.
type Encoder struct {
	// Closing gpu frees the stream, the handle, the state and the params.
	gpu    *cuda.Context
	stream cuda.Stream
	handle uintptr // nvjpegHandle_t
	state  uintptr // nvjpegEncoderState_t
	params uintptr // nvjpegEncoderParams_t

	// input is the device buffer that images are uploaded to. Device memory is freed by closing the
	// context that allocated it. So the buffer has its own context, and a larger one can replace
	// it.
	input        uint64
	inputSize    int
	inputContext *cuda.Context
}

// NewEncoder returns an encoder on a GPU, for a quality from 1 to 100. It returns [ErrAbsent] if
// the library is not installed.
func NewEncoder(gpu, quality int) (*Encoder, error) {
	context, err := cuda.Open(gpu)
	if err != nil {
		return nil, err
	}

	e := &Encoder{gpu: context}
	err = context.Do(func() error { return e.setUp(quality) })
	if err != nil {
		return nil, errors.Join(err, context.Close())
	}
	return e, nil
}

func (e *Encoder) createStreamAndHandle() error {
	device, err := e.gpu.Device()
	if err != nil {
		return err
	}
	if err := load(device.Version); err != nil {
		return err
	}

	e.stream, err = e.gpu.NewStream()
	if err != nil {
		return err
	}

	if err := createHandle.call(uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return err
	}
	e.destroyOnClose(destroyHandle, e.handle)
	return nil
}

func (e *Encoder) destroyOnClose(destroy *function, object uintptr) {
	e.gpu.OnClose(func() error { return destroy.call(object) })
}

func (e *Encoder) setUp(quality int) error {
	if err := e.createStreamAndHandle(); err != nil {
		return err
	}
	stream := uintptr(e.stream)

	if err := createState.call(e.handle, uintptr(unsafe.Pointer(&e.state)), stream); err != nil {
		return err
	}
	e.destroyOnClose(destroyState, e.state)

	if err := createParams.call(e.handle, uintptr(unsafe.Pointer(&e.params)), stream); err != nil {
		return err
	}
	e.destroyOnClose(destroyParams, e.params)

	err := e.setParams(quality)
	return e.waitAfter(err)
}

func (e *Encoder) setParams(quality int) error {
	stream := uintptr(e.stream)
	if err := setQuality.call(e.params, uintptr(quality), stream); err != nil {
		return err
	}
	return setSubsampling.call(e.params, subsampling420, stream)
}

// waitAfter waits for the stream, and returns queueErr or else the error of the wait. It waits even
// if queueing failed, because work that was queued earlier may still be using the caller's memory.
func (e *Encoder) waitAfter(queueErr error) error {
	waitErr := e.stream.Wait()
	if queueErr != nil {
		return queueErr
	}
	return waitErr
}

// Append encodes an RGB image, and appends the JPEG to dst.
func (e *Encoder) Append(dst, rgb []byte, width, height, stride int) ([]byte, error) {
	if err := e.growInput(len(rgb)); err != nil {
		return dst, err
	}

	err := e.gpu.Do(func() error {
		err := e.queueEncode(rgb, width, height, stride)
		if err := e.waitAfter(err); err != nil {
			return err
		}
		dst, err = e.appendBitstream(dst)
		return err
	})
	return dst, err
}

// growInput makes sure that the input buffer holds at least size bytes.
func (e *Encoder) growInput(size int) error {
	if size <= e.inputSize {
		return nil
	}
	if err := e.freeInput(); err != nil {
		return err
	}

	var err error
	e.inputContext, err = cuda.Open(e.gpu.Index())
	if err != nil {
		return err
	}
	e.input, err = e.inputContext.Alloc(size)
	if err != nil {
		return err
	}
	e.inputSize = size
	return nil
}

func (e *Encoder) freeInput() error {
	if e.inputContext == nil {
		return nil
	}

	err := e.inputContext.Close()
	e.inputContext = nil
	e.inputSize = 0
	return err
}

// queueEncode puts the upload and the encoding of an image on the stream.
func (e *Encoder) queueEncode(rgb []byte, width, height, stride int) error {
	if err := e.stream.Upload(e.input, rgb); err != nil {
		return err
	}

	var source image
	source.channels[0] = e.input
	source.pitches[0] = uintptr(stride)
	return encodeImage.call(
		e.handle,
		e.state,
		e.params,
		uintptr(unsafe.Pointer(&source)),
		inputInterleavedRGB,
		uintptr(width),
		uintptr(height),
		uintptr(e.stream),
	)
}

// appendBitstream appends the JPEG that was last encoded to dst.
func (e *Encoder) appendBitstream(dst []byte) ([]byte, error) {
	stream := uintptr(e.stream)

	// Given a null buffer, the library only reports the size.
	var size uintptr
	err := retrieveBitstream.call(e.handle, e.state, 0, uintptr(unsafe.Pointer(&size)), stream)
	if err != nil {
		return dst, err
	}

	dst = slices.Grow(dst, int(size))
	tail := unsafe.Pointer(unsafe.SliceData(dst[len(dst):]))
	err = retrieveBitstream.call(e.handle, e.state, uintptr(tail), uintptr(unsafe.Pointer(&size)), stream)
	if err := e.waitAfter(err); err != nil {
		return dst, err
	}
	return dst[:len(dst)+int(size)], nil
}

// Close frees what the encoder holds on the GPU.
func (e *Encoder) Close() error {
	return errors.Join(e.freeInput(), e.gpu.Close())
}

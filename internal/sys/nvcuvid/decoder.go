package nvcuvid

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// ErrUnsupported is wrapped by the error for a format that cannot be decoded to NV12 on this GPU.
var ErrUnsupported = errors.New("NVDEC cannot decode the stream")

// Decoder decodes pictures into its surfaces, and gives them as 8-bit NV12. Its owner must close it. One
// goroutine at a time may use it.
type Decoder struct {
	handle uintptr
	format Format

	// The library reads or writes these, and they are here so that a call does not allocate.
	mapParams mapParams
	status    decodeStatus
	address   uint64
	pitch     uint32
}

// NewDecoder returns a decoder with format.Surfaces surfaces, on the current GPU, which has that index. It may wait
// for the whole device.
func NewDecoder(gpu int, format Format) (*Decoder, error) {
	if err := checkSupport(gpu, format); err != nil {
		return nil, err
	}

	// The output has the coded size, so nothing is scaled.
	params := decoderParams{
		width:          uint64(format.Size.X),
		height:         uint64(format.Size.Y),
		surfaces:       uint64(format.Surfaces),
		codec:          uint32(format.Codec),
		chroma:         chroma420,
		flags:          preferVideoUnit,
		depthMinus8:    uint64(format.LumaBits - 8),
		right:          int16(format.Size.X),
		bottom:         int16(format.Size.Y),
		outputFormat:   surfaceNV12,
		targetWidth:    uint64(format.Size.X),
		targetHeight:   uint64(format.Size.Y),
		outputSurfaces: 1,
	}
	d := &Decoder{format: format}
	err := createDecoder.call(uintptr(unsafe.Pointer(&d.handle)), uintptr(unsafe.Pointer(&params)))
	if err != nil {
		return nil, err
	}
	return d, nil
}

// knownCapabilities maps a capabilitiesKey to its capabilities, because the driver takes long to answer.
var knownCapabilities sync.Map

type capabilitiesKey struct {
	gpu   int
	codec Codec
	bits  int
}

func capabilitiesFor(key capabilitiesKey) (capabilities, error) {
	if known, found := knownCapabilities.Load(key); found {
		return known.(capabilities), nil
	}

	can := capabilities{
		codec:       uint32(key.codec),
		chroma:      chroma420,
		depthMinus8: uint32(key.bits - 8),
	}
	if err := getCapabilities.call(uintptr(unsafe.Pointer(&can))); err != nil {
		return capabilities{}, err
	}
	knownCapabilities.Store(key, can)
	return can, nil
}

func checkSupport(gpu int, format Format) error {
	switch {
	case !format.Is420:
		return fmt.Errorf("%w, because its colour is not sampled as 4:2:0", ErrUnsupported)
	case format.IsInterlaced:
		return fmt.Errorf("%w, because it is interlaced", ErrUnsupported)
	case format.LumaBits != format.ChromaBits:
		return fmt.Errorf("%w, because its luma and chroma differ in depth", ErrUnsupported)
	}

	can, err := capabilitiesFor(capabilitiesKey{gpu: gpu, codec: format.Codec, bits: format.LumaBits})
	if err != nil {
		return err
	}
	if can.isSupported == 0 || can.outputFormats&(1<<surfaceNV12) == 0 {
		return fmt.Errorf("%w, because this GPU lacks its codec at %d bits", ErrUnsupported, format.LumaBits)
	}

	const blockPixels = 16 * 16
	width := format.Size.X
	height := format.Size.Y
	isTooSmall := width < int(can.minWidth) || height < int(can.minHeight)
	isTooLarge := width > int(can.maxWidth) || height > int(can.maxHeight)
	if isTooSmall || isTooLarge || width*height/blockPixels > int(can.maxBlocks) {
		return fmt.Errorf("%w, because this GPU takes its codec from %dx%d to %dx%d, with up to %d pixels",
			ErrUnsupported, can.minWidth, can.minHeight, can.maxWidth, can.maxHeight, can.maxBlocks*blockPixels)
	}
	return nil
}

// Decode queues a picture on an engine.
func (d *Decoder) Decode(picture Picture) error {
	return decodePicture.call(d.handle, uintptr(picture.params))
}

// Status says how the decoding of a picture has gone.
type Status int

// The values of a Status.
const (
	// Intact means that the engine has found no error.
	Intact Status = iota
	InProgress
	Damaged
)

// Status returns the status of the latest picture in a surface.
func (d *Decoder) Status(surface int) (Status, error) {
	err := getStatus.call(d.handle, uintptr(surface), uintptr(unsafe.Pointer(&d.status)))
	switch d.status.status {
	case statusInProgress:
		return InProgress, err
	case statusError, statusConcealed:
		return Damaged, err
	default:
		return Intact, err
	}
}

// Frame is the visible part of a decoded picture, as NV12 in the GPU's memory.
type Frame struct {
	Luma   uint64
	Chroma uint64
	// Pitch is the number of bytes from one row to the next, in both planes.
	Pitch int
}

// Map waits until the picture in a surface is decoded, and queues its conversion to a Frame on a stream.
// That frame is valid until Unmap, which must come before the next Map.
func (d *Decoder) Map(surface int, stream cuda.Stream) (Frame, error) {
	d.mapParams = mapParams{progressive: 1, stream: uintptr(stream)}
	err := mapFrame.call(d.handle, uintptr(surface),
		uintptr(unsafe.Pointer(&d.address)),
		uintptr(unsafe.Pointer(&d.pitch)),
		uintptr(unsafe.Pointer(&d.mapParams)))
	if err != nil {
		return Frame{}, err
	}

	pitch := int(d.pitch)
	corner := d.format.Visible.Min
	return Frame{
		Luma:   d.address + uint64(corner.Y*pitch+corner.X),
		Chroma: d.address + uint64((d.format.Size.Y+corner.Y/2)*pitch+corner.X),
		Pitch:  pitch,
	}, nil
}

// Unmap ends the use of the frame that Map has returned. No work that reads it may be pending.
func (d *Decoder) Unmap() error {
	return unmapFrame.call(d.handle, uintptr(d.address))
}

// Close frees the decoder. It may wait for the whole device, and may be called on nil.
func (d *Decoder) Close() error {
	if d == nil {
		return nil
	}
	return destroyDecoder.call(d.handle)
}

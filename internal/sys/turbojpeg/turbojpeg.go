// Package turbojpeg decodes JPEGs on the CPU with libjpeg-turbo 1.4 or later, which is loaded at
// run time. Start with [Decoder].
package turbojpeg

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/zerocam/zerocam/internal/sys/ffi"
)

var functions ffi.Table

var (
	initDecompress        = functions.Add("tjInitDecompress")
	decompressToYUVPlanes = functions.Add("tjDecompressToYUVPlanes")
	destroy               = functions.Add("tjDestroy")

	// tjGetErrorStr2 came with version 2.0, and takes the decoder's handle. Older versions only
	// have tjGetErrorStr, which ignores that argument and has one message for all threads.
	getErrorStr = functions.Add("tjGetErrorStr2", "tjGetErrorStr")
)

var load = sync.OnceValue(func() error {
	library, err := ffi.Open("libturbojpeg.so.0")
	if err != nil {
		return err
	}
	return functions.Bind(library)
})

// Decoder decodes JPEGs into planes of Y, Cb and Cr.
//
// The caller of [New] owns it, calls Decode for each image, and then Close. Only one goroutine at a
// time may use it.
type Decoder struct {
	handle uintptr

	// These arguments of the library are fields, so that Decode does not allocate.
	planes  [3]uintptr
	strides [3]int32
}

// New returns a decoder. It fails if the library is not installed.
func New() (*Decoder, error) {
	if err := load(); err != nil {
		return nil, err
	}

	handle := initDecompress.Address.Call()
	if handle == 0 {
		return nil, errors.New("tjInitDecompress failed")
	}
	return &Decoder{handle: handle}, nil
}

// Decode writes the Y, Cb and Cr planes with the JPEG's own subsampling, or only Y for a grey
// image. The planes must lie outside the Go heap, and must have room for the width and height
// rounded up to even numbers.
//
// It returns how many bytes the library has left unread before the end marker. The caller must decide
// whether they mean damage.
func (d *Decoder) Decode(jpeg []byte, width, height int, planes [3][]byte, strides [3]int) (unread int, err error) {
	for i, plane := range planes {
		d.planes[i] = ffi.Address(plane)
		d.strides[i] = int32(strides[i])
	}

	// The library keeps its error message for each thread, so it must be read on the same one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	const noFlags = 0
	status := decompressToYUVPlanes.Address.CallPointers(
		d.handle,
		uintptr(unsafe.Pointer(unsafe.SliceData(jpeg))),
		uintptr(len(jpeg)),
		uintptr(unsafe.Pointer(&d.planes)),
		uintptr(width),
		uintptr(unsafe.Pointer(&d.strides)),
		uintptr(height),
		noFlags,
	)
	if int32(status) == 0 {
		return 0, nil
	}

	// The library reports a warning as a failure too, although it has decoded the image.
	message := ffi.GoString(getErrorStr.Address.Call(d.handle))
	return readWarning(message)
}

// readWarning returns the results of Decode for a message. Some webcams add a few bytes before each
// restart marker. Any more there mean that the data is damaged.
func readWarning(message string) (unreadAtEnd int, err error) {
	const (
		warning      = "Corrupt JPEG data: %d extraneous bytes before marker 0x%x"
		allowedBytes = 16
		endMarker    = 0xd9
	)

	var unreadBytes, marker int
	_, err = fmt.Sscanf(message, warning, &unreadBytes, &marker)
	switch {
	case err == nil && marker == endMarker:
		return unreadBytes, nil
	case err == nil && unreadBytes <= allowedBytes:
		return 0, nil
	default:
		return 0, errors.New("libjpeg-turbo: " + message)
	}
}

// Close frees the decoder.
func (d *Decoder) Close() error {
	status := destroy.Address.Call(d.handle)
	if int32(status) != 0 {
		return errors.New("tjDestroy failed")
	}
	return nil
}

// Package nvcuvid binds libnvcuvid, which decodes video on a GPU's NVDEC engines. The library comes with
// NVIDIA's driver, and is loaded at run time.
//
// A [Parser] reads a stream's headers on the CPU, and hands each [Picture] to its [Handler]. That passes it
// to a [Decoder]. Call [Load] first, and everything else inside [cuda.Context.Do].
package nvcuvid

import (
	"errors"
	"fmt"
	"sync"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// ErrAbsent means that the machine has no libnvcuvid.
var ErrAbsent = errors.New("libnvcuvid.so.1 cannot be loaded")

// function is an entry point that returns a CUresult.
type function ffi.Entry

var functions ffi.Table

func declare(name string) *function {
	return (*function)(functions.Add(name))
}

var (
	createParser    = declare("cuvidCreateVideoParser")
	parseData       = declare("cuvidParseVideoData")
	destroyParser   = declare("cuvidDestroyVideoParser")
	getCapabilities = declare("cuvidGetDecoderCaps")
	createDecoder   = declare("cuvidCreateDecoder")
	decodePicture   = declare("cuvidDecodePicture")
	getStatus       = declare("cuvidGetDecodeStatus")
	mapFrame        = declare("cuvidMapVideoFrame64")
	unmapFrame      = declare("cuvidUnmapVideoFrame64")
	destroyDecoder  = declare("cuvidDestroyDecoder")
)

// call calls the function and turns its result into an error. Pass pointers to Go memory as
// [ffi.Func.CallPointers] describes.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	return cuda.ErrorOf(f.Name, uint32(f.Address.Call(args...)))
}

// Load loads the library on its first call. Later calls return the same result.
func Load() error {
	return loadOnce()
}

var loadOnce = sync.OnceValue(func() error {
	library, err := ffi.Open("libnvcuvid.so.1")
	if err != nil {
		return explainAbsence(cuda.OnTegra())
	}
	return functions.Bind(library)
})

func explainAbsence(onTegra bool) error {
	if onTegra {
		return fmt.Errorf("%w, as a Jetson before Thor has none", ErrAbsent)
	}
	return fmt.Errorf("%w (it comes with the driver; a container needs the capability video)", ErrAbsent)
}

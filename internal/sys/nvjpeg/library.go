// Package nvjpeg encodes JPEGs on the GPU with NVIDIA's nvJPEG. The library comes with
// the CUDA toolkit, and is loaded at run time.
//
// Start with [Encoder].
package nvjpeg

import (
	"errors"
	"fmt"
	"sync"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// ErrAbsent means that the machine has no version of nvJPEG that works with its driver.
var ErrAbsent = errors.New("libnvjpeg is not installed")

// function is an entry point that returns an nvjpegStatus_t.
type function ffi.Entry

var functions ffi.Table

func declare(name string) *function {
	return (*function)(functions.Add(name))
}

var (
	createHandle      = declare("nvjpegCreateSimple")
	createState       = declare("nvjpegEncoderStateCreate")
	destroyState      = declare("nvjpegEncoderStateDestroy")
	createParams      = declare("nvjpegEncoderParamsCreate")
	destroyParams     = declare("nvjpegEncoderParamsDestroy")
	destroyHandle     = declare("nvjpegDestroy")
	setQuality        = declare("nvjpegEncoderParamsSetQuality")
	setSubsampling    = declare("nvjpegEncoderParamsSetSamplingFactors")
	encodeImage       = declare("nvjpegEncodeImage")
	retrieveBitstream = declare("nvjpegEncodeRetrieveBitstream")
)

// call calls the function and turns its status into an error. Pass pointers to Go memory as
// [ffi.Func.CallPointers] describes.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	status := uint32(f.Address.Call(args...))
	if status == 0 {
		return nil
	}
	if int(status) < len(statusNames) {
		return fmt.Errorf("%s: %s", f.Name, statusNames[status])
	}
	return fmt.Errorf("%s failed with status %d", f.Name, status)
}

// libraryNames lists the files to try for a driver's CUDA version, the newest first.
//
// A library from a newer CUDA than the driver's cannot run, so it is left out. So is libnvjpeg.so
// without a version, because on a Jetson that is an unrelated library.
func libraryNames(driverVersion int) []string {
	const oldestMajor = 10
	driverMajor := driverVersion / 1000 // CUDA 12.4 is 12040.

	var names []string
	for major := driverMajor; major >= oldestMajor; major-- {
		name := fmt.Sprintf("libnvjpeg.so.%d", major)
		names = append(names, name, "/usr/local/cuda/lib64/"+name)
	}
	return names
}

var (
	loadOnce sync.Once
	errLoad  error
)

// load loads the library on its first call. Later calls return the same result.
func load(driverVersion int) error {
	loadOnce.Do(func() {
		errLoad = bindNewestLibrary(driverVersion)
	})
	return errLoad
}

func bindNewestLibrary(driverVersion int) error {
	for _, name := range libraryNames(driverVersion) {
		library, err := ffi.Open(name)
		if err == nil {
			return functions.Bind(library)
		}
	}
	return explainAbsence(driverVersion, cuda.OnTegra())
}

// explainAbsence returns [ErrAbsent], and says where to get the library, if it can be had.
func explainAbsence(driverVersion int, onTegra bool) error {
	const cudaOfJetPack6 = 12000
	if onTegra && driverVersion < cudaOfJetPack6 {
		return fmt.Errorf("%w, as JetPack 4 and 5 have none for CUDA", ErrAbsent)
	}
	return fmt.Errorf("%w (it comes with the CUDA toolkit)", ErrAbsent)
}

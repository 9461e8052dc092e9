// Package cuda binds the part of the CUDA driver API that zerocam uses. It loads libcuda at run
// time and needs CUDA 10.2 or later.
//
// Start with [Open], which returns the [Context] that owns all other objects. abi.go lists the
// driver's functions, constants and structs.
package cuda

import (
	"structs"
	"sync"

	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// Constants of cuda.h and cudaEGL.h.
const (
	attributeProcessors         = 16
	attributeIntegrated         = 18
	attributeMajor              = 75
	attributeMinor              = 76
	attributeSharedPerProcessor = 81
	attributeSharedPerBlock     = 97
	attributeHostRegister       = 99
	attributeExportDescriptor   = 103

	functionMaxThreads     = 0
	functionMaxSharedBytes = 8
	functionSharedCarveout = 9
	carveoutMaxShared      = 100

	launchAttributeDependent = 6

	hostAllocDeviceMap    = 2
	hostRegisterDeviceMap = 2
	streamNonBlocking     = 1
	captureThreadLocal    = 1
	eventRecordExternal   = 1
	eventBlockingSync     = 1
	eventDisableTiming    = 2

	scheduleAuto = 0
	scheduleSpin = 1
	scheduleMask = 7

	jitErrorLog     = 5
	jitErrorLogSize = 6

	launchParamEnd     = 0
	launchParamPointer = 1
	launchParamSize    = 2

	memoryTypeDevice  = 2
	memoryTypeArray   = 3
	memoryTypeUnified = 4

	allocationPinned   = 1
	handleDescriptor   = 1
	locationDevice     = 1
	accessReadWrite    = 3
	granularityMinimum = 0

	eglFrameArray = 0
	eglFramePitch = 1

	errorOutOfMemory = 2
	errorStubLibrary = 34
	errorNoDevice    = 100
	errorNotReady    = 600
)

// fatalErrors are the errors after which the process can do no more CUDA work. According to cuda.h,
// these are kernel faults, time-outs and a termination from outside. An uncorrectable ECC error is
// listed too, although cuda.h does not say so.
var fatalErrors = map[uint32]string{
	214: "CUDA_ERROR_ECC_UNCORRECTABLE",
	226: "CUDA_ERROR_CONTAINED",
	700: "CUDA_ERROR_ILLEGAL_ADDRESS",
	702: "CUDA_ERROR_LAUNCH_TIMEOUT",
	710: "CUDA_ERROR_ASSERT",
	714: "CUDA_ERROR_HARDWARE_STACK_ERROR",
	715: "CUDA_ERROR_ILLEGAL_INSTRUCTION",
	716: "CUDA_ERROR_MISALIGNED_ADDRESS",
	717: "CUDA_ERROR_INVALID_ADDRESS_SPACE",
	718: "CUDA_ERROR_INVALID_PC",
	719: "CUDA_ERROR_LAUNCH_FAILED",
	721: "CUDA_ERROR_TENSOR_MEMORY_LEAK",
	810: "CUDA_ERROR_MPS_CLIENT_TERMINATED",
	911: "CUDA_ERROR_EXTERNAL_DEVICE",
}

// memcpy2D is CUDA_MEMCPY2D. The c tags name the C members for a test.
type memcpy2D struct {
	_        structs.HostLayout
	src      memcpySide `c:"src*"`
	dst      memcpySide `c:"dst*"`
	rowBytes uintptr    `c:"WidthInBytes"`
	height   uintptr    `c:"Height"`
}

type memcpySide struct {
	_, _       uintptr // x and y
	memoryType uint32  `c:"MemoryType"`
	_          uintptr // host pointer
	device     uint64  `c:"Device"`
	array      uintptr `c:"Array"`
	pitch      uintptr `c:"Pitch"`
}

// eglFrame is CUeglFrame.
type eglFrame struct {
	_          structs.HostLayout
	planes     [3]uintptr `c:"frame"`
	_, _, _    uint32     // width, height and depth
	pitch      uint32     `c:"pitch"`
	planeCount uint32     `c:"planeCount"`
	_          uint32     // channels
	frameType  uint32     `c:"frameType"`
	_, _       uint32     // colour and array formats
}

// launchConfig is CUlaunchConfig.
type launchConfig struct {
	_              structs.HostLayout
	gridX          uint32  `c:"gridDimX"`
	gridY          uint32  `c:"gridDimY"`
	gridZ          uint32  `c:"gridDimZ"`
	blockX         uint32  `c:"blockDimX"`
	blockY         uint32  `c:"blockDimY"`
	blockZ         uint32  `c:"blockDimZ"`
	sharedBytes    uint32  `c:"sharedMemBytes"`
	stream         uintptr `c:"hStream"`
	attributes     uintptr `c:"attrs"`
	attributeCount uint32  `c:"numAttrs"`
}

// launchAttribute is CUlaunchAttribute.
type launchAttribute struct {
	_     structs.HostLayout
	id    uint32    `c:"id"`
	value [8]uint64 `c:"value"`
}

// allocationProperties is CUmemAllocationProp.
type allocationProperties struct {
	_           structs.HostLayout
	kind        uint32         `c:"type"`
	handleTypes uint32         `c:"requestedHandleTypes"`
	location    memoryLocation `c:"location.*"`
	_           uintptr        // for Windows
	_           [8]byte        // flags
}

// accessDescription is CUmemAccessDesc.
type accessDescription struct {
	_        structs.HostLayout
	location memoryLocation `c:"location.*"`
	flags    uint32         `c:"flags"`
}

// memoryLocation is CUmemLocation.
type memoryLocation struct {
	_    structs.HostLayout
	kind uint32 `c:"type"`
	id   int32  `c:"id"`
}

// function is one entry point of the driver.
type function ffi.Entry

var functions ffi.Table

// required declares a function. The fallbacks are its names in older drivers.
func required(name string, fallbacks ...string) *function {
	return (*function)(functions.Add(name, fallbacks...))
}

// optional declares a function that older drivers lack.
func optional(name string) *function {
	f := required(name)
	f.Optional = true
	return f
}

var (
	cuInit                    = required("cuInit")
	cuGetErrorName            = required("cuGetErrorName")
	cuGetErrorString          = required("cuGetErrorString")
	cuDriverGetVersion        = required("cuDriverGetVersion")
	cuDeviceGetCount          = required("cuDeviceGetCount")
	cuDeviceGet               = required("cuDeviceGet")
	cuDeviceGetName           = required("cuDeviceGetName")
	cuDeviceGetAttribute      = required("cuDeviceGetAttribute")
	cuDevicePrimaryCtxRetain  = required("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = required("cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease")
	cuCtxGetFlags             = required("cuCtxGetFlags")
	cuCtxSetCurrent           = required("cuCtxSetCurrent")

	cuMemAlloc                = required("cuMemAlloc_v2")
	cuMemFree                 = required("cuMemFree_v2")
	cuMemHostAlloc            = required("cuMemHostAlloc")
	cuMemFreeHost             = required("cuMemFreeHost")
	cuMemHostRegister         = required("cuMemHostRegister_v2")
	cuMemHostUnregister       = required("cuMemHostUnregister")
	cuMemHostGetDevicePointer = required("cuMemHostGetDevicePointer_v2")
	cuMemcpyHtoDAsync         = required("cuMemcpyHtoDAsync_v2")
	cuMemcpyDtoHAsync         = required("cuMemcpyDtoHAsync_v2")
	cuMemcpyDtoDAsync         = required("cuMemcpyDtoDAsync_v2")
	cuMemcpy2DAsync           = required("cuMemcpy2DAsync_v2")
	cuMemsetD8Async           = required("cuMemsetD8Async")

	// Only memory for other processes needs these. The first came with CUDA 11.4.
	cuDeviceGetUUID               = optional("cuDeviceGetUuid_v2")
	cuMemGetAllocationGranularity = optional("cuMemGetAllocationGranularity")
	cuMemCreate                   = optional("cuMemCreate")
	cuMemRelease                  = optional("cuMemRelease")
	cuMemAddressReserve           = optional("cuMemAddressReserve")
	cuMemAddressFree              = optional("cuMemAddressFree")
	cuMemMap                      = optional("cuMemMap")
	cuMemUnmap                    = optional("cuMemUnmap")
	cuMemSetAccess                = optional("cuMemSetAccess")
	cuMemExportToShareableHandle  = optional("cuMemExportToShareableHandle")

	cuModuleLoadDataEx  = required("cuModuleLoadDataEx")
	cuModuleUnload      = required("cuModuleUnload")
	cuModuleGetFunction = required("cuModuleGetFunction")
	cuModuleGetGlobal   = required("cuModuleGetGlobal_v2")
	cuFuncGetAttribute  = required("cuFuncGetAttribute")
	cuFuncSetAttribute  = required("cuFuncSetAttribute")
	cuLaunchKernel      = required("cuLaunchKernel")
	// This came with CUDA 11.8.
	cuLaunchKernelEx = optional("cuLaunchKernelEx")

	cuStreamCreate             = required("cuStreamCreate")
	cuStreamCreateWithPriority = required("cuStreamCreateWithPriority")
	cuStreamDestroy            = required("cuStreamDestroy_v2")
	cuStreamSynchronize        = required("cuStreamSynchronize")
	cuStreamQuery              = required("cuStreamQuery")
	cuStreamWaitEvent          = required("cuStreamWaitEvent")
	cuEventCreate              = required("cuEventCreate")
	cuEventDestroy             = required("cuEventDestroy_v2")
	cuEventRecord              = required("cuEventRecord")
	cuEventSynchronize         = required("cuEventSynchronize")
	cuEventElapsedTime         = required("cuEventElapsedTime")

	cuStreamBeginCapture = required("cuStreamBeginCapture_v2")
	cuStreamEndCapture   = required("cuStreamEndCapture")
	cuGraphDestroy       = required("cuGraphDestroy")
	cuGraphExecDestroy   = required("cuGraphExecDestroy")
	cuGraphLaunch        = required("cuGraphLaunch")
	// These three came with CUDA 11.1 to 11.4.
	cuGraphInstantiate     = optional("cuGraphInstantiateWithFlags")
	cuGraphUpload          = optional("cuGraphUpload")
	cuEventRecordWithFlags = optional("cuEventRecordWithFlags")

	cuGraphicsUnregisterResource        = required("cuGraphicsUnregisterResource")
	cuGraphicsEGLRegisterImage          = optional("cuGraphicsEGLRegisterImage")
	cuGraphicsResourceGetMappedEglFrame = optional("cuGraphicsResourceGetMappedEglFrame")
)

var loadLibrary = sync.OnceValue(func() error {
	library, err := ffi.Open("libcuda.so.1")
	if err != nil {
		return absentError{err}
	}
	return functions.Bind(library)
})

// exists reports whether the driver has an optional function.
func (f *function) exists() bool {
	return f.Address != 0
}

// call does not allocate, so it suits the frame path. Its arguments follow the rule of
// [ffi.Func.Call].
func (f *function) call(args ...uintptr) error {
	if code := uint32(f.Address.Call(args...)); code != 0 {
		return newError(f, code)
	}
	return nil
}

// callPointers is like call, but its arguments follow the rule of [ffi.Func.CallPointers].
//
//go:uintptrescapes
func (f *function) callPointers(args ...uintptr) error {
	return f.call(args...)
}

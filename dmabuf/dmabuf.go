// Package dmabuf names the routes by which a camera's buffers reach CUDA without a CPU copy, and
// describes those buffers.
//
// It holds only types. Ask for a [Route] in package capture's Config, and get each [Buffer] from one
// of its frames.
package dmabuf

// Route is a way for a frame to get from the camera's buffer to the kernels.
type Route string

// The routes.
const (
	// Auto asks for the first route that passes the self-check.
	Auto Route = "auto"
	// EGL imports the dmabuf as an EGLImage and registers that with CUDA.
	EGL Route = "egl"
	// Mapped maps the dmabuf and registers the mapping with CUDA.
	Mapped Route = "mapped"
	// Pinned has the camera fill memory that CUDA allocated.
	Pinned Route = "pinned"
	// Copy has the CPU copy each frame into memory that CUDA allocated.
	Copy Route = "copy"
	// NVBuf has the camera fill a Jetson's NvBufSurfaces, which reach CUDA through EGL.
	NVBuf Route = "nvbuf"
	// CUDAJPEG is the route of MJPEG frames that zerocam's kernels decode into the GPU's memory.
	// Only [Auto] leads to it.
	CUDAJPEG Route = "cudajpeg"
	// NVDEC is the route of H.264 and HEVC that the GPU's video engines decode into its memory.
	// Only [Auto] leads to it.
	NVDEC Route = "nvdec"
	// CPU uses no GPU: the CPU backend reads the dmabuf in place.
	CPU Route = "cpu"
)

// Buffer is one block of a frame's memory, which its camera owns. It may be read until the frame is
// released.
type Buffer struct {
	// Bytes is the memory as the CPU sees it, or nil on the routes [CUDAJPEG] and [NVDEC].
	// Only the route [CPU] keeps the CPU's caches in step with the camera.
	Bytes []byte
	// FD is the dmabuf's descriptor, or -1 if there is none. Do not close it.
	FD int
	// DevicePointer is where kernels can read the memory in place, in the GPU's primary
	// context. It is 0 where they should read an uploaded copy, as on a discrete GPU.
	DevicePointer uint64
}

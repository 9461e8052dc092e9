// Package framebuf makes camera buffers readable by CUDA without a CPU copy, and
// checks that the GPU really sees their bytes.
package framebuf

import (
	"errors"

	"github.com/zerocam/zerocam/internal/cuda"
	"github.com/zerocam/zerocam/internal/nvbuf"
)

// Route is a way for a frame to get from the camera's buffer to the kernels.
type Route string

// The routes, which package dmabuf describes.
const (
	Auto   Route = "auto"
	EGL    Route = "egl"
	Mapped Route = "mapped"
	Pinned Route = "pinned"
	Copy   Route = "copy"
	NVBuf  Route = "nvbuf"
	NVJPEG Route = "nvjpeg"
	CPU    Route = "cpu"
)

// Routes returns the routes to a GPU, in the order that suits it.
func Routes(index int) (routes []Route, err error) {
	gpu, err := cuda.Open(index)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gpu.Close()) }()
	device, err := gpu.Device()
	if err != nil {
		return nil, err
	}
	if !device.Integrated {
		return []Route{Mapped, Pinned, EGL, Copy}, nil
	}
	// A Jetson that lacks the library should be told so, and a container may not
	// show the board.
	if cuda.OnTegra() || nvbuf.Installed() {
		routes = []Route{NVBuf}
	}
	// An integrated GPU caches EGL memory, but not pinned memory.
	return append(routes, EGL, Mapped, Pinned, Copy), nil
}

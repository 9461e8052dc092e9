package framebuf

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/dmasync"
	"github.com/zerocam/zerocam/internal/sys/nvbuf"
)

// Buffer is one block of frame memory, which its [Pool] owns. Each time the camera has filled it,
// call Acquire, read it, wait for the GPU to finish, and call Release.
type Buffer struct {
	pool *Pool
	fd   int
	size int // the bytes that matter; host can be longer

	// These are the CPU's side.
	host        []byte
	ownsMapping bool // the pool must unmap host
	needsSync   bool // fd is a real dmabuf, so the CPU's caches must be synchronised around each use

	// These are the GPU's side. The routes EGL and NVBuf have image, a decoder's has gpuAddress alone,
	// and the other routes to a GPU have pinned and gpuAddress.
	pinned     []byte // what the GPU reads: host itself, or the CPU's copy of it
	gpuAddress uint64
	image      *eglImage

	surface *nvbuf.Surface // on the route NVBuf; it owns fd and host
}

// mapDescriptor maps the whole dmabuf.
func (b *Buffer) mapDescriptor() error {
	length, err := unix.Seek(b.fd, 0, io.SeekEnd)
	if err != nil {
		return fmt.Errorf("measuring the dmabuf: %w", err)
	}
	if length < int64(b.size) {
		return fmt.Errorf("the dmabuf has %d bytes, but a frame needs %d", length, b.size)
	}

	b.host, err = unix.Mmap(b.fd, 0, int(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("mapping the dmabuf: %w", err)
	}
	b.ownsMapping = true

	b.needsSync, err = dmasync.Needed(b.fd)
	return err
}

// register makes a mapped buffer reachable on the pool's route.
func (b *Buffer) register() error {
	var err error
	switch b.pool.route {
	case dmabuf.CPU:
		// The mapping is all that the CPU needs.
	case dmabuf.Mapped:
		b.pinned = b.Bytes()
		b.gpuAddress, err = b.pool.gpu.Register(b.host)
	case dmabuf.Copy:
		b.pinned, b.gpuAddress, err = b.pool.gpu.AllocHost(b.size)
	default:
		err = fmt.Errorf("the route %s cannot use this kind of buffer", b.pool.route)
	}
	return err
}

// FD returns the dmabuf's descriptor, which the pool owns, or -1 if there is none.
func (b *Buffer) FD() int {
	return b.fd
}

// Bytes returns the buffer as the CPU sees it, or nil if it is the GPU's own memory. Acquire and
// Release keep the CPU's caches in step with the camera only on the route [dmabuf.CPU].
func (b *Buffer) Bytes() []byte {
	return b.host[:min(b.size, len(b.host))]
}

// Acquire makes a newly filled buffer readable, and returns how many bytes the CPU copied for that.
func (b *Buffer) Acquire() (copied int, err error) {
	switch b.pool.route {
	case dmabuf.CPU:
		return 0, b.sync(dmasync.Start | dmasync.Read)
	case dmabuf.Copy:
		err = b.accessFromCPU(dmasync.Read, func(data []byte) { copied = copy(b.pinned, data) })
		return copied, err
	}

	if b.surface != nil {
		// A USB driver writes the frame through the CPU's caches, which the GPU does not see.
		if err := b.surface.SyncForDevice(); err != nil {
			return 0, err
		}
	}
	if b.pool.perFrame {
		return 0, b.image.renew()
	}
	return 0, nil
}

// Release ends the reading that Acquire began.
func (b *Buffer) Release() error {
	if b.pool.route == dmabuf.CPU {
		return b.sync(dmasync.End | dmasync.Read)
	}
	return nil
}

// DevicePointer returns an address at which kernels can read the buffer in place, for as long as
// the pool is open. It returns 0 if they should read an uploaded copy instead: a discrete GPU would
// fetch each byte over the bus many times, and an image that is registered for each frame can move.
func (b *Buffer) DevicePointer() uint64 {
	switch {
	case b.pool.route == dmabuf.CUDAJPEG || b.pool.route == dmabuf.NVDEC:
		return b.gpuAddress
	case !b.pool.device.Integrated || b.pool.perFrame:
		return 0
	case b.image != nil:
		return b.image.registered.Pointer
	default:
		return b.gpuAddress
	}
}

// BusAddress returns an address at which a kernel can read the buffer from host memory, or 0 if
// there is none.
func (b *Buffer) BusAddress() uint64 {
	if b.image != nil || b.pinned == nil {
		return 0
	}
	return b.gpuAddress
}

// Upload queues one DMA of the bytes from first up to end. They go to the same offset in the copy of
// the buffer at dst, in device memory. An EGLImage is always copied whole.
func (b *Buffer) Upload(stream cuda.Stream, dst uint64, first, end int) error {
	switch {
	case b.pool.route == dmabuf.CPU:
		return errors.New("the route cpu does not reach a GPU")
	case b.image != nil:
		return stream.CopyImage(dst, b.image.registered)
	default:
		return stream.Upload(dst+uint64(first), b.pinned[first:end])
	}
}

// accessFromCPU calls use with the buffer's bytes, and synchronises the caches before and after.
func (b *Buffer) accessFromCPU(direction dmasync.Flags, use func([]byte)) error {
	if err := b.sync(dmasync.Start | direction); err != nil {
		return err
	}
	use(b.Bytes())
	return b.sync(dmasync.End | direction)
}

// sync marks the start or the end of an access by the CPU. A surface has calls of its own for that.
func (b *Buffer) sync(flags dmasync.Flags) error {
	starting := flags&dmasync.End == 0
	writing := flags&dmasync.Write != 0
	switch {
	case b.needsSync:
		return dmasync.Sync(b.fd, flags)
	case b.surface != nil && starting:
		return b.surface.SyncForCPU()
	case b.surface != nil && writing:
		return b.surface.SyncForDevice()
	default:
		return nil
	}
}

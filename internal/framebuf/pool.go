package framebuf

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/egl"
	"github.com/zerocam/zerocam/internal/sys/memory"
	"github.com/zerocam/zerocam/internal/sys/nvbuf"
)

// noFD is the descriptor of a buffer that is no dmabuf.
const noFD = -1

// Pool holds the buffers of one camera, each registered once for one route.
//
// Call [NewPool], add the buffers with Import, Adopt, Allocate or AllocateSurface, and check them
// with Probe. The pool owns them until Close, even those whose adding failed. One goroutine at a
// time uses a pool and its buffers.
type Pool struct {
	route   dmabuf.Route
	gpu     *cuda.Context // nil on the route CPU
	device  cuda.Device
	display *egl.Display // only on the route EGL
	buffers []*Buffer
	hasher  *hasher // nil until the self-check needs it
	// perFrame is set if EGLImages go stale, and must be registered anew for each frame.
	perFrame bool
}

// NewPool prepares a route to the GPU with the given index, or says why this machine lacks it.
func NewPool(route dmabuf.Route, gpu int) (*Pool, error) {
	p := &Pool{route: route}
	switch route {
	case dmabuf.CPU:
		return p, nil
	case dmabuf.EGL, dmabuf.NVBuf, dmabuf.Mapped, dmabuf.Pinned, dmabuf.Copy,
		dmabuf.CUDAJPEG, dmabuf.NVDEC:
		if err := p.openGPU(gpu); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		return p, nil
	default:
		return nil, fmt.Errorf("%q is not a route", route)
	}
}

// openGPU opens the CUDA context, and whatever else the route needs.
func (p *Pool) openGPU(index int) error {
	var err error
	p.gpu, err = cuda.Open(index)
	if err != nil {
		return err
	}
	p.device, err = p.gpu.Device()
	if err != nil {
		return err
	}

	switch {
	case p.route == dmabuf.Mapped && !p.device.HostRegister:
		return fmt.Errorf("the %s cannot register host memory", p.device.Name)
	case p.route == dmabuf.EGL:
		p.display, err = egl.Open(index)
		return err
	case p.route == dmabuf.NVBuf:
		return nvbuf.Open()
	default:
		return nil
	}
}

// Import adds the first size bytes of a dmabuf whose rows are stride bytes apart. The pool owns fd
// from here on, even if Import fails.
func (p *Pool) Import(fd, size, stride int) (*Buffer, error) {
	b := p.add(fd, size)
	if size < 1 || stride < 1 {
		return nil, fmt.Errorf("a buffer cannot have %d bytes in rows of %d", size, stride)
	}
	if err := b.mapDescriptor(); err != nil {
		return nil, err
	}

	if p.route == dmabuf.EGL {
		return b, b.importEGL(stride)
	}
	return b, b.register()
}

// Adopt adds the first size bytes of a mapping from [unix.Mmap]. It is for drivers that export no
// dmabuf. The pool unmaps the memory, even if Adopt fails.
func (p *Pool) Adopt(mapping []byte, size int) (*Buffer, error) {
	b := p.add(noFD, size)
	b.host = mapping
	b.ownsMapping = true
	if size < 1 || size > len(mapping) {
		return nil, fmt.Errorf("a mapping of %d bytes cannot hold %d", len(mapping), size)
	}
	return b, b.register()
}

// Allocate adds a buffer of new memory. That is pinned memory on the route [dmabuf.Pinned], the
// GPU's own memory on a decoder's route, and plain memory on [dmabuf.CPU].
func (p *Pool) Allocate(size int) (*Buffer, error) {
	b := p.add(noFD, size)
	if err := memory.Check(size); err != nil {
		return b, err
	}

	var err error
	switch p.route {
	case dmabuf.Pinned:
		b.host, b.gpuAddress, err = p.gpu.AllocHost(size)
		b.pinned = b.host
	case dmabuf.CUDAJPEG, dmabuf.NVDEC:
		b.gpuAddress, err = p.gpu.Alloc(size)
	case dmabuf.CPU:
		// The pages are taken at once, so that the next check counts them.
		const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_POPULATE
		b.host, err = unix.Mmap(noFD, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
		b.ownsMapping = err == nil
	default:
		err = fmt.Errorf("the route %s does not allocate buffers", p.route)
	}
	return b, err
}

// add lists a buffer before it has any resource, so that Close frees whatever it goes on to get.
func (p *Pool) add(fd, size int) *Buffer {
	b := &Buffer{pool: p, fd: fd, size: size}
	p.buffers = append(p.buffers, b)
	return b
}

// PerFrame reports whether the self-check found that EGLImages go stale, so that [Buffer.Acquire]
// registers a buffer anew for each frame.
func (p *Pool) PerFrame() bool {
	return p.perFrame
}

// Close frees the buffers. Neither the camera nor the GPU may be using them.
func (p *Pool) Close() error {
	// CUDA and EGL must let go of the memory before it is unmapped. Closing the context frees and
	// unregisters all that was made through it.
	var errs []error
	for _, b := range p.buffers {
		errs = append(errs, b.image.close(), b.surface.Close())
	}
	errs = append(errs, p.hasher.close())
	if p.gpu != nil {
		errs = append(errs, p.gpu.Close())
	}

	for _, b := range p.buffers {
		if b.ownsMapping {
			errs = append(errs, unix.Munmap(b.host))
		}
		if b.fd >= 0 && b.surface == nil {
			errs = append(errs, unix.Close(b.fd))
		}
	}

	p.buffers = nil
	p.hasher = nil
	return errors.Join(errs...)
}

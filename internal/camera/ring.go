package camera

import (
	"errors"
	"fmt"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
)

// ring holds the device's slots, with their buffers registered for one route.
type ring struct {
	route  dmabuf.Route
	memory device.Memory
	pool   *framebuf.Pool // owns the buffers
	frames []*Frame       // one for each slot
	// changedStride is set if the driver was asked for a stride that only this route wants.
	changedStride bool
}

// buildRing reserves the device's slots and registers their buffers for a route. It sets c.ring
// even if it fails midway, so that freeRing or Close can free what is there.
func (c *Camera) buildRing(route dmabuf.Route) error {
	pool, err := framebuf.NewPool(route, c.settings.GPU)
	if err != nil {
		return err
	}
	c.ring = &ring{
		route:  route,
		memory: c.settings.memoryFor(route),
		pool:   pool,
	}
	if route == dmabuf.NVBuf {
		if err := c.matchSurfacePitch(); err != nil {
			return err
		}
	}

	count, err := c.dev.Reserve(c.ring.memory, c.settings.Buffers)
	if err != nil {
		return err
	}
	if count < minBuffers {
		return fmt.Errorf("the driver granted %d buffers, and streaming needs %d", count, minBuffers)
	}

	for slot := range count {
		frame, err := c.newFrame(slot)
		if err != nil {
			return err
		}
		c.ring.frames = append(c.ring.frames, frame)
	}
	return nil
}

// memoryFor says who allocates the buffers on a route.
func (s settings) memoryFor(route dmabuf.Route) device.Memory {
	switch {
	case route == dmabuf.NVDEC:
		return device.GPUMemory
	case route == dmabuf.Pinned:
		return device.UserPtr
	case route == dmabuf.NVBuf || s.Allocate != nil:
		return device.DMABuf
	case route == dmabuf.CPU && s.kind.traits.WrittenByCPU:
		// The source's own buffers would be mapped twice, and count twice as resident memory.
		return device.UserPtr
	default:
		return device.MMAP
	}
}

// newFrame returns the frame of a slot, with a buffer for each plane.
func (c *Camera) newFrame(slot int) (*Frame, error) {
	frame := &Frame{Slot: slot, camera: c}
	for plane, size := range c.mode.Sizes {
		buffer, err := c.newBuffer(slot, plane)
		if err != nil {
			return nil, err
		}
		frame.deviceBuffers = append(frame.deviceBuffers, buffer)

		if c.ring.memory != device.MMAP {
			frame.planes = append(frame.planes, device.Plane{
				Data:    buffer.Bytes(),
				FD:      buffer.FD(),
				Size:    size,
				Address: buffer.DevicePointer(),
			})
		}
	}
	return frame, nil
}

func (c *Camera) newBuffer(slot, plane int) (*framebuf.Buffer, error) {
	pool := c.ring.pool
	size := c.mode.Sizes[plane]
	stride := c.mode.Layout.Planes[plane].Stride

	switch {
	case c.ring.memory == device.MMAP:
		return c.importDeviceBuffer(slot, plane)
	case c.ring.memory == device.UserPtr || c.ring.memory == device.GPUMemory:
		return pool.Allocate(size)
	case c.ring.route == dmabuf.NVBuf:
		return pool.AllocateSurface(size, stride)
	}

	fd, err := c.settings.Allocate(size)
	if err != nil {
		return nil, fmt.Errorf("allocating a dmabuf: %w", err)
	}
	return pool.Import(fd, c.payloadSize(plane), stride)
}

// importDeviceBuffer adds a buffer that the driver allocated to the pool.
func (c *Camera) importDeviceBuffer(slot, plane int) (*framebuf.Buffer, error) {
	pool := c.ring.pool
	size := c.payloadSize(plane)

	fd, err := c.dev.Export(slot, plane)
	if err == nil {
		return pool.Import(fd, size, c.mode.Layout.Planes[plane].Stride)
	}
	// Every route but EGL can do without a dmabuf.
	if !errors.Is(err, device.ErrUnsupported) || c.ring.route == dmabuf.EGL {
		return nil, err
	}

	if slot == 0 && plane == 0 {
		c.log.Info("the driver exports no dmabufs, so its buffers are mapped directly")
	}
	mapping, err := c.dev.Map(slot, plane)
	if err != nil {
		return nil, err
	}
	return pool.Adopt(mapping, size)
}

// payloadSize returns how many bytes of a plane's buffer can hold the frame. A driver's buffer can
// be longer than the pixels, and only those need uploading.
func (c *Camera) payloadSize(plane int) int {
	if pixfmt.IsCoded(c.mode.Layout.Format) {
		return c.mode.Sizes[plane]
	}
	return pixfmt.BufferSizes(c.mode.Layout)[plane]
}

// freeRing undoes buildRing, and leaves the device ready for another route.
func (c *Camera) freeRing() error {
	r := c.ring
	if r == nil {
		return nil
	}
	if err := c.stop(); err != nil {
		return err
	}

	c.ring = nil
	if err := r.pool.Close(); err != nil {
		return err
	}
	_, err := c.dev.Reserve(r.memory, 0)
	if err != nil && !errors.Is(err, device.ErrUnsupported) {
		return c.settings.deviceError(err)
	}

	if r.changedStride {
		return c.settings.deviceError(c.setStride(0))
	}
	return nil
}

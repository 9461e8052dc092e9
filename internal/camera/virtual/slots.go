package virtual

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/sys/dmasync"
)

// maxSlots is V4L2's VIDEO_MAX_FRAME.
const maxSlots = 32

// slot holds the memory for one frame.
type slot struct {
	queued bool

	// buffers is what the source fills. Each has exactly the size that the mode says.
	buffers [][]byte

	// mappings holds the memory behind the buffers. In UserPtr mode they are empty.
	mappings []mapping

	// gpuAddress takes the place of both in GPUMemory mode.
	gpuAddress uint64
}

// Reserve replaces the slots with count new ones, and returns how many it made.
func (d *Device) Reserve(memory device.Memory, count int) (int, error) {
	switch {
	case d.player == nil:
		return 0, errors.New("slots cannot be reserved before the mode is configured")
	case d.stream != nil:
		return 0, errors.New("slots cannot be reserved or freed while streaming")
	case memory < device.MMAP || memory > device.GPUMemory || (memory == device.GPUMemory) != d.mode.OnGPU:
		return 0, fmt.Errorf("memory mode %d: %w", memory, device.ErrUnsupported)
	case count < 0:
		return 0, fmt.Errorf("cannot reserve %d slots", count)
	}

	if err := d.freeSlots(); err != nil {
		return 0, err
	}
	if count == 0 {
		return 0, nil
	}

	count = min(count, maxSlots)
	d.memory = memory
	d.slots = make([]slot, count)
	d.empty = make(chan int, count)
	for i := range d.slots {
		if err := d.slots[i].init(memory, d.mode.Sizes); err != nil {
			return 0, errors.Join(err, d.freeSlots())
		}
	}
	return count, nil
}

// init allocates the slot's memory in MMAP mode. In the other modes, Queue brings the memory.
func (s *slot) init(memory device.Memory, sizes []int) error {
	s.buffers = make([][]byte, len(sizes))
	s.mappings = make([]mapping, len(sizes))
	if memory != device.MMAP {
		return nil
	}

	for i, size := range sizes {
		if err := s.mappings[i].allocate(size); err != nil {
			return err
		}
		s.buffers[i] = s.mappings[i].data[:size:size]
	}
	return nil
}

func (d *Device) freeSlots() error {
	var errs []error
	for _, s := range d.slots {
		for i := range s.mappings {
			errs = append(errs, s.mappings[i].close())
		}
	}

	d.slots = nil
	d.empty = nil
	return errors.Join(errs...)
}

// Export returns a new descriptor of the memfd behind one buffer. The caller closes it.
func (d *Device) Export(index, plane int) (int, error) {
	m, err := d.ownMapping(index, plane)
	if err != nil {
		return -1, err
	}
	return duplicate(m.fd)
}

// Map returns a new mapping of the memfd behind one buffer. The caller unmaps it with unix.Munmap.
func (d *Device) Map(index, plane int) ([]byte, error) {
	m, err := d.ownMapping(index, plane)
	if err != nil {
		return nil, err
	}
	return mapShared(m.fd, len(m.data))
}

// ownMapping returns the mapping of a buffer that the device has allocated.
func (d *Device) ownMapping(index, plane int) (*mapping, error) {
	if index < 0 || index >= len(d.slots) || plane < 0 || plane >= len(d.mode.Sizes) {
		return nil, fmt.Errorf("there is no buffer %d of slot %d: %w", plane, index, unix.EINVAL)
	}
	if d.memory != device.MMAP {
		return nil, errors.New("only MMAP slots can be exported or mapped")
	}
	return &d.slots[index].mappings[plane], nil
}

// Queue gives a slot to the camera. In MMAP mode planes is nil.
func (d *Device) Queue(index int, planes []device.Plane) error {
	if index < 0 || index >= len(d.slots) {
		return fmt.Errorf("there is no slot %d among %d", index, len(d.slots))
	}
	s := &d.slots[index]
	if s.queued {
		return fmt.Errorf("slot %d is queued already", index)
	}

	if d.memory != device.MMAP {
		if err := s.attach(d.memory, planes, d.mode.Sizes); err != nil {
			return fmt.Errorf("slot %d: %w", index, err)
		}
	}

	s.queued = true
	d.empty <- index
	return nil
}

// attach points the slot's buffers at the caller's memory.
func (s *slot) attach(memory device.Memory, planes []device.Plane, sizes []int) error {
	if len(planes) != len(sizes) {
		return fmt.Errorf("got %d buffers for a frame of %d", len(planes), len(sizes))
	}
	if memory == device.GPUMemory {
		s.gpuAddress = planes[0].Address
		return nil
	}

	for i, size := range sizes {
		data := planes[i].Data
		if memory == device.DMABuf {
			if err := s.mappings[i].attach(planes[i].FD, planes[i].Size); err != nil {
				return err
			}
			data = s.mappings[i].data
		}

		if len(data) < size {
			return fmt.Errorf("buffer %d has %d bytes, and the frame needs %d", i, len(data), size)
		}
		s.buffers[i] = data[:size:size]
	}
	return nil
}

// syncWrite starts or ends the CPU's writing to the slot's dmabufs. Without it, a device that does
// not snoop the CPU's caches might not see the frame.
func (s *slot) syncWrite(startOrEnd dmasync.Flags) error {
	for _, m := range s.mappings {
		if !m.isDMABuf {
			continue
		}
		if err := dmasync.Sync(m.fd, startOrEnd|dmasync.Write); err != nil {
			return err
		}
	}
	return nil
}

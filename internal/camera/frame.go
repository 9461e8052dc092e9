package camera

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/vision"
)

// Frame is a lease on a slot of the ring. Each of its holders calls Release once, and not before
// the GPU has finished reading the buffers. After the last such call, the Frame and its buffers belong
// to the camera again.
type Frame struct {
	// Slot is an index into [Camera.Slots].
	Slot int
	// Buffers hold the pixels, as [Info.Layout] says.
	Buffers []*framebuf.Buffer
	// Sequence counts the captured frames from 0, including the lost ones.
	Sequence uint64
	// Captured is the driver's timestamp in nanoseconds on CLOCK_MONOTONIC, or 0 if that timestamp
	// is implausible.
	Captured int64
	// Dequeued is when the frame was taken from the driver, on the same clock.
	Dequeued int64
	// Playback says where the frame lies in its file.
	Playback vision.Playback
	// Lost counts the frames that were lost between the previous one and this one.
	Lost Drops
	// Copied is how many of the frame's bytes the CPU copied.
	Copied int
	// Coded is the compressed frame, or nil if the source does not compress. It is valid until the
	// next call of Next.
	Coded []byte
	// DecodeTime is how long it took to decode that.
	DecodeTime time.Duration

	camera        *Camera
	deviceBuffers []*framebuf.Buffer // what the device fills; the same as Buffers unless compressed
	planes        []device.Plane     // what Queue needs to know of them; nil for MMAP
	bytesUsed     int                // how much of the first one the device wrote; 0 if unknown
	leased        bool

	// otherHolders counts the calls of Retain that no Release has answered. It is accessed atomically.
	otherHolders int32
	// release is set for a frame from [NewFrame], which has no camera.
	release func()
}

// NewFrame returns a frame that stands for something other than a camera's slot, such as a group of
// frames. Its Release calls release, after which it can be used again.
func NewFrame(release func()) *Frame {
	return &Frame{release: release}
}

// Drops counts lost frames by cause. Package capture documents the causes.
type Drops struct {
	Driver  uint64
	Stale   uint64
	Corrupt uint64
	// Unmatched is for rigs. It counts the frames that belong to no group.
	Unmatched uint64
}

// Add adds more to d, cause by cause.
func (d *Drops) Add(more Drops) {
	d.Driver += more.Driver
	d.Stale += more.Stale
	d.Corrupt += more.Corrupt
	d.Unmatched += more.Unmatched
}

// Total returns the number of lost frames, whatever the cause.
func (d *Drops) Total() uint64 {
	return d.Driver + d.Stale + d.Corrupt + d.Unmatched
}

// lease makes a dequeued frame readable for its new owner. The caller holds the camera's lock.
func (f *Frame) lease() error {
	f.leased = true
	f.Copied = f.camera.streamedBytes
	for _, buffer := range f.deviceBuffers {
		copied, err := buffer.Acquire()
		if err != nil {
			return err
		}
		f.Copied += copied
	}
	f.Buffers = f.deviceBuffers
	return nil
}

// Retain adds a holder. Only a present holder may call it.
func (f *Frame) Retain() {
	atomic.AddInt32(&f.otherHolders, 1)
}

// Release gives the slot back to the driver, unless the frame has another holder.
func (f *Frame) Release() error {
	if atomic.AddInt32(&f.otherHolders, -1) >= 0 {
		return nil
	}
	atomic.StoreInt32(&f.otherHolders, 0)
	if f.release != nil {
		f.release()
		return nil
	}

	c := f.camera
	c.mu.Lock()
	defer c.mu.Unlock()

	if !f.leased || c.closed {
		return errors.New("the frame was released twice, or after its camera closed")
	}
	if err := f.endLease(); err != nil {
		return err
	}
	return c.settings.deviceError(c.requeue(f))
}

// endLease undoes lease. The caller holds the camera's lock.
func (f *Frame) endLease() error {
	f.leased = false
	for _, buffer := range f.deviceBuffers {
		if err := buffer.Release(); err != nil {
			return err
		}
	}
	return nil
}

// requeue gives a frame's slot to the device to fill. In v4l2.Device that is VIDIOC_QBUF.
func (c *Camera) requeue(frame *Frame) error {
	return c.dev.Queue(frame.Slot, frame.planes)
}

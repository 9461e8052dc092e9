package v4l2

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/usererr"
)

// pollErrorPause is how long Wait sleeps when poll reports an error.
const pollErrorPause = 5 * time.Millisecond

// Start begins streaming. If it fails, the slots stay queued until Stop.
func (d *Device) Start() error {
	if err := d.watchSignal(); err != nil {
		return err
	}
	d.timestamps = d.newTimestampConverter()
	d.sequencer = d.newTegraSequencer()

	if err := requiredIoctl(d, vidiocStreamOn, &d.bufType); err != nil {
		return err
	}
	d.streaming = true
	return nil
}

// Stop ends streaming and takes back every slot. If it fails, the driver may go on writing to the
// slots until Close.
func (d *Device) Stop() error {
	if len(d.queued) == 0 {
		// This device has no slots, so a stream that is running belongs to another program.
		return nil
	}

	d.streaming = false
	d.sequencer = tegraSequencer{}
	clear(d.queued)
	return requiredIoctl(d, vidiocStreamOff, &d.bufType)
}

// Queue gives a slot to the driver. In MMAP mode planes is nil.
func (d *Device) Queue(index int, planes []device.Plane) error {
	if err := d.checkIndex(index); err != nil {
		return err
	}
	if d.queued[index] {
		return d.errorf("slot %d is already queued", index)
	}

	arg := d.resetBufferArg(index)
	if err := d.setPlanes(arg, planes); err != nil {
		return err
	}
	if errno := d.bufferIoctl(vidiocQBuf); errno != 0 {
		err := d.ioctlError(vidiocQBuf, errno)
		if d.memory == memoryMMAP {
			// The driver refused its own buffer, so trying another kind of memory would not help.
			return usererr.Transient(err)
		}
		return err
	}

	d.queued[index] = true
	if d.sequencer.enabled() {
		d.sequencer.queuedAt[index] = clock.Now()
	}
	return nil
}

// setPlanes checks the caller's buffers, and puts them into the argument of QBUF.
func (d *Device) setPlanes(arg *bufferArg, planes []device.Plane) error {
	want := len(d.bufferSizes)
	if d.memory == memoryMMAP {
		want = 0
	}
	if len(planes) != want {
		return d.errorf("a slot takes %d buffers from the caller, not %d", want, len(planes))
	}

	for i, p := range planes {
		location := uintptr(p.FD)
		size := p.Size
		if d.memory == memoryUserPtr {
			location = addressOf(p.Data)
			size = len(p.Data)
		}
		if size < d.bufferSizes[i] {
			return d.errorf("a buffer of %d bytes is too small; the mode needs %d", size, d.bufferSizes[i])
		}
		arg.planes[i] = plane{location: location, length: uint32(size)}
	}
	return nil
}

// Dequeue takes the oldest filled slot, or returns [device.ErrNotReady].
func (d *Device) Dequeue(filled *device.Filled) error {
	if !d.streaming {
		return device.ErrNotReady
	}
	if err := d.checkSignal(); err != nil {
		return err
	}

	arg := d.resetBufferArg(0)
	errno := d.bufferIoctl(vidiocDQBuf)
	if errno == unix.EAGAIN {
		return device.ErrNotReady
	}
	if errno != 0 {
		return d.ioctlError(vidiocDQBuf, errno)
	}

	index := int(arg.buffer.index)
	if index >= len(d.queued) {
		return d.driverBugf("it returned buffer %d of %d", index, len(d.queued))
	}
	if !d.queued[index] {
		return d.driverBugf("it returned buffer %d, which was not queued", index)
	}
	d.queued[index] = false

	timestamp, clockKnown := d.bufferTimestamp(&arg.buffer)
	*filled = device.Filled{
		Index:     index,
		Sequence:  arg.buffer.sequence,
		Timestamp: timestamp,
		Corrupt:   d.isCorrupt(arg),
		Used:      int(arg.planes[0].bytesUsed),
	}
	if d.sequencer.enabled() {
		filled.Sequence = d.sequencer.next(index, timestamp, clockKnown && !filled.Corrupt)
	}

	if filled.Corrupt {
		// Nobody reads a corrupt frame's pixels, so it does not matter where they begin.
		return nil
	}
	return d.checkDataOffsets(arg)
}

// isCorrupt reports whether a dequeued frame is incomplete, or was flagged by the driver.
func (d *Device) isCorrupt(arg *bufferArg) bool {
	for i, minimum := range d.minBytesUsed {
		if int(arg.planes[i].bytesUsed) < minimum {
			return true
		}
	}
	return arg.buffer.flags&bufFlagError != 0
}

// checkDataOffsets makes sure that a frame's pixels begin where the mode's layout says.
func (d *Device) checkDataOffsets(arg *bufferArg) error {
	for i, want := range d.dataOffsets {
		got := int(arg.planes[i].dataOffset)
		if got != want {
			return d.errorf("a frame's pixels begin at byte %d (data_offset), not at %d as when the mode was set; "+
				"choose another pixel format", got, want)
		}
	}
	return nil
}

// Wait blocks until Dequeue has something to report, Wake is called, or the timeout passes. It may
// return early.
func (d *Device) Wait(timeout time.Duration) error {
	events, err := d.waiter.Wait(timeout)
	if err != nil {
		return d.errorf("%w", err)
	}

	// POLLERR means either a failure, which Dequeue will report, or only that no slot is queued.
	// poll cannot be told to ignore it, so without a pause the caller would spin.
	pollError := events != 0 && events&unix.POLLIN == 0
	if pollError {
		time.Sleep(min(timeout, pollErrorPause))
	}
	return nil
}

// BeforeFrame has Wait call a function shortly before each frame is due.
func (d *Device) BeforeFrame(prepare func()) {
	d.waiter.BeforeEvent(prepare)
}

// Wake ends the Wait that is in progress. If there is none, it ends the next one.
func (d *Device) Wake() {
	d.waiter.Wake()
}

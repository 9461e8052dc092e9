package virtual

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/dmasync"
)

// stream is the state of one run of the capture goroutine, from Start to Stop.
type stream struct {
	cancel context.CancelFunc
	pacer  *pacer // nil unless the camera has to keep the pace itself

	// filled passes frames to Dequeue. It has room for every slot, so sending never blocks. The
	// goroutine closes it as its last step.
	filled chan device.Filled

	// ended is set after the last frame was sent. Other goroutines may read err and frames only
	// then.
	ended  atomic.Bool
	err    error  // why the stream ended
	frames uint64 // how many frames it had, including lost ones

	// damaged counts the frames that the source could not decode since the last one that was sent.
	damaged uint64
}

// Start begins streaming at the source's first frame, or at that of StartAt, with the sequence number 0.
func (d *Device) Start() error {
	if d.slots == nil {
		return errors.New("streaming cannot start before slots are reserved")
	}
	if d.stream != nil {
		return errors.New("streaming has started already")
	}

	ctx, cancel := context.WithCancel(context.Background())
	s := &stream{cancel: cancel, filled: make(chan device.Filled, len(d.slots))}
	if err := d.prepareStream(ctx, s); err != nil {
		cancel()
		d.player.Stop()
		return err
	}

	d.stream = s
	go d.run(ctx, s)
	return nil
}

func (d *Device) prepareStream(ctx context.Context, s *stream) error {
	if err := d.player.Rewind(ctx, d.firstFrame); err != nil {
		return err
	}
	if !d.keepsPace() {
		return nil
	}

	var err error
	s.pacer, err = newPacer(d.sharedStart, d.clip.Origin)
	return err
}

// run is the capture goroutine. It does the work of a real camera's sensor and DMA engine, until
// the source ends or ctx is cancelled.
func (d *Device) run(ctx context.Context, s *stream) {
	for s.err == nil {
		s.err = d.captureNext(ctx, s)
	}

	d.player.Stop()
	s.ended.Store(true)
	d.notify()
	close(s.filled)
}

// captureNext delivers or drops the source's next frame.
func (d *Device) captureNext(ctx context.Context, s *stream) error {
	next, err := d.player.Peek()
	if err != nil {
		return err
	}
	if s.pacer != nil {
		return d.captureOnTime(ctx, s, next.Playback.Elapsed)
	}
	if d.clip.Live {
		return d.captureOrDrop(s)
	}
	return d.captureWhenQueued(ctx, s)
}

// captureWhenQueued waits for a slot, so that no frame is lost.
func (d *Device) captureWhenQueued(ctx context.Context, s *stream) error {
	select {
	case index := <-d.empty:
		return d.fill(s, index)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// captureOnTime waits until the frame is due, and drops it if no slot is queued by then.
func (d *Device) captureOnTime(ctx context.Context, s *stream, elapsed time.Duration) error {
	if err := s.pacer.waitForFrame(ctx, elapsed); err != nil {
		return err
	}
	return d.captureOrDrop(s)
}

// captureOrDrop drops the frame if no slot is queued.
func (d *Device) captureOrDrop(s *stream) error {
	select {
	case index := <-d.empty:
		return d.fill(s, index)
	default:
	}

	frame, err := d.player.Skip()
	if err != nil {
		return err
	}
	s.frames += frame.Lost + 1
	s.damaged += frame.Damaged
	return nil
}

// fill reads the next frame into a slot, and hands the slot to Dequeue.
func (d *Device) fill(s *stream, index int) error {
	slot := &d.slots[index]
	if err := slot.syncWrite(dmasync.Start); err != nil {
		return err
	}
	frame, readErr := d.read(slot)
	if err := slot.syncWrite(dmasync.End); err != nil {
		return err
	}

	corrupt := errors.Is(readErr, source.ErrCorrupt)
	if readErr != nil && !corrupt {
		return readErr
	}

	// Only a look at the next frame shows whether this one is the last. In a stream, that look would hold
	// this frame back.
	var nextErr error
	if !d.options.Loop && d.options.Stream == nil {
		_, nextErr = d.player.Peek()
	}

	filled := device.Filled{
		Index:     index,
		Sequence:  uint32(s.frames + frame.Lost),
		Damaged:   s.damaged + frame.Damaged,
		Timestamp: cmp.Or(frame.Captured, clock.Now()),
		Corrupt:   corrupt,
		Used:      frame.Bytes,
	}
	if d.IsFile() {
		filled.Playback = frame.Playback
		filled.Playback.FromFile = true
		filled.Playback.Last = errors.Is(nextErr, io.EOF)
	}
	s.frames += frame.Lost + 1
	s.damaged = 0

	s.filled <- filled
	d.notify()
	return nextErr
}

func (d *Device) read(into *slot) (source.Frame, error) {
	if d.memory == device.GPUMemory {
		return d.player.ReadToGPU(into.gpuAddress)
	}
	return d.player.Read(into.buffers)
}

// notify ends a Wait that is in progress. A Wait that starts later needs no waking, because it
// checks the stream before it blocks.
func (d *Device) notify() {
	if d.waiting.Load() {
		d.waiter.Wake()
	}
}

// Dequeue takes the oldest filled slot. Once the stream has ended and no filled slot is left, it
// returns io.EOF or the source's error.
func (d *Device) Dequeue(filled *device.Filled) error {
	s := d.stream
	if s == nil {
		return device.ErrNotReady
	}

	// ended must be read before the channel's length. In the other order, a last frame that arrives
	// in between would be missed.
	ended := s.ended.Load()
	if len(s.filled) > 0 {
		*filled = <-s.filled
		d.slots[filled.Index].queued = false
		return nil
	}
	if ended {
		filled.Sequence = uint32(s.frames)
		return s.err
	}
	return device.ErrNotReady
}

// Wait blocks until Dequeue has something to report, Wake is called, or the timeout passes.
func (d *Device) Wait(timeout time.Duration) error {
	d.waiting.Store(true)
	defer d.waiting.Store(false)

	s := d.stream
	if s != nil && (len(s.filled) > 0 || s.ended.Load()) {
		return nil
	}
	_, err := d.waiter.Wait(timeout)
	return err
}

// BeforeFrame has Wait call a function shortly before each frame is due.
func (d *Device) BeforeFrame(prepare func()) {
	d.waiter.BeforeEvent(prepare)
}

// Wake ends the Wait that is in progress. If there is none, it ends the next one.
func (d *Device) Wake() {
	d.waiter.Wake()
}

// Stop ends streaming, and takes back every slot, whether it is filled or not.
func (d *Device) Stop() error {
	var err error
	if d.stream != nil {
		err = d.stream.stop()
		d.stream = nil
	}

	for len(d.empty) > 0 {
		<-d.empty
	}
	for i := range d.slots {
		d.slots[i].queued = false
	}
	return err
}

// stop returns once the capture goroutine has ended.
func (s *stream) stop() error {
	s.cancel()
	if s.pacer != nil {
		s.pacer.interrupt()
	}

	// Frames are discarded until the goroutine closes the channel.
	for {
		if _, open := <-s.filled; !open {
			break
		}
	}

	if s.pacer != nil {
		return s.pacer.close()
	}
	return nil
}

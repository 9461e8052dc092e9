package camera

import (
	"context"
	"errors"
	"time"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/sys/clock"
)

// dropPolicy says what happens when several frames are ready.
type dropPolicy int

const (
	keepEveryFrame dropPolicy = iota
	keepNewestFrame
)

// stream is the state from the device's Start to its Stop.
type stream struct {
	policy     dropPolicy
	sequences  sequenceCounter
	timestamps timestampChecker
	filled     device.Filled // Dequeue writes here, which spares an allocation

	pending *Frame // dequeued, and not yet returned by Next
	lost    Drops  // the losses since the last good frame
	failed  uint64 // how many good frames Next could not lease or decode
	err     error  // what ended the stream; it is reported once pending has been taken
	inNext  bool   // Next is running, and drains the ring itself
}

// Next returns the next frame of a file or a triggered camera, or the newest frame of any other live
// camera. It returns io.EOF after the last one. It does not allocate as long as ctx stays the same.
func (c *Camera) Next(ctx context.Context) (*Frame, error) {
	if c.decoder != nil {
		return c.nextDecoded(ctx, c.decode)
	}

	frame, err := c.nextFromDevice(ctx)
	if err != nil {
		return nil, err
	}
	c.watchdog.noteGoodFrame()
	return frame, nil
}

// BeforeFrame has Next call a function shortly before each frame is due. Call it before the first Next.
func (c *Camera) BeforeFrame(prepare func()) {
	c.dev.BeforeFrame(prepare)
}

// nextFromDevice waits for a frame and leases it, as the device has written it.
func (c *Camera) nextFromDevice(ctx context.Context) (*Frame, error) {
	if err := c.enterNext(); err != nil {
		return nil, err
	}
	frame, err := c.waitForFrame(ctx)
	if err == nil && c.framesToVerify > 0 {
		err = c.verifyReturnedFrame(frame)
	}

	c.mu.Lock()
	defer c.mu.Unlock()

	c.stream.inNext = false
	if err != nil {
		return nil, err
	}
	if err := frame.lease(); err != nil {
		c.stream.countFailed(frame)
		return nil, err
	}
	return frame, nil
}

// enterNext starts the device if it is stopped, and postpones the draining in the background.
func (c *Camera) enterNext() error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.closed {
		return errors.New("the camera is closed")
	}
	if c.stream == nil {
		policy := keepEveryFrame
		if c.mode.Live && !c.settings.isTriggered() {
			policy = keepNewestFrame
		}
		if err := c.start(policy); err != nil {
			// The route has passed its self-check, so even a refused buffer is the device's fault.
			return errors.Join(c.settings.deviceError(err), c.stop())
		}
	}

	c.stream.inNext = true
	if c.mode.Live {
		c.armDrainTimer(2 * c.interval)
	}
	return nil
}

// waitForFrame waits and dequeues on the caller's own thread, which spares a hand-over between
// threads.
func (c *Camera) waitForFrame(ctx context.Context) (*Frame, error) {
	c.watcher.Watch(ctx)

	began := time.Now()
	for ctx.Err() == nil {
		frame, err := c.takeFrame()
		if frame != nil || err != nil {
			return frame, err
		}
		if err := c.checkSilence(began); err != nil {
			return nil, err
		}
		if err := c.dev.Wait(c.watchdog.checkInterval()); err != nil {
			return nil, c.settings.deviceError(err)
		}
	}
	return nil, ctx.Err()
}

// takeFrame does not wait. It returns neither a frame nor an error if none is ready.
func (c *Camera) takeFrame() (*Frame, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if frame := c.keptFrame; frame != nil {
		c.keptFrame = nil
		return frame, nil
	}

	c.drain()
	frame := c.stream.pending
	if frame == nil {
		return nil, c.stream.err
	}
	c.stream.pending = nil
	return frame, nil
}

// wakeDevice interrupts the device's Wait.
func (c *Camera) wakeDevice() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.dev.Wake()
	}
}

// start queues every slot and starts the device.
func (c *Camera) start(policy dropPolicy) error {
	for _, frame := range c.ring.frames {
		if err := c.requeue(frame); err != nil {
			return err
		}
	}
	c.stream = &stream{policy: policy}
	c.watchdog.noteStart()
	c.stream.timestamps.noteEmpty(clock.Now(), c.interval)
	return c.settings.deviceError(c.dev.Start())
}

func (c *Camera) stop() error {
	c.stream = nil
	return c.settings.deviceError(c.dev.Stop())
}

// Unclaimed completes the count of frames at the end of a stream. It returns how many good frames
// have arrived that Next did not return, and the lost frames that no [Frame.Lost] has reported.
func (c *Camera) Unclaimed() (frames uint64, lost Drops) {
	c.mu.Lock()
	defer c.mu.Unlock()

	s := c.stream
	if s == nil {
		return 0, Drops{}
	}
	frames = s.failed
	lost = s.lost
	for _, frame := range []*Frame{c.keptFrame, s.pending} {
		if frame != nil {
			frames++
			lost.Add(frame.Lost)
		}
	}
	if monitor := c.monitor(); monitor != nil {
		backlog := monitor.Backlog()
		frames += backlog.Waiting
		lost.Add(Drops{Driver: backlog.Lost, Corrupt: backlog.Damaged})
	}
	return frames, lost
}

// countFailed records a good frame that Next could not lease or decode. The caller holds the
// camera's lock.
func (s *stream) countFailed(frame *Frame) {
	s.failed++
	s.lost.Add(frame.Lost)
}

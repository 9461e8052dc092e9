package virtual

import (
	"context"
	"sync"
	"time"

	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/poll"
)

// maxSleep limits one sleep, so that the timeout fits the system call at any frame rate.
const maxSleep = time.Hour

// SharedStart gives several cameras one schedule. The first to begin sets it, and the others catch up.
type SharedStart struct {
	once sync.Once
	// zero is when the clock of that first camera's source shows 0, and origin is that source's.
	zero   int64
	origin source.Origin
}

// pacer releases each frame at its time. Its deadlines are absolute, so delays do not add up. It
// sleeps in the kernel, because Go's timers round up to a millisecond.
//
// The capture goroutine calls waitForFrame. Stop calls interrupt, and calls close once that
// goroutine has ended.
type pacer struct {
	sleeper *poll.Waiter
	start   *SharedStart
	origin  source.Origin

	frames uint64        // how many frames have been waited for
	due    time.Duration // the latest frame's time on the source's clock
}

// newPacer returns a pacer that keeps to a shared schedule, or to its own if start is nil.
func newPacer(start *SharedStart, origin source.Origin) (*pacer, error) {
	sleeper, err := poll.New(noDescriptor)
	if err != nil {
		return nil, err
	}
	if start == nil {
		start = new(SharedStart)
	}
	return &pacer{sleeper: sleeper, start: start, origin: origin}, nil
}

// waitForFrame returns when a frame is due, given its time on the source's clock.
func (p *pacer) waitForFrame(ctx context.Context, elapsed time.Duration) error {
	p.frames++
	if p.frames == 1 {
		p.due = elapsed
		return ctx.Err()
	}

	// The schedule starts only after the first frame. Otherwise a decoder's slow start would be
	// followed by a burst of frames.
	if p.frames == 2 {
		p.start.once.Do(func() {
			p.start.zero = clock.Now() - int64(p.due)
			p.start.origin = p.origin
		})
	}

	p.due = elapsed
	return p.sleepUntilDue(ctx)
}

func (p *pacer) sleepUntilDue(ctx context.Context) error {
	afterZero := p.origin.Since(p.start.origin) + p.due
	for ctx.Err() == nil {
		remaining := afterZero - time.Duration(clock.Now()-p.start.zero)
		if remaining <= 0 {
			return nil
		}
		if _, err := p.sleeper.Wait(min(remaining, maxSleep)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// interrupt wakes waitForFrame, so that it notices that its context is cancelled.
func (p *pacer) interrupt() {
	p.sleeper.Wake()
}

func (p *pacer) close() error {
	return p.sleeper.Close()
}

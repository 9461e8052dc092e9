// Package poll waits for a camera's next frame, in a way that another goroutine can interrupt.
//
// Go offers two ways to wait for a file descriptor, and each has a cost:
//
//   - A goroutine can block its thread in ppoll(2). It then wakes soonest. But it keeps its
//     processor (the scheduler's P) for up to 10 ms, during which other goroutines cannot use that,
//     and the runtime's monitor thread wakes dozens of times to look at it.
//   - It can park in the runtime's netpoller, which frees the processor at once. But a camera's
//     goroutine is locked to its thread, so another thread has to wake first and then wake that one.
//
// Frames come at a steady rate, so a [Waiter] does both. It parks for most of the time between two
// frames, and blocks for a window around the moment when the next one is due. The window is as wide as
// the frames' jitter needs (window.go). A frame that comes outside it ends the wait all the same, some
// tens of microseconds later. At most a quarter of the processors are kept in this way at a time.
package poll

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

// These are the indices of a Waiter's descriptors.
const (
	wakeFD = iota
	watchedFD
)

// one is what Wake adds to the counter of the eventfd.
var one = binary.NativeEndian.AppendUint64(nil, 1)

// Waiter waits for one descriptor. One goroutine at a time calls Wait, and any may call Wake until
// Close is called. Neither allocates.
type Waiter struct {
	fds     [2]unix.PollFd
	counter [8]byte // the eventfd is read into this
	parker  *parker

	// predictor is told of each event, which is input or a wake-up.
	predictor predictor
	// beforeEvent is nil unless [Waiter.BeforeEvent] was called.
	beforeEvent func()
}

// New returns a Waiter that watches fd for input. With fd -1, only Wake and the timeout end a wait.
func New(fd int) (*Waiter, error) {
	eventfd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("eventfd: %w", err)
	}

	w := &Waiter{}
	w.fds[wakeFD] = unix.PollFd{Fd: int32(eventfd), Events: unix.POLLIN}
	w.fds[watchedFD] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	w.parker, err = newParker(w.fds[:])
	if err != nil {
		return nil, errors.Join(err, unix.Close(eventfd))
	}
	return w, nil
}

// BeforeEvent has Wait call a function when the window begins, which is shortly before an event is due.
// It must not be called during a Wait.
func (w *Waiter) BeforeEvent(prepare func()) {
	w.beforeEvent = prepare
}

// Wait returns the poll events of the watched descriptor. They are 0 after a wake-up or the timeout.
func (w *Waiter) Wait(timeout time.Duration) (int16, error) {
	ready, err := w.waitUntil(clock.Now() + int64(timeout))
	if err != nil || !ready {
		return 0, err
	}

	w.predictor.noteEvent(clock.Now())

	if w.fds[wakeFD].Revents != 0 {
		// Reading resets the counter, so that any number of wake-ups end only one wait.
		if _, err := unix.Read(int(w.fds[wakeFD].Fd), w.counter[:]); err != nil {
			return 0, fmt.Errorf("reading an eventfd: %w", err)
		}
	}
	return w.fds[watchedFD].Revents, nil
}

// waitUntil parks before the window, blocks within it, and parks after it. It reports whether a
// descriptor became ready before the deadline.
func (w *Waiter) waitUntil(deadline int64) (bool, error) {
	windowStart, windowEnd := w.predictor.window()
	reachesWindow := clock.Now() < windowStart && windowStart < deadline
	windowStart = min(windowStart, deadline)
	windowEnd = min(windowEnd, deadline)

	ready, err := w.parker.park(windowStart)
	if ready || err != nil {
		return ready, err
	}
	if reachesWindow && w.beforeEvent != nil {
		w.beforeEvent()
	}
	ready, err = w.blockUntil(windowEnd)
	if ready || err != nil {
		return ready, err
	}
	return w.parker.park(deadline)
}

// blockedWaiters counts the process's waiters that are within their window.
var blockedWaiters atomic.Int64

// blockUntil only looks at the descriptors if the time has passed. It returns at once if too many waiters
// block already: the windows of many cameras overlap, and would leave no processor for frames that have come.
func (w *Waiter) blockUntil(end int64) (bool, error) {
	const processorsPerWaiter = 4

	timeout := end - clock.Now()
	if timeout <= 0 {
		return block(w.fds[:], 0)
	}

	others := blockedWaiters.Add(1) - 1
	defer blockedWaiters.Add(-1)
	if others*processorsPerWaiter >= int64(runtime.GOMAXPROCS(0)) {
		return false, nil
	}
	return block(w.fds[:], timeout)
}

// block waits in the kernel for up to timeout nanoseconds, and reports whether a descriptor is
// ready. It sets their Revents. A signal ends it early.
func block(fds []unix.PollFd, timeout int64) (bool, error) {
	limit := unix.NsecToTimespec(max(timeout, 0))
	count, err := unix.Ppoll(fds, &limit, nil)
	if errors.Is(err, unix.EINTR) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("poll: %w", err)
	}
	return count > 0, nil
}

// Wake ends the Wait in progress, or else the next one.
func (w *Waiter) Wake() {
	// An open eventfd refuses a write only when its counter is full, and then a wake-up is pending
	// anyway.
	_, _ = unix.Write(int(w.fds[wakeFD].Fd), one)
}

// Close frees the Waiter. It leaves the watched descriptor open.
func (w *Waiter) Close() error {
	return errors.Join(w.parker.close(), unix.Close(int(w.fds[wakeFD].Fd)))
}

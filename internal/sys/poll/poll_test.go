package poll_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/poll"
	"github.com/zerocam/zerocam/internal/testenv"
)

// long is a timeout that only a failing test reaches.
const long = 10 * time.Second

func newWaiter(t testing.TB, fd int) *poll.Waiter {
	t.Helper()
	w, err := poll.New(fd)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, w.Close()) })
	return w
}

func wait(t *testing.T, w *poll.Waiter, timeout time.Duration) (events int16, took time.Duration) {
	t.Helper()
	start := time.Now()
	events, err := w.Wait(timeout)
	testenv.Must(t, err)
	if took = time.Since(start); took >= long {
		t.Fatal("nothing ended the wait")
	}
	return events, took
}

func TestEventsOfTheDescriptor(t *testing.T) {
	testenv.CheckLeaks(t)
	var pipe [2]int
	testenv.Must(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	// This runs after the Waiter's Close, and fails if that closed the pipe.
	t.Cleanup(func() { testenv.Must(t, unix.Close(pipe[0])) })
	w := newWaiter(t, pipe[0])
	if events, _ := wait(t, w, -time.Second); events != 0 {
		t.Errorf("an empty pipe has the events %#x", events)
	}
	_, err := unix.Write(pipe[1], []byte{1})
	testenv.Must(t, err)
	w.Wake()
	if events, _ := wait(t, w, long); events != unix.POLLIN {
		t.Errorf("input beside a wake-up gives the events %#x", events)
	}
	testenv.Must(t, unix.Close(pipe[1]))
	if events, _ := wait(t, w, long); events&unix.POLLHUP == 0 {
		t.Errorf("a closed pipe has the events %#x", events)
	}
}

func TestWakeEndsAWaitInProgress(t *testing.T) {
	w := newWaiter(t, -1)
	woken := make(chan struct{})
	time.AfterFunc(10*time.Millisecond, func() { w.Wake(); close(woken) })
	if events, _ := wait(t, w, long); events != 0 {
		t.Errorf("got the events %#x", events)
	}
	<-woken
}

func TestEarlyWakesEndOneWait(t *testing.T) {
	const timeout, wakes = 20 * time.Millisecond, 100
	w := newWaiter(t, -1)
	for range wakes {
		w.Wake()
	}
	wait(t, w, long)
	// A signal can end a wait too, so allow a few tries.
	for range 5 {
		if _, took := wait(t, w, timeout); took >= timeout {
			return
		}
	}
	t.Error("later waits ended early too")
}

func TestWaitingDoesNotAllocate(t *testing.T) {
	w := newWaiter(t, -1)
	if n := testing.AllocsPerRun(100, func() { w.Wake(); wait(t, w, long) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestParkingDoesNotAllocate(t *testing.T) {
	w := newWaiter(t, -1)
	if n := testing.AllocsPerRun(20, func() { wait(t, w, 100*time.Microsecond) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// The delays lie around a steady rate, so the events come before, within and after the window.
func TestNoEventIsMissedWheneverItComes(t *testing.T) {
	testenv.CheckLeaks(t)
	var pipe [2]int
	testenv.Must(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	t.Cleanup(func() { testenv.Must(t, errors.Join(unix.Close(pipe[0]), unix.Close(pipe[1]))) })
	w, dice := newWaiter(t, pipe[0]), testenv.FaultRandom(t)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for range 100 {
		delay := unix.NsecToTimespec(int64(2000+dice.IntN(800)) * 1000)
		byInput := dice.IntN(2) == 0
		var sender sync.WaitGroup
		sender.Go(func() {
			_ = unix.Nanosleep(&delay, nil) // a signal only makes the event earlier
			if !byInput {
				w.Wake()
			} else if _, err := unix.Write(pipe[1], []byte{1}); err != nil {
				t.Error(err)
			}
		})
		events, _ := wait(t, w, long)
		sender.Wait()
		if (events == unix.POLLIN) != byInput {
			t.Fatalf("got the events %#x; there was input: %t", events, byInput)
		}
		if byInput {
			_, err := unix.Read(pipe[0], make([]byte, 1))
			testenv.Must(t, err)
		}
	}
}

func TestASteadySourceIsPreparedForOncePerEvent(t *testing.T) {
	w := newWaiter(t, -1)
	calls := 0
	w.BeforeEvent(func() { calls++ })

	// Events that are already there leave no pause to prepare in.
	for range 100 {
		w.Wake()
		wait(t, w, long)
	}
	if calls != 0 {
		t.Fatalf("%d calls for events that came back to back", calls)
	}

	// A busy machine makes the events irregular, so this goes on until some were foreseen.
	deadline := time.Now().Add(6 * long)
	for calls < 3 {
		if time.Now().After(deadline) {
			t.Fatal("no event was prepared for")
		}
		before := calls
		time.AfterFunc(20*time.Millisecond, w.Wake)
		wait(t, w, long)
		if calls > before+1 {
			t.Fatalf("%d calls for one event", calls-before)
		}
	}
}

func TestATimeoutHoldsWhereverItEnds(t *testing.T) {
	w := newWaiter(t, -1)
	for timeout := time.Duration(0); timeout < 4*time.Millisecond; timeout += 200 * time.Microsecond {
		// Events some 2 ms apart put the window about as long after the last.
		for range 5 {
			time.Sleep(2 * time.Millisecond)
			w.Wake()
			wait(t, w, long)
		}
		if _, took := wait(t, w, timeout); took < timeout {
			t.Errorf("a wait of %s ended after %s", timeout, took)
		}
	}
}

// BenchmarkWakeUp compares a Waiter with a thread that always blocks, which is the quickest way to
// wait. Each frame is late by a random time of up to the jitter.
func BenchmarkWakeUp(b *testing.B) {
	for _, jitter := range []time.Duration{0, time.Millisecond, 2 * time.Millisecond, 4 * time.Millisecond} {
		b.Run(fmt.Sprint("jitter=", jitter, "/waiter"), func(b *testing.B) {
			benchmarkWakeUp(b, jitter, [2]waiter{newWaiter(b, -1), newWaiter(b, -1)})
		})
		b.Run(fmt.Sprint("jitter=", jitter, "/ppoll"), func(b *testing.B) {
			benchmarkWakeUp(b, jitter, [2]waiter{newBlocker(b), newBlocker(b)})
		})
	}
}

type waiter interface {
	Wait(timeout time.Duration) (int16, error)
	Wake()
}

// blocker is an eventfd that is waited for in ppoll alone.
type blocker int

func newBlocker(b *testing.B) blocker {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	testenv.Must(b, err)
	b.Cleanup(func() { testenv.Must(b, unix.Close(fd)) })
	return blocker(fd)
}

func (fd blocker) Wait(timeout time.Duration) (int16, error) {
	limit := unix.NsecToTimespec(int64(timeout))
	ready, _ := unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, &limit, nil) // A signal ends the wait.
	if ready <= 0 {
		return 0, nil
	}
	_, err := unix.Read(int(fd), make([]byte, 8))
	return 0, err
}

func (fd blocker) Wake() {
	_, _ = unix.Write(int(fd), binary.NativeEndian.AppendUint64(nil, 1)) // The counter cannot be full.
}

// benchmarkWakeUp has two cameras of 50 frames a second. Each frame takes 3 ms, and those of the
// second camera come 1 ms after those of the first, so they must not wait for that one's work.
func benchmarkWakeUp(b *testing.B, jitter time.Duration, waiters [2]waiter) {
	const period, offset, work = 20 * time.Millisecond, time.Millisecond, 3 * time.Millisecond
	sleep := func(d time.Duration) {
		left := unix.NsecToTimespec(int64(max(d, 0)))
		for errors.Is(unix.Nanosleep(&left, &left), unix.EINTR) {
			continue
		}
	}

	var sentAt [2]atomic.Int64
	var delays [2][]int64
	var cameras sync.WaitGroup
	var done atomic.Bool
	for i := range waiters {
		cameras.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for !done.Load() {
				if _, err := waiters[i].Wait(period * 2); err != nil {
					b.Error(err)
				}
				delays[i] = append(delays[i], clock.Now()-sentAt[i].Load())
				sleep(work)
			}
		})
	}

	for due := time.Now(); b.Loop(); due = due.Add(period) {
		late := rand.N(jitter + 1)
		for i, w := range waiters {
			sleep(time.Until(due) + late + time.Duration(i)*offset)
			sentAt[i].Store(clock.Now())
			w.Wake()
		}
	}
	done.Store(true)
	cameras.Wait()
	for i, name := range []string{"first-p50-ns", "second-p50-ns"} {
		slices.Sort(delays[i])
		b.ReportMetric(float64(delays[i][len(delays[i])/2]), name)
	}
}

func TestManyWaitersLeaveProcessorsForOtherWork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const count, frames = 16, 60

	var stop atomic.Bool
	var running sync.WaitGroup
	var waiters []*poll.Waiter
	for range count {
		w := newWaiter(t, -1)
		waiters = append(waiters, w)
		running.Go(func() {
			for !stop.Load() {
				wait(t, w, long)
			}
		})
	}

	// All waiters have the same schedule, so they are all within their windows just before a frame.
	var blocked []int
	stacks := make([]byte, 1<<20)
	for range frames {
		time.Sleep(4 * time.Millisecond)
		blocked = append(blocked, bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte(" [syscall]:\n")))
		for _, w := range waiters {
			w.Wake()
		}
	}
	stop.Store(true)
	for _, w := range waiters {
		w.Wake()
	}
	running.Wait()

	// A sample can also catch a few system calls that return at once.
	slices.Sort(blocked)
	if usual := blocked[frames*3/4]; usual > count/4 {
		t.Errorf("%d of %d waiters block their threads at once", usual, count)
	}
}

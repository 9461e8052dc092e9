package group

import (
	"runtime"
	"time"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

// The frames of synchronised cameras come within microseconds of each other, and a thread that sleeps takes
// tens of microseconds to wake. So a grouper can spin for a short time, for the lock and for a group's last
// frames.

const (
	// lockSpin is longer than a camera takes to start an upload, which it does while it holds the lock.
	lockSpin = 300 * time.Microsecond
	// frameSpin is how long the rig spins after a frame that leaves its group incomplete.
	frameSpin = 500 * time.Microsecond
)

// Spin lets the rig and its cameras spin, if each has a processor and one is left. Call it before any other
// method.
func (g *Grouper) Spin() {
	g.spins = runtime.GOMAXPROCS(0) >= len(g.members)+2
}

// lockSoon takes g.mu, for a caller on a frame's way to the rig.
func (g *Grouper) lockSoon() {
	if g.spins {
		deadline := clock.Now() + int64(lockSpin)
		for clock.Now() < deadline {
			if g.mu.TryLock() {
				return
			}
		}
	}
	g.mu.Lock()
}

// spinDeadline returns until when the missing frames of a group are worth spinning for, or 0. The caller
// holds the grouper's lock.
func (s *Stream) spinDeadline() int64 {
	if !s.grouper.spins {
		return 0
	}

	var deadline int64
	for i := range s.queues {
		if q := &s.queues[i]; len(q.frames) > 0 {
			deadline = max(deadline, q.lastOffer+int64(frameSpin))
		}
	}
	if deadline <= clock.Now() {
		return 0
	}
	return deadline
}

// spin returns once the grouper's count of offers differs from the given one, or the time is up.
func (s *Stream) spin(offers uint64) {
	for clock.Now() < s.spinsUntil {
		if s.grouper.offers.Load() != offers {
			return
		}
	}
}

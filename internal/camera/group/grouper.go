// Package group collects the frames of a rig's cameras into groups, each of which shows one instant.
//
// Each camera's goroutine offers its frames to its [Member], and goes on at once. The rig's goroutine opens a
// [Stream] of the [Grouper], and takes the groups from that. No frame is copied: a group holds the leases.
//
// rule.go decides which frames belong together, and match.go applies that to the frames that wait.
package group

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Grouper connects a rig's cameras to the rig. It lasts while cameras are lost and opened again. Any
// goroutine may call its methods.
type Grouper struct {
	tolerance time.Duration
	members   []*Member
	spins     bool
	// offers counts the calls of Offer. It rises after each has unlocked mu, so a spinning rig finds that free.
	offers atomic.Uint64

	// mu guards the fields below, and those of the members and of the stream.
	mu sync.Mutex
	// changed is signalled when a camera joins, leaves or ends, when a stream opens or closes, when there is
	// room for a file's frame, and when the rig stops.
	changed sync.Cond
	stream  *Stream // nil while none is open
	stopped bool
	// outlivesCamera is set if the rig has stopped because one of its cameras has ended.
	outlivesCamera bool
	drops          camera.Drops
}

// New returns a grouper for two or more cameras. tolerance is the largest skew of a group. If it is 0, it
// follows from the frame rates.
func New(cameras []string, tolerance time.Duration) *Grouper {
	g := &Grouper{tolerance: tolerance}
	g.changed.L = &g.mu
	for i, name := range cameras {
		m := &Member{grouper: g, index: i, name: name}
		m.watcher.OnDone = g.wakeAll
		g.members = append(g.members, m)
	}
	return g
}

// Member returns the member of the camera with the given index.
func (g *Grouper) Member(index int) *Member {
	return g.members[index]
}

// AwaitCameras returns nil once all cameras are open. It returns io.EOF if one has ended, and another
// error if one has failed or ctx is done.
func (g *Grouper) AwaitCameras(ctx context.Context) error {
	stopWatching := context.AfterFunc(ctx, g.wakeAll)
	defer stopWatching()

	g.mu.Lock()
	defer g.mu.Unlock()

	for ctx.Err() == nil {
		for _, m := range g.members {
			if m.ended && !m.isOpen {
				return g.endOf(m)
			}
		}
		if g.missingCamera() == nil {
			return nil
		}
		g.changed.Wait()
	}
	return ctx.Err()
}

// endOf returns the error with which the end of a camera ends the rig.
func (g *Grouper) endOf(m *Member) error {
	g.outlivesCamera = true
	if m.failed {
		return fmt.Errorf("its camera %s has failed", m.name)
	}
	return io.EOF
}

// missingCamera returns a transient error if a camera is not open.
func (g *Grouper) missingCamera() error {
	for _, m := range g.members {
		if !m.isOpen {
			return m.missingError()
		}
	}
	return nil
}

func (m *Member) missingError() error {
	return usererr.Transient(fmt.Errorf("its camera %s is not there", m.name))
}

// wakeAll makes all who wait look at their contexts.
func (g *Grouper) wakeAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.noteChange()
}

// noteChange wakes all who wait. The caller holds g.mu.
func (g *Grouper) noteChange() {
	g.changed.Broadcast()
	if g.stream != nil {
		g.stream.waiter.Wake()
	}
}

// Stop says that the rig will open no further stream. Its cameras go on without it.
func (g *Grouper) Stop() {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.stopped = true
	g.noteChange()
}

// Drops counts the cameras' frames that have gone into no result. A frame is unmatched if it belongs to no
// group, and stale if the rig was too busy for its group.
func (g *Grouper) Drops() camera.Drops {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.drops
}

// TakeOver goes on counting from where the stopped grouper of the same rig has got to.
func (g *Grouper) TakeOver(old *Grouper) {
	drops := old.Drops()

	g.mu.Lock()
	defer g.mu.Unlock()
	g.drops.Add(drops)
}

// Explain says why the rig gets no groups, for a caller who has found that it does not. It returns nil if
// no cause is known.
func (g *Grouper) Explain() error {
	g.mu.Lock()
	defer g.mu.Unlock()

	if err := g.missingCamera(); err != nil {
		return err
	}
	if g.stream == nil {
		return nil
	}
	return g.stream.explain()
}

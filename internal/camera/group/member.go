package group

import (
	"context"
	"time"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/poll"
)

// Source describes an open camera.
type Source struct {
	Info camera.Info
	// Slots is what [camera.Camera.Slots] returns.
	Slots [][]*framebuf.Buffer
	// PlaysFile is set if the frames have positions in a file.
	PlaysFile bool
	// Origin lines up the recordings of one run, whose cameras have started at different times.
	Origin camera.Origin
	Length camera.Length
}

// Member is one camera's side of a [Grouper].
//
// The camera's goroutine calls Join when it has opened the camera, Offer for each frame, and Leave before it
// closes the camera. If it will not open the camera again, it calls End first.
type Member struct {
	grouper *Grouper
	index   int
	name    string

	// Only the camera's goroutine uses this.
	watcher poll.ContextWatcher

	// The grouper's lock guards the rest.
	source Source
	isOpen bool
	ended  bool
	failed bool
	// releaseErr is the error of a frame that the grouper has released. The next Offer returns it.
	releaseErr error
}

// Join says that the camera is open.
func (m *Member) Join(source Source) {
	g := m.grouper
	g.mu.Lock()
	defer g.mu.Unlock()

	m.source = source
	m.isOpen = true
	m.releaseErr = nil
	g.noteChange()
}

// Offer gives a frame to the rig, which holds it for as long as it needs. The caller still has to release it.
//
// A live camera never waits here. Any other waits until the rig has taken or dropped its previous frame.
func (m *Member) Offer(ctx context.Context, frame *camera.Frame) error {
	g := m.grouper
	if !m.source.Info.Live {
		m.watcher.Watch(ctx)
	}

	defer g.offers.Add(1)
	g.lockSoon()
	defer g.mu.Unlock()

	for m.mustWait() && ctx.Err() == nil {
		g.changed.Wait()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	switch {
	case g.stream != nil && !g.stream.ended:
		g.stream.add(m.index, frame)
	case !g.stopped || g.outlivesCamera:
		g.drops.Unmatched++
	}
	return m.releaseErr
}

// mustWait reports whether the camera's next frame would be lost, although the camera can wait.
func (m *Member) mustWait() bool {
	g := m.grouper
	if m.source.Info.Live || g.stopped {
		return false
	}
	return g.stream == nil || len(g.stream.queues[m.index].frames) > 0
}

// IsWanted reports whether the rig still runs.
func (m *Member) IsWanted() bool {
	g := m.grouper
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.stopped
}

// End says that the camera will offer no more frames, and whether that is because it has failed. Only the
// first call counts.
func (m *Member) End(failed bool) {
	g := m.grouper
	g.mu.Lock()
	defer g.mu.Unlock()

	if m.ended {
		return
	}
	m.ended = true
	m.failed = failed
	g.noteChange()
}

// Leave returns once the rig has let go of the camera's frames and buffers.
func (m *Member) Leave() {
	m.watcher.Stop()

	g := m.grouper
	g.mu.Lock()
	defer g.mu.Unlock()

	m.isOpen = false
	g.noteChange()
	for g.stream != nil {
		g.changed.Wait()
	}
}

// position returns a frame's time on the clock of a source that is not live, or that plays a file.
func (s *Source) position(frame *camera.Frame) time.Duration {
	if s.PlaysFile {
		return frame.Playback.Elapsed
	}
	return time.Duration(frame.Sequence) * intervalOf(s.Info)
}

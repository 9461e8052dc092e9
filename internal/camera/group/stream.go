package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/poll"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// Frame is one camera's part of a group.
type Frame struct {
	// These are copies of the fields of [camera.Frame].
	Slot     int
	Sequence uint64
	Captured int64
	Dequeued int64
	Playback vision.Playback
	Copied   int
	// Uploading is set if this is the camera's last frame that was given to [Stream.StartUpload].
	Uploading bool

	// time is what frames are grouped by.
	time  time.Duration
	lease *camera.Frame
}

// Group holds one frame of each camera. It is valid until [Stream.Release].
type Group struct {
	Frames []Frame
	// Skew is the time from the earliest frame to the latest.
	Skew time.Duration
	// Dropped counts the frames of all cameras that were dropped since the previous group.
	Dropped uint64
	// Missed counts only those of the slowest camera. Each is a group that could have been.
	Missed camera.Drops
}

// Stream gives the groups of a rig while all its cameras stay open. No camera can close before the stream has.
//
// The rig's goroutine owns it. It calls Next and Release for each group, and Close last.
type Stream struct {
	// Sources describes the cameras.
	Sources []Source
	// StartUpload, unless it is nil, is called for a frame that is likely to be in the next group. Any
	// goroutine may make that call, but only while Next waits, and one at a time. Set it before the first Next.
	StartUpload func(camera, slot int) error

	grouper *Grouper
	log     *zap.Logger
	rule    rule
	waiter  *poll.Waiter
	// byPosition is set if frames are grouped by their sources' own clocks, and not by capture time.
	byPosition bool
	// keepsNewest is set if a newer group replaces one that the rig has not taken.
	keepsNewest bool
	slowest     int

	// Only the rig's goroutine uses this.
	watcher poll.ContextWatcher

	// The grouper's lock guards the rest.
	queues []queue
	// ready is the next group, and taken is the one that the rig has. Each has no frames while there is none.
	ready Group
	taken Group
	// dropped and missed are for the next group that is taken.
	dropped uint64
	missed  camera.Drops
	// times is where the rule's input is put together.
	times []time.Duration
	// closestMiss is the least skew that the rule has refused since the last group, or 0.
	closestMiss      time.Duration
	warnedOfNoGroups bool
	// isWaiting is set while Next waits. It spins if spinsUntil is set, and sleeps otherwise.
	isWaiting  bool
	spinsUntil int64
	uploadErr  error
	ended      bool
}

// Open returns a transient error unless all cameras are open.
func (g *Grouper) Open(log *zap.Logger) (*Stream, error) {
	g.mu.Lock()
	defer g.mu.Unlock()

	if err := g.missingCamera(); err != nil {
		return nil, err
	}
	if err := g.checkSamePace(); err != nil {
		return nil, err
	}
	if err := g.checkFileLengths(); err != nil {
		return nil, err
	}
	waiter, err := poll.New(-1)
	if err != nil {
		return nil, err
	}

	g.stream = g.newStream(waiter, log)
	g.changed.Broadcast()
	return g.stream, nil
}

func (g *Grouper) checkSamePace() error {
	live := slices.IndexFunc(g.members, func(m *Member) bool { return m.source.Info.Live })
	notLive := slices.IndexFunc(g.members, func(m *Member) bool { return !m.source.Info.Live })
	if live < 0 || notLive < 0 {
		return nil
	}
	return MixedPaceError(g.members[live].name, g.members[notLive].name)
}

// MixedPaceError is the error for a rig of a live camera and one that waits for the pipeline.
func MixedPaceError(live, notLive string) error {
	const format = "camera %.60q is live and camera %.60q is not, so their frames have no common clock; " +
		"give both the same value of realtime"
	return usererr.Inputf(format, live, notLive)
}

func (g *Grouper) newStream(waiter *poll.Waiter, log *zap.Logger) *Stream {
	count := len(g.members)
	s := &Stream{
		grouper: g,
		log:     log,
		waiter:  waiter,
		watcher: poll.ContextWatcher{OnDone: g.wakeAll},
		ready:   Group{Frames: make([]Frame, 0, count)},
		taken:   Group{Frames: make([]Frame, 0, count)},
		times:   make([]time.Duration, count),
	}

	var infos []camera.Info
	for i, m := range g.members {
		s.Sources = append(s.Sources, m.source)
		s.queues = append(s.queues, newQueue(len(m.source.Slots)))
		infos = append(infos, m.source.Info)
		if intervalOf(m.source.Info) > intervalOf(infos[s.slowest]) {
			s.slowest = i
		}
	}
	s.rule = newRule(infos, g.tolerance)

	isLive := infos[0].Live
	allPlayFiles := !slices.ContainsFunc(s.Sources, func(source Source) bool { return !source.PlaysFile })
	anyIsTriggered := slices.ContainsFunc(infos, func(info camera.Info) bool { return info.Triggered })
	s.byPosition = allPlayFiles || !isLive
	s.keepsNewest = isLive && !anyIsTriggered
	return s
}

// Tolerance returns the largest skew that a group can have.
func (s *Stream) Tolerance() time.Duration {
	return s.rule.tolerance
}

// Slowest returns the index of the camera with the lowest frame rate.
func (s *Stream) Slowest() int {
	return s.slowest
}

// BeforeGroup has Next call a function shortly before each group is due, and never during a call of
// StartUpload. Call it before the first Next.
func (s *Stream) BeforeGroup(prepare func()) {
	s.waiter.BeforeEvent(func() {
		s.grouper.mu.Lock()
		defer s.grouper.mu.Unlock()
		prepare()
	})
}

// Next returns the newest group of live cameras, or the next group of any others. It returns io.EOF once a
// camera has ended, and a transient error once one is lost. It does not allocate as long as ctx stays the same.
func (s *Stream) Next(ctx context.Context) (*Group, error) {
	s.watcher.Watch(ctx)
	for {
		offers := s.grouper.offers.Load()
		found, err := s.tryNext(ctx)
		if found != nil || err != nil {
			return found, err
		}
		if s.spinsUntil != 0 {
			s.spin(offers)
			continue
		}
		if _, err := s.waiter.Wait(time.Hour); err != nil {
			s.stopWaiting()
			return nil, err
		}
	}
}

func (s *Stream) stopWaiting() {
	s.grouper.mu.Lock()
	defer s.grouper.mu.Unlock()
	s.isWaiting = false
}

// tryNext does not wait. It returns neither a group nor an error if none is ready.
func (s *Stream) tryNext(ctx context.Context) (*Group, error) {
	s.grouper.lockSoon()
	defer s.grouper.mu.Unlock()

	s.isWaiting = false
	if err := cmp.Or(ctx.Err(), s.uploadErr); err != nil {
		return nil, err
	}
	if len(s.ready.Frames) > 0 {
		if err := s.checkFilesInStep(); err != nil {
			return nil, err
		}
		return s.take(), nil
	}
	if err := s.checkCameras(); err != nil {
		s.dropWaitingFrames()
		s.ended = true
		return nil, err
	}

	s.isWaiting = true
	s.spinsUntil = s.spinDeadline()
	s.startUploads()
	if s.uploadErr != nil {
		s.isWaiting = false
	}
	return nil, s.uploadErr
}

// checkCameras returns an error if no further group can come.
func (s *Stream) checkCameras() error {
	for i, m := range s.grouper.members {
		hasFramesLeft := len(s.queues[i].frames) > 0 && !m.failed
		switch {
		case m.ended && !hasFramesLeft:
			return s.grouper.endOf(m)
		case !m.ended && !m.isOpen:
			return m.missingError()
		}
	}
	return nil
}

// Release ends the use of the group that Next has returned.
func (s *Stream) Release() {
	s.grouper.mu.Lock()
	defer s.grouper.mu.Unlock()
	s.releaseGroup(&s.taken)
}

// Unclaimed returns how many frames wait for a result that they will not get, if the stream is closed now.
func (s *Stream) Unclaimed() uint64 {
	s.grouper.mu.Lock()
	defer s.grouper.mu.Unlock()

	count := len(s.ready.Frames)
	for i := range s.queues {
		count += len(s.queues[i].frames)
	}
	return uint64(count)
}

// Close releases the frames, and lets the cameras close. Nothing may read their buffers any more.
func (s *Stream) Close() error {
	s.watcher.Stop()

	g := s.grouper
	g.mu.Lock()
	defer g.mu.Unlock()

	s.releaseGroup(&s.taken)
	s.releaseGroup(&s.ready)
	for i := range s.queues {
		for len(s.queues[i].frames) > 0 {
			s.release(i, s.queues[i].pop())
		}
	}

	g.stream = nil
	g.changed.Broadcast()
	return s.waiter.Close()
}

// explain implements [Grouper.Explain].
func (s *Stream) explain() error {
	const silentFrames = 5
	for i, m := range s.grouper.members {
		silence := time.Duration(clock.Now() - s.queues[i].lastOffer)
		if silence > max(time.Second, silentFrames*intervalOf(m.source.Info)) {
			return fmt.Errorf("its camera %s has given no frame for %s", m.name, silence.Round(time.Second))
		}
	}

	if s.closestMiss == 0 {
		return errors.New("it waits for a frame of each camera")
	}
	const format = "its cameras' frames are at least %s apart, and the tolerance is %s; " +
		"synchronise the cameras or raise tolerance, or raise buffers if one camera's frames come much later"
	return fmt.Errorf(format, s.closestMiss.Round(time.Microsecond), s.rule.tolerance.Round(time.Microsecond))
}

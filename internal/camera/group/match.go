package group

import (
	"cmp"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/sys/clock"
)

// The caller of each function in this file holds the grouper's lock.

// driverSlots is how many slots of a live camera's ring the rig leaves to the driver.
const driverSlots = 2

// warningAfter is how many frames in a row of the slowest camera are unmatched before the log says why.
const warningAfter = 50

// queue holds one camera's frames that wait for those of the others, the oldest first.
type queue struct {
	frames []Frame
	// held counts the camera's frames in the queue and in groups, and limit is how many that should be.
	held  int
	limit int
	// lastOffer is when the camera's last frame came, or else when the stream was opened.
	lastOffer int64
}

func newQueue(slots int) queue {
	return queue{
		frames:    make([]Frame, 0, slots),
		limit:     slots - driverSlots,
		lastOffer: clock.Now(),
	}
}

func (q *queue) pop() Frame {
	oldest := q.frames[0]
	q.frames = slices.Delete(q.frames, 0, 1)
	return oldest
}

// add takes a hold on a camera's frame, and forms the groups that this completes.
func (s *Stream) add(index int, lease *camera.Frame) {
	at := s.timeOf(index, lease)
	s.rule.paces[index].noteFrame(at)

	lease.Retain()
	q := &s.queues[index]
	q.held++
	q.lastOffer = clock.Now()
	q.frames = append(q.frames, Frame{
		Slot:     lease.Slot,
		Sequence: lease.Sequence,
		Captured: lease.Captured,
		Dequeued: lease.Dequeued,
		Playback: lease.Playback,
		Copied:   lease.Copied,
		time:     at,
		lease:    lease,
	})

	s.match()
	s.makeRoom(index)
	if !s.isWaiting {
		return
	}

	// The rig's thread wakes while the upload is started. If it may spin, it wakes for a group's first frame.
	isSleeping := s.spinsUntil == 0
	if isSleeping && (s.grouper.spins || len(s.ready.Frames) > 0 || s.checkCameras() != nil) {
		s.waiter.Wake()
	}
	s.startUploads()
	if s.uploadErr != nil {
		s.waiter.Wake()
	}
}

func (s *Stream) timeOf(index int, frame *camera.Frame) time.Duration {
	if s.byPosition {
		source := &s.Sources[index]
		return source.Origin.Since(s.Sources[0].Origin) + source.position(frame)
	}
	return time.Duration(cmp.Or(frame.Captured, frame.Dequeued))
}

// match drops the frames that belong to no group, and makes the others the ready group, for as long as each
// camera has a frame waiting.
func (s *Stream) match() {
	for s.keepsNewest || len(s.ready.Frames) == 0 {
		for i := range s.queues {
			if len(s.queues[i].frames) == 0 {
				return
			}
			s.times[i] = s.queues[i].frames[0].time
		}

		skew := skewOf(s.times)
		unmatched := s.rule.unmatched(s.times)
		if unmatched == none {
			s.makeReady(skew)
		} else {
			s.closestMiss = min(cmp.Or(s.closestMiss, skew), skew)
			s.drop(unmatched, s.queues[unmatched].pop(), camera.Drops{Unmatched: 1})
		}
		s.grouper.changed.Broadcast()
	}
}

// makeReady moves each camera's oldest frame to the ready group. A group that was there is stale.
func (s *Stream) makeReady(skew time.Duration) {
	for i, frame := range s.ready.Frames {
		s.drop(i, frame, camera.Drops{Stale: 1})
	}

	s.ready.Frames = s.ready.Frames[:0]
	for i := range s.queues {
		s.ready.Frames = append(s.ready.Frames, s.queues[i].pop())
	}
	s.ready.Skew = skew
	s.closestMiss = 0
}

// makeRoom drops a camera's oldest frames if the driver would otherwise run out of buffers.
func (s *Stream) makeRoom(index int) {
	cause := camera.Drops{Unmatched: 1}
	if len(s.ready.Frames) > 0 && !s.keepsNewest {
		// These frames have not been compared yet, because the rig is behind.
		cause = camera.Drops{Stale: 1}
	}

	q := &s.queues[index]
	for q.held > q.limit && len(q.frames) > 1 {
		s.drop(index, q.pop(), cause)
	}
}

// take hands the ready group to the rig.
func (s *Stream) take() *Group {
	s.taken, s.ready = s.ready, s.taken
	s.taken.Dropped = s.dropped
	s.taken.Missed = s.missed
	s.dropped = 0
	s.missed = camera.Drops{}

	s.match()
	return &s.taken
}

// startUploads starts the upload of each frame that is next in line, unless that has been done.
func (s *Stream) startUploads() {
	if s.StartUpload == nil {
		return
	}
	for i := range s.queues {
		frame := s.nextInLine(i)
		if frame == nil || frame.Uploading || s.uploadErr != nil {
			continue
		}
		s.uploadErr = s.StartUpload(i, frame.Slot)
		frame.Uploading = true
	}
}

// nextInLine returns the frame of a camera that the rig is to get next, or nil.
func (s *Stream) nextInLine(index int) *Frame {
	switch {
	case len(s.ready.Frames) > 0:
		return &s.ready.Frames[index]
	case len(s.queues[index].frames) > 0:
		return &s.queues[index].frames[0]
	}
	return nil
}

// dropWaitingFrames drops the frames that are in no group, once no further group can come.
func (s *Stream) dropWaitingFrames() {
	for i := range s.queues {
		for len(s.queues[i].frames) > 0 {
			s.drop(i, s.queues[i].pop(), camera.Drops{Unmatched: 1})
		}
	}
	s.grouper.changed.Broadcast()
}

// drop counts and releases a frame. cause has a count of 1 for the reason.
func (s *Stream) drop(index int, frame Frame, cause camera.Drops) {
	s.grouper.drops.Add(cause)
	s.dropped++
	if index == s.slowest {
		s.missed.Add(cause)
	}
	s.release(index, frame)

	if s.missed.Unmatched == warningAfter && !s.warnedOfNoGroups {
		s.warnedOfNoGroups = true
		s.log.Warn("the rig gets no groups", zap.Error(s.explain()))
	}
}

func (s *Stream) releaseGroup(group *Group) {
	for i, frame := range group.Frames {
		s.release(i, frame)
	}
	group.Frames = group.Frames[:0]
}

// release gives up the hold on a frame. A failure is the camera's, which learns of it with its next frame.
func (s *Stream) release(index int, frame Frame) {
	s.queues[index].held--
	m := s.grouper.members[index]
	m.releaseErr = cmp.Or(m.releaseErr, frame.lease.Release())
}

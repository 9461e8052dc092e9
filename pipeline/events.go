package pipeline

import (
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/internal/track/zone"
	"github.com/zerocam/zerocam/vision"
)

// eventRecorder passes the events of one camera's tracker to the journal, and keeps the counts that
// results show. The host runner owns it.
type eventRecorder struct {
	journal *journal.Camera
	tracker *cameraTracker
	replay  *replayFilter
	counts  journal.Counts
	// frame is that of the latest result.
	frame journal.Frame

	// Without a state folder, the visits that are open at the end of a file stay open, because nothing
	// has left. Their "leave" events wait in leavesAtEnd, in case a change restarts or removes the camera.
	keepsState  bool
	fileIsOver  bool
	leavesAtEnd *[]vision.Event
}

func newEventRecorder(s *supervisor, tracker *cameraTracker) *eventRecorder {
	counts := s.config.Tracking.zeroCounts()
	s.events.Prepare(counts)
	s.events.FillCounts(counts)
	return &eventRecorder{
		journal:     s.events,
		tracker:     tracker,
		replay:      s.replay,
		counts:      counts,
		frame:       s.events.LastFrame(),
		keepsState:  s.config.keepsState,
		leavesAtEnd: &s.leavesAtEnd,
	}
}

// zeroCounts returns the zones and lines with no events. It may be called on nil.
func (t *Tracking) zeroCounts() journal.Counts {
	var counts journal.Counts
	if t == nil {
		return counts
	}

	defaultKind := t.options().Kinds[0]
	for _, z := range t.Zones {
		z.Kind = zone.KindOf(z.Subject, defaultKind)
		counts.Zones = append(counts.Zones, vision.ZoneCount{Zone: z})
	}
	for _, l := range t.Lines {
		l.Kind = zone.KindOf(l.Subject, defaultKind)
		counts.Lines = append(counts.Lines, vision.LineCount{Line: l})
	}
	return counts
}

// recordResult gives a result its events and the counts so far.
func (e *eventRecorder) recordResult(r *frameResult) {
	e.fileIsOver = r.Playback.Last
	if r.isLast && !e.keepsVisitsOpen() {
		e.tracker.endTracks()
	}
	e.frame = journal.Frame{
		Epoch:    r.Epoch,
		Sequence: r.Sequence,
		Time:     r.Time,
		FromFile: r.Playback.FromFile,
		Position: r.Playback.Position,
		Width:    r.Width,
		Height:   r.Height,
	}

	r.eventsMemory = e.replay.advance(r.eventsMemory[:0], r.Playback)
	r.eventsMemory = e.replay.appendNew(r.eventsMemory, e.takePending())
	r.LastEvent = e.record(r.eventsMemory)
	r.zonesMemory = append(r.zonesMemory[:0], e.counts.Zones...)
	r.linesMemory = append(r.linesMemory[:0], e.counts.Lines...)

	r.Events = r.eventsMemory
	r.Zones = r.zonesMemory
	r.Lines = r.linesMemory
	r.journal = e.journal
}

// endVisits ends all tracks when no frame is to follow, so that each open visit gets its "leave".
// Those events reach the sinks without a frame. If a change has stopped the camera, some visits of a
// file are only suspended; see [replayFilter].
func (e *eventRecorder) endVisits(isReplaced bool) {
	e.tracker.endTracks()
	ending := e.takePending()

	var events []vision.Event
	if isReplaced {
		ending = e.replay.suspendVisits(ending, e.counts.Zones)
	} else {
		events = e.replay.appendSuspendedLeaves(events)
	}
	events = e.replay.appendNew(events, ending)
	if e.keepsVisitsOpen() && !isReplaced {
		*e.leavesAtEnd = events
	} else if len(events) > 0 {
		e.journal.MarkPublished(e.record(events))
	}
}

func (e *eventRecorder) keepsVisitsOpen() bool {
	return e.fileIsOver && !e.keepsState
}

// takePending returns the tracker's pending events, which are valid until it is next updated.
func (e *eventRecorder) takePending() []vision.Event {
	pending := e.tracker.pendingEvents
	e.tracker.pendingEvents = pending[:0]
	return pending
}

// record counts events as those of the latest frame, and returns the number of the camera's last event.
func (e *eventRecorder) record(events []vision.Event) uint64 {
	for i := range events {
		e.counts.Add(&events[i])
	}
	return e.journal.Record(e.frame, events, e.tracker.tracks.LastID())
}

// endSuspendedVisits ends those visits of a stopped camera that no other supervisor has taken over.
func (s *supervisor) endSuspendedVisits() {
	leaves := s.replay.appendSuspendedLeaves(s.leavesAtEnd)
	s.leavesAtEnd = nil
	if len(leaves) > 0 {
		s.events.MarkPublished(s.events.Record(s.events.LastFrame(), leaves, s.events.LastTrack()))
	}
}

// EventsAfter returns the camera's events that follow the given number, up to [Result.LastEvent]. It is
// for a sink that serves several readers, each at its own pace. Only the camera's latest 1,024 events
// are sure to be there. The caller must not change them.
func (r *Result) EventsAfter(number uint64) []vision.Event {
	if number >= r.LastEvent {
		return nil
	}
	return r.journal.Between(number, r.LastEvent)
}

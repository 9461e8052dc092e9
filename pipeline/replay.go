package pipeline

import (
	"cmp"
	"math"
	"os"
	"slices"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/track/zone"
	"github.com/zerocam/zerocam/vision"
)

// leadInSeconds is how far a file goes back when a change restarts its camera. The new stages and
// tracks need those frames to notice a crossing that was under way.
const leadInSeconds = 2

// replayFilter keeps a file from being counted twice when a change restarts its camera. It remembers
// how far the file has been counted, and leaves out the events of the frames that are played again.
//
// A restart ends the open visits, except for those whose "dwell" is yet to come. These are suspended.
// The file goes back to before they began, and each goes on as the visit that the new tracks find in
// its place.
//
// While the camera runs, the host runner owns it.
type replayFilter struct {
	// file is nil if the source is not one regular file.
	file os.FileInfo
	// nextFrame is the first frame of the file that has not been counted. It is 0 for other sources.
	nextFrame int64

	// lastFrame is the frame of the latest result.
	lastFrame int64
	// replaying is set from a restart until nextFrame is reached.
	replaying bool
	// counted holds the zones and lines that have seen the frames that are played again.
	counted map[place]bool

	// visits holds the open visits of the present tracks.
	visits    map[visitKey]visit
	suspended []suspendedVisit
}

// place identifies a zone or a line.
type place struct {
	isLine bool
	name   string
}

type visitKey struct {
	zone  string
	track uint64
}

// visit is a track's stay in a zone.
type visit struct {
	// track is the id in the visit's events. It is 0 if they are left out, because the visit began in the
	// frames that are played again.
	track      uint64
	firstFrame int64
	hasDwelled bool
}

type suspendedVisit struct {
	firstFrame int64
	// leave is the event that ends the visit if it cannot go on.
	leave vision.Event
}

func newReplayFilter(source string) *replayFilter {
	f := &replayFilter{visits: map[visitKey]visit{}}
	if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() {
		f.file = info
	}
	return f
}

// takeOver carries on from the filter of a stopped camera with the same source, unless the file has
// changed since. oldTracking is that camera's.
func (f *replayFilter) takeOver(old *replayFilter, oldTracking *Tracking) {
	if old.nextFrame == 0 || !isSameContent(old.file, f.file) {
		return
	}
	f.nextFrame = old.nextFrame
	f.replaying = true
	f.suspended = old.suspended
	old.suspended = nil

	f.counted = map[place]bool{}
	counts := oldTracking.zeroCounts()
	for _, z := range counts.Zones {
		f.counted[place{name: z.Name}] = true
	}
	for _, l := range counts.Lines {
		f.counted[place{isLine: true, name: l.Name}] = true
	}
}

func isSameContent(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// firstFrame returns the frame at which the file is to start.
func (f *replayFilter) firstFrame(fps float64) int64 {
	first := f.nextFrame
	for _, v := range f.suspended {
		first = min(first, v.firstFrame)
	}
	leadIn := int64(leadInSeconds * cmp.Or(fps, camera.AssumedFPS))
	return max(first-leadIn, 0)
}

// advance takes the place of the next frame in its file. At the end of the frames that are played again,
// it appends the "leave" of each suspended visit that cannot go on.
func (f *replayFilter) advance(events []vision.Event, playback vision.Playback) []vision.Event {
	if !playback.FromFile {
		return events
	}
	hasLooped := playback.Frame < f.lastFrame
	f.lastFrame = playback.Frame
	if !hasLooped && playback.Frame < f.nextFrame {
		return events
	}

	f.replaying = false
	f.nextFrame = playback.Frame + 1
	f.resumeVisits()
	return f.appendSuspendedLeaves(events)
}

// appendNew appends those events of the latest frame that are to be counted.
func (f *replayFilter) appendNew(events, ofFrame []vision.Event) []vision.Event {
	if f.nextFrame == 0 {
		return append(events, ofFrame...) // the source is not a file
	}

	for _, event := range ofFrame {
		isReplayed := f.replaying && f.counted[place{isLine: event.Type == zone.Cross, name: event.Name}]
		if event.Type == zone.Cross {
			if !isReplayed {
				events = append(events, event)
			}
			continue
		}

		event.Track = f.followVisit(event, isReplayed)
		if event.Track != 0 {
			events = append(events, event)
		}
	}
	return events
}

// followVisit notes an event of a zone, and returns the track of its visit.
func (f *replayFilter) followVisit(event vision.Event, isReplayed bool) uint64 {
	key := visitKey{zone: event.Name, track: event.Track}
	v := f.visits[key]
	switch event.Type {
	case zone.Enter:
		v.firstFrame = f.lastFrame
		if !isReplayed {
			v.track = event.Track
		}
		f.visits[key] = v
	case zone.Dwell:
		v.hasDwelled = true
		f.visits[key] = v
	case zone.Leave:
		delete(f.visits, key)
	}
	return v.track
}

// suspendVisits takes the events that end all tracks at a restart, and suspends the visits whose "dwell"
// is yet to come. It returns the other events.
func (f *replayFilter) suspendVisits(ending []vision.Event, zones []vision.ZoneCount) []vision.Event {
	return slices.DeleteFunc(ending, func(event vision.Event) bool {
		v := f.visits[visitKey{zone: event.Name, track: event.Track}]
		hasDwellTime := slices.ContainsFunc(zones, func(z vision.ZoneCount) bool {
			return z.Name == event.Name && z.Dwell > 0
		})
		if event.Type != zone.Leave || v.track == 0 || v.hasDwelled || !hasDwellTime {
			return false
		}

		event.Track = v.track
		f.suspended = append(f.suspended, suspendedVisit{firstFrame: v.firstFrame, leave: event})
		return true
	})
}

// resumeVisits lets each suspended visit go on as the replayed visit to its zone that began closest to it.
func (f *replayFilter) resumeVisits() {
	f.suspended = slices.DeleteFunc(f.suspended, func(old suspendedVisit) bool {
		var closest visitKey
		closestGap := int64(math.MaxInt64)
		for key, v := range f.visits {
			gap := max(v.firstFrame-old.firstFrame, old.firstFrame-v.firstFrame)
			if key.zone == old.leave.Name && v.track == 0 && !v.hasDwelled && gap < closestGap {
				closest = key
				closestGap = gap
			}
		}

		resumed, found := f.visits[closest]
		if found {
			resumed.track = old.leave.Track
			f.visits[closest] = resumed
		}
		return found
	})
}

// appendSuspendedLeaves ends the suspended visits, and appends their events.
func (f *replayFilter) appendSuspendedLeaves(events []vision.Event) []vision.Event {
	for _, v := range f.suspended {
		events = append(events, v.leave)
	}
	f.suspended = nil
	return events
}

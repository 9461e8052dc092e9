package track

import (
	"image"

	"github.com/zerocam/zerocam/vision"
)

// State says what became of a track in the latest frame.
type State int

// The states.
const (
	// Seen: a detection continued it.
	Seen State = iota
	// Held: it was there when its stage last looked, and is taken to be there still.
	Held
	// Missing: its stage has looked and not found it.
	Missing
	// Ended: it is listed for the last time.
	Ended
)

// Track is one thing over time. Only the tracker changes it.
type Track struct {
	// ID is 0 until the track is confirmed.
	ID uint64
	// Slot is a small number that no other listed track has.
	Slot  int
	State State
	// Label is the one that most of its recent detections had.
	Kind, Label string
	Tag         vision.TagID
	// First is its first box, and Box the smoothed one of its latest detection.
	First, Box Box
	// Present is the last time at which it was seen or held.
	Present float64

	stage        string
	class, votes int
	filter       filter
	corrected    float64 // the filter's time
	hits, misses int
	// sought is when its stage last looked, and interval how long after the time before.
	sought, interval float64

	// These last for one frame.
	predicted filter
	looked    bool // its stage has looked
	rested    bool // for the first time in a while, and it was there before
	taken     bool // a detection accounts for it
}

const (
	// leastMisses keeps a stage that seldom looks from ending a track by one mistake.
	leastMisses = 3
	// Rest is the pause, in seconds, after which a thing may as well have stood still.
	Rest = 1.0
	// mostVotes is how many detections it takes to overturn a label.
	mostVotes = 15
)

func (t *Track) predict(now float64, looked bool) {
	t.looked, t.taken = looked, false
	if looked {
		t.sought, t.interval = now, now-t.sought
		t.predicted, t.rested = t.filter.after(now-t.corrected), t.misses < leastMisses && now-t.corrected > Rest
	}
}

func (t *Track) sameSource(d *vision.Detection) bool { return t.stage == d.Stage && t.Kind == d.Kind }

func (t *Track) sameClass(d *vision.Detection) bool {
	return t.class == d.Class && t.Tag == d.Tag.TagID && t.Label == d.Label
}

func (t *Track) see(now float64, c *candidate) {
	if t.rested && overlap(t.filter.Box, c.box) > overlap(t.predicted.Box, c.box) {
		t.predicted = newFilter(t.filter.Box).after(now - t.corrected)
	}
	t.filter = t.predicted
	t.filter.correct(c.box)
	t.Box, t.corrected = t.filter.Box, now
	t.State, t.Present, t.taken, t.hits, t.misses = Seen, now, true, t.hits+1, 0
	if t.sameClass(c.Detection) {
		t.votes = min(t.votes+1, mostVotes)
	} else if t.votes--; t.votes <= 0 {
		t.class, t.Label, t.votes = c.Class, c.Label, 1
	}
}

// age is for a track that no detection accounts for.
func (t *Track) age(now, keep float64, size image.Point) {
	if t.looked {
		t.misses++
	}
	switch {
	case t.isGone(now, keep, size):
		t.State = Ended
	case t.misses == 0:
		t.State, t.Present = Held, now
	default:
		t.State = Missing
	}
}

func (t *Track) isGone(now, keep float64, size image.Point) bool {
	switch {
	case t.misses >= leastMisses:
		// What has gone out of the image must not pass its id to what comes in there.
		return now-t.Present > keep || t.predicted.outside(size)
	case now-t.sought > max(keep, leastMisses*t.interval):
		// Its stage has stopped looking, as one that waits for motion does once all have
		// gone, and will not report the misses that are due.
		return t.misses > 0 || t.filter.after(Rest).outside(size)
	}
	return t.misses > 0 && t.ID == 0
}

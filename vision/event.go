package vision

import "time"

// Event is something that a track did at a zone or a line.
type Event struct {
	// Number counts a camera's events from 1, so that a gap shows a loss.
	Number uint64
	// Type is "enter", "dwell" or "leave" at a zone, and "cross" at a line.
	Type string
	// Name is that of the zone or the line.
	Name string
	// Direction is "in" or "out" at a line.
	Direction string
	// Stay is the length of the visit so far, for "dwell" and "leave".
	Stay time.Duration
	// Lost is set for a "leave" if the track ended inside.
	Lost bool

	Track       uint64
	Kind, Label string
	Tag         TagID // zero unless the kind is "tag"

	// These are of the frame in which it became known.
	Epoch    int
	Sequence uint64
	Time     time.Time
}

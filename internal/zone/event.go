package zone

import (
	"time"

	"github.com/zerocam/zerocam/internal/program"
)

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
	Tag         program.TagID // zero unless the kind is "tag"

	// These are of the frame in which it became known.
	Epoch    int
	Sequence uint64
	Time     time.Time
}

// The types of events, and the directions.
const (
	Enter = "enter"
	Dwell = "dwell"
	Leave = "leave"
	Cross = "cross"

	In  = "in"
	Out = "out"
)

// Count is a zone with the number of its events so far.
type Count struct {
	Zone
	Entered, Dwelled, Left uint64
}

// LineCount is a line with the number of its crossings so far.
type LineCount struct {
	Line
	In, Out uint64
}

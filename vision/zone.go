package vision

import "time"

// Zone is a polygon in pixels of the remapped image.
type Zone struct {
	Name    string
	Polygon [][2]float64
	// Dwell, unless it is 0, is the length of a visit that gives an event.
	Dwell time.Duration
	Subject
}

// Line counts the tracks that pass between its ends. For one who looks from From
// to To, "in" is from left to right, and "out" the other way.
type Line struct {
	Name     string
	From, To [2]float64
	Subject
}

// Subject says which tracks a zone or line watches, and how.
type Subject struct {
	// Kind defaults to the first that is tracked.
	Kind string
	// Labels, unless it is empty, holds the only ones that count.
	Labels []string
	// Tags does the same for tags, and makes "tag" the default kind.
	Tags []TagID
	// Anchor is the point that stands for a box: "bottom", which is the default,
	// "top", "left" or "right" for the middle of that side, or "center".
	Anchor string
	// Margin is how many pixels a track must be clear of a line to have crossed it,
	// or of a zone to have left it. The default grows with the box.
	Margin float64
}

// ZoneCount is a zone with the number of its events so far.
type ZoneCount struct {
	Zone
	Entered, Dwelled, Left uint64
}

// LineCount is a line with the number of its crossings so far.
type LineCount struct {
	Line
	In, Out uint64
}

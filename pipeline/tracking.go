package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/zerocam/zerocam/internal/track"
	"github.com/zerocam/zerocam/internal/zone"
)

// Tracking follows a camera's detections over time. It gives them a Track and a
// Velocity, and tells what they do at zones and lines. Zero stands for a default.
type Tracking struct {
	// Kinds names the kinds of detections to follow, besides those that the zones and
	// lines name. The default is "object".
	Kinds []string
	// A detection below Score can continue a track, but not begin one. The default is
	// 0.4. One without a score is above it.
	Score float64
	// IoU is the least overlap with a track's predicted box. The default is 0.2.
	IoU float64
	// Keep is how long a track may be missing. The default is 2 s.
	Keep time.Duration
	// Confirm is how many detections in a row earn an id. The default is 2.
	Confirm int

	Zones []Zone
	Lines []Line
}

// Zone is a Polygon with a Name, in pixels of the remapped image. A visit that
// lasts for Dwell gives an event, unless that is 0. It embeds a [Subject].
type Zone = zone.Zone

// Line has a Name, and counts the tracks that pass between its points From and To.
// For one who looks from the first to the second, "in" is from left to right, and
// "out" the other way. It embeds a [Subject].
type Line = zone.Line

// Subject says which tracks a zone or line watches: those of one Kind, by default
// the first that is tracked, and with one of the Labels if there are any. Tags, a
// list of [kernels.TagID], admits only those tags, and implies their kind. Anchor
// is the point that stands for a box: "bottom" (the default), "center", "top",
// "left" or "right". Margin is how many pixels that must be clear of a line to have
// crossed it, or of a zone to have left it; the default grows with the box.
type Subject = zone.Subject

// Event is what a Track of some Kind and Label or Tag did at the zone or line called Name.
// Its Type is "enter", "dwell", "leave" or "cross". A crossing has a Direction. Stay
// is a visit's length, and Lost is set if the track ended inside. Number counts the
// camera's events from 1. Epoch, Sequence and Time are those of its frame.
type Event = zone.Event

// ZoneCount is a [Zone] with the number of tracks that have Entered, Dwelled and Left.
type ZoneCount = zone.Count

// LineCount is a [Line] with the number of crossings In and Out.
type LineCount = zone.LineCount

// trackName is the key of tracking among the latencies.
const trackName = "track"

func (t *Tracking) options() track.Options {
	kinds := slices.Clone(t.Kinds)
	if len(kinds) == 0 {
		kinds = []string{"object"}
	}
	for _, z := range t.Zones {
		kinds = append(kinds, zone.KindOf(z.Subject, kinds[0]))
	}
	for _, l := range t.Lines {
		kinds = append(kinds, zone.KindOf(l.Subject, kinds[0]))
	}
	return track.Options{
		Kinds: slices.Compact(kinds), Score: float32(cmp.Or(t.Score, 0.4)), Overlap: cmp.Or(t.IoU, 0.2),
		Keep: cmp.Or(t.Keep, 2*time.Second).Seconds(), Confirm: cmp.Or(t.Confirm, 2),
	}
}

// check may be called on nil.
func (t *Tracking) check() (err error) {
	if t == nil {
		return nil
	}
	if valid := t.Score >= 0 && t.Score <= 1 && t.IoU >= 0 && t.IoU < 1 && t.Keep >= 0 && t.Confirm >= 0; !valid {
		return errors.New("tracking needs a score from 0 to 1, an IoU below 1, and no negative option")
	}
	taken := map[[2]string]bool{}
	note := func(noun, name string, problem error) {
		// The names become labels of metrics, which must be UTF-8 and differ.
		if name == "" || !utf8.ValidString(name) || taken[[2]string{noun, name}] {
			problem = fmt.Errorf("each %s needs a name of its own, in UTF-8", noun)
		}
		if taken[[2]string{noun, name}] = true; problem != nil {
			err = errors.Join(err, fmt.Errorf("%s %q: %w", noun, name, problem))
		}
	}
	for _, z := range t.Zones {
		note("zone", z.Name, zone.CheckZone(z))
	}
	for _, l := range t.Lines {
		note("line", l.Name, zone.CheckLine(l))
	}
	return err
}

package blur

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// MaxBoxes is the most boxes of one detector that are hidden one by one, including those that it has lost.
const MaxBoxes = 1024

// These lengths are in sizes of a sighting's box.
const (
	// A sighting replaces a thing if it covers that thing's expected place, once widened by coverTolerance.
	coverTolerance = 0.3
	// A sighting continues a thing whose expected place is within maxStep, and whose size differs by a factor
	// of at most maxSizeRatio. For a faint sighting, the distance is maxFaintStep.
	maxStep      = 2
	maxFaintStep = 0.5
	maxSizeRatio = 2
)

const (
	// minMisses is for how many of the detector's runs a lost thing is held at least, however rare those are.
	minMisses = 2
	// weakHoldShare is the share of the hold that a thing gets if all its sightings were weak. Most of those
	// are mistakes.
	weakHoldShare = 0.25
)

// strength says how sure the detector is of a box.
type strength int

const (
	// A faint box counts only where something was seen before.
	faint strength = iota
	// A weak box is hidden, but is no detection.
	weak
	reported
)

// sighting is a box that the detector has found in this frame.
type sighting struct {
	box      box
	strength strength
}

// memory holds what one detector has found lately.
//
// It is no tracker. A tracker doubts a new box, and moves a track to whichever box suits it best. Here every
// box counts at once, and an old one is forgotten only when a new one covers it, or when its time is up.
type memory struct {
	hold   float64
	things []thing
	// now is the time of the detector's last run.
	now float64

	// These are needed only during an update, and keep their memory from one to the next. forecasts has an
	// element for each old thing, from left to right. nearest has one for each sighting.
	spare     []thing
	forecasts []forecast
	nearest   []*forecast
}

// forecast is an old thing during an update.
type forecast struct {
	thing    *thing
	expected box
	// nearestSquare is the squared distance of the nearest sighting that may show the thing.
	nearestSquare float64
	// isCovered is set if a thing that has just been seen hides all that this one would.
	isCovered bool
}

// update takes the sightings of one run of the detector, the best first. It reports whether there was room
// for all things.
func (m *memory) update(sightings []sighting, now float64) bool {
	m.now = now
	m.makeForecasts()
	hadRoom := len(sightings) <= MaxBoxes || sightings[MaxBoxes].strength == faint
	seen := m.appendSeen(m.spare[:0], sightings[:min(len(sightings), MaxBoxes)])
	for i := range seen {
		m.markCovered(&seen[i])
	}

	next := seen
	for i := range m.forecasts {
		f := &m.forecasts[i]
		f.thing.misses++
		if !f.isCovered && m.isHeld(f.thing) {
			next = append(next, *f.thing)
		}
	}

	m.spare = m.things
	m.things = next[:min(len(next), MaxBoxes)]
	return hadRoom && len(next) <= MaxBoxes
}

func (m *memory) makeForecasts() {
	m.forecasts = m.forecasts[:0]
	for i := range m.things {
		t := &m.things[i]
		m.forecasts = append(m.forecasts, forecast{thing: t, expected: t.expectedAt(m.now), nearestSquare: math.Inf(1)})
	}
	slices.SortFunc(m.forecasts, func(a, b forecast) int {
		return cmp.Compare(a.expected.centre[0], b.expected.centre[0])
	})
}

// appendSeen appends a thing for each sighting that counts. Only its nearest sighting continues an old thing,
// or a box that appears beside it would seem to have moved very fast.
func (m *memory) appendSeen(things []thing, sightings []sighting) []thing {
	m.nearest = m.nearest[:0]
	for _, s := range sightings {
		f := m.nearestForecast(s)
		m.nearest = append(m.nearest, f)
		if f != nil {
			f.nearestSquare = min(f.nearestSquare, s.box.squaredDistance(f.expected))
		}
	}

	for i, s := range sightings {
		f := m.nearest[i]
		if f != nil && s.box.squaredDistance(f.expected) <= f.nearestSquare {
			things = append(things, f.thing.movedTo(s, m.now))
		} else if s.strength != faint {
			things = append(things, newThing(s, m.now))
		}
	}
	return things
}

// markCovered marks the old things that a thing which has just been seen replaces.
func (m *memory) markCovered(seen *thing) {
	cover := seen.box.widened(coverTolerance)
	near := m.forecastsNear(cover.centre[0], cover.size[0]/2)
	for i := range near {
		f := &near[i]
		// A weak thing is held only briefly, so it cannot stand in for one that was reported.
		isAsSure := seen.wasReported || !f.thing.wasReported
		if isAsSure && cover.contains(f.expected) {
			f.isCovered = true
		}
	}
}

// forecastsNear returns the forecasts whose centres are at most so far to the left or right of x.
func (m *memory) forecastsNear(x, distance float64) []forecast {
	all := m.forecasts
	first := sort.Search(len(all), func(i int) bool { return all[i].expected.centre[0] >= x-distance })
	end := sort.Search(len(all), func(i int) bool { return all[i].expected.centre[0] > x+distance })
	return all[first:end]
}

// nearestForecast returns that of the thing which a sighting most likely shows, or nil.
func (m *memory) nearestForecast(s sighting) *forecast {
	side := s.box.longerSide()
	reach := maxStep * side
	if s.strength == faint {
		reach = maxFaintStep * side
	}

	var best *forecast
	bestSquare := reach * reach
	near := m.forecastsNear(s.box.centre[0], reach)
	for i := range near {
		f := &near[i]
		square := s.box.squaredDistance(f.expected)
		if square >= bestSquare {
			continue
		}

		otherSide := f.expected.longerSide()
		if max(side, otherSide) <= maxSizeRatio*min(side, otherSide) {
			best = f
			bestSquare = square
		}
	}
	return best
}

func (m *memory) isHeld(t *thing) bool {
	hold := m.hold
	if !t.wasReported {
		hold *= weakHoldShare
	}
	return hold > 0 && (m.now-t.lastSeen <= hold || t.misses <= minMisses)
}

// appendRectangles appends the pixels in which each thing may be. It appends at most MaxBoxes.
func (m *memory) appendRectangles(rectangles []rectangle, margin float64, image rectangle) []rectangle {
	for i := range m.things {
		rectangles = append(rectangles, m.things[i].reach(m.now, margin).pixels(image))
	}
	return rectangles
}

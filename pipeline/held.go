package pipeline

import (
	"slices"

	"github.com/zerocam/zerocam/internal/track"
	"github.com/zerocam/zerocam/vision"
)

// memory keeps what each stage found when it last looked.
type memory struct {
	epoch     int
	sightings []sighting
}

type sighting struct {
	vision.Detection
	seconds float64
}

// appendHeld takes note of a result, and appends what its skipped stages last found,
// but for the tracks that have ended since.
func (m *memory) appendHeld(held []vision.Detection, r *Result, tracker *track.Tracker) []vision.Detection {
	now := r.seconds()
	m.sightings = slices.DeleteFunc(m.sightings, func(s sighting) bool {
		return m.epoch != r.Epoch || !slices.Contains(r.Skipped, s.Stage) || (s.Track != 0 && !tracker.Has(s.Track))
	})
	for _, s := range m.sightings {
		if since := now - s.seconds; since <= track.Rest {
			s.Box[0] += float32(since) * s.Velocity[0]
			s.Box[1] += float32(since) * s.Velocity[1]
		} else {
			s.Velocity = [2]float32{}
		}
		held = append(held, s.Detection)
	}
	m.epoch = r.Epoch
	for _, d := range r.Detections {
		m.sightings = append(m.sightings, sighting{d, now})
	}
	return held
}

package network

import (
	"context"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
)

// series gives a decoder the units from a key frame up to the first loss.
type series struct {
	reader *reader
	ctx    context.Context
	key    *coded.Unit

	hasBegun bool
	// In an open group of pictures, the frames after the key frame can be shown before it, and depend on frames
	// from before it. mayLead is set while such frames can come.
	mayLead bool
}

// startSeries waits for the next key frame. The context ends the series' own waits too.
func (r *reader) startSeries(ctx context.Context) (*series, error) {
	key, err := r.takeKeyFrame(ctx)
	if err != nil {
		return nil, err
	}
	return &series{reader: r, ctx: ctx, key: key, mayLead: true}, nil
}

// take waits for the next unit, and returns nil at the end of the series. It reports no error, because the next
// series meets an error of the queue again.
func (s *series) take() *coded.Unit {
	unit := s.key
	if s.hasBegun {
		unit = s.takeLater()
	}
	s.hasBegun = true

	if unit != nil {
		s.reader.history.Add(unit)
	}
	return unit
}

func (s *series) takeLater() *coded.Unit {
	queue := s.reader.camera.session.Units
	for {
		unit, err := queue.Take(s.ctx)
		if err != nil {
			return nil
		}
		if unit.Damage != nil || unit.AfterGap || unit.Picture != s.key.Picture {
			queue.PutBack(unit)
			return nil
		}
		s.reader.countLost(unit)

		s.mayLead = s.mayLead && !unit.IsKey && unit.Time < s.key.Time
		if !s.mayLead {
			return unit
		}
		s.reader.countDamaged(1, nil)
	}
}

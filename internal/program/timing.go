package program

import (
	"time"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// These are the names of the transfers among the timings.
const (
	uploadName   = "upload"
	downloadName = "download"
	shareName    = "share"
)

// Timing is how long one part of the last frame took.
type Timing struct {
	Name string
	Time time.Duration
}

// Timings returns the last frame's times, or nothing if that frame was not timed. The result is
// valid until the next Run. It is separate from Run so that reading the GPU's events does not delay
// the frame's results.
func (p *Program) Timings() ([]Timing, error) {
	if p.gpu == nil {
		return p.timings, nil
	}
	if !p.replay.timed {
		return nil, nil
	}

	err := p.gpu.Do(p.readEvents)
	if cuda.IsFatal(err) {
		// The frame had already finished, so other work caused the fault.
		err = contextLost(err)
	}
	return p.timings, err
}

func (p *Program) prepareEvents() error {
	const named = 4
	events := make([]*cuda.Event, named+len(p.steps)+1)
	for i := range events {
		event, err := p.gpu.NewEvent()
		if err != nil {
			return err
		}
		events[i] = event
	}

	p.replay.start = events[0]
	p.replay.done = events[1]
	p.replay.copies.start = events[2]
	p.replay.copies.done = events[3]
	p.replay.marks = events[named:]
	return nil
}

func (p *Program) timesNextFrame() bool {
	return p.replay.frames%p.timeEvery == 0
}

func (p *Program) recordIfTimed(s cuda.Stream, e *cuda.Event) error {
	if !p.replay.timed {
		return nil
	}
	return s.Record(e)
}

func (p *Program) readEvents() error {
	r := p.replay
	p.timings = p.timings[:0]

	if !r.inPlace {
		if err := p.addTiming(uploadName, r.start, r.marks[0]); err != nil {
			return err
		}
	}

	for i, s := range p.steps {
		if s.skipped {
			continue
		}
		if err := p.addTiming(s.name, r.marks[i], r.marks[i+1]); err != nil {
			return err
		}
	}

	if r.downloaded {
		if err := p.addTiming(downloadName, r.marks[len(p.steps)], r.done); err != nil {
			return err
		}
	}
	if r.copies.made {
		return p.addTiming(shareName, r.copies.start, r.copies.done)
	}
	return nil
}

func (p *Program) addTiming(name string, from, to *cuda.Event) error {
	elapsed, err := to.Since(from)
	if err != nil {
		return err
	}

	// Events on different streams can complete in either order.
	p.timings = append(p.timings, Timing{Name: name, Time: max(elapsed, 0)})
	return nil
}

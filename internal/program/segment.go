package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/cuda"
)

// task is one thing to put on the stream: a mark, or else a stage's work.
type task struct {
	mark  *cuda.Event
	queue func(cuda.Stream) error
	live  bool // it cannot be captured
	stage string
}

// segment is tasks that are queued together, as one graph if they can be. A
// program has just one, unless a step has a gate or a live task.
type segment struct {
	tasks []task
	// Its graphs with and without the marks are 0 for plain launches.
	timed, untimed cuda.Graph
	// gated is the index of the step whose gate decides on it, or -1. first and
	// last are set in the segments that begin and end that step.
	gated       int
	first, last bool
}

// point gives the camera's buffers the addresses that they have in a variant.
func (p *Program) point(v *variant) {
	for i, buffer := range p.input.Buffers {
		buffer.device = v.input[i]
	}
}

// pack readies the launches of the step with the given index for a variant.
func (p *Program) pack(v *variant, index int, s *step) (tasks []task, err error) {
	p.point(v)
	launches := s.launches
	if index > 0 && len(launches) > 0 {
		// The host notes step 0 itself, which spares the first stage a launch.
		note := p.replay.noter
		note.args = []any{note.args[0], uint32(index)}
		launches = append([]launch{note}, launches...)
	}
	for _, l := range launches {
		queue := l.queue
		if queue == nil {
			if queue, err = l.pack(); err != nil {
				return nil, stageError(s.name, err)
			}
		}
		tasks = append(tasks, task{queue: queue, live: l.live, stage: s.name})
	}
	return tasks, nil
}

func (l launch) pack() (func(cuda.Stream) error, error) {
	inKernel := func(err error) error {
		if err != nil {
			return fmt.Errorf("kernel %s: %w", l.entry, err)
		}
		return nil
	}
	packed, err := NewLaunch(l.kernel, l.threads, l.block, l.args...)
	return func(s cuda.Stream) error { return inKernel(s.Launch(packed)) }, inKernel(err)
}

// divide makes a variant's segments.
func (p *Program) divide(v *variant) error {
	if p.replay.bands == nil {
		v.add(task{mark: p.replay.marks[0], stage: uploadName}, -1)
	}
	for i, s := range p.steps {
		tasks, err := p.pack(v, i, s)
		if err != nil {
			return err
		}
		gated := -1
		if s.isSet() {
			gated = i
		}
		for _, t := range append(tasks, task{mark: p.replay.marks[i+1], stage: s.name}) {
			v.add(t, gated)
		}
		v.segments[len(v.segments)-1].last = true
	}
	return nil
}

func (v *variant) add(t task, gated int) {
	n := len(v.segments)
	first := n == 0 || v.segments[n-1].gated != gated
	if first || t.live || v.segments[n-1].tasks[0].live {
		v.segments = append(v.segments, &segment{gated: gated, first: first})
	}
	last := v.segments[len(v.segments)-1]
	last.tasks = append(last.tasks, t)
}

func (p *Program) queueSegments(v *variant) error {
	for _, s := range v.segments {
		if err := p.queueSegment(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) queueSegment(s *segment) error {
	if s.gated >= 0 && s.first {
		if err := p.decide(s.gated); err != nil {
			return stageError(p.steps[s.gated].name, err)
		}
	}
	graph, record := s.untimed, (func(*cuda.Event) error)(nil)
	if p.replay.timed {
		graph, record = s.timed, p.stream.Record
	}
	switch {
	case s.gated >= 0 && p.steps[s.gated].skipped:
		if !s.last {
			return nil
		}
		// The next step's time runs from this step's mark.
		return p.queueTasks(s.tasks[len(s.tasks)-1:], record)
	case graph == 0:
		return p.queueTasks(s.tasks, record)
	}
	if err := p.stream.Replay(graph); err != nil {
		return stageError(s.stages(), err)
	}
	return nil
}

// stages names all the stages of a graph, as they are launched as one.
func (s *segment) stages() string {
	var names []string
	for _, t := range s.tasks {
		names = append(names, t.stage)
	}
	if names = slices.Compact(names); len(names) > 1 && names[0] == uploadName {
		names = names[1:]
	}
	return strings.Join(names, "+")
}

// queueTasks leaves out the marks if record is nil.
func (p *Program) queueTasks(tasks []task, record func(*cuda.Event) error) (err error) {
	for _, t := range tasks {
		if t.mark == nil {
			err = t.queue(p.stream)
		} else if record != nil {
			err = record(t.mark)
		}
		if err != nil {
			return stageError(t.stage, err)
		}
	}
	return nil
}

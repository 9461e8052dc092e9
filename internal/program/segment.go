package program

import (
	"slices"

	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// noGate is the value of segment.gatedStep for a segment that runs on every frame.
const noGate = -1

// task is one thing to put on the stream: either an event that times the stages, or a stage's work.
type task struct {
	stage string
	mark  *cuda.Event
	queue queueFunc
	// outsideGraph is set if queue cannot be captured.
	outsideGraph bool
}

// segment is a run of tasks that are queued together, as one graph if possible. A program has only
// one segment, unless a step has a gate or a task that cannot be captured.
type segment struct {
	tasks []task

	// These are the graphs with and without the marks. Where a graph is 0, the tasks are queued one
	// by one.
	timedGraph   cuda.Graph
	untimedGraph cuda.Graph

	// gatedStep is the index of the step whose gate decides whether the segment runs, or noGate.
	// A gated step can have several segments, of which one begins it and one ends it.
	gatedStep  int
	beginsStep bool
	endsStep   bool
}

// prepareTasks packs the launches of the step with the given index for a variant.
func (p *Program) prepareTasks(v *variant, index int, s *step) ([]task, error) {
	p.selectSlot(v.slot)

	// The host notes step 0 itself, which saves the first stage a launch.
	launches := s.launches
	if index > 0 && len(launches) > 0 {
		launches = append([]launch{p.progressLaunch(index)}, launches...)
	}

	var tasks []task
	for _, l := range launches {
		if p.followsSlots(l) {
			l.repacks = true
			l.outsideGraph = true
		}
		queue, err := l.prepare()
		if err != nil {
			return nil, stageError(s.name, err)
		}
		tasks = append(tasks, task{stage: s.name, queue: queue, outsideGraph: l.outsideGraph})
	}
	return tasks, nil
}

// splitIntoSegments fills a variant's segments with the tasks of all steps.
func (p *Program) splitIntoSegments(v *variant) error {
	marks := p.replay.marks
	if p.replay.bands == nil {
		v.addTask(task{stage: uploadName, mark: marks[0]}, noGate)
	}

	for i, s := range p.steps {
		if p.replay.bands != nil && i < p.replay.bands.step {
			// The bands run this step during the upload, so it takes no time of its own.
			marks[i+1] = marks[i]
			continue
		}

		tasks, err := p.prepareTasks(v, i, s)
		if err != nil {
			return err
		}
		tasks = append(tasks, task{stage: s.name, mark: marks[i+1]})

		gatedStep := noGate
		if s.hasCondition() {
			gatedStep = i
		}
		for _, t := range tasks {
			v.addTask(t, gatedStep)
		}
		v.lastSegment().endsStep = true
	}
	return nil
}

// addTask appends a task to the last segment, or starts a new segment if it cannot go there.
func (v *variant) addTask(t task, gatedStep int) {
	last := v.lastSegment()
	gateChanges := last == nil || last.gatedStep != gatedStep
	if gateChanges || t.outsideGraph || last.outsideGraph() {
		last = &segment{gatedStep: gatedStep, beginsStep: gateChanges}
		v.segments = append(v.segments, last)
	}
	last.tasks = append(last.tasks, t)
}

func (v *variant) lastSegment() *segment {
	if len(v.segments) == 0 {
		return nil
	}
	return v.segments[len(v.segments)-1]
}

// outsideGraph reports whether the segment is a single task that cannot be captured.
func (s *segment) outsideGraph() bool {
	return s.tasks[0].outsideGraph
}

// captureSegment makes a segment's graphs.
func (p *Program) captureSegment(s *segment) error {
	if s.outsideGraph() {
		return nil
	}

	var err error
	s.timedGraph, err = p.gpu.Capture(p.stream, func() error {
		return p.queueTasks(s.tasks, p.stream.RecordInGraph)
	})
	if err != nil {
		return err
	}

	hasWork := slices.ContainsFunc(s.tasks, func(t task) bool { return t.mark == nil })
	if p.timeEvery == 1 || !hasWork {
		return nil
	}
	s.untimedGraph, err = p.gpu.Capture(p.stream, func() error {
		return p.queueTasks(s.tasks, nil)
	})
	return err
}

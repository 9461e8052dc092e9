package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"
)

func (o Output) check(others []*queue) error {
	switch {
	case o.Sink == nil:
		return errors.New("it has no Sink")
	case o.Pixels == nil && (o.View != View{} || o.OnDetection):
		return errors.New("View and OnDetection need Pixels")
	case slices.ContainsFunc(others, func(q *queue) bool { return q.output.Name == o.Name }):
		return errors.New("another has the same name")
	}
	return o.View.check()
}

// attach replaces the queues that are detached. It closes the sinks if it fails.
func (p *Pipeline) attach(outputs []Output) error {
	before := *p.queues.Load()
	queues := slices.DeleteFunc(slices.Clone(before), func(q *queue) bool { return q.detached.Load() })
	kept := len(queues)
	defer func() { p.queues.Store(&queues) }()
	for _, output := range outputs {
		if err := output.check(queues); err != nil {
			queues = queues[:kept]
			return errors.Join(fmt.Errorf("sink %s: %w", output.Name, err), closeSinks(outputs))
		}
		q := newQueue(output, p.config.Log)
		if i := slices.IndexFunc(before, func(old *queue) bool { return old.output.Name == output.Name }); i >= 0 {
			q.gap = before[i].late
		}
		queues = append(queues, q)
	}
	for _, q := range queues[kept:] {
		go q.serve(p.stop)
	}
	return nil
}

// detach closes sinks, and keeps their failures from ending the run. Their queues
// stay until attach, to count the results that come meanwhile.
func (p *Pipeline) detach(names []string) (gone []*queue) {
	for _, q := range *p.queues.Load() {
		if slices.Contains(names, q.output.Name) {
			q.detached.Store(true)
			gone = append(gone, q)
		}
	}
	select {
	case <-p.finishQueues(gone):
	case <-p.ctx.Done(): // they share their last second with the other sinks
	}
	return gone
}

// exchangeOutputs carries out the part of a change that concerns sinks.
func (p *Pipeline) exchangeOutputs(change Change) error {
	if len(change.Detach) == 0 && change.Attach == nil {
		return nil
	}
	defer p.brake.press()()
	gone := p.detach(change.Detach)
	if change.Attach == nil || p.ctx.Err() != nil {
		return p.attach(nil)
	}
	outputs, err := change.Attach()
	err = errors.Join(err, p.attach(outputs))
	for _, q := range gone {
		if late := q.late.Load(); late > 0 {
			p.config.Log.Warn("results came while a sink was exchanged", zap.String("sink", q.output.Name), zap.Uint64("dropped", late))
		}
	}
	return err
}

func closeSinks(outputs []Output) (err error) {
	for _, output := range outputs {
		if output.Sink != nil {
			err = errors.Join(err, output.Sink.Close())
		}
	}
	return err
}

package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

// A sink that must stop has drainTime for its queue, and then closeTime to close.
const drainTime, closeTime = 1000 * time.Millisecond, 600 * time.Millisecond

// finishQueues closes queues, and has their sinks finish side by side. Their
// failures reach the result of Run.
func (p *Pipeline) finishQueues(queues []*queue) (done <-chan struct{}) {
	var these sync.WaitGroup
	for _, q := range queues {
		these.Go(func() { p.finishQueue(q) })
	}
	all := make(chan struct{})
	p.finishing.Go(func() {
		these.Wait()
		close(all)
	})
	return all
}

func (p *Pipeline) finishQueue(q *queue) {
	log := p.config.Log.With(zap.String("sink", q.output.Name))
	before := q.stats().Dropped
	q.close()
	inTime := q.awaitDrain(p.ctx)
	if inTime && !q.detached.Load() {
		p.noteFailure(q.err)
		return
	}
	// A failure that giveUp itself brings about is not the run's.
	failure := q.failure.Load()
	var ofFiles int
	if !inTime {
		ofFiles = q.giveUp()
		log.Warn("a sink may have lost its last results, as it did not finish in time")
	}
	if failure != nil {
		p.noteFailure(*failure)
	} else if q.isDoneWithin(0, nil) && q.err != nil {
		log.Warn("a sink did not close cleanly", zap.Error(q.err))
	}
	// It will be in no summary.
	if stats := q.stats(); q.detached.Load() && stats.Dropped > before {
		log.Warn("a sink was closed with results that it had not written", zap.Uint64("written", stats.Written), zap.Uint64("dropped", stats.Dropped))
	}
	if ofFiles > 0 && p.ctx.Err() == nil {
		p.noteFailure(fmt.Errorf("sink %s stalled while it was being replaced, and lost %d results of a file", q.output.Name, ofFiles))
	}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.arrived.Signal()
}

// awaitDrain sets no limit until ctx is done, except for a detached sink, which
// holds up a change: it goes on only with a file's results, and only if it moves.
func (q *queue) awaitDrain(ctx context.Context) bool {
	for ctx.Err() == nil {
		before := q.stats()
		if q.isDoneWithin(drainTime, ctx.Done()) {
			return true
		}
		if ctx.Err() != nil || !q.detached.Load() {
			continue
		}
		if q.stats().Written == before.Written {
			return false
		}
		q.discard(func(p parcel) bool { return p.envelope.result.Live })
	}
	return q.isDoneWithin(drainTime, nil)
}

// giveUp leaves the sink only its time to close. It returns how many of the results
// that it discards were not a live camera's.
func (q *queue) giveUp() (ofFiles int) {
	ofFiles = q.discard(func(p parcel) bool { return !p.envelope.result.Live })
	q.discard(func(parcel) bool { return true })
	if sink, ok := q.output.Sink.(interface{ Hurry() }); ok {
		sink.Hurry()
	}
	if !q.isDoneWithin(closeTime, nil) {
		q.settle(false)
	}
	return ofFiles
}

func (q *queue) isDoneWithin(limit time.Duration, giveUp <-chan struct{}) bool {
	select {
	case <-q.done:
	case <-giveUp:
	case <-time.After(limit):
	}
	select {
	case <-q.done:
		return true
	default:
		return false
	}
}

// discard counts some of what is still waiting as dropped, and returns how many.
func (q *queue) discard(unwanted func(parcel) bool) int {
	var gone []parcel
	q.mu.Lock()
	q.parcels, q.head = slices.DeleteFunc(q.parcels[q.head:], func(p parcel) bool {
		if unwanted(p) {
			gone = append(gone, p)
		}
		return unwanted(p)
	}), 0
	q.dropped += uint64(len(gone))
	q.mu.Unlock()
	for _, p := range gone {
		p.release()
	}
	return len(gone)
}

package program

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A band is what a thread takes at once. Many of them even out the load, also for a
	// thread that wakes late, and long ones share fewer of their input's rows.
	bandsPerThread           = 8
	minBandRows, maxBandRows = 4, 32
	// rowsPerHelper keeps a small image from waking more threads than it is worth.
	rowsPerHelper = 32
)

// crew shares rows among goroutines that live as long as the program, so that
// a frame starts none. A job is over once its rows are: nobody waits for a helper
// that has not woken yet.
type crew struct {
	helpers int
	wake    chan struct{}
	done    chan struct{} // told by the helper that finishes a job
	running sync.WaitGroup

	// Only a thread that has taken a band may read these.
	rows, bandRows, bands int
	work                  func(first, end int)

	untaken, unfinished atomic.Int64 // bands
}

func newCrew() *crew {
	helpers := runtime.GOMAXPROCS(0) - 1
	c := &crew{helpers: helpers, wake: make(chan struct{}, helpers), done: make(chan struct{}, 1)}
	for range helpers {
		c.running.Go(func() {
			for range c.wake {
				if c.takeBands() {
					c.done <- struct{}{}
				}
			}
		})
	}
	return c
}

func (c *crew) run(rows int, work func(first, end int)) {
	helpers := min(c.helpers, rows/rowsPerHelper-1)
	if helpers < 1 {
		work(0, rows)
		return
	}
	c.rows, c.work = rows, work
	c.bandRows = min(max(rows/((helpers+1)*bandsPerThread), minBandRows), maxBandRows)
	c.bands = (rows-1)/c.bandRows + 1
	c.unfinished.Store(int64(c.bands))
	c.untaken.Store(int64(c.bands))
	// Calls that are still unanswered count for this job.
	for range helpers - len(c.wake) {
		c.wake <- struct{}{}
	}
	if !c.takeBands() {
		c.await()
	}
}

// await polls for about as long as a band takes, since waking from sleep can take longer.
func (c *crew) await() {
	const patience = 100 * time.Microsecond
	for start := time.Now(); len(c.done) == 0 && time.Since(start) < patience; {
		continue
	}
	<-c.done
}

// takeBands reports whether it finished the job.
func (c *crew) takeBands() bool {
	for {
		left := int(c.untaken.Add(-1))
		if left < 0 {
			return false
		}
		first := (c.bands - 1 - left) * c.bandRows
		c.work(first, min(first+c.bandRows, c.rows))
		if c.unfinished.Add(-1) == 0 {
			return true
		}
	}
}

func (c *crew) stop() {
	close(c.wake)
	c.running.Wait()
}

package pipeline

import (
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/sink/fanout"
	"github.com/zerocam/zerocam/internal/sink/view"
	"github.com/zerocam/zerocam/internal/track/journal"
)

// At its end, a sink that is behind gets more events for as long as it confirms some in each
// confirmationWait. It is asked again every confirmationPoll.
const (
	confirmationWait = 250 * time.Millisecond
	confirmationPoll = 2 * time.Millisecond
)

// sinkAdapter lets a queue of package fanout feed a [Sink]. The queue's goroutine owns it.
type sinkAdapter struct {
	sink        *sinkGuard
	view        View
	takesCamera func(name string) bool
	// gpuSink is the same sink, if that takes images on the GPU, or else nil.
	gpuSink view.GPUSink
	// videoSink is the same sink, if that keeps the video around events, or else nil.
	videoSink view.VideoSink
	// result is the sink's own copy of the result that it is writing. It is a field, and not a local
	// variable, so that it is not allocated for each frame.
	result Result
	// lendable is the delivery that is being written, as long as the sink may borrow its image.
	lendable *fanout.Delivery[frameResult]

	// events is nil for an ordinary sink of images, which gets only the events of its own frames.
	events *journal.Reader
	// eventsOnlyResult returns a camera's result for events that come without a frame.
	eventsOnlyResult func(*journal.Camera) Result
	hurried          atomic.Bool
}

var _ fanout.Sink[frameResult] = (*sinkAdapter)(nil)

// Write copies the result that all sinks share, adds this sink's own drop count, events and image,
// and passes it to the sink.
func (a *sinkAdapter) Write(d *fanout.Delivery[frameResult]) error {
	a.result = d.Payload().Result
	a.result.Dropped = d.Dropped
	if a.events != nil {
		a.result.Events = a.events.Take(a.result.journal, a.result.LastEvent, len(a.result.Events))
	}
	if d.Image != nil {
		a.addImage(d.Image)
	}

	if a.view.Loans > 0 {
		a.result.Image.lender = a
		a.lendable = d
	}
	if len(d.GPUImages) > 0 {
		a.gpuSink.ReceiveGPUImages(d.GPUImages)
	}
	if a.videoSink != nil {
		a.videoSink.ReceiveStream(d.Stream)
	}
	err := a.writeResult()
	a.lendable = nil
	return err
}

// writeResult passes a.result to the sink, and confirms its events unless the sink does that itself.
func (a *sinkAdapter) writeResult() error {
	r := &a.result
	r.journal.AwaitSaved()
	if err := a.sink.Write(r); err != nil {
		return err
	}

	if a.events == nil || len(r.Events) == 0 || a.sink.confirmsEvents() {
		return nil
	}
	if err := a.Flush(); err != nil {
		return err
	}
	a.events.Confirm(r.Camera, r.Events[len(r.Events)-1].Number)
	return nil
}

// CatchUp writes the events of the cameras that have no frame on its way to the sink. It is called
// regularly, so it also reports a panic that another goroutine has met in the sink.
func (a *sinkAdapter) CatchUp(isQueued func(camera string) bool) error {
	if err := a.sink.Err(); err != nil {
		return err
	}
	if a.events == nil {
		return nil
	}
	for _, overdue := range a.events.Overdue(false) {
		if isQueued(overdue.Camera.Name()) {
			continue
		}
		if _, err := a.writeOverdue(overdue); err != nil {
			return err
		}
	}
	return nil
}

// Finish writes the events that the sink still lacks. It leaves them in the journal if the sink has a
// problem, or stops confirming.
func (a *sinkAdapter) Finish() error {
	if a.events == nil {
		return nil
	}

	lastProgress := time.Now()
	for {
		for _, overdue := range a.events.Overdue(true) {
			wroteAny, err := a.writeOverdue(overdue)
			if err != nil {
				return err
			}
			if wroteAny {
				lastProgress = time.Now()
			}
		}

		isDone := len(a.events.Overdue(true)) == 0
		if isDone || a.hasProblem() || a.hurried.Load() || time.Since(lastProgress) > confirmationWait {
			return nil
		}
		time.Sleep(confirmationPoll)
	}
}

// writeOverdue writes results without a frame, until the sink has all of a camera's events, or can
// take no more for now.
func (a *sinkAdapter) writeOverdue(overdue journal.Overdue) (wroteAny bool, err error) {
	for {
		events := a.events.Take(overdue.Camera, overdue.UpTo, 0)
		if len(events) == 0 {
			return wroteAny, nil
		}
		wroteAny = true

		a.result = a.eventsOnlyResult(overdue.Camera)
		if !a.takesCamera(a.result.Camera) {
			// The journal would otherwise keep these events for the sink.
			a.events.Confirm(a.result.Camera, events[len(events)-1].Number)
			continue
		}

		a.result.Events = events
		a.result.LastEvent = overdue.UpTo
		if err := a.writeResult(); err != nil {
			return wroteAny, err
		}
		if err := a.Flush(); err != nil || a.hasProblem() {
			return wroteAny, err
		}
	}
}

func (a *sinkAdapter) hasProblem() bool {
	_, problem := a.Status()
	return problem != nil
}

func (a *sinkAdapter) addImage(image *view.Image) {
	if a.view.Kind == Native {
		a.result.Frame = Frame{Layout: image.Layout, Buffers: image.Buffers}
		return
	}
	a.result.Tensors = image.Tensors
	a.result.Image = Image{Width: image.Layout.Width, Height: image.Layout.Height}
	if !image.IsRGB() {
		a.result.Frame = Frame{Layout: image.Layout, Buffers: image.Buffers}
		return
	}
	a.result.Image.Pix = image.Buffers[0]
	a.result.Image.Stride = image.Layout.Planes[0].Stride
}

func (a *sinkAdapter) Flush() error {
	return a.sink.Flush()
}

func (a *sinkAdapter) Status() (lost uint64, problem error) {
	return a.sink.Status()
}

func (a *sinkAdapter) Hurry() {
	a.hurried.Store(true)
	a.sink.Hurry()
}

func (a *sinkAdapter) Close() error {
	return a.sink.Close()
}

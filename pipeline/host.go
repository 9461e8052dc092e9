package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/usererr"
)

// hostQueueLength is short on purpose. When the host stages fall behind, the camera's goroutine
// waits and the ring drops the oldest frames, so that no result grows old in a queue.
const hostQueueLength = 2

// hostRunner runs one camera's host stages and tracking, and publishes the results.
//
// It does that on a goroutine of its own, while the next frame is on the backend. But a live camera without
// host stages does it on its own thread. That thread would be idle, and waking another takes longer than tracking.
//
// The camera's goroutine calls submit for each message, and finally close.
type hostRunner struct {
	stages   []HostStage // ends with tracking, if the camera has that
	tracking *Tracking
	tracker  *cameraTracker
	events   *eventRecorder
	held     heldDetections
	meter    *meter
	// replaced is set if a change stops the camera.
	replaced *atomic.Bool

	// queue is nil if there is no goroutine. done is closed when that has ended.
	queue chan *message
	done  chan struct{}

	// err is the error of a stage. It stops the camera, and the messages that still come are discarded.
	err        error
	stopCamera func()
}

// endOfEpoch takes the place of a message when the camera has been lost.
var endOfEpoch *message

// startHostRunner is called once an earlier supervisor of the same camera has stopped, so that the track
// ids and the counts go on from that one's.
func startHostRunner(ctx context.Context, s *supervisor, stopCamera func()) *hostRunner {
	tracking := s.config.Tracking
	tracker := newCameraTracker(tracking, s.events.LastTrack(), s.log)
	s.state.meter.setCannotCount("")
	tracker.onCannotCount = s.state.meter.setCannotCount

	stages := slices.Clone(s.config.HostStages)
	if tracking != nil {
		stages = append(stages, HostStage{Name: trackName, Process: tracker.update})
	}
	h := &hostRunner{
		stages:     stages,
		tracking:   tracking,
		tracker:    tracker,
		events:     newEventRecorder(s, tracker),
		meter:      s.state.meter,
		replaced:   &s.replaced,
		stopCamera: stopCamera,
	}

	if len(s.config.HostStages) > 0 || !s.config.isLive() {
		h.queue = make(chan *message, hostQueueLength)
		h.done = make(chan struct{})
		go h.runQueue(ctx)
	}
	return h
}

// submit takes over a message. It waits while the queue is full.
func (h *hostRunner) submit(ctx context.Context, m *message) {
	if h.queue == nil {
		h.handle(ctx, m)
		return
	}
	h.queue <- m
}

func (h *hostRunner) runQueue(ctx context.Context) {
	defer close(h.done)
	for m := range h.queue {
		h.handle(ctx, m)
	}
}

// close waits for the queued messages, and ends the open visits. It returns the error of a stage.
func (h *hostRunner) close() error {
	if h.queue != nil {
		close(h.queue)
		<-h.done
	}
	h.events.endVisits(h.replaced.Load())
	return h.err
}

func (h *hostRunner) handle(ctx context.Context, m *message) {
	if m == endOfEpoch {
		h.events.endVisits(false)
		return
	}

	if h.err == nil {
		h.err = h.runStages(&m.Payload)
	}
	if h.err != nil {
		h.stopCamera()
		h.abandon(m)
		return
	}
	h.publish(ctx, m)
}

// runStages runs the stages on a result, and adds their time to its latencies.
func (h *hostRunner) runStages(r *frameResult) error {
	if len(h.stages) == 0 {
		return nil
	}
	h.meter.hostBusy.start()
	defer h.meter.hostBusy.stop()

	for _, stage := range h.stages {
		start := clock.Now()
		if err := runHostStage(stage, r); err != nil {
			return fmt.Errorf("stage %s: %w", stage.Name, err)
		}
		end := clock.Now()
		r.Latency.Stages = append(r.Latency.Stages, StageTime{Name: stage.Name, Time: time.Duration(end - start)})

		// The result is complete only now, so the time that it waited for this stage counts too.
		added := time.Duration(end - r.completedAt)
		r.completedAt = end
		r.Latency.Process += added
		if r.Latency.Total >= 0 {
			r.Latency.Total += added
		}
	}
	return nil
}

// runHostStage calls one stage. The stage may put slices of its own into the result, so their content is
// copied back to the result's memory. Otherwise the stage's next call would change what the sinks are
// reading, and a later frame would overwrite the stage's slices.
func runHostStage(stage HostStage, r *frameResult) error {
	detections := r.Detections
	fieldPose := r.FieldPose
	classes := r.Classes
	segments := r.Segments
	values := r.Values
	err := usererr.CatchPanic(func() error { return stage.Process(&r.Result) })
	r.Detections = append(detections[:0], r.Detections...)
	r.FieldPose = copyFieldPose(&r.FieldPose, &fieldPose)
	r.Classes = append(classes[:0], r.Classes...)
	r.Segments = append(segments[:0], r.Segments...)
	r.Values = append(values[:0], r.Values...)
	r.shapes.adoptAll(r.Detections)
	return err
}

// publish completes a result, counts it, and passes it to the sinks.
func (h *hostRunner) publish(ctx context.Context, m *message) {
	r := &m.Payload
	r.heldMemory = h.held.update(r.heldMemory[:0], r, h.tracker.tracks)
	r.Held = r.heldMemory
	r.Tracking = h.tracking
	h.events.recordResult(r)
	h.meter.countResult(r)

	if r.eventsKnown != nil && len(r.Events) > 0 {
		m.RequestEventImages(ctx)
	}
	r.letCameraGoOn()

	// The message must not be read once it belongs to the sinks.
	lastEvent := r.LastEvent
	m.Publish(ctx, r.Dropped)
	h.events.journal.MarkPublished(lastEvent)
}

func (h *hostRunner) abandon(m *message) {
	h.meter.countAbandoned(1, m.Payload.lost)
	m.Payload.letCameraGoOn()
	m.Discard()
}

// letCameraGoOn ends the wait of a camera's goroutine that keeps the frame in case it has an event.
func (r *frameResult) letCameraGoOn() {
	if r.eventsKnown != nil {
		r.eventsKnown <- struct{}{}
	}
}

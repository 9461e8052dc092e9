package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink/fanout"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/vision"
)

// message carries one frame's result from the camera, through the host stages, to the sinks.
type message = fanout.Message[frameResult]

// frameResult is a Result with what the pipeline itself needs to know of it. It is used for one
// frame after another, and its slices keep their memory, so that a frame allocates nothing.
type frameResult struct {
	Result
	lost        camera.Drops // Result.Dropped by cause, or for a rig the groups that it has missed
	isLast      bool         // the camera is known to end with this frame
	completedAt int64        // when the result was last added to; the latencies run up to here
	shapes      shapeMemory  // holds the slices of all the result's detections

	// eventsKnown is nil unless the camera's goroutine keeps the frame, in case it has an event. The host
	// runner then sends a value once it has requested any images of that event.
	eventsKnown chan<- struct{}

	// Result's Held, Events, Zones and Lines are nil while the host stages run, and are filled in
	// afterwards. These keep their memory from one frame to the next.
	heldMemory   []vision.Detection
	eventsMemory []vision.Event
	zonesMemory  []vision.ZoneCount
	linesMemory  []vision.LineCount
}

// run processes frames until an error comes. It returns nil if the source ends first, or the limit of
// results is reached.
func (r *frameRunner) run(ctx context.Context, host *hostRunner) error {
	if err := r.connectSinks(); err != nil {
		return err
	}
	// The camera can be ahead of this loop, and those frames must be counted too.
	defer func() { r.state.meter.countAbandoned(r.source.Unclaimed()) }()

	r.state.meter.watchDecoder(r.source.Stall)
	defer r.state.meter.watchDecoder(nil)

	limit := r.config.maxResults
	for limit == 0 || r.state.resultCount < limit {
		r.state.meter.sourceWait.start()
		frame, err := r.source.Next(ctx)
		r.state.meter.sourceWait.stop()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		// The rig comes first, so that the frame's upload starts at once.
		if err := r.offerToRig(ctx, frame); err != nil {
			return r.abandon(frame, err)
		}
		if err := r.processFrame(ctx, frame, host); err != nil {
			return err
		}
		r.reportLight()
	}
	return r.feedRig(ctx)
}

// processFrame runs the stages on a frame, and submits the result to the host runner. It owns the frame, and
// releases it on every path.
//
// The sinks' images are requested at two points. beginMessage requests the early ones, which come
// back from the GPU as part of the stages' run. All others are late: they are requested after that
// run, and made after the result has been sent on. The images of events are late too, but only the host
// stages can tell whether they are needed.
func (r *frameRunner) processFrame(ctx context.Context, frame *camera.Frame, host *hostRunner) error {
	defer r.views.EndFrame()

	m, err := r.beginMessage(ctx, frame)
	if err != nil {
		return r.abandon(frame, err)
	}
	if err := r.runStages(frame, &m.Payload); err != nil {
		m.Discard()
		return r.abandon(frame, err)
	}
	foundAnything := len(m.Payload.Detections) > 0
	m.RequestLateImages(ctx, foundAnything)
	r.state.countResult()

	m.Payload.eventsKnown = nil
	if r.config.Tracking.hasPlaces() && m.WantsEventImages() {
		m.Payload.eventsKnown = r.eventsKnown
	}
	awaitsEvents := m.Payload.eventsKnown != nil

	if !r.views.HasUnfilled() && !awaitsEvents {
		// The driver gets the slot back first, because submitting takes time. The result is good even if
		// the release fails, as it does when the camera has just been unplugged.
		err := frame.Release()
		host.submit(ctx, m)
		return err
	}

	// The result goes ahead, so that only the sinks that want the remaining images wait for them.
	host.submit(ctx, m)
	if awaitsEvents {
		<-r.eventsKnown
	}
	fillErr := r.fillImages(frame)
	releaseErr := frame.Release()
	if fillErr != nil {
		return fillErr
	}
	return releaseErr
}

// hasPlaces reports whether there is a zone or a line. It may be called on nil.
func (t *Tracking) hasPlaces() bool {
	return t != nil && (len(t.Zones) > 0 || len(t.Lines) > 0)
}

// beginMessage gets the message for a frame's result. A source that is not live waits for the sinks
// here. That wait must not count as processing time, so it is added to frame.Dequeued, from which
// that time is measured.
func (r *frameRunner) beginMessage(ctx context.Context, frame *camera.Frame) (*message, error) {
	if r.info.Live {
		return r.state.publisher.Begin(ctx, r.state.resultCount)
	}

	began := clock.Now()
	m, err := r.state.publisher.Begin(ctx, r.state.resultCount)
	frame.Dequeued += clock.Now() - began
	return m, err
}

// abandon counts and releases a frame that gives no result because of err, and returns err.
func (r *frameRunner) abandon(frame *camera.Frame, err error) error {
	r.state.meter.countAbandoned(1, frame.Lost)
	_ = frame.Release() // the camera is about to be closed, and err is the cause to report
	return err
}

// runStages runs the stages on the backend, waits for them, and writes what they found to out.
func (r *frameRunner) runStages(frame *camera.Frame, out *frameResult) error {
	r.state.meter.backendBusy.start()
	defer r.state.meter.backendBusy.stop()

	captured := cmp.Or(frame.Captured, frame.Dequeued)
	r.describeFrame(frame, captured)

	// This is program.Run. It goes through the renderer, which knows whether an early image is wanted.
	if err := r.views.RunProgram(frame); err != nil {
		return err
	}
	detections := r.program.AppendDetections(out.Detections[:0])
	if err := r.program.ReportError(); err != nil {
		return err
	}
	completedAt := clock.Now()

	latency, err := r.measureLatency(frame, completedAt, out.Latency.Stages[:0])
	if err != nil {
		return err
	}
	width, height := r.program.Size()
	fieldPose := r.program.FieldPose()

	out.lost = frame.Lost
	out.isLast = r.isLast(frame)
	out.completedAt = completedAt
	out.Result = Result{
		Host:           r.config.hostName,
		Camera:         r.config.Name,
		Run:            r.config.run,
		Epoch:          r.state.epoch,
		Sequence:       frame.Sequence,
		CaptureNanos:   captured,
		Time:           clock.Wall(captured),
		Playback:       frame.Playback,
		Group:          append(out.Group[:0], r.rig.frames()...),
		Width:          width,
		Height:         height,
		Intrinsics:     r.program.Output().Intrinsics,
		FPS:            r.info.FPS,
		Live:           r.info.Live,
		Backend:        r.config.backend,
		GPU:            r.config.Capture.GPU,
		Route:          r.info.Route,
		Dropped:        frame.Lost.Total(),
		CPUCopiedBytes: frame.Copied,
		Latency:        latency,
		Detections:     detections,
		HasFieldPose:   fieldPose != nil,
		FieldPose:      copyFieldPose(fieldPose, &out.FieldPose),
		Classes:        r.program.AppendClasses(out.Classes[:0]),
		Segments:       r.program.AppendSegments(out.Segments[:0]),
		Values:         r.program.AppendValues(out.Values[:0]),
		Skipped:        r.program.AppendSkipped(out.Skipped[:0]),
		Overflowed:     r.program.AppendOverflowed(out.Overflowed[:0]),
		weak:           r.collectWeak(out.weak),
		classRules:     r.program.ClassRules(),
	}
	r.rig.completeResult(&out.Result)
	out.shapes.reset()
	out.shapes.adoptAll(out.Detections)
	out.shapes.adoptAll(out.weak.all)
	return nil
}

// describeFrame tells the stages about the frame that is to run.
func (r *frameRunner) describeFrame(frame *camera.Frame, captured int64) {
	timing := Result{
		Sequence:     frame.Sequence,
		CaptureNanos: captured,
		Playback:     frame.Playback,
		Group:        r.rig.frames(),
		FPS:          r.info.FPS,
		Live:         r.info.Live,
	}
	beginsFile := frame.Playback.FromFile && frame.Playback.Frame == 0 && !r.config.traits().Streamed
	r.program.SetFrame(program.Frame{
		Seconds: timing.seconds(),
		Resumed: r.state.epoch > 0 && !beginsFile,
	})
}

// isLast reports whether the camera is known to end with this frame. Its result then carries the last
// events, which would otherwise need a result of their own.
func (r *frameRunner) isLast(frame *camera.Frame) bool {
	return frame.Playback.Last || r.state.resultCount+1 == r.config.maxResults
}

// measureLatency returns the latencies of the frame that has just run. It appends the time of each
// stage to stages.
func (r *frameRunner) measureLatency(frame *camera.Frame, completedAt int64, stages []StageTime) (Latency, error) {
	if frame.Coded != nil {
		stages = append(stages, StageTime{Name: decodeName, Time: frame.DecodeTime})
	}
	timings, err := r.program.Timings()
	if err != nil {
		return Latency{}, err
	}
	for _, timing := range timings {
		stages = append(stages, StageTime(timing))
	}

	latency := Latency{
		Total:   -1,
		Process: time.Duration(completedAt - frame.Dequeued),
		Stages:  stages,
	}
	if frame.Captured != 0 {
		latency.Total = time.Duration(completedAt - frame.Captured)
	}
	return latency, nil
}

// fillImages makes the images that did not come back with the run of the stages.
func (r *frameRunner) fillImages(frame *camera.Frame) error {
	r.state.meter.backendBusy.start()
	defer r.state.meter.backendBusy.stop()
	return r.views.FillRest(frame)
}

// reportLight reads what was measured of a raw sensor's last frame, and passes the light on to
// auto-exposure. It runs once the result has left and the slot is free, so that it delays neither.
func (r *frameRunner) reportLight() {
	if r.lightMeter == nil {
		return
	}
	light := r.lightMeter.Read()
	if r.autoExposure != nil {
		r.autoExposure.Report(light)
	}
}

package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/sink/fanout"
	"github.com/zerocam/zerocam/internal/sink/view"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// adaptOutputs checks outputs that are to be attached, and turns them into those of package fanout.
// If any is not valid, it closes the sinks of all. isComplete says that no output is missing because
// of an error, so that those which are not attached by now have been removed. cameras are those that the
// outputs will serve.
func (p *Pipeline) adaptOutputs(
	outputs []Output,
	isComplete bool,
	cameras []*supervisor,
) ([]fanout.Output[frameResult], error) {
	var eventSinks []string
	for i, output := range outputs {
		err := errors.Join(p.checkOutput(output, outputs[:i]), output.checkBlurred(blurredNames(cameras)))
		if err != nil {
			return nil, errors.Join(fmt.Errorf("sink %s: %w", output.Name, err), closeSinks(outputs))
		}
		if output.Pixels == nil && !output.Observer {
			eventSinks = append(eventSinks, output.Name)
		}
	}
	readers := p.journal.AttachSinks(eventSinks, isComplete)

	var adapted []fanout.Output[frameResult]
	for _, output := range outputs {
		p.outputs[output.Name] = output
		guard := &sinkGuard{output: output}
		adapter := &sinkAdapter{
			sink:             guard,
			view:             output.View,
			takesCamera:      output.takesCamera,
			eventsOnlyResult: p.eventsOnlyResult,
		}
		videoSink, keepsVideo := output.Sink.(view.VideoSink)
		if i := slices.Index(eventSinks, output.Name); i >= 0 {
			adapter.events = readers[i]
		} else if output.Pixels == nil || keepsVideo {
			adapter.events = p.journal.NewObserver()
		}
		if adapter.events != nil {
			guard.UseReceipts(adapter.events)
		}

		queued := fanout.Output[frameResult]{
			Name:        output.Name,
			Sink:        adapter,
			Observer:    output.Observer,
			WantsCamera: output.takesCamera,
			View:        output.View.spec(),
			OnDetection: output.OnDetection,
			OnEvent:     output.OnEvent,
			Loans:       output.View.Loans,
		}
		if output.Pixels != nil {
			queued.WantsImage = guard.Pixels
		}
		if output.LastFrame {
			queued.RequiresImage = endsFile
		}
		if gpuSink, ok := output.Sink.(view.GPUSink); ok {
			adapter.gpuSink = gpuSink
			queued.AppendGPUPools = gpuSink.AppendGPUPools
		}
		if keepsVideo {
			adapter.videoSink = videoSink
			queued.LateImages = true
			queued.View.Video = videoSink.Video()
			queued.TakesStreams = queued.View.Video.Step != view.LeftAsRGB
			videoSink.OnLostEvents(func(count int) { p.journal.CountLostBySink(output.Name, count) })
		}
		adapted = append(adapted, queued)
	}
	return adapted, nil
}

func endsFile(r *frameResult) bool {
	return r.Playback.Last
}

func (o Output) takesCamera(name string) bool {
	return len(o.Cameras) == 0 || slices.Contains(o.Cameras, name)
}

// eventsOnlyResult returns the result that carries a camera's events when no frame does. To a reader
// that does not know of such results, it looks like the camera's next frame with nothing in it.
func (p *Pipeline) eventsOnlyResult(events *journal.Camera) Result {
	frame := events.LastFrame()
	now := clock.Now()
	r := Result{
		Host:         p.config.Host,
		Camera:       events.Name(),
		Run:          p.journal.Run(),
		EventsOnly:   true,
		Epoch:        frame.Epoch,
		CaptureNanos: now,
		Time:         clock.Wall(now),
		Playback:     vision.Playback{FromFile: frame.FromFile, Position: frame.Position},
		Width:        frame.Width,
		Height:       frame.Height,
		Live:         true,
		Backend:      p.config.Backend,
		Latency:      Latency{Total: -1},
		journal:      events,
	}
	if !frame.Time.IsZero() {
		r.Sequence = frame.Sequence + 1
	}

	for _, s := range p.cameras() {
		if s.events != events {
			continue
		}
		stats := s.stats()
		r.Camera = stats.Name
		r.Live = stats.Live || stats.Results == 0
		r.GPU = stats.GPU
		r.Route = stats.Route
		r.Tracking = s.config.Tracking
		r.Zones = stats.Zones
		r.Lines = stats.Lines
	}
	return r
}

// checkOutput checks an output that is attached after the earlier ones.
func (p *Pipeline) checkOutput(output Output, earlier []Output) error {
	hasSameName := func(other Output) bool { return other.Name == output.Name }
	switch {
	case output.Sink == nil:
		return errors.New("it has no Sink")
	case output.Pixels == nil && (output.View != View{} || output.OnDetection):
		return errors.New("View and OnDetection need Pixels")
	case output.Pixels == nil && output.LastFrame:
		return errors.New("LastFrame needs Pixels")
	case output.OnEvent && (output.Pixels == nil || output.OnDetection || output.LastFrame):
		return errors.New("OnEvent needs Pixels, and excludes OnDetection and LastFrame")
	case p.sinks.Has(output.Name) || slices.ContainsFunc(earlier, hasSameName):
		return errors.New("another has the same name")
	}
	return output.View.check()
}

func closeSinks(outputs []Output) error {
	var errs []error
	for _, output := range outputs {
		if output.Sink != nil {
			errs = append(errs, usererr.CatchPanic(output.Sink.Close))
		}
	}
	return errors.Join(errs...)
}

package calibrate

import (
	"context"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/pipeline"
)

// frameInterval is the least time between two frames of a video that are searched.
const frameInterval = 95 * time.Millisecond

// timedFrame is a frame of a video or of a live camera.
type timedFrame struct {
	frame
	// position is the time from the start of a video.
	position time.Duration
	// isPicture is set for one of a sequence of pictures.
	isPicture bool
}

// frameSink hands one camera's frames from the pipeline to the session.
type frameSink struct {
	ctx    context.Context
	frames chan timedFrame
}

// Write waits for the session to take a file's frame. A live camera's frame replaces the one before.
func (f *frameSink) Write(r *pipeline.Result) error {
	next := timedFrame{position: position(r), isPicture: r.Playback.Name != ""}
	next.name = fmt.Sprintf("frame %d", r.Sequence)
	if next.isPicture {
		next.name = filepath.Base(r.Playback.Name)
	}
	next.picture = image.NewGray(image.Rect(0, 0, r.Image.Width, r.Image.Height))
	for y := range r.Image.Height {
		setGreyRow(next.picture, y, r.Image.Pix[y*r.Image.Stride:])
	}

	if r.Live {
		select {
		case <-f.frames:
		default:
		}
	}
	select {
	case f.frames <- next:
	case <-f.ctx.Done():
	}
	return nil
}

// position returns a frame's time. Only files have their own, so that of a pipe's frame follows from its rate.
func position(r *pipeline.Result) time.Duration {
	switch {
	case r.Playback.FromFile:
		return r.Playback.Elapsed
	case r.FPS > 0:
		return time.Duration(float64(r.Sequence) / r.FPS * float64(time.Second))
	default:
		return time.Duration(r.Sequence) * frameInterval
	}
}

// Close tells the session that no more frames come.
func (f *frameSink) Close() error {
	close(f.frames)
	return nil
}

// feeds holds a sink for each source.
type feeds []*frameSink

// next returns a frame of each source. It reports false when one has ended.
func (f feeds) next(ctx context.Context) ([]timedFrame, bool) {
	var frames []timedFrame
	for _, sink := range f {
		select {
		case next, ok := <-sink.frames:
			if !ok {
				return nil, false
			}
			frames = append(frames, next)
		case <-ctx.Done():
			return nil, false
		}
	}
	return frames, true
}

// isEndless reports whether the sources may go on until the user ends them.
func (s *session) isEndless() bool {
	first := camera.Config(s.Sources[0])
	return first.IsLive() || first.Traits().IsPipe()
}

// collectFrames reads the sources as "zerocam run" does, so that it takes every source and pixel format.
func (s *session) collectFrames(ctx context.Context) error {
	live := camera.Config(s.Sources[0]).IsLive()
	if camera.Config(s.Sources[len(s.Sources)-1]).IsLive() != live {
		return usererr.Inputf("a stereo pair must be two live cameras or two files, not one of each")
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	var sinks feeds
	for range s.Sources {
		sinks = append(sinks, &frameSink{ctx: running, frames: make(chan timedFrame, 1)})
	}
	// Each source has a pipeline of its own, so that the end of one is noticed while the other goes on.
	ended := make(chan error, len(s.Sources))
	for i, source := range s.Sources {
		go func() {
			err := s.play(running, s.sourceName(i), source, sinks[i])
			if err != nil {
				stop()
			}
			ended <- err
		}()
	}

	var err error
	if live {
		err = s.collectLive(running, sinks)
	} else {
		err = s.collectVideo(running, sinks)
	}
	stop()
	for range s.Sources {
		if playErr := <-ended; playErr != nil && !errors.Is(playErr, context.Canceled) {
			err = playErr
		}
	}
	if live && err != nil && !usererr.IsInput(err) && s.found[0] > 0 {
		// A camera that is unplugged must not cost the user the views so far.
		s.Log.Warn("the camera has failed, so the views so far are used: " + err.Error())
		return nil
	}
	return err
}

// sourceName names a source in the pipeline's messages.
func (s *session) sourceName(index int) string {
	if len(s.Sources) == 1 {
		return "source"
	}
	return cameraNames[index]
}

// play gives a source's frames to a sink, until the source ends or ctx does.
func (s *session) play(ctx context.Context, name string, source capture.Config, sink *frameSink) error {
	p, err := pipeline.New(ctx, pipeline.Config{
		Backend: pipeline.CPU,
		Cameras: []pipeline.Camera{{Name: name, Capture: source}},
		Log:     s.Log,
	})
	if err != nil {
		return err
	}
	err = p.Run(ctx, pipeline.Output{
		Name:   "calibrate",
		Sink:   sink,
		Pixels: func(string, uint64) bool { return true },
	})
	return errors.Join(err, p.Close())
}

// collectVideo searches about ten frames for each second of a video. Two videos are paired frame by frame.
func (s *session) collectVideo(ctx context.Context, sinks feeds) error {
	return s.search(ctx, func(yield func(loader) bool) {
		var due time.Duration
		for isFirst := true; ; isFirst = false {
			frames, ok := sinks.next(ctx)
			if !ok {
				return
			}
			if isFirst {
				s.isVideo = !frames[0].isPicture
			}
			if s.isVideo && frames[0].position < due {
				continue
			}
			due = frames[0].position + frameInterval

			load := func() ([]frame, error) {
				return withoutTimes(frames), nil
			}
			if !yield(load) {
				return
			}
		}
	})
}

func withoutTimes(timed []timedFrame) []frame {
	var frames []frame
	for _, f := range timed {
		frames = append(frames, f.frame)
	}
	return frames
}

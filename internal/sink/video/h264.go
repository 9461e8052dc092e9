package video

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/pipeline"
)

// restartInterval is the least time between two starts of an [H264Stream]'s ffmpeg.
const restartInterval = 2 * time.Second

// H264Options configures an [H264Stream].
type H264Options struct {
	// Encoder comes from [FindH264Encoder] or [GPUEncoder].
	Encoder *Encoder
	// Cameras is how many cameras share the cores.
	Cameras int
	// Overlay draws the detections, zones and lines on the video.
	Overlay bool
	// OnUnit is called with each encoded frame, in order, and maybe from another goroutine. It must not keep the
	// unit, whose Time is that of [H264Stream.Place]. It is not called after Close has returned.
	OnUnit func(*coded.Unit)
	// OnLoss is called with the number of frames that will give no unit.
	OnLoss func(frames int)
}

// H264Stream encodes one camera's images, for a sink that stores the frames itself. If ffmpeg fails, another
// one goes on with a key frame.
//
// One goroutine owns it. It calls Place and then Write for each result, and finally Close.
type H264Stream struct {
	options H264Options
	ctx     context.Context
	painter painter
	format  format
	// timing is nil before the first frame.
	timing *timing

	// writer is nil unless the frames come quantised. They then need no process.
	writer *h264enc.Writer
	// earliestTime is the least time that the next quantised frame may have.
	earliestTime time.Duration
	// process is nil before the first frame, and after a failure.
	process *h264Process
	// writtenSlot is the slot of the last frame that the process was given.
	writtenSlot int64
	// restartAtNanos is the capture time from which another process may start.
	restartAtNanos int64
}

// NewH264Stream returns a stream without frames. Cancelling ctx kills ffmpeg.
func NewH264Stream(ctx context.Context, options H264Options) *H264Stream {
	return &H264Stream{
		options: options,
		ctx:     ctx,
		painter: painter{overlay: options.Overlay},
	}
}

// Place returns the time of a result's frame, counted from the stream's first. It returns false if the frame
// needs a new stream, because it has another size or comes after a long gap.
func (s *H264Stream) Place(r *pipeline.Result) (time.Duration, bool) {
	f := formatOf(r, s.options.Encoder)
	if s.timing == nil {
		s.format = f
		s.timing = new(newTiming(f, r))
		return 0, true
	}

	slots := s.timing.advance(r)
	if f != s.format || s.timing.isGap(slots, longestGap(r, maxGap)) {
		return 0, false
	}
	return s.timing.elapsed(), true
}

// Write encodes the image of the result that has just been placed. After an error, the stream can be used on.
func (s *H264Stream) Write(r *pipeline.Result) error {
	if s.options.Encoder.prefersGPU && r.Frame.Buffers != nil {
		s.writeQuantised(r)
		return nil
	}
	return s.writeToFFmpeg(r)
}

func (s *H264Stream) writeToFFmpeg(r *pipeline.Result) error {
	if s.process == nil {
		if err := s.startIfDue(r); s.process == nil {
			s.options.OnLoss(1)
			return err
		}
	}

	slots := int(s.timing.slot - s.writtenSlot)
	if slots == 0 {
		// The camera is faster than its stated rate, so the video has no slot for this frame.
		s.options.OnLoss(1)
		return nil
	}
	s.writtenSlot = s.timing.slot

	if err := s.writeImage(slots, r); err != nil {
		return s.endProcess(err)
	}
	return nil
}

func (s *H264Stream) writeImage(slots int, r *pipeline.Result) error {
	if r.Frame.Buffers != nil {
		// The GPU has converted the image; see view.VideoSink.
		return s.process.writePixels(slots, r.Frame.Buffers[0])
	}
	return s.process.write(slots, func(layout pixfmt.Layout, frame []byte) {
		s.painter.paint(layout, frame, s.format, r)
	})
}

// startIfDue starts ffmpeg, unless the last start was too recent.
func (s *H264Stream) startIfDue(r *pipeline.Result) error {
	if r.CaptureNanos < s.restartAtNanos {
		return nil
	}
	s.restartAtNanos = r.CaptureNanos + int64(restartInterval)

	start := s.timing.elapsed()
	onUnit := func(unit *coded.Unit) {
		unit.Time += start
		s.options.OnUnit(unit)
	}
	process, err := startH264Process(s.ctx, s.options, s.format, r.Live, onUnit)
	s.process = process
	s.writtenSlot = s.timing.slot - 1
	return err
}

func (s *H264Stream) endProcess(writeErr error) error {
	lost, err := s.process.end(writeErr)
	s.process = nil
	s.options.OnLoss(lost)

	if err == nil && lost > 0 {
		err = errors.New("it left out frames")
	}
	if err != nil {
		return fmt.Errorf("ffmpeg failed to encode (%w); check the encoder and the free memory", err)
	}
	return nil
}

// Close waits for the remaining units.
func (s *H264Stream) Close() error {
	if s.process == nil {
		return nil
	}
	return s.endProcess(nil)
}

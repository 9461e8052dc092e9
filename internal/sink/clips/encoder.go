package clips

import (
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sink/video"
)

// encoder is the [source] that encodes the results' images, with the GPU or with ffmpeg.
type encoder struct {
	*shared
	origin   origin
	stream   *video.H264Stream
	onSample func(*sample)
	// failingSince is the capture time at which ffmpeg first failed. It is 0 once a sample has come again.
	failingSince atomic.Int64
}

func newEncoder(sh *shared, from origin, onSample func(*sample)) *encoder {
	e := &encoder{shared: sh, origin: from, onSample: onSample}
	e.stream = video.NewH264Stream(sh.ctx, video.H264Options{
		Encoder: sh.options.Encoder,
		Cameras: len(sh.options.Cameras),
		Overlay: sh.options.Overlay,
		OnUnit:  e.receive,
		OnLoss:  sh.status.loseFrames,
	})
	return e
}

// place also ends the session if ffmpeg keeps failing, so that the open clip is finished.
func (e *encoder) place(j *job) (time.Duration, bool) {
	since := e.failingSince.Load()
	if since != 0 && time.Duration(j.result.CaptureNanos-since) > maxGap {
		return 0, false
	}
	return e.stream.Place(&j.result)
}

func (e *encoder) write(j *job) {
	if err := e.stream.Write(&j.result); err != nil {
		e.failingSince.CompareAndSwap(0, j.result.CaptureNanos)
		e.fail(err)
	}
}

// receive can be called by the goroutine that reads ffmpeg's output.
func (e *encoder) receive(unit *coded.Unit) {
	encoded, err := newSample(unit)
	if err != nil {
		e.status.loseFrames(1)
		e.fail(err)
		return
	}

	e.failingSince.Store(0)
	e.status.clearProblem(e.origin.camera, encoding)
	e.onSample(encoded)
}

func (e *encoder) close() {
	if err := e.stream.Close(); err != nil {
		e.fail(err)
	}
}

// fail reports an error, unless the sink itself has killed ffmpeg.
func (e *encoder) fail(err error) {
	if e.ctx.Err() == nil {
		e.status.setProblem(e.origin, encoding, err)
	}
}

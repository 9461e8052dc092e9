package video

import (
	"runtime"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/pipeline"
)

// minFrameDistance keeps two frames from having the same time in an MP4, whose clock ticks every 11 µs.
const minFrameDistance = 20 * time.Microsecond

// writerSlots is a semaphore that keeps the writing of quantised frames to half the processors. Go lets a goroutine
// run for 10 ms, so many cameras' writers could otherwise keep a camera waiting that long.
var writerSlots = make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))

// writeQuantised finishes a frame that the GPU has begun to encode; see view.VideoSink.
func (s *H264Stream) writeQuantised(r *pipeline.Result) {
	if s.writer == nil {
		s.writer = h264enc.NewWriter(s.format.rate.fps())
	}

	frame := h264enc.FrameIn(r.Frame.Buffers[0])
	writerSlots <- struct{}{}
	data := s.writer.Write(frame)
	<-writerSlots
	if data == nil {
		s.options.OnLoss(1)
		return
	}

	// A camera that is faster than its stated rate can give two frames one slot. Later frames need them both.
	at := max(s.timing.elapsed(), s.earliestTime)
	s.earliestTime = at + minFrameDistance
	s.options.OnUnit(&coded.Unit{Data: data, IsKey: frame.IsKey(), Time: at})
}

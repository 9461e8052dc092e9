package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	rtpformat "github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
)

// keyFrameRule keeps the key frames close in time when a slow stage makes a camera drop most of its frames. The
// encoder's own interval counts frames. The rule allows a millisecond for rounding.
var keyFrameRule = fmt.Sprintf("expr:isnan(prev_forced_t)+gte(t,prev_forced_t+%g-0.001)", clipTuning.keyframeSeconds)

// h264Process is an ffmpeg whose encoded frames come back to this process. They come as RTP, which marks the end
// of a frame. In a bare stream or an MP4, a frame would be complete only with the start of the next.
type h264Process struct {
	*ffmpegProcess
	stopWatching func() bool

	// received is closed when the output has ended. Only then may the fields after it be read.
	received   chan struct{}
	units      int
	receiveErr error
}

// startH264Process calls onUnit from another goroutine. The units' times count from the first frame.
func startH264Process(
	ctx context.Context,
	options H264Options,
	f format,
	live bool,
	onUnit func(*coded.Unit),
) (*h264Process, error) {
	threads := encoderThreads(float64(f.width*f.height)*f.rate.fps(), options.Cameras, runtime.NumCPU())
	arguments := []string{"-threads", strconv.Itoa(threads), "-force_key_frames", keyFrameRule}
	process, pipe, err := options.Encoder.startRTP(f, live, arguments...)
	if err != nil {
		return nil, err
	}

	p := &h264Process{
		ffmpegProcess: process,
		stopWatching:  context.AfterFunc(ctx, process.kill),
		received:      make(chan struct{}),
	}
	go func() {
		defer close(p.received)
		if err := p.receive(pipe, onUnit); !errors.Is(err, io.EOF) {
			p.receiveErr = err
			p.kill()
		}
		p.receiveErr = errors.Join(p.receiveErr, pipe.close())
	}()
	return p, nil
}

// receive returns io.EOF at the end of ffmpeg's output.
func (p *h264Process) receive(pipe *rtpPipe, onUnit func(*coded.Unit)) error {
	decoder, parser, err := readH264Description(pipe)
	if err != nil {
		return err
	}

	var timestamp uint32
	var ticks int64
	for {
		packet, err := pipe.readPacket()
		if err != nil {
			return err
		}
		// The decoder keeps parts of the payload, and the pipe reuses its buffer.
		packet.Payload = slices.Clone(packet.Payload)
		nals, err := decoder.Decode(packet)
		if errors.Is(err, rtph264.ErrMorePacketsNeeded) {
			continue
		}
		if err != nil {
			return err
		}

		// The timestamps begin at a random number, and wrap around.
		if p.units > 0 {
			ticks += int64(packet.Timestamp - timestamp)
		}
		timestamp = packet.Timestamp

		unit := parser.Parse(nals)
		if unit.Damage != nil {
			return unit.Damage
		}
		unit.Time = time.Duration(float64(ticks) / fineClockRate * float64(time.Second))
		p.units++
		onUnit(unit)
	}
}

func readH264Description(pipe *rtpPipe) (*rtph264.Decoder, *coded.Parser, error) {
	description, err := pipe.readDescription()
	if err != nil {
		return nil, nil, err
	}
	var track *rtpformat.H264
	if description.FindFormat(&track) == nil {
		return nil, nil, errors.New("its output is not H.264")
	}

	decoder, err := track.CreateDecoder()
	return decoder, coded.NewParser(coded.H264, track.SPS, track.PPS), err
}

// end waits for ffmpeg and its output, and returns how many of the written frames gave no unit. writeErr is the
// error of the last write, or nil.
func (p *h264Process) end(writeErr error) (lost int, err error) {
	failure := p.finish(writeErr)
	<-p.received
	p.stopWatching()
	return max(p.framesWritten-p.units, 0), cmp.Or(p.receiveErr, failure)
}

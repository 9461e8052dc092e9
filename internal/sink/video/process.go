package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// stuckTimeout is how long ffmpeg may take to accept one frame, or to exit, before it counts as
// stuck. It is a variable so that tests can shorten it.
var stuckTimeout = 10 * time.Second

var errStuck = errors.New("it stopped taking frames")

// processOptions is what differs between an ffmpeg that writes an MP4 and one that writes RTP.
type processOptions struct {
	outputArguments []string
	// killIfStuck applies stuckTimeout. Without it, the sink waits for ffmpeg for as long as it takes.
	killIfStuck bool
	// output is ffmpeg's descriptor 3.
	output *os.File
}

// ffmpegProcess is a running ffmpeg that encodes the frames written to its stdin. A stream owns it,
// calls write for each frame, and must call finish once.
type ffmpegProcess struct {
	stdin       *os.File
	kill        func()
	killIfStuck bool

	layout pixfmt.Layout
	// header and canvas keep their memory from one frame to the next. canvas is nil until a frame is painted.
	header []byte
	canvas []byte
	// timestamp is that of the latest frame, in slots. It is -1 before the first frame.
	timestamp     int64
	framesWritten int

	// exited is closed when ffmpeg has exited. Only then may stderr and exitErr be read.
	exited  chan struct{}
	stderr  ffmpeg.Log
	exitErr error
}

// start runs ffmpeg for one stream.
func (e *Encoder) start(f format, options processOptions) (*ffmpegProcess, error) {
	layout, err := pixfmt.NewEncoderLayout(f.width, f.height)
	if err != nil {
		return nil, err
	}

	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}

	ctx, kill := context.WithCancel(context.Background())
	p := &ffmpegProcess{
		stdin:       writeEnd,
		kill:        kill,
		killIfStuck: options.killIfStuck,
		layout:      layout,
		timestamp:   -1,
		exited:      make(chan struct{}),
	}

	cmd := ffmpeg.Command(ctx, e.program, "error", e.arguments(f, options.outputArguments)...)
	cmd.Stdin = readEnd
	cmd.Stderr = &p.stderr
	cmd.ExtraFiles = []*os.File{options.output}

	// Once ffmpeg has its own copy of the read end, ours must be closed. Writes would otherwise block,
	// and not fail, after ffmpeg has exited.
	// The frames have timestamps, in frame periods, so a gap needs no repeated frames.
	header := ffmpeg.IVFHeader("I420", layout.Width, layout.Height, uint32(f.rate.frames), uint32(f.rate.seconds))
	launchErr := p.launch(cmd, header)
	if err := errors.Join(launchErr, readEnd.Close()); err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("starting ffmpeg: %w", err), writeEnd.Close())
	}
	return p, nil
}

// launch writes the stream's header, and starts the command.
func (p *ffmpegProcess) launch(cmd *exec.Cmd, header []byte) error {
	// This write cannot block, because the header fits in the empty pipe.
	if _, err := p.stdin.Write(header); err != nil {
		return err
	}

	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()
	return nil
}

func (p *ffmpegProcess) write(slots int, paint paintFunc) error {
	if p.canvas == nil {
		p.canvas = make([]byte, pixfmt.BufferSizes(p.layout)[0])
	}
	paint(p.layout, p.canvas)
	return p.writePixels(slots, p.canvas)
}

// writePixels is write for a frame that has the encoder's layout already.
func (p *ffmpegProcess) writePixels(slots int, pixels []byte) error {
	p.timestamp += int64(slots)
	p.header = ffmpeg.AppendIVFFrameHeader(p.header[:0], len(pixels), p.timestamp)

	if p.killIfStuck {
		if err := p.stdin.SetWriteDeadline(time.Now().Add(stuckTimeout)); err != nil {
			return err
		}
	}
	p.framesWritten++
	if _, err := p.stdin.Write(p.header); err != nil {
		return err
	}
	_, err := p.stdin.Write(pixels)
	return err
}

// finish closes ffmpeg's stdin, and waits for it to write its remaining output and exit. writeErr is
// the error of the last write, or nil. The returned error quotes ffmpeg's log where it can.
func (p *ffmpegProcess) finish(writeErr error) error {
	defer p.kill()
	closeErr := p.stdin.Close()

	// A nil channel never becomes ready.
	var timeout <-chan time.Time
	if errors.Is(writeErr, os.ErrDeadlineExceeded) {
		// The write has used up the time already.
		timeout = time.After(0)
	} else if p.killIfStuck {
		timeout = time.After(stuckTimeout)
	}

	select {
	case <-p.exited:
	case <-timeout:
		p.kill()
		<-p.exited
		return errStuck
	}

	// The exit status explains more than the broken pipe that follows from it.
	if err := cmp.Or(p.exitErr, writeErr, closeErr); err != nil {
		return errors.New(p.stderr.Explain(err))
	}
	return nil
}

package source

import (
	"context"
	"errors"
	"image"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// timestampQueueLength is far more than the frames that ffmpeg can have logged and not written yet.
// So the frame that the reader waits for is always on its way when the queue is full.
const timestampQueueLength = 1024

// videoProcess is one run of ffmpeg, which writes frames to stdout and logs their timestamps. Its
// owner must call wait.
type videoProcess struct {
	cmd    *exec.Cmd
	ctx    context.Context
	kill   context.CancelCauseFunc
	stdout io.Reader
	// timestamps has an element for each frame. It is closed at the end of ffmpeg's log.
	timestamps chan ffmpeg.Timestamp
	goroutines sync.WaitGroup

	// These may be read only after wait.
	log     ffmpeg.Log
	logErr  error
	newSize *image.Point // set if the log reports a change of the frame size
}

func startVideoProcess(
	ctx context.Context,
	input ffmpegInput,
	outputArgs []string,
	watchdog *watchdog,
	moreFiles ...*os.File,
) (*videoProcess, error) {
	p := &videoProcess{timestamps: make(chan ffmpeg.Timestamp, timestampQueueLength)}
	p.log.OnLine = p.noteSizeChange
	p.ctx, p.kill = context.WithCancelCause(ctx)
	p.cmd = input.command(p.ctx, outputArgs...)
	p.cmd.ExtraFiles = append(p.cmd.ExtraFiles, moreFiles...)

	if err := p.connectInput(input.pipe); err != nil {
		p.kill(nil)
		return nil, err
	}

	stdout, stderr, err := ffmpeg.StartPiped(p.cmd)
	if err != nil {
		p.kill(nil)
		p.goroutines.Wait()
		return nil, err
	}
	p.stdout = stdout
	p.goroutines.Go(func() { p.readLog(stderr) })
	if input.pipe == nil {
		// The writer of a pipe may pause for any time.
		p.goroutines.Go(func() { watchdog.run(p.ctx, p.kill) })
	}
	return p, nil
}

// connectInput has ffmpeg read a pipe from its beginning. It does nothing for nil.
func (p *videoProcess) connectInput(from *pipe) error {
	if from == nil {
		return nil
	}
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	p.goroutines.Go(func() { from.feedAll(p.ctx, stdin) })
	return nil
}

func (p *videoProcess) readLog(stderr io.Reader) {
	defer close(p.timestamps)

	p.logErr = ffmpeg.ReadTimestamps(stderr, &p.log, func(timestamp ffmpeg.Timestamp) {
		select {
		case p.timestamps <- timestamp:
		case <-p.ctx.Done():
		}
	})
}

// noteSizeChange looks for the failure of sizeGuardFilter in a line of ffmpeg's log.
func (p *videoProcess) noteSizeChange(line string) {
	if p.newSize != nil {
		return
	}
	if match := sizeGuardPattern.FindStringSubmatch(line); match != nil {
		p.newSize = &image.Point{X: matchedInt(match[1]), Y: matchedInt(match[2])}
	}
}

// wait returns once ffmpeg has exited and its whole log has been read.
func (p *videoProcess) wait() (exitCode int, err error) {
	// Cmd.Wait closes the log's pipe, so the log is read to its end first.
	for {
		if _, open := <-p.timestamps; !open {
			break
		}
	}
	err = errors.Join(p.cmd.Wait(), p.logErr)
	if cause := context.Cause(p.ctx); errors.Is(cause, errDecoderHangs) {
		err = cause
	}

	// The process has ended, so this only ends the watchdog, or the feeding of a pipe.
	p.kill(nil)
	p.goroutines.Wait()
	return p.cmd.ProcessState.ExitCode(), err
}

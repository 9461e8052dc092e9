package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// videoSignatures identifies common formats that only ffmpeg reads, so that such a file plays even
// if its extension is misleading.
var videoSignatures = []string{
	"RIFF????AVI ",     // AVI
	"RIFF????WEBP",     // WebP
	"????ftyp",         // MP4 and related containers
	"\x1a\x45\xdf\xa3", // Matroska
	"GIF8",             // GIF
	"II*\x00",          // TIFF, little-endian
	"MM\x00*",          // TIFF, big-endian
	"BM",               // BMP
}

// These are the exit codes of an ffmpeg that a signal has killed, and of one that has caught a
// signal.
const (
	exitKilled      = -1
	exitInterrupted = 255
)

// maxStreamGap is the longest gap between two frames of a stream that may have been joined from parts,
// beyond its frame period. A longer one is taken for a joint, as ffmpeg itself does.
const maxStreamGap = 10 * time.Second

// videoReader reads raw frames from an ffmpeg process. Rewind starts the process, and it runs until
// the video ends or Stop is called.
type videoReader struct {
	input      ffmpegInput
	probe      videoProbe
	layout     pixfmt.Layout // of the frames that ffmpeg writes
	outputArgs []string
	watchdog   *watchdog
	skipped    [][]byte // receives the frames that are skipped; allocated by the first Skip

	// These fields belong to the current process.
	process   *videoProcess // nil once it has been waited for
	endErr    error         // what ended it
	nextFrame int64
	stamp     Stamp // of the next frame if hasStamp is set, and otherwise of the previous one
	hasStamp  bool
	hasJoint  bool  // the timestamps so far show that streams were joined
	damage    error // the first that was found outside ffmpeg
}

func configureVideo(f *file, request device.Request) (Reader, Clip, error) {
	input, err := newFFmpegInput(f)
	if err != nil {
		return nil, Clip{}, err
	}
	probe, err := input.probe()
	if err != nil {
		return nil, Clip{}, err
	}

	own := withSquarePixels(probe.fileFormat(), probe.pixelAspect, request)
	granted, err := f.grantLayout(request, own)
	if err != nil {
		return nil, Clip{}, err
	}
	ffmpegRequest := request
	ffmpegRequest.Format = formatForFFmpeg(own.format, granted.Format)
	decoded, err := f.grantLayout(ffmpegRequest, own)
	if err != nil {
		return nil, Clip{}, err
	}

	reader := &videoReader{
		input:      input,
		probe:      probe,
		layout:     decoded,
		outputArgs: input.rawOutputArgs(probe, decoded),
		watchdog:   &watchdog{path: f.Name(), tick: watchdogTick},
	}
	clip := Clip{
		Layout: granted,
		Codec:  probe.codecName(),
		FPS:    probe.nominalFPS(),
		Lead:   probe.lead(),
		Stall:  reader.watchdog.stall,
	}
	return reader.withNVDEC(withConversion(reader, decoded, granted), clip, request)
}

// formatForFFmpeg returns the format that ffmpeg is to write. If it cannot write the wanted one,
// the result is a format from which that can be converted without further loss.
func formatForFFmpeg(own, wanted pixfmt.Format) pixfmt.Format {
	if _, ok := ffmpegFormats[wanted]; ok {
		return wanted
	}
	if !isYUV(wanted) {
		return pixfmt.RGB24
	}
	if !isYUV(own) {
		return pixfmt.YUV444M
	}
	return own
}

func (r *videoReader) Rewind(ctx context.Context) error {
	r.Stop()
	return r.start(ctx, r.outputArgs)
}

// start starts a process, which inherits any further files.
func (r *videoReader) start(ctx context.Context, outputArgs []string, moreFiles ...*os.File) error {
	r.endErr = nil
	r.damage = nil
	r.nextFrame = 0
	r.stamp = Stamp{}
	r.hasStamp = false
	r.hasJoint = false

	var err error
	r.process, err = startVideoProcess(ctx, r.input, outputArgs, r.watchdog, moreFiles...)
	if err != nil {
		return fmt.Errorf("%s: starting ffmpeg: %w", r.input.file.Name(), err)
	}
	return nil
}

func (r *videoReader) Peek() (Stamp, error) {
	if r.endErr != nil || r.hasStamp {
		return r.stamp, r.endErr
	}
	r.watchdog.beginWait()
	defer r.watchdog.endWait()

	timestamp, open := <-r.process.timestamps
	if !open {
		return Stamp{}, r.finish(false)
	}
	r.stamp = r.stampOf(timestamp)
	r.hasStamp = true
	return r.stamp, nil
}

// stampOf looks for a joint between the previous frame and the one that has the timestamp.
func (r *videoReader) stampOf(timestamp ffmpeg.Timestamp) Stamp {
	stamp := Stamp{Time: timestamp.Time, HasTime: timestamp.Known}
	if !r.probe.canBeJoined() || !stamp.HasTime || !r.stamp.HasTime {
		return stamp
	}

	step := stamp.Time - r.stamp.Time
	period := durationOf(1, cmp.Or(r.probe.fps, DefaultFPS))
	stamp.Joined = step > maxStreamGap+period
	if stamp.Joined || step < 0 {
		r.hasJoint = true
	}
	return stamp
}

func (r *videoReader) Read(buffers [][]byte) error {
	if _, err := r.Peek(); err != nil {
		return err
	}
	r.watchdog.beginWait()
	defer r.watchdog.endWait()

	bytesRead := 0
	for _, buffer := range buffers {
		n, err := io.ReadFull(r.process.stdout, buffer)
		bytesRead += n
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return r.finish(bytesRead > 0)
		}
		if err != nil {
			r.Stop()
			r.endErr = fmt.Errorf("%s: reading from ffmpeg: %w", r.input.file.Name(), err)
			return r.endErr
		}
	}
	r.hasStamp = false
	r.nextFrame++
	return nil
}

func (r *videoReader) Skip() error {
	if r.skipped == nil {
		r.skipped = pixfmt.NewBuffers(r.layout)
	}
	return r.Read(r.skipped)
}

// finish waits for an ffmpeg whose output has ended. It returns io.EOF if the video ended normally,
// and otherwise the reason why it did not.
func (r *videoReader) finish(partialFrame bool) error {
	r.endErr = r.waitAndExplain(partialFrame)
	r.process = nil
	return r.endErr
}

func (r *videoReader) waitAndExplain(partialFrame bool) error {
	f := r.input.file
	p := r.process
	exitCode, err := p.wait()

	// At a joint the numbers of the packets start anew, and ffmpeg calls that packet corrupt.
	loss := p.log.Loss
	if !r.hasJoint {
		loss = cmp.Or(loss, p.log.BadPacket)
	}
	cause := "ffmpeg: " + loss
	if loss == "" && r.damage != nil {
		loss = r.damage.Error()
		cause = loss
	}

	switch {
	case errors.Is(err, errDecoderHangs):
		return err
	case p.newSize != nil:
		size := image.Pt(r.probe.width, r.probe.height)
		return f.sizeChangeError(r.nextFrame, size, *p.newSize)
	case exitCode == exitKilled || exitCode == exitInterrupted:
		// This is not an input error, because the file is not at fault.
		return fmt.Errorf("%s: ffmpeg was stopped from outside after %d frames: %w", f.Name(), r.nextFrame, err)
	case err != nil:
		return f.errorf("ffmpeg failed after %d frames (%s); check that the file plays",
			r.nextFrame, p.log.Explain(err))
	case loss != "" && f.pipe != nil:
		// A writer that is interrupted stops anywhere.
		f.log.Warn("the video from the pipe was cut off or damaged", zap.String("cause", cause))
		return io.EOF
	case loss != "":
		return f.errorf("the video is truncated or damaged (%s), and gave %d frames; "+
			"copy it again, or encode what is left into a new file", cause, r.nextFrame)
	case partialFrame:
		return f.errorf("ffmpeg's output ends inside frame %d; convert the file to y4m", r.nextFrame)
	default:
		return io.EOF
	}
}

func (r *videoReader) Stop() {
	if r.process == nil {
		return
	}
	r.process.kill(nil)

	// The error only says that the process was killed.
	_, _ = r.process.wait()
	r.process = nil
}

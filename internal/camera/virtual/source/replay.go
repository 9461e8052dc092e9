package source

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/format/recording"
)

// replayReader delivers the frames of a .zrec recording as the camera delivered them, with the same
// gaps between them.
type replayReader struct {
	nothingToStop

	file        *file
	recording   *recording.Reader
	bufferSizes []int
	compressed  bool // if so, a frame may be shorter than its buffer
	warned      bool // about a truncated file

	previous    recording.Frame
	next        recording.Frame // valid only if hasNext is set
	hasNext     bool
	framesTaken int64 // since Rewind
	// clockShift is added to the recorded times. It makes a joined recording begin where the previous
	// one ended, because their clocks have nothing in common.
	clockShift int64
}

func configureReplay(f *file, request device.Request) (Reader, Clip, error) {
	r := &replayReader{file: f}
	clip, err := r.open()
	if errors.Is(err, io.EOF) || errors.Is(err, recording.ErrTruncated) {
		return nil, Clip{}, f.errorf(
			"the recording ends before its first whole frame; copy it again, or record another")
	}
	if err != nil {
		return nil, Clip{}, f.errorf("%w", err)
	}

	if err := r.checkRequest(request, clip.Layout); err != nil {
		return nil, Clip{}, err
	}
	if request.FPS != 0 {
		// That rate replaces the recorded times.
		clip.Origin = Origin{}
	}
	// This checks the first frame's lengths against the layout.
	if err := r.loadNext(); err != nil {
		return nil, Clip{}, err
	}
	return r, clip, nil
}

// open reads the header, and makes sure that the file holds a whole frame. So no memory is
// allocated for a huge layout that only the header claims.
func (r *replayReader) open() (Clip, error) {
	var err error
	r.recording, err = recording.NewReader(r.file, r.file.size)
	if err != nil {
		return Clip{}, err
	}
	header := r.recording.Header()
	layout, err := header.Layout()
	if err != nil {
		return Clip{}, err
	}
	first, err := r.recording.Next()
	if err != nil {
		return Clip{}, err
	}
	r.recording.Rewind()

	r.bufferSizes = pixfmt.BufferSizes(layout)
	r.compressed = pixfmt.IsCoded(layout.Format)

	// Count assumes that all frames are as long as the first, which compressed frames are not.
	clip := Clip{Layout: layout, FPS: header.FPS, MayHaveGaps: true}
	if !r.compressed {
		clip.Frames = r.recording.Count(first)
	}

	if header.Live || header.FromFile {
		clip.Origin = Origin{Run: header.Run, Time: time.Duration(first.CaptureNanos)}
	}

	firstTime := time.Unix(0, first.UnixNanos).UTC()
	r.file.log.Info("replaying a recording",
		zap.String("recorded_host", header.Host),
		zap.String("recorded_camera", header.Camera),
		zap.Int("recorded_epoch", header.Epoch),
		zap.Uint64("first_sequence", first.Sequence),
		zap.String("first_time", firstTime.Format(time.RFC3339Nano)))
	return clip, nil
}

// checkRequest refuses any other size or format than the recording's, because it is never
// converted.
func (r *replayReader) checkRequest(request device.Request, layout pixfmt.Layout) error {
	if request.Format != 0 && request.Format != layout.Format {
		return r.file.errorf("its frames are %s, not %s; leave out the camera's format, as a recording keeps its own",
			layout.Format, request.Format)
	}

	own := fileFormat{format: layout.Format, width: layout.Width, height: layout.Height}
	_, err := r.file.grantLayout(request, own)
	return err
}

func (r *replayReader) Rewind(context.Context) error {
	r.recording.Rewind()
	r.hasNext = false
	r.framesTaken = 0
	r.clockShift = 0
	return nil
}

// loadNext reads the next frame's header into r.next, unless it is there already.
func (r *replayReader) loadNext() error {
	if r.hasNext {
		return nil
	}

	var err error
	r.next, err = r.recording.Next()
	switch {
	case errors.Is(err, recording.ErrTruncated):
		r.warnTruncated()
		return io.EOF
	case errors.Is(err, io.EOF):
		return io.EOF
	case err != nil:
		return r.file.errorf("%w", err)
	}

	if err := r.checkLengths(&r.next); err != nil {
		return err
	}
	r.hasNext = true
	if r.framesTaken > 0 && !sameStream(&r.previous, &r.next) {
		r.clockShift += r.previous.CaptureNanos - r.next.CaptureNanos
	}
	return nil
}

// checkLengths makes sure that a frame's buffers fit the layout.
func (r *replayReader) checkLengths(frame *recording.Frame) error {
	for i, length := range frame.Lengths {
		size := 0
		if i < len(r.bufferSizes) {
			size = r.bufferSizes[i]
		}

		tooLong := int(length) > size
		tooShort := int(length) < size && !r.compressed
		if tooLong || tooShort {
			return r.file.errorf(
				"buffer %d of frame %d has %d bytes, and the header's layout needs %d; record it again",
				i, r.framesTaken, length, size)
		}
	}
	return nil
}

// warnTruncated warns only once, even if the recording is played in a loop.
func (r *replayReader) warnTruncated() {
	if r.warned {
		return
	}
	r.warned = true
	r.file.log.Warn("the recording was cut short or is still being written, so it ends at its last whole frame",
		zap.String("path", r.file.Name()),
		zap.Int64("frames", r.framesTaken))
}

func (r *replayReader) Peek() (Stamp, error) {
	if err := r.loadNext(); err != nil {
		return Stamp{}, err
	}

	header := r.next.Header
	stamp := Stamp{
		Time:    time.Duration(r.next.CaptureNanos + r.clockShift),
		HasTime: header.Live || header.FromFile,
	}
	if r.framesTaken == 0 {
		return stamp, nil
	}
	if !sameStream(&r.previous, &r.next) {
		stamp.Joined = true
		return stamp, nil
	}
	stamp.Lost = r.next.Sequence - r.previous.Sequence - 1
	stamp.Joined = header.Segment != r.previous.Header.Segment
	return stamp, nil
}

// sameStream reports whether later continues the stream of earlier. It does not where the
// recordings of two runs were joined into one file.
func sameStream(earlier, later *recording.Frame) bool {
	sameEpoch := earlier.Header.Host == later.Header.Host &&
		earlier.Header.Camera == later.Header.Camera &&
		earlier.Header.Epoch == later.Header.Epoch
	if !sameEpoch || later.Sequence <= earlier.Sequence {
		return false
	}
	return later.Sequence-earlier.Sequence <= math.MaxInt32
}

func (r *replayReader) Read(buffers [][]byte) error {
	// Skip moves the frame's header to r.previous.
	if err := r.Skip(); err != nil {
		return err
	}

	if r.compressed {
		length := r.previous.Lengths[0]
		buffers = [][]byte{buffers[0][:length]}
	}
	if err := r.recording.Read(r.previous, buffers); err != nil {
		return r.file.errorf("%w", err)
	}
	return nil
}

func (r *replayReader) Skip() error {
	if err := r.loadNext(); err != nil {
		return err
	}
	r.previous = r.next
	r.hasNext = false
	r.framesTaken++
	return nil
}

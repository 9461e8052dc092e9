package record

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/format/recording"
	"github.com/zerocam/zerocam/pipeline"
)

// minSegmentsPerCamera is the least number of files into which a camera's share of the quota is
// split, so that deleting the oldest file loses only a small part of the recording.
const minSegmentsPerCamera = 8

// record adds a frame to its camera's open segment, or starts a new segment with it.
func (s *Sink) record(r *pipeline.Result) error {
	current := s.segments[r.Camera]
	if current == nil {
		return s.startSegment(r)
	}
	header, err := s.headerBefore(current, r)
	if err != nil {
		return err
	}
	if !s.canAppend(current, len(header), r) {
		return s.replaceSegment(r)
	}

	err = s.writeFrame(current, header, r)
	if errors.Is(err, errPartialFrame) {
		// A reader stops at the partial frame, so nothing may follow it.
		return errors.Join(err, s.finishSegment(r.Camera))
	}
	if errors.Is(err, syscall.EFBIG) {
		// The file has reached the file system's limit, such as 4 GiB on FAT32.
		return s.replaceSegment(r)
	}
	return err
}

// headerBefore returns a new file header if the source has a discontinuity before the frame, such as
// the end of a loop. Otherwise it returns no bytes.
func (s *Sink) headerBefore(current *segment, r *pipeline.Result) ([]byte, error) {
	if r.Playback.Segment == current.header.Segment {
		return s.headers[:0], nil
	}
	header := current.header
	header.Segment = r.Playback.Segment
	return recording.AppendHeader(s.headers[:0], header)
}

func (s *Sink) canAppend(current *segment, headerSize int, r *pipeline.Result) bool {
	newSize := current.size + int64(headerSize) + recording.FrameSize(r.Frame.Buffers)
	return current.isContinuedBy(r) && newSize <= s.maxSegmentSize() && !current.isDeleted()
}

func (s *Sink) maxSegmentSize() int64 {
	size := int64(math.MaxInt64)
	if s.options.MaxSize > 0 {
		size = s.options.MaxSize
	}
	if s.options.Quota > 0 {
		cameras := max(len(s.options.Cameras), len(s.segments))
		size = min(size, s.options.Quota/int64(minSegmentsPerCamera*cameras))
	}
	return size
}

// writeFrame writes fileHeader and then the result's frame. fileHeader is empty for most frames, and
// lies at the start of s.headers.
func (s *Sink) writeFrame(seg *segment, fileHeader []byte, r *pipeline.Result) error {
	oldSize := seg.size
	newSize := oldSize + int64(len(fileHeader)) + recording.FrameSize(r.Frame.Buffers)

	stamp := recording.Stamp{
		Sequence:     r.Sequence,
		CaptureNanos: r.CaptureNanos,
		UnixNanos:    r.Time.UnixNano(),
	}
	if r.Playback.FromFile {
		stamp.CaptureNanos = int64(r.Playback.Elapsed)
	}
	headers, err := recording.AppendFrameHeader(fileHeader, stamp, r.Frame.Buffers)
	if err != nil {
		return err
	}
	s.headers = headers

	if err := s.folder.Grow(oldSize, newSize); err != nil {
		return err
	}
	if err := seg.appendFrame(headers, r.Frame.Buffers); err != nil {
		s.folder.Shrink(newSize, oldSize)
		return fmt.Errorf("%w; check that the disk has room, or set a quota", err)
	}

	seg.header.Segment = r.Playback.Segment
	seg.lastSequence = r.Sequence
	seg.lastWrite = time.Now()
	return nil
}

// replaceSegment finishes the camera's open segment, and starts a new one with the result's frame.
func (s *Sink) replaceSegment(r *pipeline.Result) error {
	if err := s.finishSegment(r.Camera); err != nil {
		return err
	}
	return s.startSegment(r)
}

// startSegment creates a file and writes its first frame. If it fails, it leaves no file behind.
func (s *Sink) startSegment(r *pipeline.Result) error {
	if err := s.finishIdleSegments(); err != nil {
		return err
	}
	layout, err := pixfmt.FromPublic(r.Frame.Layout)
	if err != nil {
		return err
	}

	seg := &segment{layout: r.Frame.Layout, fps: r.FPS, epoch: r.Epoch}
	number, err := s.createFile(seg, r.Camera)
	if err != nil {
		return err
	}
	path := s.folder.Path(seg.name)

	if err := s.writeFirstFrame(seg, number, layout, r); err != nil {
		closeErr := seg.file.Close()
		return errors.Join(err, closeErr, os.Remove(path))
	}

	if s.prefersPath(r.Camera) && number > 1 {
		s.log.Warn("the path is taken, so this recording has another name", zap.String("path", path))
	} else {
		s.log.Info("recording", zap.String("camera", r.Camera), zap.String("path", path))
	}
	s.segments[r.Camera] = seg
	s.lastNumbers[r.Camera] = number
	return nil
}

func (s *Sink) writeFirstFrame(seg *segment, number int64, layout pixfmt.Layout, r *pipeline.Result) error {
	header := recording.Header{
		Host:     r.Host,
		Camera:   r.Camera,
		Epoch:    r.Epoch,
		Run:      r.Run,
		Number:   number,
		Live:     r.Live,
		FPS:      r.FPS,
		FromFile: r.Playback.FromFile,
		Segment:  r.Playback.Segment,
	}
	seg.header = header.WithLayout(layout)
	fileHeader, err := recording.AppendHeader(s.headers[:0], seg.header)
	if err != nil {
		return err
	}
	return s.writeFrame(seg, fileHeader, r)
}

// prefersPath reports whether the camera's next file should be Options.Path itself if that is
// free. This holds for the first file that the sink creates.
func (s *Sink) prefersPath(camera string) bool {
	return s.options.Path != "" && s.lastNumbers[camera] == 0
}

// createFile creates the segment's file under the camera's next free number, and returns that.
func (s *Sink) createFile(seg *segment, camera string) (int64, error) {
	stem := s.options.stem(camera)
	highest, err := s.folder.Highest(stem)
	if err != nil {
		return 0, err
	}

	number := max(highest, s.lastNumbers[camera]) + 1
	if s.prefersPath(camera) {
		number = 1
	}

	for {
		name := s.options.fileName(stem, number)
		created, err := s.folder.Create(name)
		if errors.Is(err, fs.ErrExist) {
			number = max(highest, number) + 1
			continue
		}
		if err != nil {
			return 0, fmt.Errorf("%w; check that the folder is there and has room", err)
		}

		seg.name = name
		seg.file = created
		return number, nil
	}
}

// finishSegment closes a camera's open segment, which allows the quota to delete it.
func (s *Sink) finishSegment(camera string) error {
	seg := s.segments[camera]
	delete(s.segments, camera)

	if seg.isDeleted() {
		s.folder.Shrink(seg.size, 0)
	} else {
		s.folder.Finish(seg.name, seg.size)
	}
	return seg.file.Close()
}

// finishIdleSegments finishes the segments of cameras that have gone silent.
func (s *Sink) finishIdleSegments() error {
	var err error
	for camera, seg := range s.segments {
		if seg.isIdle() {
			err = errors.Join(err, s.finishSegment(camera))
		}
	}
	return err
}

func (s *Sink) finishAllSegments() error {
	var err error
	for camera := range s.segments {
		err = errors.Join(err, s.finishSegment(camera))
	}
	return err
}

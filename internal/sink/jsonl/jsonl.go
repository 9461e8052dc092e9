// Package jsonl is the sink that writes one line of JSON per frame.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/wire"
	"github.com/zerocam/zerocam/pipeline"
)

// Stdout is the path that means standard output.
const Stdout = "-"

// flushSize is how much may gather while results come faster than they leave.
const flushSize = 32 << 10

// Options configures a [Sink].
type Options struct {
	Path string
	// MaxSize rotates a regular file before it grows past that many bytes, unless
	// it is 0. Keep is how many old files there may be, and is at least 1.
	MaxSize int64
	Keep    int
	// OnlyDetections passes over the results that have no detection and no event.
	OnlyDetections bool
	Log            *zap.Logger
}

// Sink buffers records, and hands only whole lines to its file.
type Sink struct {
	*sink.Trouble
	onlyDetections bool
	file           *file
	buffer         []byte
	pending        []record // one for each line of the buffer
	// owed holds each camera's lost frames of which no record has told yet.
	owed map[string]uint64
}

// record is what must be known of a line if it is lost.
type record struct {
	camera  string
	dropped uint64
	live    bool
}

// Open returns a sink that appends to a file, or writes to [Stdout].
func Open(files *sink.Files, options Options) (*Sink, error) {
	f := &file{path: options.Path, maxSize: options.MaxSize, keep: options.Keep}
	if err := f.open(files); err != nil {
		return nil, err
	}
	return &Sink{Trouble: sink.NewTrouble(options.Log), onlyDetections: options.OnlyDetections, file: f, owed: map[string]uint64{}}, nil
}

// Write adds a record to the buffer.
func (s *Sink) Write(r *pipeline.Result) error {
	if s.onlyDetections && wire.IsEmpty(r) {
		s.owed[r.Camera] += r.Dropped
		return nil
	}
	told := *r
	told.Dropped += s.owed[r.Camera]
	delete(s.owed, r.Camera)
	s.buffer = append(wire.AppendRecord(s.buffer, &told), '\n')
	s.pending = append(s.pending, record{r.Camera, told.Dropped, r.Live})
	if len(s.buffer) < flushSize {
		return nil
	}
	return s.Flush()
}

// Flush writes the buffered records. If those of live cameras are refused,
// they are counted as lost, and the next ones try again.
func (s *Sink) Flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	n, err := s.file.write(s.buffer)
	lost := s.pending[bytes.Count(s.buffer[:n], newline):]
	s.buffer, s.pending = s.buffer[:0], s.pending[:0]
	if err == nil {
		s.Clear()
		return nil
	}
	s.Lose(len(lost))
	if s.file.onDisk {
		err = fmt.Errorf("%w; check that the folder can be written and has room", err)
	} else {
		err = fmt.Errorf("%w; check the free space, or the program that reads the records", err)
	}
	if slices.ContainsFunc(lost, func(r record) bool { return !r.live }) {
		return err
	}
	for _, r := range lost {
		s.owed[r.camera] += r.dropped + 1
	}
	s.Report(err)
	return nil
}

// Close flushes the sink and closes its file.
func (s *Sink) Close() error { return errors.Join(s.Flush(), s.file.close()) }

// Package images is the sink that saves remapped frames as pictures.
package images

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/quota"
	"github.com/zerocam/zerocam/pipeline"
)

// Format is a picture format, as its file extension.
type Format string

// The formats.
const (
	PNG  Format = "png"
	JPEG Format = "jpg"
)

// Options configures a [Sink].
type Options struct {
	Dir     string
	Format  Format
	Quality int  // of a JPEG, from 1 to 100
	Overlay bool // draw the detections' boxes
	// Every is the distance between the results that are saved, at least 1.
	Every       uint64
	OnDetection bool
	// Quota is the most bytes that the cameras' pictures may take, or 0.
	Quota int64
	// Cameras lists those that are known at the start. Others may follow.
	Cameras []string
}

// Sink writes one file per result. A file appears under its name only when it
// is complete, so that another program can watch the folder.
type Sink struct {
	options Options
	log     *zap.Logger
	encoder *encoder
	folder  *quota.Folder
	runs    map[string]int64 // what each camera's names end in
	trouble *sink.Outage
}

// Open returns a sink, and creates its folder if need be.
func Open(files *sink.Files, options Options, log *zap.Logger) (*Sink, error) {
	if err := files.Mkdir(options.Dir); err != nil {
		return nil, err
	}
	folder := quota.New(quota.Options{
		Dir: options.Dir, Limit: options.Quota, Series: sink.Stems(options.Cameras),
		Parse: options.parse, Wrote: isMarked, Litter: isAbandoned,
	})
	return &Sink{
		options: options, log: log, encoder: newEncoder(options, log), folder: folder,
		runs: map[string]int64{}, trouble: sink.NewOutage(log),
	}, nil
}

// Output asks the pipeline for the results that are to be saved.
func (s *Sink) Output() pipeline.Output {
	if s.options.OnDetection {
		return pipeline.Output{Sink: s, Pixels: spaced(s.options.Every), OnDetection: true}
	}
	return pipeline.Output{Sink: s, Pixels: every(s.options.Every)}
}

// Write saves the result's image.
func (s *Sink) Write(r *pipeline.Result) error {
	if r.Image.Pix == nil {
		return errors.New("a result came without its image; set Pixels on this sink's Output")
	}
	picture, err := s.encoder.encode(r)
	if err == nil {
		err = s.save(r, picture)
	}
	return s.trouble.Note(r, err)
}

// Status reports the pictures of live cameras that could not be saved.
func (s *Sink) Status() (lost uint64, problem error) { return s.trouble.Status() }

// Close frees the encoder. No file stays open between results.
func (s *Sink) Close() error { return s.encoder.jpeg.Close() }

func (s *Sink) save(r *pipeline.Result, picture []byte) error {
	if s.runs[r.Camera] == 0 {
		highest, err := s.folder.Highest(sink.Stem(r.Camera))
		if err != nil {
			return err
		}
		s.setRun(r, highest+1)
	}
	size := int64(len(picture))
	if err := s.folder.Grow(0, size); err != nil {
		return err
	}
	name, err := s.store(r, picture)
	if err != nil {
		s.folder.Shrink(size, 0)
		return fmt.Errorf("saving %s: %w; check that the folder is there and has room", s.folder.Path(s.name(r)), err)
	}
	s.folder.Finish(name, size)
	return nil
}

// store leaves nothing behind if it fails.
func (s *Sink) store(r *pipeline.Result, picture []byte) (name string, err error) {
	file, err := s.folder.Create(temporaryName())
	if err != nil {
		return "", err
	}
	_, err = file.Write(picture)
	if err = errors.Join(err, file.Close()); err == nil {
		name, err = s.publish(r, file.Name())
	}
	if err == nil {
		return name, nil
	}
	if left := os.Remove(file.Name()); !errors.Is(left, fs.ErrNotExist) {
		err = errors.Join(err, left)
	}
	return "", err
}

// publish gives a file its name. That is taken if the camera was removed and
// added again, or if another process writes here.
func (s *Sink) publish(r *pipeline.Result, temporary string) (name string, err error) {
	for {
		name = s.name(r)
		if err := renameToNew(temporary, s.folder.Path(name)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		s.setRun(r, s.runs[r.Camera]+1)
	}
}

func (s *Sink) name(r *pipeline.Result) string {
	return fileName(r, s.runs[r.Camera], s.options.Format)
}

func (s *Sink) setRun(r *pipeline.Result, run int64) {
	if s.runs[r.Camera] = run; run > 1 {
		s.log.Info("the folder holds earlier images, so the new ones are numbered as a later run",
			zap.String("camera", r.Camera), zap.String("first", s.name(r)))
	}
}

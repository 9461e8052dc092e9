package video

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
)

// series gives each stream a file of its own: door.mp4, door-2.mp4 and so on.
type series struct {
	options Options
	first   *os.File // until the first stream takes it
	latest  string
	opened  fs.FileInfo // of latest
}

func openSeries(files *sink.Files, options Options) (_ destination, err error) {
	s := &series{options: options, latest: options.Path}
	s.first, err = s.create(files)
	return s, err
}

var numberSuffix = regexp.MustCompile(`^-[1-9]\d*$`)

// IsLater reports whether a neighbour of a video could be one of its later files.
func IsLater(file, name string) bool {
	extension := filepath.Ext(file)
	rest, starts := strings.CutPrefix(name, strings.TrimSuffix(file, extension))
	rest, ends := strings.CutSuffix(rest, extension)
	return starts && ends && numberSuffix.MatchString(rest)
}

// create opens the first name that holds nothing.
func (s *series) create(files *sink.Files) (*os.File, error) {
	path, extension := s.options.Path, filepath.Ext(s.options.Path)
	for n := 2; ; n++ {
		file, err := takeEmpty(files, path)
		if err != nil {
			return nil, err
		}
		if file != nil {
			if path != s.latest {
				s.options.Log.Info("writing to a new file, to keep the earlier video", zap.String("file", path))
			}
			s.latest = path
			if s.opened, err = file.Stat(); err != nil {
				return nil, errors.Join(err, file.Close())
			}
			return file, nil
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(s.options.Path, extension), n, extension)
	}
}

// takeEmpty returns nil for a file that has content, or is about to get some from
// another run. An empty one is what a failed start leaves, and is used again.
func takeEmpty(files *sink.Files, path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return nil, nil
	}
	file, err := files.Open(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	taken := !sink.Claim(file)
	if info, err := file.Stat(); err != nil || taken || info.Size() > 0 {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *series) begin(f format, live bool) (_ stream, _ format, err error) {
	file := s.first
	if s.first = nil; file == nil {
		if file, err = s.create(new(sink.Files)); err != nil {
			return nil, f, fmt.Errorf("%w; check that the folder can be written and has room", err)
		}
	}
	var begun stream
	if s.options.Encoder == nil {
		begun, err = newY4M(file, f, file.Close)
	} else {
		begun, err = newMP4(s.options.Encoder, file, f, live)
	}
	return begun, f, err
}

func (s *series) isMoved() bool { return sink.IsMoved(s.latest, s.opened) }

func (s *series) close() error {
	if s.first == nil {
		return nil
	}
	return s.first.Close()
}

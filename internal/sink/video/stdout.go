package video

import (
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/sink"
)

// begunOn holds the format of the stream on stdout, by its *os.File. That stream
// outlives a sink: after a reload, its reader could not take a second header.
var begunOn sync.Map

type stdout struct{ w io.WriteCloser }

func openStdout(files *sink.Files) (destination, error) {
	w := files.Stdout()
	if _, err := unix.IoctlGetTermios(int(sink.FileOf(w).Fd()), unix.TCGETS); err == nil {
		return nil, errors.New(`stdout is a terminal; send it to a player, as with "| ffplay -", or to a file`)
	}
	return stdout{w}, nil
}

func (s stdout) begin(f format, _ bool) (stream, format, error) {
	earlier, continued := begunOn.Load(sink.FileOf(s.w))
	if continued {
		f = earlier.(format)
	}
	y, err := newY4M(s.w, f, s.w.Close)
	if err != nil {
		return nil, f, err
	}
	if continued {
		y.header = nil
	}
	y.onHeader = func(sent bool) {
		if sent {
			begunOn.Store(sink.FileOf(s.w), f)
		} else {
			begunOn.Delete(sink.FileOf(s.w))
		}
	}
	return y, f, nil
}

func (stdout) close() error { return nil }

package video

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/sink"
)

// fifo is a named pipe or a device. A live camera serves its readers one after
// another. A file waits for one, whose leaving ends the run.
type fifo struct {
	files  *sink.Files
	path   string
	latest atomic.Pointer[os.File]
	// interrupted keeps a sink that was replaced from writing into its successor's stream.
	interrupted atomic.Bool
}

func (p *fifo) begin(f format, live bool) (stream, format, error) {
	file, err := p.open()
	for !live && (errors.Is(err, errNoReader) || errors.Is(err, errUnread)) {
		if time.Sleep(20 * time.Millisecond); p.interrupted.Load() {
			break
		}
		file, err = p.open()
	}
	if err != nil {
		return nil, f, err
	}
	p.latest.Store(file)
	var w io.Writer = file
	if !live {
		w = p.files.Pipe(file)
	}
	y, err := newY4M(w, f, file.Close)
	return y, f, err
}

var (
	errNoReader = errors.New("no program reads")
	errUnread   = errors.New("its reader has not reached the end of the last video")
)

// open refuses a pipe with bytes in it, to whose reader the new stream would look
// like more of the old.
func (p *fifo) open() (*os.File, error) {
	file, err := os.OpenFile(p.path, os.O_WRONLY|unix.O_NONBLOCK, 0)
	// A socket or an absent device fails alike, but for good.
	if errors.Is(err, unix.ENXIO) && sink.IsFIFO(p.path) {
		return nil, fmt.Errorf("%w %s; start one, such as ffplay", errNoReader, p.path)
	} else if err != nil {
		return nil, err
	}
	var unread int
	raw, err := file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { unread, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) }) // a device may not say
	}
	if err == nil && unread > 0 {
		err = fmt.Errorf("%s: %w", p.path, errUnread)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (p *fifo) interrupt() {
	p.interrupted.Store(true)
	if file := p.latest.Load(); file != nil {
		_ = file.SetWriteDeadline(time.Now()) // it may be closed already
	}
}

func (*fifo) close() error { return nil }

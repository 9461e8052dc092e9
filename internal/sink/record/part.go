package record

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// part is a file that is being written. It holds one epoch of one camera, since
// the stages start afresh with each, as they will in a replay.
type part struct {
	file   file
	name   string
	size   int64 // up to the end of the last whole frame
	layout vision.Layout
	fps    float64
	epoch  int

	sequence uint64    // of the last frame
	written  time.Time // and when that came
}

// file is an [os.File], or in tests one on a disk that fills up.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Stat() (fs.FileInfo, error)
}

// continues reports whether a result belongs after the part's last frame. A
// camera that was removed and added again starts over in the same epoch.
func (p *part) continues(r *pipeline.Result) bool {
	return r.Epoch == p.epoch && r.Sequence > p.sequence && r.Frame.Layout == p.layout && r.FPS == p.fps
}

// isDeleted notices a user who makes room. Writing on would fill the disk with a
// file that nobody can see.
func (p *part) isDeleted() bool {
	info, err := p.file.Stat()
	return err != nil || info.Sys().(*syscall.Stat_t).Nlink == 0
}

// isIdle reports whether the camera has been silent for so long that it has
// ended, was removed, or will come back in a new epoch.
func (p *part) isIdle() bool {
	silence := time.Since(p.written).Seconds()
	return silence > 60 && (p.fps == 0 || silence*p.fps > 10)
}

// errTorn is wrapped if a failed write has left a piece of a frame in the file.
var errTorn = errors.New("the file ends within a frame")

// append adds a whole frame or nothing.
func (p *part) append(head []byte, buffers [][]byte) error {
	end, err := p.size, error(nil)
	write := func(data []byte) {
		if err == nil {
			_, err = p.file.WriteAt(data, end)
			end += int64(len(data))
		}
	}
	write(head)
	for _, buffer := range buffers {
		write(buffer)
	}
	if err == nil {
		p.size = end
	} else if p.file.Truncate(p.size) != nil {
		return errors.Join(err, errTorn)
	}
	return err
}

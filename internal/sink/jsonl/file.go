package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zerocam/zerocam/internal/sink"
)

var newline = []byte{'\n'}

// file is where the lines go: stdout, a pipe, or a file that may be rotated.
type file struct {
	path    string
	maxSize int64
	keep    int

	w      io.WriteCloser // nil after a failure or a rotation
	onDisk bool
	opened fs.FileInfo // of a file on a disk that was named by its path
	torn   bool        // it ends in the middle of a line
}

func (f *file) open(files *sink.Files) error {
	if f.path == Stdout {
		f.w = files.Stdout()
	} else {
		opened, err := files.Append(f.path)
		if err != nil {
			return err
		}
		f.w = opened
	}
	f.onDisk = sink.Regular(f.w) != nil
	if f.onDisk {
		f.torn = endsTorn(sink.FileOf(f.w).Name())
	}
	var err error
	if f.opened = nil; f.onDisk && f.path != Stdout {
		f.opened, err = sink.FileOf(f.w).Stat()
	}
	return err
}

// endsTorn reports whether a file may end within a line, as after a power cut.
// For one that cannot be read it says yes: an empty line loses no record.
func endsTorn(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close() //nolint:errcheck // only read
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err != nil || last[0] != '\n'
}

// write returns how many bytes of whole lines it wrote. After a failure it lets
// go of the file, so that deleting it does make room, and so that a FIFO's next
// reader does not get what the last one left.
func (f *file) write(lines []byte) (written int, err error) {
	for written < len(lines) && err == nil {
		var n int
		n, err = f.writeSome(lines[written:])
		written += n
	}
	if err != nil && f.path != Stdout {
		err = errors.Join(err, f.close())
	}
	return written, err
}

// writeSome writes the lines for which the file has room, or else rotates it.
func (f *file) writeSome(lines []byte) (int, error) {
	if f.w != nil && f.opened != nil && sink.IsMoved(f.path, f.opened) {
		if err := f.close(); err != nil {
			return 0, err
		}
	}
	if f.w == nil {
		// A regular file must not take the place of a FIFO or a device that is away.
		if !f.onDisk && !sink.IsSpecial(f.path) {
			return 0, fmt.Errorf("the pipe or device %s is gone", f.path)
		}
		if err := f.open(new(sink.Files)); err != nil {
			return 0, err
		}
	}
	if f.maxSize > 0 && f.onDisk {
		// Another program may have emptied the file, so its size is not kept here.
		size, err := sink.FileOf(f.w).Seek(0, io.SeekEnd)
		if err != nil {
			return 0, err
		}
		if lines = f.fitting(lines, size); len(lines) == 0 {
			return 0, errors.Join(f.close(), rotate(f.path, f.keep))
		}
	}
	if f.torn {
		if _, err := f.w.Write(newline); err != nil {
			return 0, err
		}
		f.torn = false
	}
	n, err := f.w.Write(lines)
	whole := bytes.LastIndexByte(lines[:n], '\n') + 1
	if whole < n {
		// What cannot be taken back gets a line of its own.
		f.torn = !f.onDisk || sink.TakeBack(sink.FileOf(f.w), n-whole) != nil
	}
	return whole, err
}

// fitting returns the first lines that a file of that size has room for. An empty
// file takes one however long it is.
func (f *file) fitting(lines []byte, size int64) []byte {
	if f.torn {
		size++
	}
	room := min(max(f.maxSize-size, 0), int64(len(lines)))
	end := bytes.LastIndexByte(lines[:room], '\n')
	if end < 0 && size == 0 {
		end = bytes.IndexByte(lines, '\n')
	}
	return lines[:end+1]
}

func (f *file) close() error {
	w := f.w
	if f.w = nil; w == nil {
		return nil
	}
	return w.Close()
}

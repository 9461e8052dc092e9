// Package sink holds what the sinks in its subfolders share: their files,
// folders and names, and the account of what they lose.
package sink

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Files opens the outputs of one run. It never truncates, and it remembers what
// it created, so that a run that cannot start leaves nothing behind. The zero
// value serves a sink that opens a file later on.
type Files struct {
	// AwaitReader is called while a FIFO has no reader, and returns when it is time
	// to try again. If it is nil, such a FIFO is refused.
	AwaitReader func(path string) error

	stdout      *os.File
	onGone      func() (stops bool)
	created     []string
	descriptors []int
}

// NewFiles returns a Files that calls onGone when the reader of stdout has left.
// The process must be handling SIGPIPE, or that signal ends it first.
func NewFiles(stdout *os.File, onGone func() (stops bool)) *Files {
	return &Files{stdout: stdout, onGone: onGone}
}

// Stdout returns standard output. Closing the result leaves it open.
func (f *Files) Stdout() io.WriteCloser {
	f.descriptors = append(f.descriptors, int(f.stdout.Fd()))
	return stdout{f.stdout, f.onGone}
}

// Pipe gives a pipe the manners of stdout: its reader ends the run by leaving.
// The caller still closes the pipe.
func (f *Files) Pipe(pipe *os.File) io.Writer { return stdout{pipe, f.onGone} }

// Append opens a file for writing at its end, creating it and its folders if
// need be.
func (f *Files) Append(path string) (*os.File, error) { return f.Open(path, os.O_WRONLY|os.O_APPEND) }

// Open is [Files.Append] with other flags.
func (f *Files) Open(path string, flags int) (*os.File, error) {
	if err := f.Mkdir(parent(path)); err != nil {
		return nil, err
	}
	_, absent := os.Lstat(path)
	file, err := f.openWithoutBlocking(path, flags|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if absent != nil {
		f.created = append(f.created, path)
	}
	f.descriptors = append(f.descriptors, int(file.Fd()))
	return file, nil
}

func (f *Files) openWithoutBlocking(path string, flags int) (*os.File, error) {
	if !IsFIFO(path) {
		return os.OpenFile(path, flags, 0o666)
	}
	for {
		file, err := os.OpenFile(path, flags|unix.O_NONBLOCK, 0o666)
		if !errors.Is(err, unix.ENXIO) {
			return file, err
		}
		if f.AwaitReader == nil {
			return nil, fmt.Errorf("no program reads the FIFO %s; start one first", path)
		}
		if err := f.AwaitReader(path); err != nil {
			return nil, err
		}
	}
}

// Mkdir makes sure of a folder and of those above it.
func (f *Files) Mkdir(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if above := parent(dir); above != dir {
		if err := f.Mkdir(above); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		// A path such as "new/." exists as soon as its parent does.
		if info, absent := os.Stat(dir); absent != nil || !info.IsDir() {
			return err
		}
		return nil
	}
	f.created = append(f.created, dir)
	return nil
}

// Descriptors lists the streams handed out, so that a progress line can stay
// out of their way.
func (f *Files) Descriptors() []int { return f.descriptors }

// Undo removes the files and folders that f created.
func (f *Files) Undo() (err error) {
	for _, path := range slices.Backward(f.created) {
		err = errors.Join(err, os.Remove(path))
	}
	f.created = nil
	return err
}

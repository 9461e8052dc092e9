package sink

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// CheckWritable reports why [Files.Append], or for a folder [Files.Mkdir] and
// writing there, would fail. It touches nothing.
func CheckWritable(path string, folder bool) error {
	info, err := os.Stat(path)
	switch {
	case !folder && os.IsPathSeparator(path[len(path)-1]), err == nil && !folder && info.IsDir():
		return fmt.Errorf("%s is a folder, not a file", path)
	case (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)) && parent(path) != path:
		return CheckWritable(parent(path), true)
	case err != nil:
		return err
	case folder && !info.IsDir():
		return fmt.Errorf("%s is a file, not a folder", path)
	}
	mode := uint32(unix.W_OK)
	if folder {
		mode |= unix.X_OK
	}
	if err := unix.Access(path, mode); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// IsSpecial reports whether a path leads to a pipe, a device or a socket.
func IsSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// IsFIFO reports whether a path leads to a pipe.
func IsFIFO(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}

// IsMoved reports whether a path no longer leads to the file that it once did, as
// after rm or logrotate. Writing on would fill the disk with what nobody sees.
func IsMoved(path string, was fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err != nil || !os.SameFile(now, was)
}

// parent drops the last element of a path. Unlike [filepath.Dir] it keeps "..",
// which after a symbolic link only the kernel can resolve.
func parent(path string) string {
	for len(path) > 1 && os.IsPathSeparator(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	dir, _ := filepath.Split(path)
	if len(dir) > 1 {
		return dir[:len(dir)-1]
	}
	if dir == "" {
		return "."
	}
	return dir
}

package sink

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Regular is [FileOf] for a file on a disk. It is nil for a pipe or a device.
func Regular(w io.Writer) *os.File {
	file := FileOf(w)
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return file
}

// Claim locks a file until it is closed, and reports false if another run has it.
// On a file system without locks it reports true.
func Claim(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// TakeBack removes the last n bytes written to a regular file, such as the part
// of a record for which a disk still had room.
func TakeBack(file *os.File, n int) error {
	if n == 0 {
		return nil
	}
	end, err := file.Seek(-int64(n), io.SeekCurrent)
	if err != nil {
		return err
	}
	return file.Truncate(end)
}

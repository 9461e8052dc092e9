package sink

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// stdout passes on a broken pipe as a request to stop: it is how a reader such as
// head says that it has enough. It is a failure only if the run goes on.
type stdout struct {
	w      *os.File
	onGone func() (stops bool)
}

func (s stdout) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	if errors.Is(err, syscall.EPIPE) && s.onGone() {
		return len(p), nil
	}
	return n, err
}

func (stdout) Close() error { return nil }

// FileOf returns the file behind a writer that [Files] handed out, or else nil.
func FileOf(w io.Writer) *os.File {
	if s, ok := w.(stdout); ok {
		return s.w
	}
	file, _ := w.(*os.File)
	return file
}

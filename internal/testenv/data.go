package testenv

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Root returns the folder that holds go.mod, or "" if the test binary runs
// outside the source tree.
func Root() string {
	dir, err := os.Getwd()
	for err == nil {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

// NeedSource skips a test that reads the source tree if it runs outside it.
func NeedSource(t testing.TB) {
	t.Helper()
	if Root() == "" {
		t.Skip("it reads the source tree")
	}
}

// SharedFile returns the path of a file in the public data set, which lies in
// ZEROCAM_TESTDATA or else in shared/data beside the source tree.
func SharedFile(t testing.TB, name string) string {
	t.Helper()
	return existing(t, Shared, cmp.Or(os.Getenv("ZEROCAM_TESTDATA"), filepath.Join(Root(), "..", "shared", "data")), name)
}

// OpenCVFile returns the path of one of OpenCV's samples, which lie in
// ZEROCAM_OPENCV_DATA or else where Debian's opencv-doc puts them.
func OpenCVFile(t testing.TB, name string) string {
	t.Helper()
	return existing(t, OpenCV, cmp.Or(os.Getenv("ZEROCAM_OPENCV_DATA"), "/usr/share/doc/opencv-doc/examples/data"), name)
}

func existing(t testing.TB, need Need, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, need, err.Error())
	}
	return path
}

var python = sync.OnceValue(func() string {
	for _, candidate := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(candidate, "-c", "import cv2, numpy").Run() == nil {
			return candidate
		}
	}
	return ""
})

// RunOpenCV runs a Python script that imports cv2, and returns its output.
func RunOpenCV(t testing.TB, stdin []byte, script string, args ...string) []byte {
	t.Helper()
	if python() == "" {
		Missing(t, OpenCV, "no python3 can import cv2")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python(), append([]string{script}, args...)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return out
}

package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Root returns the folder that holds go.mod, or "" if the test binary runs outside the source tree.
func Root() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// NeedSource skips a test that reads the source tree if the test binary runs outside it.
func NeedSource(t testing.TB) {
	t.Helper()
	if Root() == "" {
		t.Skip("it reads the source tree")
	}
}

// PointToFetched sets an environment variable to a folder under build, where .ci/install puts libraries.
// It does nothing if the variable is set, or if there is no such folder.
func PointToFetched(variable, name string) error {
	folder := filepath.Join(Root(), "build", name)
	_, err := os.Stat(folder)
	if err == nil && os.Getenv(variable) == "" {
		return os.Setenv(variable, folder)
	}
	return nil
}

// SharedFile returns the path of a file of the public data set. The set is in ZEROCAM_TESTDATA, or
// else in shared/data beside the source tree.
func SharedFile(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("ZEROCAM_TESTDATA")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "data")
	}
	return needFile(t, Shared, filepath.Join(dir, name))
}

// OpenCVFile returns the path of one of OpenCV's samples. They are in ZEROCAM_OPENCV_DATA, or else
// where Debian's opencv-doc puts them.
func OpenCVFile(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("ZEROCAM_OPENCV_DATA")
	if dir == "" {
		dir = "/usr/share/doc/opencv-doc/examples/data"
	}
	return needFile(t, OpenCV, filepath.Join(dir, name))
}

func needFile(t testing.TB, need Need, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, need, err.Error())
	}
	return path
}

// findOpenCV is a Python program that succeeds if OpenCV and NumPy are installed. It does not
// import them, which takes half a second.
const findOpenCV = `
import importlib.util, sys
sys.exit(not all(importlib.util.find_spec(name) for name in ["cv2", "numpy"]))
`

// pythonsWithOpenCV returns the Python interpreters that have OpenCV.
var pythonsWithOpenCV = sync.OnceValue(func() []string {
	return pythonsThatRun(findOpenCV, systemPythons...)
})

// RunOpenCV runs a Python script that imports cv2, and returns its output. Each call takes at least
// half a second, so give it many cases at once, or use [StartOpenCVServer].
func RunOpenCV(t testing.TB, stdin []byte, script string, args ...string) []byte {
	t.Helper()
	pythons := pythonsWithOpenCV()
	if len(pythons) == 0 {
		Missing(t, OpenCV, "no python3 can import cv2")
	}

	args = append([]string{script}, args...)
	if socket := os.Getenv(openCVServerVariable); socket != "" {
		output, err := askOpenCVServer(t, socket, stdin, args)
		Must(t, err)
		return output
	}

	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), pythons[0], args...)
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return output
}

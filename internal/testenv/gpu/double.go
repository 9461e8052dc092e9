package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

// Double runs the test in a process of its own, which loads the stand-in for
// libcuda and libEGL.
func Double(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if os.Getenv(childVariable) == "" {
		inChild(t, "LD_LIBRARY_PATH="+DoubleDir(t))
		return
	}
	Real(t)
	test(t)
}

// Quirks makes the stand-in act, until the test ends, like the drivers of the field:
//
//	integrated        a Jetson: host memory is read in place, EGL frames have a pitch
//	no-host-register  a Nano or TX2
//	wrong-pages       registered memory shows other pages beyond 2 MiB
//	stale-mapping     registered memory never shows later writes
//	stale-image       nor does a registered EGLImage
//	wrong-image       an EGLImage shows other pages beyond 2 MiB
//	array-frames      EGL frames are arrays, even on a Jetson
//	blocking-context  another library has made the driver sleep in its waits
//	two-gpus          neither takes the other's handles or addresses
//	first-gpu-taken   another process has GPU 0 to itself
//	no-r8             EGL imports no one-byte format
func Quirks(t *testing.T, quirks ...string) {
	t.Setenv("ZEROCAM_DOUBLE_QUIRKS", strings.Join(quirks, ","))
}

// Fail makes each call of one of the stand-in's functions return an error code.
func Fail(t *testing.T, symbol string, code int) {
	t.Setenv("ZEROCAM_DOUBLE_FAIL", fmt.Sprintf("%s=%d", symbol, code))
}

// FailOnce is [Fail] for the nth call from now, counted from 1. Calls in a row must
// differ in their arguments, as that starts the count again.
func FailOnce(t *testing.T, symbol string, code, nth int) {
	t.Setenv("ZEROCAM_DOUBLE_FAIL", fmt.Sprintf("%s=%d@%d", symbol, code, nth))
}

// WithNVJPEG is [Double] on a machine that has nvJPEG too. Its encoder makes no JPEGs.
func WithNVJPEG(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		Double(t, test)
		return
	}
	dir := t.TempDir()
	testenv.Must(t, os.Symlink(filepath.Join(DoubleDir(t), "libcuda.so.1"), filepath.Join(dir, "libnvjpeg.so.12")))
	inChild(t, "LD_LIBRARY_PATH="+DoubleDir(t)+":"+dir)
}

// Hang keeps the stand-in's streams from finishing for as long as a file exists.
func Hang(t *testing.T, path string) { t.Setenv("ZEROCAM_DOUBLE_HANG", path) }

package gpu

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

const (
	childVariable = "ZEROCAM_TEST_CHILD"
	// emulatorVariable names the program that runs this test binary, if it is for
	// another architecture. CXX must then name a compiler for that one.
	emulatorVariable = "ZEROCAM_TEST_EMULATOR"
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

// inChild runs the calling test again in a new process and returns false. In
// that process it returns true.
func inChild(t *testing.T, env ...string) bool {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		return true
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"-test.v", "-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"}
	for _, name := range []string{"test.short", "test.gocoverdir"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	if emulator := os.Getenv(emulatorVariable); emulator != "" {
		self, args = emulator, append([]string{self}, args...)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	// The race detector would have each of these processes sleep a second as it ends.
	cmd.Env = append(append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE")), env...)
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil && bytes.Contains(out, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", out)
	case err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")):
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// DoubleDir returns a folder that holds the stand-in as libcuda.so.1 and
// libEGL.so.1. It is built once for each state of the sources.
func DoubleDir(t *testing.T) string {
	t.Helper()
	root := testenv.Root()
	if root == "" {
		testenv.Missing(t, testenv.CC, "the stand-in for the driver is built from the source tree")
	}
	compiler := testenv.Program(t, testenv.CC, cmp.Or(os.Getenv("CXX"), "g++"))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("zerocam-double-%d-%s-%s", os.Getuid(), runtime.GOARCH, sourceHash(t, root)))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	// Test binaries run side by side, so the folder appears whole or not at all.
	work, err := os.MkdirTemp(filepath.Dir(dir), "zerocam-double-") //nolint:usetesting // it outlives the test
	if err != nil {
		t.Fatal(err)
	}
	compile := func(library string, args ...string) {
		testenv.Must(t, os.MkdirAll(filepath.Dir(library), 0o700))
		flags := []string{"-std=c++17", "-O2", "-Wall", "-Werror", "-Wno-unknown-pragmas", "-shared", "-fPIC", "-I", root, "-o", library}
		// The system's libstdc++, once loaded, would keep out the newer one of ONNX Runtime.
		flags = append(flags, "-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs,ALL")
		cmd := exec.CommandContext(t.Context(), compiler, append(flags, args...)...)
		cmd.Dir = filepath.Join(root, "internal/testenv/gpu/double")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	compile(filepath.Join(work, "libcuda.so.1"), "cuda.cpp", "cudnn.cpp", "egl.cpp", "grid.cpp", "kernels.cpp", "nvbuf.cpp", "nvjpeg.cpp", "sweep.cpp")
	for _, release := range jetPacks {
		compile(surfaceLibrary(work, release), fmt.Sprint("-DJETPACK=", release), "jetpack.cpp", "-L", work, "-l:libcuda.so.1")
	}
	if err := os.Symlink("libcuda.so.1", filepath.Join(work, "libEGL.so.1")); err != nil {
		t.Fatal(err)
	}
	if lostRace := os.Rename(work, dir); lostRace != nil {
		if err := os.RemoveAll(work); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func sourceHash(t *testing.T, root string) string {
	t.Helper()
	hash := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path != root && entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "build") {
			return fs.SkipDir
		}
		switch filepath.Ext(path) {
		case ".cu", ".cuh", ".cpp", ".h":
			source, err := os.ReadFile(path)
			hash.Write(source)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

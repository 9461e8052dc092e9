package gpu

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/testenv"
)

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
	// Test binaries run side by side, and only the first is to compile.
	lock, err := os.OpenFile(dir+".lock", os.O_CREATE|os.O_WRONLY, 0o600)
	testenv.Must(t, err)
	defer func() { testenv.Must(t, lock.Close()) }()
	testenv.Must(t, unix.Flock(int(lock.Fd()), unix.LOCK_EX))
	if _, err := os.Stat(dir); err != nil {
		// It appears whole or not at all.
		work := dir + ".partial"
		testenv.Must(t, os.RemoveAll(work))
		buildDouble(t, compiler, root, work)
		testenv.Must(t, os.Rename(work, dir))
	}
	return dir
}

func buildDouble(t *testing.T, compiler, root, work string) {
	t.Helper()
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
	testenv.Must(t, os.Symlink("libcuda.so.1", filepath.Join(work, "libEGL.so.1")))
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

// Package testenv holds what the tests of all packages share.
//
// need.go and data.go find the programs and files that a test needs beyond Go, and skip the test if
// they are missing. leaks.go and flat.go check that a test gives back what it takes. golden.go
// compares output with the files that record zerocam's promises.
package testenv

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Need names something that a test cannot run without.
type Need string

// The needs, as ZEROCAM_REQUIRE spells them.
const (
	GPU         Need = "gpu"         // an NVIDIA GPU and its driver
	EGL         Need = "egl"         // that driver's EGL and OpenGL ES
	CUDNN       Need = "cudnn"       // cuDNN 8 or 9, on a machine with a GPU
	NVDEC       Need = "nvdec"       // that driver's libnvcuvid
	QEMU        Need = "qemu"        // QEMU, a kernel with camera drivers, and Mesa
	OpenCV      Need = "opencv"      // OpenCV for Python, and its sample data
	Python      Need = "python"      // Python 3.8 or later with NumPy 1.24 or later, and pip
	FFmpeg      Need = "ffmpeg"      // ffmpeg and ffprobe
	CC          Need = "cc"          // C and C++ compilers and system headers
	Browser     Need = "browser"     // Chromium
	Broker      Need = "broker"      // the MQTT broker mosquitto
	MediaMTX    Need = "mediamtx"    // the RTSP server mediamtx
	TurboJPEG   Need = "turbojpeg"   // libjpeg-turbo's libturbojpeg
	AprilTag    Need = "apriltag"    // libapriltag with its headers, and gcc
	Shared      Need = "shared"      // the public data set
	ONNXRuntime Need = "onnxruntime" // ONNX Runtime's C library
	NVRTC       Need = "nvrtc"       // NVIDIA's run-time compiler
)

// Missing skips the test, or fails it if ZEROCAM_REQUIRE names the need. That variable is a list
// separated by commas or spaces.
func Missing(t testing.TB, need Need, reason string) {
	t.Helper()
	list := strings.ToLower(os.Getenv("ZEROCAM_REQUIRE"))
	required := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if slices.Contains(required, string(need)) {
		t.Fatalf("ZEROCAM_REQUIRE names %s, but %s", need, reason)
	}
	t.Skipf("needs %s: %s", need, reason)
}

// Program returns the path of a program on PATH. If there is none, the need is [Missing].
func Program(t testing.TB, need Need, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, need, name+" is not on PATH")
	}
	return path
}

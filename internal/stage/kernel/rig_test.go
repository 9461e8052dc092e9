package kernel_test

import (
	"slices"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/nvrtc/nvrtctest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

func threeCameras(t *testing.T) []rig.Camera {
	t.Helper()
	return []rig.Camera{
		{Name: "a", Layout: newLayout(t, pixfmt.RGB24, 4, 2)},
		{Name: "b", Layout: newLayout(t, pixfmt.YUYV, 4, 2)},
		{Name: "c", Layout: newLayout(t, pixfmt.BGR24, 2, 2)},
	}
}

func TestAKernelReadsEachCameraOfARig(t *testing.T) {
	onGPU(t, func(t *testing.T) {
		stage := newStage(t, "mix_cameras", kernels.KernelOptions{})
		r := rig.NewGroup(t, dmabuf.Mapped, threeCameras(t), stage)

		for _, level := range []byte{20, 90, 160} {
			got := r.Picture(
				slices.Repeat([]byte{0, 0, level + 1}, 8),
				slices.Repeat([]byte{level + 2, 128}, 8),
				slices.Repeat([]byte{0, level + 3, 0}, 4),
			)
			if !slices.Equal(got, slices.Repeat([]byte{level + 2, level + 3, level + 1}, 8)) {
				t.Errorf("at the level %d, the image is %v", level, got)
			}
		}

		cameras := threeCameras(t)
		cameras[1].Layout = newLayout(t, pixfmt.UYVY, 4, 2)
		_, err := rig.TryGroup(t, dmabuf.Mapped, cameras, stage)
		expectError(t, err, "the kernel reads YUYV, but the frames of camera b arrive as UYVY")
	})
}

func TestAKernelIsRefusedWithoutItsCameras(t *testing.T) {
	nvrtctest.Need(t)
	stage := newStage(t, "mix_cameras", kernels.KernelOptions{})
	cameras := threeCameras(t)

	_, err := rig.Try(t, dmabuf.CPU, cameras[0].Layout, stage)
	expectError(t, err, "move it to the stages of a rig")

	_, err = rig.TryGroup(t, dmabuf.CPU, cameras[:2], stage)
	expectError(t, err, "it reads camera 2, but the rig has only 0 to 1")

	blur, err := kernels.Blur(kernels.BlurOptions{Polygons: [][][2]float64{{{0, 0}, {3, 0}, {0, 2}}}})
	testenv.Must(t, err)
	_, err = rig.TryGroup(t, dmabuf.CPU, cameras, blur, stage)
	expectError(t, err, "would show what blur has hidden")

	for _, index := range []string{"-1", "8"} {
		source := withHeader + "__global__ void k(zerocam::RigCamera<" + index + ">) {}"
		_, err = kernels.Kernel(kernels.KernelOptions{File: writeFile(t, t.TempDir(), "k.cu", source)})
		expectError(t, err, "a rig has no camera "+index)
	}
}

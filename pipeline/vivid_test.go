package pipeline_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/vm"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// TestVivid runs the whole pipeline on a real V4L2 driver and real dmabufs, with
// the CPU backend and with the stand-in for the GPU's driver.
func TestVivid(t *testing.T) {
	if !vm.Inside() {
		t.Parallel()
		double := gpu.DoubleDir(t) + "/libcuda.so.1"
		vm.Run(t, vm.Options{Files: map[string]string{
			"/double/libcuda.so.1": double, "/double/libEGL.so.1": double, "/double/libnvbufsurface.so.1.0.0": gpu.SurfaceLibrary(t, 7),
		}, Env: []string{testenv.FaultsVariable + "=" + os.Getenv(testenv.FaultsVariable)}, Timeout: time.Duration(testenv.Rounds(5, 20)) * time.Minute})
		return
	}
	for _, node := range []string{vm.SinglePlanar, vm.MultiPlanar} {
		vm.Choose(t, node, "OSD Text Mode", "None")
		// vivid's end-of-frame stamps lie in the future, and so are implausible.
		vm.Choose(t, node, "Timestamp Source", "Start of Exposure")
		t.Run(node[len("/dev/"):], func(t *testing.T) {
			for _, format := range []string{"YUYV", "UYVY", "NV12", "GREY", "RGB24", "BGR24"} {
				t.Run(format, func(t *testing.T) { checkBars(t, vivid(node, format, dmabuf.CPU)) })
			}
			format := map[string]string{vm.SinglePlanar: "YUYV", vm.MultiPlanar: "NV12M"}[node]
			for _, route := range []dmabuf.Route{dmabuf.EGL, dmabuf.Mapped, dmabuf.Pinned, dmabuf.Copy} {
				t.Run(string(route), func(t *testing.T) { checkBars(t, vivid(node, format, route)) })
			}
			t.Run("import", func(t *testing.T) {
				config := vivid(node, format, dmabuf.Mapped)
				config.Allocate = func(size int) (int, error) { return vm.NewDMABuf(t, size), nil }
				checkBars(t, config)
			})
		})
	}
	t.Run("nvbuf", checkSurfaces)
	t.Run("dmabufs", checkDMABufs)
	t.Run("requests", checkEachRequest)
	t.Run("faults", checkFaults)
	t.Run("rig", checkVividRig)
	t.Run("hdmi", checkHDMI)
}

func vivid(node, format string, route dmabuf.Route) capture.Config {
	return capture.Config{Source: node, Width: 320, Height: 180, FPS: 60, Format: format, Memory: route}
}

func checkBars(t *testing.T, config capture.Config) {
	testenv.CheckLeaks(t)
	// One output pixel is the middle of one bar.
	shrink, err := kernels.Remap(kernels.RemapOptions{Width: len(vm.ColorBars), Height: 5})
	testenv.Must(t, err)
	var results []pipeline.Result
	camera := pipeline.Camera{Name: "vivid", Capture: config, Stages: []kernels.Stage{shrink}}
	run(t, pipeline.Config{Backend: backendOf(config.Memory != dmabuf.CPU), Frames: 6, Cameras: []pipeline.Camera{camera}}, pictures("list", keep(&results)))
	if len(results) != 6 {
		t.Fatalf("got %d results", len(results))
	}
	for _, r := range results {
		if r.Route != config.Memory || r.Latency.Total < r.Latency.Process || (r.CPUCopiedBytes > 0) != (r.Route == dmabuf.Copy) {
			t.Fatalf("got %+v", r)
		}
		testenv.Must(t, compareBars(r.Image.Pix, config.Format == "GREY"))
	}
}

func compareBars(rgb []byte, grey bool) error {
	const tolerance = 3 // vivid truncates to 8 bits, which decoding amplifies
	for i, got := range rgb {
		bar := vm.ColorBars[i/3%len(vm.ColorBars)]
		want := int(bar[i%3])
		if grey {
			want = (2126*int(bar[0]) + 7152*int(bar[1]) + 722*int(bar[2])) / 10000
		}
		if max(int(got)-want, want-int(got)) > tolerance {
			return fmt.Errorf("byte %d is %d, want %d: %v", i, got, want, rgb)
		}
	}
	return nil
}

func checkDMABufs(t *testing.T) {
	// The HDMI input grants any width, and rows of this one need padding.
	vm.SelectInput(t, vm.SinglePlanar, vm.HDMI)
	config := vivid(vm.SinglePlanar, "YUYV", dmabuf.Mapped)
	config.Width, config.Height, config.FPS = 848, 480, 0
	source, err := camera.Open(t.Context(), camera.Config(config))
	testenv.Must(t, err)
	info := source.Info()
	if info.Layout.Width != 848 || info.Layout.Planes[0].Stride != 1728 {
		t.Errorf("the layout is %+v", info.Layout)
	}
	for _, slot := range source.Slots() {
		if !vm.IsDMABuf(slot[0].FD()) {
			t.Errorf("descriptor %d is no dmabuf", slot[0].FD())
		}
	}
	testenv.Must(t, source.Close())
	checkBars(t, config)
}

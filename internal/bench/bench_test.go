package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/fault"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

func TestTheReportCoversEachKindOfWork(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		options, copied := Options{Width: 64, Height: 48, Frames: 5, Backend: pipeline.CPU}, uint64(0)
		if onGPU {
			options.Backend, options.Memory, copied = pipeline.CUDA, dmabuf.Copy, (warmUp+5)*64*48*2
		}
		report, err := Run(t.Context(), options)
		testenv.Must(t, err)
		if len(report.Cases) != 3 || (report.Floor > 0) != onGPU {
			t.Fatalf("the report is %+v", report)
		}
		for i, c := range report.Cases {
			_, moves := c.Stages["motion"]
			if c.Median < c.Stages["remap"] || c.P99 < c.Median || c.CPUCopiedBytes != copied || moves != works[i].motion {
				t.Errorf("a case is %+v", c)
			}
			if !strings.Contains(report.String(), "\n"+c.Name+" ") {
				t.Errorf("the table lacks %s:\n%s", c.Name, report)
			}
		}
	})
}

func TestAModelIsTimedOnAPicture(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		report, err := Run(t.Context(), Options{
			Width: 640, Height: 512, Frames: 2, Picture: testenv.SharedFile(t, "photos/astronaut.png"),
			Objects: kernels.ObjectsOptions{Model: testenv.SharedFile(t, "models/yunet_n_dynamic.onnx"), Width: 160, Height: 128},
		})
		testenv.Must(t, err)
		for _, c := range report.Cases {
			if c.Detections != 1 || c.Stages["objects"] == 0 {
				t.Errorf("the picture has one face, but a case is %+v", c)
			}
		}
		if len(report.Cases) != 2 {
			t.Errorf("the report is %+v", report)
		}
	})
}

func TestPercentilesAreNearestRanks(t *testing.T) {
	times := []time.Duration{50_000, 15_000, 40_000, 20_000, 35_000}
	for percent, want := range map[int]float64{5: 15, 30: 20, 40: 20, 50: 35, 99: 50} {
		if got := percentile(times, percent); got != want {
			t.Errorf("p%d is %v, want %v", percent, got, want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{Width: 64, Height: 48}, {Width: -1, Height: 48, Frames: 1}, {Width: 64, Height: 48, Frames: 1, Backend: "tpu"}} {
		if _, err := Run(t.Context(), options); !fault.IsInput(err) {
			t.Errorf("%+v gives %v", options, err)
		}
	}
}

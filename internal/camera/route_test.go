package camera

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/usererr"
)

func TestAutoPassesOverRoutesThatFailAndSaysWhy(t *testing.T) {
	gpu.Parallel(t)
	gpu.Double(t, func(t *testing.T) {
		for _, c := range []struct {
			quirks, fail string
			want         dmabuf.Route
			reason       string
		}{
			{"", "", dmabuf.Mapped, ""},
			{"integrated", "", dmabuf.EGL, ""},
			{"integrated", "eglCreateImageKHR", dmabuf.Mapped, "EGL_BAD_ACCESS"},
			{"integrated,wrong-image", "", dmabuf.Mapped, "see different bytes"},
			{"no-host-register", "", dmabuf.Pinned, "cannot register host memory"},
			{"wrong-pages", "", dmabuf.Pinned, "see different bytes"},
			{"stale-mapping", "", dmabuf.Pinned, "see different bytes"},
		} {
			t.Run(c.quirks+" "+c.fail, func(t *testing.T) {
				gpu.Quirks(t, c.quirks)
				gpu.Fail(t, c.fail, 0x3002)
				core, logs := observer.New(zap.InfoLevel)
				config := numbered(1920, 1200)
				config.Memory, config.Log = dmabuf.Auto, zap.New(core)
				camera := open(t, config)
				ready := logs.FilterMessage("camera ready").FilterField(zap.String("route", string(c.want)))
				if route := camera.Info().Route; route != c.want || ready.Len() != 1 {
					t.Errorf("the route is %s, want %s; the log is %v", route, c.want, logs.All())
				}
				reasons := ""
				for _, entry := range logs.FilterMessage("passing over a route").All() {
					reasons += entry.ContextMap()["error"].(string)
				}
				if !strings.Contains(reasons, c.reason) || (c.reason == "") != (reasons == "") {
					t.Errorf("the reasons are %q, want %q", reasons, c.reason)
				}
				// The self-check must cost a file none of its frames.
				if frame := next(t, camera); frame.Sequence != 0 || !bytes.HasPrefix(frame.Buffers[0].Bytes(), []byte{0, 0}) {
					t.Errorf("the first frame is %d", frame.Sequence)
				}
			})
		}
	})
}

func TestCopyIsTheLastResortUnlessZeroCopyIsRequired(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "no-host-register")
		gpu.Fail(t, "eglCreateImageKHR", 0x3002)
		core, warnings := observer.New(zap.WarnLevel)
		config := numbered(64, 8)
		config.Memory, config.Log = dmabuf.Auto, zap.New(core)
		config.Allocate = func(size int) (int, error) { return testenv.Memfd(t, size), nil } // rules out pinned
		if frame := next(t, open(t, config)); frame.Copied != 64*8 || warnings.FilterMessageSnippet("CPU copies").Len() != 1 {
			t.Errorf("the CPU copied %d bytes, and the log is %v", frame.Copied, warnings.All())
		}
		config.RequireZeroCopy = true
		_, err := Open(t.Context(), config)
		for _, part := range []string{"zero copy is required", "route mapped: ", "route egl: "} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("the error is %v, want %q in it", err, part)
			}
		}
	})
}

func TestANamedRouteHasNoFallback(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "wrong-pages")
		config := numbered(1920, 1200)
		config.Memory = dmabuf.Mapped
		if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "route mapped: self-check") {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestBadConfigsAreRefused(t *testing.T) {
	testenv.CheckLeaks(t)
	for want, change := range map[string]func(*Config){
		"rules out the route cpu":  func(c *Config) { c.RequireZeroCopy = true },
		"rules out the route copy": func(c *Config) { c.RequireZeroCopy, c.Memory = true, dmabuf.Copy },
		"no route to ask for":      func(c *Config) { c.Memory = dmabuf.CUDAJPEG },
		`"Mapped"`:                 func(c *Config) { c.Memory = "Mapped" },
		"from 2 to 32":             func(c *Config) { c.Buffers = 1 },
		"either a source":          func(c *Config) { c.Source = "demo" },
		"not for a device":         func(c *Config) { c.Source, c.Paint, c.Loop = "/dev/video63", nil, true },
		"XYZ":                      func(c *Config) { c.Format = "XYZ" },
	} {
		config := numbered(8, 8)
		change(&config)
		if _, err := Open(t.Context(), config); !usererr.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want bad input and %q", err, want)
		}
	}
	config, refusal := numbered(8, 8), errors.New("no memory")
	config.Allocate = func(int) (int, error) { return -1, refusal }
	if _, err := Open(t.Context(), config); !errors.Is(err, refusal) {
		t.Errorf("the error is %v, want the allocator's", err)
	}
}

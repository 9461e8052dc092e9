package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/format/recording"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// pair returns a config with the rig "head" of two cameras.
func pair(onGPU bool, left, right pipeline.Camera, stages ...kernels.Stage) pipeline.Config {
	return pipeline.Config{
		Backend: backendOf(onGPU),
		Cameras: []pipeline.Camera{left, right},
		Rigs:    []pipeline.Rig{{Name: "head", Cameras: []string{left.Name, right.Name}, Stages: stages}},
	}
}

func ofCamera(camera string, o pipeline.Output) pipeline.Output {
	o.Cameras = []string{camera}
	return o
}

func statsOf(stats pipeline.Stats, name string) pipeline.CameraStats {
	index := slices.IndexFunc(stats.Cameras, func(camera pipeline.CameraStats) bool { return camera.Name == name })
	return stats.Cameras[index]
}

// readCounters reports a detection for each grey camera of a rig, whose class is the number in its top two rows.
var readCounters = kernels.Custom("counters", func(b *kernels.Builder) error {
	const rows = 2
	for i := range b.RigCameras() {
		layout, planes := b.RigCamera(i)
		stride := layout.Planes[0].Stride
		column := b.Shared(rows)
		if b.OnGPU() {
			b.Launch(gpu.ProbesPTX, "probe_counter", [2]int{rows, 1}, [2]int{32, 1},
				planes[0], column, int32(stride), int32(rows))
		} else {
			b.Run(func() error {
				column.Bytes()[0] = planes[0].Bytes()[0]
				column.Bytes()[1] = planes[0].Bytes()[stride]
				return nil
			})
		}
		b.Report(func(found []vision.Detection) []vision.Detection {
			return append(found, vision.Detection{Kind: "counter", Class: int(column.Bytes()[0]) | int(column.Bytes()[1])<<8})
		})
	}
	return nil
})

// checkCounters returns an error unless a rig's stages and its image show the frames that its result names.
func checkCounters(r *pipeline.Result) error {
	for i, frame := range r.Group {
		if seen := r.Detections[i].Class; seen != int(uint16(frame.Sequence)) {
			return fmt.Errorf("the stage saw frame %d in place of %+v", seen, frame)
		}
	}
	if r.Image.Pix != nil && r.Image.Pix[0] != countByte(r.Group[0].Sequence, 0) {
		return fmt.Errorf("the image shows frame %d in place of %+v", r.Image.Pix[0], r.Group[0])
	}
	return nil
}

func TestRigOfFilesLosesNoFrame(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		const frames, surplus = 100, 7
		right := counting("right", frames+surplus)
		right.Capture.Buffers = 2
		var results []*pipeline.Result
		config := pair(onGPU, counting("left", frames), right, readCounters)
		stats := run(t, config, ofCamera("head", pictures("kept", cloneInto(&results))))

		if len(results) != frames {
			t.Fatalf("the rig gave %d results", len(results))
		}
		for i, r := range results {
			n := uint64(i)
			if r.Sequence != n || r.Group[0].Sequence != n || r.Group[1].Sequence != n || r.Skew != 0 {
				t.Fatalf("result %d has the sequence %d, the skew %s and the frames %+v", n, r.Sequence, r.Skew, r.Group)
			}
			testenv.Must(t, checkCounters(r))
		}
		if got := statsOf(stats, "head").Drops["unmatched"]; got != surplus {
			t.Errorf("%d frames are unmatched", got)
		}
		if got := statsOf(stats, "right").Results; got != frames+surplus {
			t.Errorf("the longer camera gave %d results", got)
		}
	})
}

// checkLiveRig runs cameras that are faster than the rig, so that slots are refilled while it works.
func checkLiveRig(t *testing.T, onGPU bool) {
	const results = 100
	config := pair(onGPU, live(counting("left", 0), 2000), live(counting("right", 0), 1500), readCounters)
	config.Rigs[0].Tolerance = 20 * time.Millisecond
	config.Frames = results

	var next uint64
	stats := run(t, config, ofCamera("head", pictures("check", func(r *pipeline.Result) error {
		skew := time.Duration(r.Group[0].CaptureNanos - r.Group[1].CaptureNanos).Abs()
		if r.Skew != skew || skew > config.Rigs[0].Tolerance || r.Sequence != next+r.Dropped {
			return fmt.Errorf("before the sequence %d comes %+v", next, r)
		}
		next = r.Sequence + 1
		return checkCounters(r)
	})))

	for _, camera := range stats.Cameras {
		if camera.Results != results {
			t.Errorf("%s gave %d results", camera.Name, camera.Results)
		}
	}
}

func TestRigOfLiveCamerasReadsTheFramesThatItNames(t *testing.T) {
	gpu.Each(t, checkLiveRig)
}

func TestRigReadsLiveFramesInPlace(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "integrated")
		checkLiveRig(t, true)
	})
}

// faultyRecording returns a camera that replays some of the instants of a trigger. Its timestamps have drift
// and jitter. Each frame shows the number of its instant.
func faultyRecording(t *testing.T, name string, instants []uint64, random *rand.Rand) pipeline.Camera {
	const interval = 20 * time.Millisecond
	layout, err := pixfmt.NewLayout(pixfmt.GREY, countWidth, countHeight)
	testenv.Must(t, err)
	data, err := recording.AppendHeader(nil, recording.Header{Run: "one", Live: true, FPS: 50}.WithLayout(layout))
	testenv.Must(t, err)

	drift := time.Duration(random.IntN(10_000))
	buffers := pixfmt.NewBuffers(layout)
	for _, n := range instants {
		for i := range buffers[0] {
			buffers[0][i] = countByte(n, i/countWidth)
		}
		jitter := time.Duration(random.IntN(4_000_000))
		captured := time.Hour + time.Duration(n)*(interval+drift) + jitter
		data, err = recording.AppendFrameHeader(data, recording.Stamp{Sequence: n, CaptureNanos: int64(captured)}, buffers)
		testenv.Must(t, err)
		data = append(data, buffers[0]...)
	}

	path := filepath.Join(t.TempDir(), name+".zrec")
	testenv.Must(t, os.WriteFile(path, data, 0o600))
	return pipeline.Camera{Name: name, Capture: capture.Config{Source: path}}
}

func TestRigOfRecordingsMixesNoInstants(t *testing.T) {
	random := rand.New(rand.NewPCG(20, 3))
	var left, right []uint64
	var want []int
	for n := range uint64(300) {
		// The right camera starts later, and each loses a fifth of its frames.
		hasLeft := random.IntN(5) > 0
		hasRight := random.IntN(5) > 0 && n >= 9
		if hasLeft {
			left = append(left, n)
		}
		if hasRight {
			right = append(right, n)
		}
		if hasLeft && hasRight {
			want = append(want, int(n))
		}
	}

	var got []int
	leftCamera := faultyRecording(t, "left", left, random)
	rightCamera := faultyRecording(t, "right", right, random)
	config := pair(false, leftCamera, rightCamera, readCounters)
	stats := run(t, config, ofCamera("head", output("instants", func(r *pipeline.Result) error {
		if r.Detections[0].Class != r.Detections[1].Class {
			return fmt.Errorf("a group has the instants %d and %d", r.Detections[0].Class, r.Detections[1].Class)
		}
		got = append(got, r.Detections[0].Class)
		return nil
	})))

	if !slices.Equal(got, want) {
		t.Errorf("the groups are %v, want %v", got, want)
	}
	unmatched := len(left) + len(right) - 2*len(want)
	if drops := statsOf(stats, "head").Drops; drops["unmatched"] != uint64(unmatched) {
		t.Errorf("the drops are %v, want %d unmatched", drops, unmatched)
	}
}

func TestRigUploadsEachFrameOnceAndLaunchesOneGraph(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		callsFor := func(frames uint64) map[string]int {
			config := pair(true, counting("left", frames), counting("right", frames), readCounters)
			config.Rigs[0].TimeEvery = 1000
			counts := map[string]int{}
			for _, name := range gpu.FailCall(t, 0, 0, func() { testenv.Must(t, attempt(t, config)) }) {
				counts[name]++
			}
			return counts
		}

		const more = 10
		few := callsFor(20)
		many := callsFor(20 + more)
		for name, perGroup := range map[string]int{"cuMemcpyHtoDAsync_v2": 2, "cuGraphLaunch": 1, "cuLaunchKernel": 0} {
			if got := many[name] - few[name]; got != perGroup*more {
				t.Errorf("%d more groups make %d more calls of %s", more, got, name)
			}
		}
	})
}

func TestRigAllocatesNothingForAGroup(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, allocates")
	}
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "integrated")
		const first, last = 500, 2500
		var memory [2]runtime.MemStats
		start := time.Now()
		config := pair(true, counting("left", last+1), counting("right", last+1), readCounters)
		run(t, config, ofCamera("head", pictures("probe", func(r *pipeline.Result) error {
			if r.Sequence == first || r.Sequence == last {
				runtime.ReadMemStats(&memory[r.Sequence/last])
			}
			return nil
		})))

		// The runtime's own allocations count too, and those of a sink's queue that grows late.
		if count := memory[1].Mallocs - memory[0].Mallocs; count > (last-first)/4+timerAllocations(start) {
			t.Errorf("%d groups made %d allocations", last-first, count)
		}
	})
}

func TestRigsThatCannotWorkAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*pipeline.Config){
		`a name of its own, which "left"`: func(c *pipeline.Config) { c.Rigs[0].Name = "left" },
		"rig head: it needs 2 to 8":       func(c *pipeline.Config) { c.Rigs[0].Cameras = []string{"left"} },
		`no camera is called "up"`:        func(c *pipeline.Config) { c.Rigs[0].Cameras[1] = "up" },
		"left is listed twice":            func(c *pipeline.Config) { c.Rigs[0].Cameras[1] = "left" },
		"Tolerance cannot be -1ns":        func(c *pipeline.Config) { c.Rigs[0].Tolerance = -1 },
		"on different GPUs":               func(c *pipeline.Config) { c.Cameras[1].Capture.GPU = 1 },
		"no common clock":                 func(c *pipeline.Config) { c.Cameras[1].Capture.Realtime = true },
		"move the blur stage to the rig":  func(c *pipeline.Config) { c.Cameras[1].Stages = []kernels.Stage{hideSecret(t)} },
		"move it to the stages of a rig":  func(c *pipeline.Config) { c.Cameras[1].Stages = []kernels.Stage{readCounters} },
		"already in rig head": func(c *pipeline.Config) {
			c.Rigs = append(c.Rigs, pipeline.Rig{Name: "other", Cameras: c.Rigs[0].Cameras})
		},
	} {
		config := pair(false, counting("left", 1), counting("right", 1))
		spoil(&config)
		wantError(t, attempt(t, config), want)
	}
}

func TestRigThatBlursHidesItsCamerasToo(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		const frames = 3
		config := pair(onGPU, secretCamera("left", frames), secretCamera("right", frames), hideSecret(t))
		var full, small, raw, native witness
		run(t, config,
			full.output("full", pipeline.View{}),
			small.output("small", pipeline.View{MaxSide: 8}),
			raw.output("raw", pipeline.View{Kind: pipeline.Raw, Blurred: pipeline.SkipBlurred}),
			native.output("native", pipeline.View{Kind: pipeline.Native, Blurred: pipeline.Unblurred}),
		)

		if full.images.Load() != 3*frames || full.secrets.Load()+small.secrets.Load() != 0 || raw.images.Load() != 0 {
			t.Errorf("sinks got %d images, %d secrets and %d raw images",
				full.images.Load(), full.secrets.Load()+small.secrets.Load(), raw.images.Load())
		}
		if got := native.secrets.Load(); got != 2*frames {
			t.Errorf("a sink that asks for the cameras' own frames by name got %d", got)
		}
		refused := ofCamera("right", raw.output("raw", pipeline.View{Kind: pipeline.Raw}))
		wantError(t, attempt(t, config, refused), "right hides")
	})
}

package pipeline_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/vm"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// livePair is a rig of two endless cameras, with a tolerance that a busy machine can keep.
func livePair(onGPU bool, stages ...kernels.Stage) pipeline.Config {
	config := pair(onGPU, live(counting("left", 0), 200), live(counting("right", 0), 200), stages...)
	config.Rigs[0].Tolerance = time.Second
	return config
}

// failWhile makes a painted camera fail for as long as a flag is set.
func failWhile(camera *pipeline.Camera, isBroken *atomic.Bool, err error) {
	paint := camera.Capture.Paint
	camera.Reconnect = true
	camera.Capture.Paint = func(n uint64, buffers [][]byte) error {
		if isBroken.Load() {
			return err
		}
		return paint(n, buffers)
	}
}

// awaitMore waits for a further result of a camera or a rig, and returns its statistics.
func awaitMore(t *testing.T, p *pipeline.Pipeline, name string) pipeline.CameraStats {
	t.Helper()
	before := statsOf(p.Stats(), name).Results
	eventually(t, name+" gives results", func() bool {
		stats := statsOf(p.Stats(), name)
		return stats.State == pipeline.Running && stats.Results > before
	})
	return statsOf(p.Stats(), name)
}

func TestRigWaitsForALostCameraAndRecovers(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		var isUnplugged atomic.Bool
		config := livePair(onGPU, readCounters)
		failWhile(&config.Cameras[1], &isUnplugged, usererr.Transient(errors.New("unplugged")))
		p := open(t, config)
		stop := inBackground(t, p, ofCamera("head", pictures("check", checkCounters)))
		awaitMore(t, p, "head")

		isUnplugged.Store(true)
		eventually(t, "the rig waits for the camera", func() bool {
			head := statsOf(p.Stats(), "head")
			return head.State == pipeline.Waiting && strings.Contains(head.Problem.Error(), "its camera right")
		})
		unmatched := statsOf(p.Stats(), "head").Drops["unmatched"]
		eventually(t, "the other camera's frames are counted", func() bool {
			return statsOf(p.Stats(), "head").Drops["unmatched"] > unmatched
		})

		isUnplugged.Store(false)
		if head := awaitMore(t, p, "head"); head.Epoch != 1 || head.Reconnects != 1 {
			t.Errorf("the rig is %+v", head)
		}
		if left := awaitMore(t, p, "left"); left.Epoch != 0 {
			t.Errorf("the other camera is %+v", left)
		}
		testenv.Must(t, stop())
	})
}

func TestRigFailsWithItsCameraAndSparesTheOther(t *testing.T) {
	var isBroken atomic.Bool
	config := livePair(false)
	failWhile(&config.Cameras[1], &isBroken, errors.New("on fire"))
	p := open(t, config)
	stop := inBackground(t, p)
	awaitMore(t, p, "head")

	isBroken.Store(true)
	eventually(t, "the rig has failed", func() bool { return statsOf(p.Stats(), "head").State == pipeline.Failed })
	awaitMore(t, p, "left")
	wantError(t, stop(), "on fire", "rig head: its camera right has failed")
}

func TestRigThatFailsLeavesItsFilesToPlay(t *testing.T) {
	const frames = 50
	broken := kernels.Custom("broken", func(b *kernels.Builder) error {
		b.Run(func() error { return errors.New("out of order") })
		return nil
	})
	p := open(t, pair(false, counting("left", frames), counting("right", frames), broken))
	wantError(t, p.Run(t.Context()), "rig head: stage broken: out of order")

	for _, name := range []string{"left", "right"} {
		if stats := statsOf(p.Stats(), name); stats.Results != frames {
			t.Errorf("%s gave %d results", name, stats.Results)
		}
	}
}

func TestRigThatHangsHoldsUpNoLiveCamera(t *testing.T) {
	var hangs atomic.Bool
	resume := make(chan struct{})
	slow := kernels.Custom("slow", func(b *kernels.Builder) error {
		b.Run(func() error {
			hangs.Store(true)
			<-resume
			return nil
		})
		return nil
	})
	p := open(t, livePair(false, slow))
	stop := inBackground(t, p)
	eventually(t, "the rig hangs", hangs.Load)

	// That is more frames than a ring has.
	for range 10 {
		awaitMore(t, p, "left")
	}
	close(resume)
	awaitMore(t, p, "head")
	testenv.Must(t, stop())
}

func TestRigRestartsTogetherWithItsCameras(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		config := livePair(onGPU, readCounters)
		config.Cameras = append(config.Cameras, live(counting("door", 0), 200))
		p := open(t, config)
		stop := inBackground(t, p, ofCamera("head", pictures("check", checkCounters)))

		expectEpochs := func(want ...int) {
			t.Helper()
			var got []int
			for _, camera := range p.Stats().Cameras {
				got = append(got, awaitMore(t, p, camera.Name).Epoch)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("the epochs of left, right, door and any rig are %v, want %v", got, want)
			}
		}
		apply := func(rigs []pipeline.Rig, restart ...string) error {
			return p.Apply(pipeline.Change{Cameras: config.Cameras, Rigs: rigs, Restart: restart})
		}

		expectEpochs(0, 0, 0, 0)
		testenv.Must(t, apply(config.Rigs, "door"))
		expectEpochs(0, 0, 1, 0)
		testenv.Must(t, apply(config.Rigs, "right"))
		expectEpochs(1, 1, 1, 1)
		testenv.Must(t, apply(config.Rigs, "head"))
		expectEpochs(2, 2, 1, 2)

		refused := slices.Clone(config.Rigs)
		refused[0].Stages = []kernels.Stage{kernels.Custom("bad", func(*kernels.Builder) error { return errors.New("no") })}
		wantError(t, apply(refused, "head"), "rig head: stage bad: no")
		expectEpochs(2, 2, 1, 2)

		testenv.Must(t, apply(nil))
		expectEpochs(3, 3, 1)
		testenv.Must(t, apply(config.Rigs))
		expectEpochs(4, 4, 1, 3)
		testenv.Must(t, stop())
	})
}

func TestRigComesBackAfterAChangeThatHasStoppedItFails(t *testing.T) {
	config := pair(false, secretCamera("left", 0), secretCamera("right", 0))
	p := open(t, config)
	stop := inBackground(t, p)
	awaitMore(t, p, "head")

	change := pipeline.Change{Cameras: config.Cameras, Rigs: slices.Clone(config.Rigs)}
	change.Rigs[0].Stages = []kernels.Stage{hideSecret(t)}
	wantError(t, p.Apply(change), "would go on without its blur stage")

	// New sinks must not see the frames from before the blur, so the rig stops before they are opened.
	change.Restart = []string{"head"}
	change.Attach = func() ([]pipeline.Output, error) { return nil, errors.New("the disk is full") }
	wantError(t, p.Apply(change), "the disk is full")
	if head := awaitMore(t, p, "head"); head.Epoch != 1 || head.HidesPixels {
		t.Errorf("the rig is %+v", head)
	}
	testenv.Must(t, stop())
}

func TestRigOfFilesMissesNoGroupInARestart(t *testing.T) {
	const frames, restartAt = 400, 250
	var instants []uint64
	for n := range uint64(frames) {
		instants = append(instants, n)
	}
	random := rand.New(rand.NewPCG(20, 4))
	leftCamera := faultyRecording(t, "left", instants, random)
	rightCamera := faultyRecording(t, "right", instants, random)
	config := pair(false, leftCamera, rightCamera, readCounters)
	change := pipeline.Change{Cameras: config.Cameras, Rigs: slices.Clone(config.Rigs), Restart: []string{"right"}}

	// This stage gives the change time to stop the rig before the end of its files.
	var isHalfway atomic.Bool
	config.Rigs[0].HostStages = []pipeline.HostStage{{Name: "slow", Process: func(r *pipeline.Result) error {
		if r.Playback.Frame >= restartAt {
			isHalfway.Store(true)
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	}}}

	var groups [frames]int
	p := open(t, config)
	p.WaitAtEnd()
	stop := inBackground(t, p, ofCamera("head", output("count", func(r *pipeline.Result) error {
		if r.Detections[0].Class != r.Detections[1].Class {
			return fmt.Errorf("a group has the frames %+v", r.Detections)
		}
		groups[r.Detections[0].Class]++
		return nil
	})))
	eventually(t, "the rig is halfway", isHalfway.Load)
	testenv.Must(t, p.Apply(change))
	eventually(t, "the rig has ended", func() bool {
		stats := p.Stats()
		head := statsOf(stats, "head")
		return head.State == pipeline.Ended && stats.Outputs[0].Written == head.Results
	})
	testenv.Must(t, stop())

	if slices.Min(groups[:]) != 1 || groups[0] != 1 {
		t.Errorf("each group should come, and the first only once, but the counts are %v", groups)
	}
}

func TestRigLeaksNothingWhenAGPUCallFails(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		config := pair(true, counting("left", 12), counting("right", 12), readCounters)
		testenv.Must(t, attempt(t, config)) // This makes the calls that a process makes only once.
		calls := gpu.FailCall(t, 0, 0, func() { testenv.Must(t, attempt(t, config)) })

		for _, nth := range testenv.ChooseFailingCalls(t, calls, testenv.Rounds(2, math.MaxInt)) {
			before := gpu.Objects(t)
			var err error
			gpu.FailCall(t, nth, gpu.Unknown, func() { err = attempt(t, config) })
			if leaked := gpu.Objects(t) - before; leaked != 0 {
				t.Errorf("%d objects stay in the driver after call %d has failed, with the error %v", leaked, nth, err)
			}
		}
	})
}

// checkVividRig runs in the guest of [TestVivid]. Its two cameras run free, at the same rate.
func checkVividRig(t *testing.T) {
	testenv.CheckLeaks(t)
	const fps = 30
	left := pipeline.Camera{Name: "left", Capture: vivid(vm.SinglePlanar, "GREY", dmabuf.EGL), Reconnect: true}
	right := pipeline.Camera{Name: "right", Capture: vivid(vm.MultiPlanar, "GREY", dmabuf.Mapped)}
	left.Capture.FPS = fps
	right.Capture.FPS = fps
	p := open(t, pair(true, left, right, readCounters))

	stop := inBackground(t, p, ofCamera("head", output("check", func(r *pipeline.Result) error {
		skew := time.Duration(r.Group[0].CaptureNanos - r.Group[1].CaptureNanos).Abs()
		if r.Skew != skew || skew > time.Second/fps/2 {
			return fmt.Errorf("a group has the skew %s and the frames %+v", r.Skew, r.Group)
		}
		return nil
	})))
	awaitGroups := func() {
		for range 5 {
			awaitMore(t, p, "head")
		}
	}
	awaitGroups()

	vm.Set(t, vm.MultiPlanar, "Percentage of Dropped Buffers", 30)
	awaitGroups()

	vm.Press(t, vm.SinglePlanar, "Disconnect")
	eventually(t, "the rig has recovered", func() bool { return statsOf(p.Stats(), "head").Reconnects > 0 })
	awaitGroups()

	testenv.Must(t, stop())
	if stats := p.Stats(); statsOf(stats, "right").Epoch != 0 || statsOf(stats, "head").Drops["unmatched"] == 0 {
		t.Errorf("the cameras are %+v", stats.Cameras)
	}
}

package program_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

// shrinker returns a rig that shrinks frames on a route, and the layout of those frames.
func shrinker(t *testing.T, route dmabuf.Route) (*rig.Rig, pixfmt.Layout) {
	shrink, err := kernels.Remap(kernels.RemapOptions{Width: 32, Height: 16})
	testenv.Must(t, err)
	layout := newLayout(t, pixfmt.YUYV, 128, 60)
	return rig.New(t, route, layout, shrink), layout
}

func TestADryRunChangesNoResult(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		onCPU, layout := shrinker(t, dmabuf.CPU)
		onGPU, _ := shrinker(t, dmabuf.Pinned)

		for seed := range byte(3) {
			program.ForgetLastFrame()
			onCPU.Program().DryRun()
			onGPU.Program().DryRun()

			frame := noise(layout, seed)
			if !bytes.Equal(onGPU.Picture(frame...), onCPU.Picture(frame...)) {
				t.Errorf("frame %d differs from the CPU's", seed)
			}
		}

		// No frame follows these, so closing the program has to wait for them.
		program.ForgetLastFrame()
		if count := testing.AllocsPerRun(5, onGPU.Program().DryRun); count != 0 && !testing.Short() {
			t.Errorf("a dry run makes %v allocations", count)
		}
	})
}

func TestTheNextFrameReportsAFailedDryRun(t *testing.T) {
	const outOfMemory = 2

	gpu.Double(t, func(t *testing.T) {
		onGPU, _ := shrinker(t, dmabuf.Pinned)
		p := onGPU.Program()

		program.ForgetLastFrame()
		calls := gpu.FailCall(t, 0, 0, p.DryRun)
		if !slices.Contains(calls, "cuGraphLaunch") {
			t.Fatalf("a dry run calls only %v", calls)
		}

		for i, name := range calls {
			program.ForgetLastFrame()
			gpu.FailCall(t, i+1, outOfMemory, p.DryRun)
			if err := p.Run(0, nil, nil); err == nil || !strings.Contains(err.Error(), "OUT_OF_MEMORY") {
				t.Errorf("after %s has failed, the frame gives %v", name, err)
			}
			testenv.Must(t, p.Run(0, nil, nil))
		}
	})
}

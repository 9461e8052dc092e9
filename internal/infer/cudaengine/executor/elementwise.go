package executor

import (
	"github.com/zerocam/zerocam/internal/infer/cudaengine/common"
	"github.com/zerocam/zerocam/internal/infer/lower"
)

// mapRun is how many elements a thread of net_map_runs computes.
const mapRun = 4

// step is Step in map.cuh.
type step struct {
	function lower.Function
	operand  int32
	value    float32
}

// chain is Chain in map.cuh.
type chain struct {
	steps  [lower.MaxSteps]step
	length int32
}

// elementwise returns the kernel of a Map, a Gather or a Sample.
func (l launcher) elementwise(op *lower.Op) common.Launch {
	w := l.walkOf(op)
	if op.Kind == lower.Gather {
		return launchByElement("net_gather", w)
	}
	if op.Kind == lower.Sample {
		return launchByElement("net_sample", w, common.PairOf(op.Window.Size))
	}
	if len(op.Steps) == 0 {
		return launchCopy(w)
	}

	entry := "net_map"
	c := chain{length: int32(len(op.Steps))}
	for i, s := range op.Steps {
		c.steps[i] = step{function: s.Function, operand: int32(s.Operand), value: s.Value}
		if s.Function.IsRare() {
			entry = "net_map_rare"
		}
	}
	if entry == "net_map" && l.gainsFromRuns(w) {
		return launchByElement("net_map_runs", w.inRuns(mapRun), c)
	}
	return launchByElement(entry, w, c)
}

// gainsFromRuns reports whether a Map has enough elements to fill the GPU with a run for each thread. Finding an
// element takes longer than computing it, and a run is found only once.
func (l launcher) gainsFromRuns(w walk) bool {
	const threadsPerProcessor = 384
	threads := int(w.count) * l.images / mapRun
	fillsGPU := threads >= threadsPerProcessor*l.network.device.Processors
	return fillsGPU && w.rank > 0 && w.sizes[w.rank-1].Value%mapRun == 0
}

// launchCopy copies whole vectors if both views allow it.
func launchCopy(w walk) common.Launch {
	size := w.views[0].elementSize
	runBytes := int32(w.sizes[0].Value) * size

	hasVectors := w.rank > 0 && runBytes%vectorBytes == 0
	for _, v := range w.views[:2] {
		hasVectors = hasVectors && v.elementSize == size && v.strides[0] == size && v.isAligned(1)
	}
	if !hasVectors {
		return launchByElement("net_copy", w)
	}

	w.count /= vectorBytes / size
	w.sizes[0] = common.NewDivisor(int(runBytes / vectorBytes))
	for i := range w.views {
		w.views[i].elementSize = vectorBytes
		w.views[i].strides[0] = vectorBytes
	}
	return launchByElement("net_copy", w)
}

func launchByElement(entry string, w walk, moreArgs ...any) common.Launch {
	return launchThreads(entry, int(w.count), [2]int{256, 1}, append([]any{w}, moreArgs...)...)
}

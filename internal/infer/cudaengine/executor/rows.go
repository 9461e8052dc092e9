package executor

import (
	"github.com/zerocam/zerocam/internal/infer/cudaengine/common"
	"github.com/zerocam/zerocam/internal/infer/lower"
)

// rows.cuh and topk.cuh have the same sizes of blocks.
const (
	rowThreads = 256
	topThreads = 1024
)

var rowKernels = map[lower.Kind]string{
	lower.Dot:     "net_dot",
	lower.Sum:     "net_sum",
	lower.Largest: "net_largest",
	lower.Softmax: "net_softmax",
}

// rows returns the kernel of an Op that works along rows.
func (l launcher) rows(op *lower.Op) common.Launch {
	w := l.walkOf(op)
	rows := int(w.count)

	switch op.Kind {
	case lower.TopK:
		shape := op.Out[0].Shape
		k := int32(shape[len(shape)-1])
		return launchThreads("net_topk", rows*topThreads, [2]int{topThreads, 1}, w, k)
	case lower.SoftmaxDot:
		hasQuads := w.rowLength%4 == 0 && w.views[1].hasQuadRows() && w.views[2].hasQuadRows()
		return launchByElement("net_softmax_dot", w, asInt(hasQuads))
	case lower.Sum, lower.Largest:
		return l.launchByTeam(rowKernels[op.Kind], 16, w, op.Divisor)
	case lower.Normalize:
		// It passes over each row three times, so its threads get fewer elements.
		return l.launchByTeam("net_normalize", 4, w, int32(len(op.In)), asInt(op.Centre), op.Epsilon)
	}

	return l.launchByTeam(rowKernels[op.Kind], 16, w)
}

// launchByTeam lets several threads share a row while each has more than so many elements, and the GPU has room
// for more threads. The size of the batch plays no part, so that it does not change the order of a sum.
func (l launcher) launchByTeam(entry string, elementsPerThread int, w walk, moreArgs ...any) common.Launch {
	const (
		threadsPerProcessor = 1024
		// Neighbouring threads take neighbouring rows, and so share what they load. A few rows, such as a
		// classifier's scores, gain more from having many threads.
		usualMaxTeam    = 32
		fewRows         = 64
		fewRowsElements = 8
	)
	rows := int(w.count)
	maxTeam := usualMaxTeam
	if rows <= fewRows {
		maxTeam = rowThreads
		elementsPerThread = min(elementsPerThread, fewRowsElements)
	}

	team := 1
	room := threadsPerProcessor * l.network.device.Processors
	for team < maxTeam && elementsPerThread*team < int(w.rowLength) && rows*team < room {
		team *= 2
	}
	return launchThreads(entry, rows, [2]int{rowThreads / team, team}, append([]any{w}, moreArgs...)...)
}

// hasQuadRows reports whether each row is float32 without gaps, and starts at a whole vector.
func (v *view) hasQuadRows() bool {
	return v.elementSize == 4 && v.step == 4 && v.isAligned(0)
}

func asInt(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

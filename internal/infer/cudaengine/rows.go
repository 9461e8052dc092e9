package cudaengine

import "github.com/zerocam/zerocam/internal/infer/lower"

// These are as in rows.cuh and topk.cuh.
const rowThreads, topThreads = 256, 512

var rowKernels = map[lower.Kind]string{lower.Dot: "net_dot", lower.Sum: "net_sum", lower.Largest: "net_largest", lower.Softmax: "net_softmax"}

func (l *loader) rows(op *lower.Op) (task, error) {
	w := l.walk(op)
	rows := int(w.count)
	if op.Kind == lower.TopK {
		shape := op.Out[0].Shape
		return l.launch("net_topk", [2]int{rows * topThreads, 1}, [2]int{topThreads, 1}, w, int32(shape[len(shape)-1]))
	}
	// Threads share a row while it is long and the GPU has room for them.
	team := 1
	for team < 32 && 16*team < int(w.length) && rows*team < 1024*l.processors {
		team *= 2
	}
	return l.launch(rowKernels[op.Kind], [2]int{rows, team}, [2]int{rowThreads / team, team}, w)
}

package cudaengine

import "github.com/zerocam/zerocam/internal/infer/lower"

// step and chain are as in map.cuh.
type step struct {
	function lower.Function
	operand  int32
	value    float32
}

type chain struct {
	steps  [lower.MaxSteps]step
	length int32
}

func (l *loader) elements(op *lower.Op) (task, error) {
	w := l.walk(op)
	switch {
	case op.Kind == lower.Gather:
		return l.launchByElement("net_gather", w)
	case len(op.Steps) == 0:
		return l.launchByElement("net_copy", w)
	}
	c := chain{length: int32(len(op.Steps))}
	for i, s := range op.Steps {
		c.steps[i] = step{s.Function, int32(s.Operand), s.Value}
	}
	return l.launchByElement("net_map", w, c)
}

func (l *loader) launchByElement(entry string, w walk, more ...any) (task, error) {
	return l.launch(entry, [2]int{int(w.count), 1}, [2]int{256, 1}, append([]any{w}, more...)...)
}

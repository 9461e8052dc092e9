package cudaengine

import "github.com/zerocam/zerocam/internal/infer/lower"

// packDepthwise orders the weights by their place in the window, then by channel.
func packDepthwise(op *lower.Op) []float32 {
	taps, columns := len(op.Weights)/len(op.Bias), 4*quads(len(op.Bias))
	packed := make([]float32, taps*columns)
	for i, weight := range op.Weights {
		packed[i%taps*columns+i/taps] = weight
	}
	return packed
}

func (l *loader) window(op *lower.Op) (task, error) {
	switch {
	case op.Kind == lower.Depthwise:
		return l.launchByQuad("net_depthwise", l.layer(op))
	case op.Kind == lower.MaxPool:
		return l.launchByQuad("net_max_pool", l.layer(op))
	case op.Window.CountPad:
		return l.launchByQuad("net_average_pool", l.layer(op), int32(1))
	}
	return l.launchByQuad("net_average_pool", l.layer(op), int32(0))
}

func (l *loader) launchByQuad(entry string, y layer, more ...any) (task, error) {
	return l.launch(entry, [2]int{int(y.pixels * y.inQuads), 1}, [2]int{128, 1}, append([]any{y}, more...)...)
}

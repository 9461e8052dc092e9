package executor

import (
	"slices"

	"github.com/zerocam/zerocam/internal/infer/cudaengine/common"
	"github.com/zerocam/zerocam/internal/infer/lower"
)

// smallPoolSide is the side of the patch that the kernels net_small_max_pool read at once.
const smallPoolSide = 3

// packDepthwise orders the weights by their position in the window, and then by channel.
func packDepthwise(op *lower.Op) []float32 {
	positions := len(op.Weights) / len(op.Bias)
	paddedChannels := 4 * quadsOf(len(op.Bias))

	packed := make([]float32, positions*paddedChannels)
	for i, weight := range op.Weights {
		channel := i / positions
		position := i % positions
		packed[position*paddedChannels+channel] = weight
	}
	return packed
}

// window returns the kernel of a depthwise convolution or a pool.
func (l launcher) window(op *lower.Op) common.Launch {
	inputType := "float"
	if l.network.IsHalf() {
		inputType = "half"
	}

	switch op.Kind {
	case lower.Depthwise:
		return launchByQuad("net_depthwise_"+inputType, l.layerOf(op))
	case lower.MaxPool:
		if slices.Max(op.Window.Size[:]) <= smallPoolSide {
			return launchByQuad("net_small_max_pool_"+inputType, l.layerOf(op))
		}
		return launchByQuad("net_max_pool_"+inputType, l.layerOf(op))
	}
	return launchByQuad("net_average_pool_"+inputType, l.layerOf(op), asInt(op.Window.CountPad))
}

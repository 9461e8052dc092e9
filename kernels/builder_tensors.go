package kernels

import (
	"slices"

	"github.com/zerocam/zerocam/vision"
)

// BackendTensor is a tensor in the backend's memory.
type BackendTensor struct {
	// Tensor describes it, and has no Data.
	vision.Tensor
	// Buffer holds the elements as float32, in row-major order. The stage must not write to it.
	Buffer *Buffer
}

// Tensors returns what the earlier [Tensor], [Segment] and [Stereo] stages compute for each frame, in their
// order. The stage fails if there is none.
func (b *Builder) Tensors() []BackendTensor {
	var tensors []BackendTensor
	for _, t := range b.ports.Tensors(1) {
		t.Shape = slices.Clone(t.Shape)
		tensors = append(tensors, BackendTensor{Tensor: t.Tensor, Buffer: (*Buffer)(t.Buffer)})
	}
	return tensors
}

package kernels

import (
	"github.com/zerocam/zerocam/internal/fault"
	"github.com/zerocam/zerocam/internal/infer"
	"github.com/zerocam/zerocam/internal/infer/ortengine"
	"github.com/zerocam/zerocam/internal/onnx"
	"github.com/zerocam/zerocam/internal/program"
)

const (
	engineCUDA = "cuda"
	engineORT  = "onnxruntime"
)

func (o *ObjectsOptions) namesProvider() bool {
	return o.Provider != "" && o.Provider != ortengine.Auto
}

// loadNetwork gives the model to an engine, and says which and why.
func (o *ObjectsOptions) loadNetwork(b *program.Builder, model *onnx.Model, shape []int) (network *infer.Network, engine, why string, err error) {
	if o.Engine == engineCUDA {
		return nil, "", "", fault.Inputf("this build lacks the engine cuda")
	}
	network, err = ortengine.Engine{Provider: o.Provider, Threads: o.Threads}.Load(b, model, shape)
	return network, engineORT, "it is the only one", err
}

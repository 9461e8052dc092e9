package pipeline

import (
	"cmp"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/cuda"
	"github.com/zerocam/zerocam/internal/fault"
)

// openBackend settles config.Backend on CUDA or CPU. Auto takes the CPU only on
// a machine that has no GPU: one that is there and fails is an error.
func openBackend(config *Config) (*cuda.Context, error) {
	switch config.Backend = cmp.Or(config.Backend, Auto); config.Backend {
	case CPU:
		config.Log.Info("using the CPU", zap.String("backend", string(CPU)))
		return nil, fault.Input(config.fitsCPU())
	case Auto, CUDA:
	default:
		return nil, fault.Inputf("unknown backend %q; use auto, cuda or cpu", config.Backend)
	}
	gpu, err := cuda.Open(0)
	if config.Backend == Auto && cuda.IsAbsent(err) {
		if refusal := config.fitsCPU(); refusal != nil {
			return nil, fmt.Errorf("%w, and no NVIDIA GPU was found: %w", refusal, err)
		}
		config.Backend = CPU
		config.Log.Warn("no NVIDIA GPU was found; using the CPU", zap.String("backend", string(CPU)), zap.NamedError("reason", err))
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("CUDA is not usable: %w; if the machine has just started, try again; else check the NVIDIA driver, or choose the backend cpu", err)
	}
	device, err := gpu.Device()
	if err != nil {
		return nil, errors.Join(err, gpu.Close())
	}
	config.Backend = CUDA
	config.Log.Info("using the GPU", zap.String("backend", string(CUDA)), zap.String("gpu", device.Name),
		zap.String("cuda", fmt.Sprintf("%d.%d", device.Version/1000, device.Version%1000/10)))
	return gpu, nil
}

// fitsCPU refuses what only a GPU can give.
func (c Config) fitsCPU() error {
	for _, camera := range c.Cameras {
		switch route := cmp.Or(camera.Capture.Memory, dmabuf.Auto); {
		case camera.Capture.RequireZeroCopy:
			return fmt.Errorf("camera %s requires zero copy, which needs the backend cuda", camera.Name)
		case route != dmabuf.Auto && route != dmabuf.CPU:
			return fmt.Errorf("camera %s asks for the route %s, which needs the backend cuda", camera.Name, route)
		}
	}
	return nil
}

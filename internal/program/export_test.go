package program

import (
	"testing"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/testenv"
)

// Uploaded returns the GPU's copy of the first buffer.
func Uploaded(t *testing.T, p *Program) []byte {
	host, _, err := p.gpu.AllocHost(len(p.firstInput().slots[0][0].Bytes()))
	testenv.Must(t, err)
	testenv.Must(t, p.queueAndWait(func(s cuda.Stream) error { return s.Download(host, p.Input().Buffers[0].device) }))
	return host
}

// ForgetLastFrame has the next dry run take the driver for cold.
func ForgetLastFrame() {
	lastFrameBegan.Store(0)
}

package source

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/usererr"
)

// GPUReader is the Reader of a [Clip] that has OnGPU set. ReadToGPU takes the place of its Read.
type GPUReader interface {
	Reader
	// ReadToGPU writes the next frame to an address in the GPU's memory. The pixels are complete when it returns.
	ReadToGPU(address uint64) error
}

// ErrOnGPU is what a [GPUReader] returns from Read.
var ErrOnGPU = errors.New("the frames are in the GPU's memory")

// FallBackToFFmpeg is called with the reason why NVDEC cannot decode a source. If ffmpeg may do so in its place,
// it logs that. Otherwise it returns the error that ends the source.
func FallBackToFFmpeg(reason error, decoding device.GPUDecoding, log *zap.Logger) error {
	switch {
	case cuda.IsFatal(reason):
		return reason
	case !decoding.Required:
		log.Warn("ffmpeg decodes on the CPU, because NVDEC cannot be used", zap.Error(reason))
		return nil
	}

	err := fmt.Errorf("zero copy is required, but the CPU would have to decode its frames: %w; "+
		"set zero_copy: prefer, or have it send MJPEG", reason)
	if nvdec.IsUnavailable(reason) {
		return usererr.Input(err)
	}
	return err
}

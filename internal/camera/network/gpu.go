package network

import (
	"context"
	"errors"
	"io"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
)

// gpuFrames implements [frames] for H.264 and HEVC with NVDEC. It treats losses as [videoFrames] does, but needs
// no goroutine of its own: the decoder takes a unit when it has no frame to give.
type gpuFrames struct {
	reader  *reader
	decoder *nvdec.Decoder // the camera owns it
	// take is that of the current series. It is nil between two series.
	take func() *coded.Unit
	// stopErr is kept for the next call that can return it.
	stopErr error
}

func (f *gpuFrames) next(ctx context.Context) (*coded.Unit, error) {
	for f.stopErr == nil {
		if f.take == nil {
			series, err := f.reader.startSeries(ctx)
			if err != nil {
				return nil, err
			}
			f.take = series.take
		}
		unit, err := f.decoder.Next(f.take)
		if err == nil {
			f.reader.countDamaged(f.decoder.TakeFailed(), nil)
			return unit, nil
		}

		f.stop()
		switch {
		case errors.Is(err, nvdec.ErrDamaged):
			f.reader.countDamaged(0, err)
		case !errors.Is(err, io.EOF):
			return nil, f.reader.named(err)
		}
	}
	return nil, f.reader.named(f.stopErr)
}

func (*gpuFrames) read([]byte) error {
	return source.ErrOnGPU
}

func (f *gpuFrames) skip() error {
	return f.reader.checkRead(f.decoder.Skip())
}

func (f *gpuFrames) waiting() int {
	return f.decoder.Waiting()
}

func (f *gpuFrames) stop() {
	if f.take == nil {
		return
	}
	f.take = nil

	var key *coded.Unit
	key, f.stopErr = f.decoder.EndSeries()
	if key != nil {
		f.reader.camera.session.Units.PutBack(key)
	}
	f.reader.countDamaged(f.decoder.TakeFailed(), nil)
}

// ReadToGPU is only for a reader whose camera has a decoder on the GPU.
func (r *reader) ReadToGPU(address uint64) error {
	if err := r.takeStamp(); err != nil {
		return err
	}
	return r.checkRead(r.camera.gpuDecoder.CopyTo(address))
}

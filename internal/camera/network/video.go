package network

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/ffdecode"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
)

// videoFrames implements [frames] for H.264 and HEVC with ffmpeg. Frames depend on earlier ones, so each intact
// frame is decoded, even if it is then skipped.
//
// A decoder gets the units from a key frame up to the first loss. It then gives the frames that it still holds,
// and a new decoder begins at the next key frame.
type videoFrames struct {
	reader  *reader
	options ffdecode.Options

	// These belong to the current decoder, which is nil between two series of frames.
	decoder     atomic.Pointer[ffdecode.Decoder]
	stopFeeding context.CancelFunc
	feeder      sync.WaitGroup
}

func newVideoFrames(r *reader, layout pixfmt.Layout) (*videoFrames, error) {
	program, err := ffdecode.FindProgram()
	if err != nil {
		return nil, err
	}
	options := ffdecode.Options{
		Program:    program,
		Codec:      r.camera.session.Codec,
		Picture:    r.camera.first.Picture,
		FrameBytes: pixfmt.BufferSizes(layout)[0],
	}
	return &videoFrames{reader: r, options: options}, nil
}

func (f *videoFrames) next(ctx context.Context) (*coded.Unit, error) {
	for {
		if f.decoder.Load() == nil {
			if err := f.startSeries(ctx); err != nil {
				return nil, err
			}
		}
		decoder := f.decoder.Load()
		unit, err := decoder.Next()
		if err == nil {
			f.reader.countDamaged(decoder.TakeFailed(), nil)
			return unit, nil
		}

		f.stop()
		switch {
		case errors.Is(err, ffdecode.ErrDamaged):
			f.reader.countDamaged(0, err)
		case !errors.Is(err, io.EOF):
			return nil, f.reader.named(err)
		}
	}
}

// startSeries starts a decoder, and feeds it from the next key frame on. The decoder comes first, so that it
// can load during the wait for that frame.
func (f *videoFrames) startSeries(ctx context.Context) error {
	decoder, err := ffdecode.Start(ctx, f.options)
	if err != nil {
		return f.reader.named(err)
	}
	ctx, f.stopFeeding = context.WithCancel(ctx)
	series, err := f.reader.startSeries(ctx)
	if err != nil {
		f.stopFeeding()
		decoder.Close()
		return err
	}

	f.decoder.Store(decoder)
	f.feeder.Go(func() { feed(decoder, series) })
	return nil
}

// feed sends units until the series ends. It reports no error, because the decoder's Next does.
func feed(decoder *ffdecode.Decoder, series *series) {
	defer decoder.EndInput()
	for {
		unit := series.take()
		if unit == nil || decoder.Send(unit) != nil {
			return
		}
	}
}

func (f *videoFrames) read(buffer []byte) error {
	return f.reader.checkRead(f.decoder.Load().Read(buffer))
}

func (f *videoFrames) skip() error {
	return f.reader.checkRead(f.decoder.Load().Skip())
}

func (f *videoFrames) waiting() int {
	decoder := f.decoder.Load()
	if decoder == nil {
		return 0
	}
	return decoder.Waiting()
}

func (f *videoFrames) stop() {
	decoder := f.decoder.Swap(nil)
	if decoder == nil {
		return
	}
	f.stopFeeding()
	decoder.Close()
	f.feeder.Wait()
	f.reader.camera.session.Units.PutBack(decoder.TakeRest()...)
	f.reader.countDamaged(decoder.TakeFailed(), nil)
}

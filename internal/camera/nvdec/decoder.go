// Package nvdec decodes H.264 and HEVC on a GPU's NVDEC engines. Only the coded bytes cross the bus.
//
// Start with [Decoder]. series.go feeds NVIDIA's parser and finds damaged frames, order.go decides when a frame
// is shown, and output.go copies it to the camera's ring. lifetime.go has what all decoders share.
package nvdec

import (
	"errors"
	"fmt"
	"image"
	"io"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
)

// Format is the pixel format of the decoded frames.
const Format = pixfmt.NV12

// ErrDamaged is wrapped by the error for a frame that NVDEC has found to be damaged.
var ErrDamaged = errors.New("NVDEC found a damaged frame")

// IsUnavailable reports whether an error of [Open] will come again on this machine for this stream.
func IsUnavailable(err error) bool {
	return errors.Is(err, nvcuvid.ErrAbsent) || errors.Is(err, nvcuvid.ErrUnsupported)
}

// Unsupported marks a reason of the caller's own as one for which [IsUnavailable] is true.
func Unsupported(reason error) error {
	return fmt.Errorf("%w, because %w", nvcuvid.ErrUnsupported, reason)
}

// Load returns an error if the machine lacks NVDEC's library. [Open] calls it too.
func Load() error {
	return nvcuvid.Load()
}

var codecs = map[coded.Codec]nvcuvid.Codec{
	coded.H264: nvcuvid.H264,
	coded.HEVC: nvcuvid.HEVC,
}

// Options describes a stream, and where it is to be decoded.
type Options struct {
	Codec coded.Codec
	// Orientation turns the frames upright.
	Orientation imagefile.Orientation
	// KeepAll is for a stream that does not say how far it reorders its frames. If it is set, they are held
	// back for as long as the standard allows. Otherwise they are not held back until one has come too late,
	// and that one is lost.
	KeepAll bool
	// SortsTimes lets the decoder exchange the times of units, so that they rise in the order of showing. A file
	// that was made from a bare stream with B-frames has them in the order of decoding.
	SortsTimes bool

	// GPU is the index of the GPU.
	GPU int
	// Block makes the thread sleep, and not spin, while it waits for a frame's copy.
	Block bool
}

// Decoder decodes one series of frames after another. A series begins with a key frame and has no gap, and
// nothing of it can show in a later series.
//
// For each frame, the owner calls Next, and then CopyTo or Skip. After Next's error, it calls EndSeries.
// Last it calls Close. One goroutine at a time may do so.
type Decoder struct {
	options Options
	size    image.Point
	gpu     *cuda.Context // owns everything of CUDA's and NVDEC's
	output  *output

	// engine was made for format. It outlives a series, because making one takes many milliseconds.
	engine *nvcuvid.Decoder
	format nvcuvid.Format

	series series
	order  reorderer
	// frame is what Next has announced, if isMapped is set.
	frame    nvcuvid.Frame
	isMapped bool

	failed  uint64
	waiting atomic.Int64
}

// Open returns a decoder for the stream that has this key frame, and tries it on that frame. The caller owns
// the Decoder, and must close it.
func Open(options Options, key *coded.Unit) (*Decoder, error) {
	if err := Load(); err != nil {
		return nil, err
	}
	gpu, err := cuda.Open(options.GPU)
	if err != nil {
		return nil, err
	}
	d := &Decoder{options: options, size: image.Pt(key.Picture.Width, key.Picture.Height), gpu: gpu}
	d.order.sortsTimes = options.SortsTimes
	openDecoders.Add(1)
	gpu.OnClose(func() error {
		openDecoders.Add(-1)
		return nil
	})

	d.output, err = newOutput(gpu, key.Picture, options)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	gpu.OnClose(func() error { return errors.Join(d.endSeries(), d.engine.Close()) })

	if err := d.try(key); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// try decodes a series of one frame.
func (d *Decoder) try(key *coded.Unit) error {
	_, err := d.Next(func() *coded.Unit {
		unit := key
		key = nil
		return unit
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if d.engine == nil {
		return Unsupported(errors.New("its parameter sets were refused"))
	}

	_, err = d.EndSeries()
	d.failed = 0
	return err
}

// Layout returns the layout in which CopyTo writes a frame.
func (d *Decoder) Layout() pixfmt.Layout {
	return d.output.layout
}

// StoredSize returns the size of the frames before they are turned upright.
func (d *Decoder) StoredSize() image.Point {
	return d.size
}

// Next waits until a frame is decoded, and returns its unit. Frames come in the order in which they are shown.
// After the last one Next returns io.EOF, or [ErrDamaged] if the series was cut short.
//
// It calls take whenever it needs another unit. That returns nil at the end of the series. Each unit must have
// the size of the first key frame.
func (d *Decoder) Next(take func() *coded.Unit) (*coded.Unit, error) {
	for {
		unit, err := d.mapNext()
		d.publishWaiting()
		if unit != nil || err != nil {
			return unit, err
		}
		if d.series.end != nil {
			return nil, d.series.end
		}
		if err := d.feed(take); err != nil {
			return nil, err
		}
	}
}

// CopyTo writes the frame that Next has announced to the GPU's memory, and waits for that.
func (d *Decoder) CopyTo(address uint64) error {
	return d.gpu.Do(func() error {
		return errors.Join(d.output.copy(address, d.frame), d.unmap())
	})
}

// Skip passes over the frame that Next has announced.
func (d *Decoder) Skip() error {
	return d.gpu.Do(d.discard)
}

// discard may be called whether a frame is mapped or not.
func (d *Decoder) discard() error {
	if !d.isMapped {
		return nil
	}
	return errors.Join(d.output.wait(), d.unmap())
}

func (d *Decoder) unmap() error {
	d.isMapped = false
	return d.engine.Unmap()
}

// EndSeries counts the frames that have not come out as failed. If Next has taken a key frame and has not begun
// to decode it, EndSeries returns that, so that the next series can begin there.
func (d *Decoder) EndSeries() (key *coded.Unit, err error) {
	key = d.series.nextKey
	return key, d.gpu.Do(d.endSeries)
}

func (d *Decoder) endSeries() error {
	err := errors.Join(d.discard(), d.series.parser.Close())
	d.failed += uint64(d.order.removeFrom(0))
	d.order.flush()
	d.series = series{}
	d.publishWaiting()
	return err
}

// TakeFailed returns how many units have turned out to give no whole frame since the last call.
func (d *Decoder) TakeFailed() uint64 {
	failed := d.failed
	d.failed = 0
	return failed
}

// Waiting returns the number of units that the decoder has, and whose frames may still come. Any goroutine may
// call it.
func (d *Decoder) Waiting() int {
	return int(d.waiting.Load())
}

func (d *Decoder) publishWaiting() {
	waiting := d.order.len()
	if d.series.nextKey != nil {
		waiting++
	}
	d.waiting.Store(int64(waiting))
}

// Close frees the decoder. It may be called on nil.
func (d *Decoder) Close() error {
	if d == nil {
		return nil
	}
	engineLock.Lock()
	defer engineLock.Unlock()
	return d.gpu.Close()
}

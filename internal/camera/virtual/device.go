// Package virtual provides cameras whose frames come from a file, a stream, the demo scene or a function.
// They implement [device.Device], so the buffer ring and the routes to the GPU run the same code
// for them as for a V4L2 driver.
//
// Start with [Open] and [Device]. stream.go has the goroutine that fills the slots, and package
// source produces the pixels.
package virtual

import (
	"cmp"
	"errors"
	"math"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/poll"
	"github.com/zerocam/zerocam/internal/usererr"
)

// noDescriptor makes a [poll.Waiter] that waits only for Wake or its timeout.
const noDescriptor = -1

// Options selects a virtual camera's source and pace.
type Options struct {
	// Source is "demo" or the path of a file, a folder or a pattern of pictures.
	Source string

	// Paint is used instead of Source if it is set. It fills the buffers of frame n, whose rows
	// have no padding, or returns io.EOF to end the stream. Nothing else writes to the buffers.
	// Paint is not called for a frame that is lost, so n may skip values.
	Paint func(n uint64, buffers [][]byte) error

	// Stream is used instead of Source if it is set. It is a pipe or a network camera, whose next frame may
	// be long in coming. Open takes ownership of it.
	Stream source.Source

	// Loop starts the source again when it ends. The sequence numbers keep rising.
	Loop bool

	// Realtime makes frames come at their own times, and be lost if no slot is queued. Otherwise the
	// camera waits for a slot.
	Realtime bool

	// Log reports what a recording holds, and whether it is truncated. It may be nil.
	Log *zap.Logger
}

// Device is a virtual camera. The caller of [Open] owns it and must close it. [device.Device] gives
// the order of the calls, and says which of them may overlap.
//
// From Start to Stop, a goroutine of the device reads the source and fills the queued slots.
type Device struct {
	options Options
	paced   bool          // see SetPaced
	source  source.Source // nil once closed
	waiter  *poll.Waiter
	waiting atomic.Bool // set while a Wait is in progress

	// These fields are set by Configure.
	player *source.Player
	mode   device.Mode
	clip   source.Clip

	firstFrame  int64        // see StartAt
	sharedStart *SharedStart // see ShareStart; may be nil

	// These fields are set by Reserve.
	memory device.Memory
	slots  []slot
	empty  chan int // the indexes of the slots that are queued and not filled yet

	// stream is set by Start, and is nil while the device is stopped.
	stream *stream
}

var _ device.Device = (*Device)(nil)

// Open opens the source. It reads only as much of a file as it needs to recognise its kind.
func Open(options Options) (*Device, error) {
	src, err := openSource(options)
	if err != nil {
		return nil, err
	}
	waiter, err := poll.New(noDescriptor)
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}

	return &Device{
		options: options,
		paced:   true,
		source:  src,
		waiter:  waiter,
	}, nil
}

func openSource(options Options) (source.Source, error) {
	if options.Stream != nil {
		return options.Stream, nil
	}
	if options.Paint != nil {
		return source.Painter(options.Paint), nil
	}

	log := options.Log
	if log == nil {
		log = zap.NewNop()
	}
	return source.Open(options.Source, log)
}

// Configure checks the request against the source, and returns the mode. Rows have no padding,
// except that a recording keeps the strides that it was made with.
func (d *Device) Configure(request device.Request) (device.Mode, error) {
	if d.slots != nil {
		return device.Mode{}, errors.New("the mode cannot change while slots are reserved")
	}
	if request.FPS < 0 || math.IsNaN(request.FPS) || math.IsInf(request.FPS, 0) {
		return device.Mode{}, usererr.Inputf("fps is %v; give a positive number, or none for the source's own rate",
			request.FPS)
	}

	reader, clip, err := d.source.Configure(request)
	if err != nil {
		return device.Mode{}, err
	}

	mode := device.Mode{
		Layout: clip.Layout,
		Sizes:  pixfmt.BufferSizes(clip.Layout),
		Codec:  clip.Codec,
		FPS:    cmp.Or(request.FPS, clip.FPS),
		Live:   clip.Live || d.keepsPace(),
		Frames: clip.Frames,
		OnGPU:  clip.OnGPU,
	}
	if d.options.Realtime && mode.FPS == 0 {
		mode.FPS = source.DefaultFPS
	}
	if d.options.Loop {
		mode.Frames = 0
	}

	d.player = source.NewPlayer(reader, clip, source.PlayOptions{FPS: request.FPS, Loop: d.options.Loop})
	d.mode = mode
	d.clip = clip
	return mode, nil
}

// SetPaced turns the pacing of a Realtime camera off or on again. While it is off, the camera waits
// for slots and not for the clock. Call it only while the camera is stopped.
func (d *Device) SetPaced(paced bool) {
	d.paced = paced
}

// StartAt makes a file start at the frame with the given number. Call it only while the camera is
// stopped.
func (d *Device) StartAt(frame int64) {
	if d.IsFile() && d.options.Stream == nil {
		d.firstFrame = frame
	}
}

// ShareStart makes a Realtime camera play in step with others. Call it only while the camera is stopped.
func (d *Device) ShareStart(start *SharedStart) {
	d.sharedStart = start
}

// Origin returns the origin of the source's clip.
func (d *Device) Origin() source.Origin {
	return d.clip.Origin
}

// Length says how long a file is.
type Length struct {
	// Frames is the number of frames before the file ends or starts again. It is 0 unless that is known, and
	// the frames are evenly spaced.
	Frames int64
	// IsSequence is set if each frame is a picture in a file of its own.
	IsSequence bool
	Loops      bool
}

// Length returns the length of the source's clip.
func (d *Device) Length() Length {
	length := Length{IsSequence: d.clip.IsSequence, Loops: d.options.Loop}
	if !d.clip.MayHaveGaps {
		length.Frames = d.clip.Frames
	}
	return length
}

// Stall returns the cause while a file's decoder keeps the camera waiting, and otherwise nil. Any
// goroutine may call it at any time after Configure.
func (d *Device) Stall() error {
	if d.clip.Stall == nil {
		return nil
	}
	return d.clip.Stall()
}

// Monitor returns nil unless the source receives frames in the background.
func (d *Device) Monitor() source.Monitor {
	return d.clip.Monitor
}

// IsFile reports whether the frames have a place in a file. Those of a pipe do, unless it is live.
func (d *Device) IsFile() bool {
	return d.options.Paint == nil && d.options.Source != source.Demo && !d.clip.Live
}

// keepsPace reports whether the camera has to release each frame at its time.
func (d *Device) keepsPace() bool {
	return d.options.Realtime && d.paced
}

// Close stops the camera, and frees its slots and its source. A second call does nothing.
func (d *Device) Close() error {
	if d.source == nil {
		return nil
	}

	err := errors.Join(
		d.Stop(),
		d.freeSlots(),
		d.source.Close(),
		d.waiter.Close(),
	)
	d.source = nil
	d.player = nil
	return err
}

// Package capture streams frames from V4L2 devices, network cameras, files, pipes and the demo scene
// into a ring of buffers that a GPU can read.
//
// Use it directly to get frames for code of your own: [Open] a camera, call [Camera.Next] for each
// frame, [Frame.Release] the frame when you are done with it, and [Camera.Close] the camera. To run
// zerocam's stages on the frames, give a [Config] to package pipeline instead.
//
// This package only holds the stable API. The work is done in internal/camera.
package capture

import (
	"context"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/vision"
)

// Camera is an open source with its ring of buffers. One goroutine at a time calls Next and Close.
// Any goroutine may release a frame.
type Camera struct {
	inner *camera.Camera
	// frames has an element for each slot of the ring, so that Next need not allocate one.
	frames []Frame
}

// Info describes what a camera granted.
type Info struct {
	// Layout is that of a frame's Buffers. Compressed frames come decoded.
	Layout vision.Layout
	// Route is how the frames reach the GPU.
	Route dmabuf.Route
	// FPS is the nominal frame rate, or 0 if that is unknown.
	FPS float64
	// Live is set if frames that are not taken in time are lost.
	Live bool
	// Frames is how many frames will come, or 0 if that is endless or unknown.
	Frames uint64
}

// Frame is a lease on a slot of the ring. It has one owner, who calls Release once, and not before
// the GPU has finished reading the buffers. After that, the Frame and its buffers belong to the
// camera again.
type Frame struct {
	// Buffers hold the pixels, as [Info.Layout] says.
	Buffers []dmabuf.Buffer
	// Sequence counts the captured frames from 0, including the lost ones.
	Sequence uint64
	// Captured is the driver's timestamp in nanoseconds on CLOCK_MONOTONIC, or 0 if that timestamp
	// is implausible.
	Captured int64
	// Dequeued is when the frame was taken from the driver, on the same clock.
	Dequeued int64
	// Playback says where the frame lies in its file.
	Playback vision.Playback
	// Lost counts the frames that were lost between the previous one and this one.
	Lost Drops
	// Copied is how many of the frame's bytes the CPU copied.
	Copied int

	inner *camera.Frame
}

// Drops counts lost frames by cause.
type Drops struct {
	// Driver counts the frames for which the driver had no free buffer, or which it lost itself. For a
	// network camera, it also counts those of which no packet came.
	Driver uint64
	// Stale counts the frames that were passed over because a newer one was ready.
	Stale uint64
	// Corrupt counts the frames that the driver flagged, that were short, or that could not be
	// decoded, as when a frame that they depend on was lost.
	Corrupt uint64
}

// Open negotiates a mode, registers the buffers, and settles on the first route that passes the
// self-check. Streaming starts with the first call to Next. For a triggered camera with a compressed
// format, a pipe or a network camera, Open waits for the first frame.
func Open(ctx context.Context, config Config) (*Camera, error) {
	inner, err := camera.Open(ctx, camera.Config(config))
	if err != nil {
		return nil, err
	}
	return &Camera{
		inner:  inner,
		frames: make([]Frame, len(inner.Slots())),
	}, nil
}

// Info returns what the camera granted.
func (c *Camera) Info() Info {
	info := c.inner.Info()
	return Info{
		Layout: info.Layout.Public(),
		Route:  info.Route,
		FPS:    info.FPS,
		Live:   info.Live,
		Frames: info.Frames,
	}
}

// Next returns the next frame of a file or a triggered camera, or the newest frame of any other live
// camera. It returns io.EOF after the last one. It does not allocate as long as ctx stays the same.
func (c *Camera) Next(ctx context.Context) (*Frame, error) {
	inner, err := c.inner.Next(ctx)
	if err != nil {
		return nil, err
	}

	frame := &c.frames[inner.Slot]
	*frame = Frame{
		Buffers:  frame.Buffers[:0],
		Sequence: inner.Sequence,
		Captured: inner.Captured,
		Dequeued: inner.Dequeued,
		Playback: inner.Playback,
		Lost:     dropsOf(inner.Lost),
		Copied:   inner.Copied,
		inner:    inner,
	}
	for _, buffer := range inner.Buffers {
		frame.Buffers = append(frame.Buffers, dmabuf.Buffer{
			Bytes:         buffer.Bytes(),
			FD:            buffer.FD(),
			DevicePointer: buffer.DevicePointer(),
		})
	}
	return frame, nil
}

// Unclaimed completes the count of frames at the end of a stream. It returns how many good frames
// have arrived that Next did not return, and the lost frames that no [Frame.Lost] has reported.
func (c *Camera) Unclaimed() (frames uint64, lost Drops) {
	frames, drops := c.inner.Unclaimed()
	return frames, dropsOf(drops)
}

func dropsOf(drops camera.Drops) Drops {
	return Drops{Driver: drops.Driver, Stale: drops.Stale, Corrupt: drops.Corrupt}
}

// Close stops the camera and frees its buffers. No frame may be in use.
func (c *Camera) Close() error {
	return c.inner.Close()
}

// Release gives the slot back to the driver.
func (f *Frame) Release() error {
	return f.inner.Release()
}

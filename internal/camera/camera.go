// Package camera streams frames from a source into a ring of buffers that the backend can read.
// The pipeline uses it directly, and the public package capture wraps it for other programs.
//
// Start reading at [Open] and [Camera.Next]. A frame takes this way:
//
//   - dequeue.go takes filled slots from the device (VIDIOC_DQBUF), and counts the lost frames.
//   - stream.go waits for a frame and leases it to the caller.
//   - decode.go decodes it, if it is compressed.
//   - frame.go gives the slot back to the device (VIDIOC_QBUF).
//
// ring.go allocates the slots, route.go finds a way from them to the GPU, and selfcheck.go tests it.
// silence.go decides when a camera is lost. source.go has the table of the kinds of source, and
// decode.go has the table of decoders.
package camera

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/network"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/poll"
)

// AssumedFPS stands in for the frame rate of a source that does not state one.
const AssumedFPS = 30

// Camera is an open source with its ring of buffers.
//
// Its owner calls [Open], then [Camera.Next] for each frame, and last [Camera.Close], from one
// goroutine at a time. Any goroutine may release a frame.
type Camera struct {
	settings settings
	log      *zap.Logger
	mode     device.Mode
	interval time.Duration   // the nominal time between two frames
	decoder  decoder.Decoder // nil unless the frames are compressed

	// streamedBytes is how many bytes of each frame the CPU copies from a pipe into the ring, for the GPU.
	streamedBytes int

	// Only the owner's goroutine uses these.
	watchdog           watchdog
	framesToVerify     int // how many more frames of a triggered camera or a stream Next has to check
	warnedOfCorruption bool
	watcher            poll.ContextWatcher // wakes the device when the context of Next is done

	// mu guards the fields below, and serialises the calls of the device other than Wait.
	mu                sync.Mutex
	dev               device.Device
	ring              *ring
	stream            *stream // nil while the device is stopped
	keptFrame         *Frame  // the frame from which Open made the decoder, if none may be lost
	drainTimer        *time.Timer
	warnedOfTimestamp bool
	closed            bool
}

// Info describes what a camera granted.
type Info struct {
	// Layout is that of a frame's buffers, after any decoding.
	Layout pixfmt.Layout
	// NativeLayout is that of the bytes that the source sends. It differs from Layout only if
	// those are compressed.
	NativeLayout pixfmt.Layout
	Route        dmabuf.Route
	// Codec names the compression that the source has already decoded, such as "H.264". It is empty if there is none.
	Codec string
	// FPS is the nominal frame rate, or 0 if that is unknown.
	FPS float64
	// Live is set if frames that are not taken in time are lost.
	Live bool
	// Frames is how many frames will come, or 0 if that is endless or unknown.
	Frames uint64
	// Triggered is set if the source may be silent for any time.
	Triggered bool
	// Remote is set for a network camera.
	Remote bool
	// Stream holds the latest compressed frames of a network camera that sends H.264. It is nil otherwise.
	Stream *coded.History
	// Timeout is how long the source may go without a good frame once it has sent one, before Next
	// fails. It is 0 if there is no such limit.
	Timeout time.Duration
}

// Open negotiates a mode, registers the buffers, and settles on the first route that passes the
// self-check. Streaming starts with the first call to Next. For a triggered camera with a compressed
// format, a pipe or a network camera, Open waits for the first frame.
func Open(ctx context.Context, config Config) (*Camera, error) {
	s, err := parseConfig(config)
	if err != nil {
		return nil, err
	}
	routes, err := s.routes()
	if err != nil {
		return nil, err
	}
	dev, mode, err := s.openDevice(ctx)
	if err != nil {
		return nil, err
	}

	fps := cmp.Or(mode.FPS, AssumedFPS)
	c := &Camera{
		settings: s,
		log:      s.Log,
		mode:     mode,
		interval: time.Duration(float64(time.Second) / fps),
		dev:      dev,
	}
	c.watcher.OnDone = c.wakeDevice
	c.watchdog = s.newWatchdog(c.interval)

	switch {
	case pixfmt.IsCoded(mode.Layout.Format):
		err = c.openDecoder(ctx)
	case mode.OnGPU:
		// The CPU never has the pixels, so there is nothing that a self-check could compare.
		err = s.deviceError(c.buildRing(dmabuf.NVDEC))
	case s.kind.traits.Streamed:
		err = c.chooseStreamRoute(ctx, routes)
	default:
		err = c.chooseRoute(ctx, routes)
	}
	if errors.Is(err, unix.ENOMEM) {
		// This can pass, as it does when the buffers of an unplugged camera are freed.
		err = s.deviceError(err)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}

	c.logReady()
	return c, nil
}

// logReady logs the mode and the route, and warns where they fall short.
func (c *Camera) logReady() {
	asked := c.settings.request.FPS
	ratio := c.mode.FPS / asked
	if asked > 0 && (ratio < 0.99 || ratio > 1.01) {
		c.log.Warn("the driver did not take the frame rate",
			zap.Float64("asked_fps", asked),
			zap.Float64("fps", c.mode.FPS))
	}
	if c.ring.route == dmabuf.Copy || c.streamedBytes > 0 {
		c.log.Warn("the CPU copies every frame on this route", zap.String("route", string(dmabuf.Copy)))
	}
	if c.ring.pool.PerFrame() {
		c.log.Warn("EGL images showed stale pixels, so each frame is registered anew")
	}

	layout := c.mode.Layout
	c.log.Info("camera ready",
		zap.String("route", string(c.Info().Route)),
		zap.String("size", fmt.Sprintf("%dx%d", layout.Width, layout.Height)),
		zap.Stringer("format", layout.Format),
		zap.Int("stride", layout.Planes[0].Stride),
		zap.String("color", fmt.Sprintf("%s %s", layout.Matrix, layout.Range)),
		zap.Float64("fps", c.mode.FPS),
		zap.Int("buffers", len(c.ring.frames)))
}

// Info returns what the camera granted.
func (c *Camera) Info() Info {
	info := Info{
		Layout:       c.mode.Layout,
		NativeLayout: c.mode.Layout,
		Route:        c.ring.route,
		Codec:        c.mode.Codec,
		FPS:          c.mode.FPS,
		Live:         c.mode.Live,
		Frames:       uint64(c.mode.Frames),
		Triggered:    c.settings.isTriggered(),
		Remote:       c.settings.kind.traits.Remote,
		Stream:       network.HistoryOf(c.monitor()),
		Timeout:      c.watchdog.timeout,
	}
	if c.streamedBytes > 0 {
		info.Route = dmabuf.Copy
	}
	if c.decoder == nil {
		return info
	}

	decoded := c.decoder.Output()
	info.Route = decoded.Route
	info.Layout = decoded.Layout
	// The mode's matrix and range include the user's overrides.
	info.Layout.Matrix = c.mode.Layout.Matrix
	info.Layout.Range = c.mode.Layout.Range
	return info
}

// Slots returns the buffers that hold the pixels, for each value of [Frame.Slot]. The camera owns
// them, and they stay the same until it is closed.
func (c *Camera) Slots() [][]*framebuf.Buffer {
	if c.decoder != nil {
		return c.decoder.Output().Slots
	}

	slots := make([][]*framebuf.Buffer, len(c.ring.frames))
	for i, frame := range c.ring.frames {
		slots[i] = frame.deviceBuffers
	}
	return slots
}

// Close stops the camera and frees its buffers. No frame may be in use.
func (c *Camera) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.closed {
		return nil
	}
	c.closed = true
	c.stream = nil
	if c.drainTimer != nil {
		c.drainTimer.Stop()
	}
	c.watcher.Stop()

	// Only closing the device is sure to end its writes to the buffers, so that comes first.
	err := c.dev.Close()
	if c.ring != nil {
		err = errors.Join(err, c.ring.pool.Close())
	}
	if c.decoder != nil {
		err = errors.Join(err, c.decoder.Close())
	}
	return err
}

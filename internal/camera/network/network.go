// Package network makes a network camera the source of a virtual camera.
//
// Start with [Open]. A frame takes this way:
//
//   - Package rtsp receives it, and puts it into a queue of package coded.
//   - reader.go takes it from there, and counts the frames that cannot be used.
//   - An MJPEG frame goes into the ring as it is, and is decoded like a webcam's. For H.264 and HEVC, series.go
//     picks the frames that can be decoded. gpu.go gives them to package nvdec, or video.go to package ffdecode.
//     The decoded frame goes into the ring.
//
// clock.go gives each frame its capture time. Sinks that store H.264 as it is take it from [HistoryOf].
package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/ffdecode"
	"github.com/zerocam/zerocam/internal/camera/network/rtsp"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Options says how to open a camera.
type Options struct {
	rtsp.Options
	// FirstFrameTimeout limits the wait for the first key frame.
	FirstFrameTimeout time.Duration
	Log               *zap.Logger
}

// camera implements [source.Source].
type camera struct {
	options Options
	session *rtsp.Session
	first   *coded.Unit // the first key frame
	// gpuDecoder is nil unless NVDEC decodes the stream.
	gpuDecoder *nvdec.Decoder
}

// Open starts a camera's stream, and waits for the first key frame, which describes the frames. The context
// ends only that wait.
func Open(ctx context.Context, options Options) (source.Source, error) {
	session, err := rtsp.Play(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	c := &camera{options: options, session: session}
	if err := c.waitForKeyFrame(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *camera) waitForKeyFrame(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, c.options.FirstFrameTimeout)
	defer cancel()

	var damage error
	for {
		unit, err := c.session.Units.Take(limited)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return fmt.Errorf("%s sent no good frame for %s: %s",
				c.options.Address, c.options.FirstFrameTimeout, c.explainNoKeyFrame(damage))
		}
		if err != nil {
			return err
		}

		if unit.CanBegin() {
			first := *unit
			c.first = &first
			c.session.Units.PutBack(unit)
			return nil
		}
		damage = unit.Damage
	}
}

// explainNoKeyFrame returns the cause and the remedy for a stream that gives the decoder nothing. damage is
// that of a recent frame, or nil.
func (c *camera) explainNoKeyFrame(damage error) string {
	switch {
	case c.session.IsSilent():
		return c.options.ExplainNoPackets()
	case damage != nil && c.options.UDP:
		return fmt.Sprintf("frames are damaged (%v); try transport: tcp", damage)
	case damage != nil:
		return fmt.Sprintf("frames are damaged (%v); check the network, or lower the camera's bit rate", damage)
	default:
		return "no key frame comes; shorten the key frame interval in the camera, or raise timeout"
	}
}

// Configure only compares the request with the stream, because RTSP cannot ask for a mode.
func (c *camera) Configure(request device.Request) (source.Reader, source.Clip, error) {
	layout, err := c.layoutFor(request)
	if err != nil {
		return nil, source.Clip{}, usererr.Inputf("%s: %w", c.options.Address, err)
	}

	if err := c.tryNVDEC(request.GPUDecoding); err != nil {
		return nil, source.Clip{}, fmt.Errorf("%s: %w", c.options.Address, err)
	}

	r := &reader{camera: c, history: coded.NewHistory(c.session.Codec, c.first)}
	switch {
	case c.session.Codec == coded.MJPEG:
		r.frames = &jpegFrames{reader: r, maxBytes: pixfmt.BufferSizes(layout)[0]}
	case c.gpuDecoder != nil:
		r.frames = &gpuFrames{reader: r, decoder: c.gpuDecoder}
		layout = c.gpuDecoder.Layout()
	default:
		r.frames, err = newVideoFrames(r, layout)
		if err != nil {
			return nil, source.Clip{}, usererr.Inputf("%s sends %s, but %w", c.options.Address, c.session.Codec, err)
		}
	}

	clip := source.Clip{
		Layout:  layout,
		FPS:     c.first.FPS,
		Live:    true,
		Monitor: r,
		OnGPU:   c.gpuDecoder != nil,
	}
	return r, clip, nil
}

// tryNVDEC sets c.gpuDecoder, unless the stream is to be decoded in another way.
func (c *camera) tryNVDEC(decoding device.GPUDecoding) error {
	if !decoding.Allowed || c.session.Codec == coded.MJPEG || c.gpuDecoder != nil {
		return nil
	}

	var err error
	options := nvdec.Options{Codec: c.session.Codec, GPU: decoding.GPU, Block: decoding.Block}
	c.gpuDecoder, err = nvdec.Open(options, c.first)
	if err != nil {
		return source.FallBackToFFmpeg(err, decoding, c.options.Log)
	}
	return nil
}

func (c *camera) layoutFor(request device.Request) (pixfmt.Layout, error) {
	picture := c.first.Picture
	width := cmp.Or(request.Width, picture.Width)
	height := cmp.Or(request.Height, picture.Height)
	if width != picture.Width || height != picture.Height {
		return pixfmt.Layout{}, fmt.Errorf("its frames are %dx%d, not %dx%d; set the size in the camera itself, "+
			"or leave out width and height", picture.Width, picture.Height, width, height)
	}

	format := ffdecode.Format
	if c.session.Codec == coded.MJPEG {
		format = pixfmt.MJPEG
	}
	layout, err := pixfmt.NewLayout(format, width, height)
	if err != nil {
		return pixfmt.Layout{}, err
	}
	layout.Matrix = picture.Matrix
	layout.Range = picture.Range
	return layout, nil
}

// Close ends the session, and frees any decoder on the GPU.
func (c *camera) Close() error {
	c.session.Close()
	return c.gpuDecoder.Close()
}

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
	// ctx is that of Open. It ends the waits of Configure.
	ctx context.Context
}

// Open starts a camera's stream, and waits for the first key frame, which describes the frames. The context
// ends only that wait, and any in the source's Configure.
func Open(ctx context.Context, options Options) (source.Source, error) {
	session, err := rtsp.Play(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	c := &camera{options: options, session: session, ctx: ctx}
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
	nvdecErr := c.openNVDEC(request.GPUDecoding)
	if nvdecErr != nil && c.ctx.Err() != nil {
		return nil, source.Clip{}, c.ctx.Err()
	}
	if nvdecErr != nil {
		if err := source.FallBackToFFmpeg(nvdecErr, request.GPUDecoding, c.options.Log); err != nil {
			return nil, source.Clip{}, fmt.Errorf("%s: %w", c.options.Address, err)
		}
	}
	layout, err := c.layoutFor(request)
	if err != nil {
		return nil, source.Clip{}, usererr.Inputf("%s: %w", c.options.Address, err)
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
			return nil, source.Clip{}, c.explainNoDecoder(err, nvdecErr)
		}
	}

	clip := source.Clip{
		Layout:  layout,
		FPS:     c.first.FPS,
		Live:    true,
		Monitor: r,
		OnGPU:   c.gpuDecoder != nil,
	}
	if c.session.Codec != coded.MJPEG {
		clip.Codec = string(c.session.Codec)
	}
	return r, clip, nil
}

// openNVDEC sets c.gpuDecoder, or returns why NVDEC cannot be used. It does nothing unless NVDEC is wanted.
func (c *camera) openNVDEC(decoding device.GPUDecoding) error {
	if !decoding.Allowed || c.session.Codec == coded.MJPEG || c.gpuDecoder != nil {
		return nil
	}

	var err error
	options := nvdec.Options{Codec: c.session.Codec, GPU: decoding.GPU, Block: decoding.Block}
	c.gpuDecoder, err = nvdec.Open(options, c.first)
	if !errors.Is(err, nvdec.ErrDamaged) {
		return err
	}

	// One bad key frame must not leave the camera to the CPU for as long as it runs. It is still in the queue.
	if _, err := c.session.Units.Take(c.ctx); err != nil {
		return err
	}
	if err := c.waitForKeyFrame(c.ctx); err != nil {
		return err
	}
	c.gpuDecoder, err = nvdec.Open(options, c.first)
	return err
}

// explainNoDecoder returns bad input, unless NVDEC may work at the next try.
func (c *camera) explainNoDecoder(ffmpegErr, nvdecErr error) error {
	err := fmt.Errorf("%s sends %s, but %w", c.options.Address, c.session.Codec, ffmpegErr)
	if nvdecErr != nil && !nvdec.IsUnavailable(nvdecErr) {
		return fmt.Errorf("%w; NVDEC has failed too: %w", err, nvdecErr)
	}
	return usererr.Input(err)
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

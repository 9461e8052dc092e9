package camera

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/camera/mjpeg"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/usererr"
)

// decoders is the table of decoders, by the compressed format that each takes. To add one,
// implement [decoder.Decoder] in a new folder and list it here.
var decoders = map[pixfmt.Format]decoder.NewFunc{
	pixfmt.MJPEG: mjpeg.New,
	pixfmt.JPEG:  mjpeg.New,
}

// decoderRoutes lists the routes that mean something to a decoder.
var decoderRoutes = []dmabuf.Route{dmabuf.Auto, dmabuf.CPU, dmabuf.Copy}

// maxCorruptAtStart limits the search for a first good frame. In a file that loops, that search
// could otherwise go on forever.
const maxCorruptAtStart = 1000

// openDecoder builds the ring and the decoder for a source of compressed frames. It has to stream
// for a moment, because only a frame tells how the colour is sampled.
func (c *Camera) openDecoder(ctx context.Context) error {
	s := c.settings
	newDecoder, found := decoders[c.mode.Layout.Format]
	if !found {
		return usererr.Inputf("there is no decoder for the format %s", c.mode.Layout.Format)
	}
	if !slices.Contains(decoderRoutes, s.Memory) {
		c.log.Warn("compressed frames reach the GPU through their decoder, not on the route asked for",
			zap.String("memory", string(s.Memory)))
	}

	// Every decoder reads the compressed bytes on the CPU, so the GPU needs no access to the ring.
	if err := c.buildRing(dmabuf.CPU); err != nil {
		return s.deviceError(err)
	}

	c.setPaced(false)
	defer c.setPaced(true)
	if err := c.start(keepEveryFrame); err != nil {
		return errors.Join(err, c.stop())
	}
	frame, err := c.createDecoder(ctx, newDecoder)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		err = frame.endLease()
	}
	isUnrepeatable := s.isTriggered() || (s.kind.traits.Streamed && !c.mode.Live)
	if err == nil && isUnrepeatable {
		// No frame may be lost, so the stream goes on, and Next returns this frame first.
		c.keptFrame = frame
		return nil
	}
	return errors.Join(err, c.stop())
}

// createDecoder sets c.decoder from the first frame that is not corrupt, and returns that frame.
func (c *Camera) createDecoder(ctx context.Context, newDecoder decoder.NewFunc) (*Frame, error) {
	options := decoder.Options{
		Route:      c.settings.Memory,
		GPU:        c.settings.GPU,
		Block:      c.settings.Wait == Block,
		RequireGPU: c.settings.RequireZeroCopy,
		Slots:      len(c.ring.frames),
		Log:        c.log,
	}

	var lastErr error
	tries := 0
	frame, err := c.nextDecoded(ctx, func(frame *Frame) error {
		tries++
		if tries > maxCorruptAtStart && !c.settings.kind.traits.hasTimeout() {
			return io.EOF
		}
		c.decoder, lastErr = newDecoder(frame.writtenBytes(), options)
		return lastErr
	})
	if errors.Is(err, io.EOF) {
		noFrame := errors.New("the source has no frame that can be decoded")
		return nil, usererr.Input(errors.Join(noFrame, lastErr))
	}
	return frame, err
}

// nextDecoded returns the next frame that decode accepts. It drops and counts the corrupt ones.
func (c *Camera) nextDecoded(ctx context.Context, decode func(*Frame) error) (*Frame, error) {
	began := time.Now()
	for {
		frame, err := c.nextFromDevice(ctx)
		if err != nil {
			return nil, err
		}

		err = decode(frame)
		if err == nil {
			c.watchdog.noteGoodFrame()
			return frame, nil
		}
		if !errors.Is(err, decoder.ErrCorrupt) {
			c.mu.Lock()
			c.stream.countFailed(frame)
			c.mu.Unlock()
			return nil, errors.Join(fmt.Errorf("stage decode: %w", err), frame.Release())
		}

		if !c.warnedOfCorruption {
			c.warnedOfCorruption = true
			c.log.Warn("dropping frames that cannot be decoded", zap.Error(err))
		}
		c.countCorrupt(frame)
		c.watchdog.decodeErr = err
		if err := errors.Join(frame.Release(), c.checkSilence(began)); err != nil {
			return nil, err
		}
	}
}

// decode decodes a leased frame, and points its Buffers at the result.
func (c *Camera) decode(frame *Frame) error {
	began := time.Now()
	decoded, err := c.decoder.Decode(frame.Slot, frame.writtenBytes())
	if err != nil {
		return err
	}

	frame.DecodeTime = time.Since(began)
	frame.Coded = decoded.Coded
	frame.Copied = decoded.Copied
	frame.Buffers = c.decoder.Output().Slots[frame.Slot]
	return nil
}

// DeferChroma tells the decoder that most frames are needed only for their luma. From then on, the owner
// must call [Frame.CompleteChroma] before it reads more of a frame.
func (c *Camera) DeferChroma() {
	if deferrer, ok := c.decoder.(decoder.ChromaDeferrer); ok {
		deferrer.DeferChroma()
	}
}

// CompleteChroma decodes what [Camera.DeferChroma] has left out of the frame, which must be the last that
// Next has returned.
func (f *Frame) CompleteChroma() error {
	if f.camera == nil {
		return nil
	}
	deferrer, ok := f.camera.decoder.(decoder.ChromaDeferrer)
	if !ok {
		return nil
	}
	if err := deferrer.CompleteChroma(); err != nil {
		return fmt.Errorf("stage decode: %w", err)
	}
	return nil
}

// countCorrupt adds a frame that cannot be decoded, and the losses that it would have reported, to
// the losses of the next frame.
func (c *Camera) countCorrupt(frame *Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()

	lost := &c.stream.lost
	if c.stream.pending != nil {
		lost = &c.stream.pending.Lost
	}
	lost.Add(frame.Lost)
	lost.Corrupt++
}

// writtenBytes returns no more of a compressed frame than the driver wrote. What an earlier frame
// left in the buffer would make a frame that was cut short look whole.
func (f *Frame) writtenBytes() []byte {
	data := f.deviceBuffers[0].Bytes()
	if f.bytesUsed > 0 && f.bytesUsed < len(data) {
		return data[:f.bytesUsed]
	}
	return data
}

package source

import (
	"context"
	"errors"
	"io"

	"github.com/zerocam/zerocam/vision"
)

// PlayOptions says how a [Player] plays its source.
type PlayOptions struct {
	// FPS replaces the source's own timestamps and rate, unless it is 0.
	FPS float64
	// Loop starts the source again whenever it ends, unless it has no frames at all.
	Loop bool
}

// Frame describes one frame of a [Player].
type Frame struct {
	Stamp
	// Playback is filled in for every kind of source, except for FromFile.
	Playback vision.Playback
}

// Player takes the frames of a [Reader], gives each its time, and loops. Its methods are used as
// those of a Reader are.
type Player struct {
	reader  Reader
	clip    Clip
	options PlayOptions

	// ctx is the context of the caller's Rewind. The rewinds of a loop use it too.
	ctx        context.Context
	timeline   timeline // at the latest frame that was taken
	firstFrame int64    // the frames before this one are passed over
}

// NewPlayer returns a Player for what [Source.Configure] has returned.
func NewPlayer(reader Reader, clip Clip, options PlayOptions) *Player {
	return &Player{reader: reader, clip: clip, options: options}
}

// Rewind goes to the frame with the given number. The frames before it are passed over by the next
// call that needs a frame, so Rewind itself does not wait for them.
func (p *Player) Rewind(ctx context.Context, firstFrame int64) error {
	p.ctx = ctx
	p.timeline = newTimeline(p.clip, p.options.FPS)
	p.firstFrame = firstFrame
	return p.reader.Rewind(ctx)
}

// Peek describes the next frame without taking it. A [Painter] finds its end only in Read.
func (p *Player) Peek() (Frame, error) {
	frame, _, err := p.visit(func() error { return nil })
	return frame, err
}

// Read fills buffers with the next frame. The Frame is valid with [ErrCorrupt] too.
func (p *Player) Read(buffers [][]byte) (Frame, error) {
	return p.take(func() error { return p.reader.Read(buffers) })
}

// ReadToGPU takes the place of Read if the clip has OnGPU set.
func (p *Player) ReadToGPU(address uint64) (Frame, error) {
	return p.take(func() error { return p.reader.(GPUReader).ReadToGPU(address) })
}

// Skip passes over the next frame.
func (p *Player) Skip() (Frame, error) {
	return p.take(p.reader.Skip)
}

// Stop ends any process that the source has started.
func (p *Player) Stop() {
	p.reader.Stop()
}

func (p *Player) take(step func() error) (Frame, error) {
	frame, next, err := p.visit(step)
	if err == nil || errors.Is(err, ErrCorrupt) {
		p.timeline = next
	}
	return frame, err
}

// visit describes the next frame and calls step on it. At the end of a source that loops, it does so
// with the first frame. It also returns the timeline as it is after that frame.
func (p *Player) visit(step func() error) (Frame, timeline, error) {
	frame, next, err := p.visitInThisPass(step)
	if !p.options.Loop || !errors.Is(err, io.EOF) {
		return frame, next, err
	}

	if err := p.reader.Rewind(p.ctx); err != nil {
		return Frame{}, timeline{}, err
	}
	p.timeline.restart()
	p.firstFrame = 0
	return p.visitInThisPass(step)
}

func (p *Player) visitInThisPass(step func() error) (Frame, timeline, error) {
	if err := p.skipToFirstFrame(); err != nil {
		return Frame{}, timeline{}, err
	}
	stamp, err := p.reader.Peek()
	if err != nil {
		return Frame{}, timeline{}, err
	}

	next := p.timeline
	next.advance(stamp)
	return Frame{Stamp: stamp, Playback: next.playback}, next, step()
}

func (p *Player) skipToFirstFrame() error {
	for p.timeline.passFrames < p.firstFrame {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		stamp, err := p.reader.Peek()
		if err != nil {
			return err
		}
		if err := p.reader.Skip(); err != nil {
			return err
		}
		p.timeline.advance(stamp)
	}
	return nil
}

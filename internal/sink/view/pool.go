package view

import (
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/h264"
	"github.com/zerocam/zerocam/internal/sys/ffi"
	"github.com/zerocam/zerocam/internal/sys/memory"
)

// rgbBytes is the size of a pixel in every view but the native one.
const rgbBytes = 3

// Pool keeps the images of one view of one camera, so that their memory is used again. It grows on
// demand; package fanout limits how many images each sink may hold.
//
// Only the camera's goroutine calls its methods. Any goroutine may release an image to it.
type Pool struct {
	renderer *Renderer
	spec     Spec
	readback *program.Readback // nil until the first image is allocated
	encoder  *h264.Encoder     // nil unless the readback has one
	current  *Image            // that of the present frame, or nil if none was requested

	mu     sync.Mutex
	idle   []*Image
	unused bool // no sink wants the view, so images that come back are freed
}

// UnscaledBytes returns the size that an image of the view has as RGB, before any scaling.
func (p *Pool) UnscaledBytes() int {
	if p.spec.Kind == Remapped {
		width, height := p.renderer.program.Size()
		return rgbBytes * width * height
	}
	layout := p.renderer.info.Layout
	return rgbBytes * layout.Width * layout.Height
}

// Request asks for this view of the present frame. The image is still to be filled. The caller
// releases it.
func (p *Pool) Request() *Image {
	if p.current == nil {
		p.current = p.take()
		p.current.filled = false
		p.current.filling.Add(1)
		p.current.references.Store(1) // the renderer's own, until EndFrame
	}
	p.current.references.Add(1)
	return p.current
}

// Preallocate makes sure that count images are idle and have their memory.
func (p *Pool) Preallocate(count int) error {
	for range count {
		// Each image stays out of the pool until the end, so that the next is another one.
		image := p.take()
		defer p.put(image)

		if err := p.allocate(image); err != nil {
			return err
		}
	}
	return nil
}

// holdsCodedFrames reports whether the view is a camera's compressed frames. Those are on the host
// already, and need only be copied.
func (p *Pool) holdsCodedFrames() bool {
	info := &p.renderer.info
	return p.spec.Kind == Native && info.NativeLayout != info.Layout
}

// allocate gives an image its memory, unless it has that from an earlier frame.
func (p *Pool) allocate(image *Image) error {
	if image.Buffers != nil {
		return nil
	}
	r := p.renderer
	if p.holdsCodedFrames() {
		// The buffer grows with the frames that are copied into it.
		image.Layout = r.info.NativeLayout.Public()
		image.Buffers = make([][]byte, 1)
		return nil
	}

	if p.readback == nil {
		readback, err := p.spec.newReadback(r.program, r.onGPU, p.videoStages()...)
		if err != nil {
			return err
		}
		// Beside the image, a sink needs room to draw on a copy of it and to convert that.
		const copies = 3
		if err := memory.Check(copies * readback.Size()); err != nil {
			return fmt.Errorf("an image for the sinks: %w", err)
		}
		p.readback = readback
	}
	pixels, err := r.program.NewPixels(p.readback.Size(), p.spec.SharedMemory)
	if err != nil {
		return err
	}

	image.pixels = pixels
	image.Layout = p.readback.Layout.Public()
	rest := pixels.Bytes
	for _, size := range p.readback.Sizes {
		image.Buffers = append(image.Buffers, rest[:size])
		rest = rest[size:]
	}
	for _, attached := range p.readback.Tensors {
		tensor := attached.Tensor.Tensor
		tensor.Data = ffi.View[float32](pixels.Bytes[attached.Offset:][:attached.Bytes()])
		image.Tensors = append(image.Tensors, tensor)
	}
	return nil
}

// take returns an idle image, or a new one that has no memory yet.
func (p *Pool) take() *Image {
	p.mu.Lock()
	defer p.mu.Unlock()

	if len(p.idle) == 0 {
		return &Image{pool: p}
	}
	last := len(p.idle) - 1
	image := p.idle[last]
	p.idle = p.idle[:last]
	return image
}

// put takes back an image that nobody uses any more.
func (p *Pool) put(image *Image) {
	p.mu.Lock()
	keep := !p.unused && !image.retired.Load()
	if keep {
		p.idle = append(p.idle, image)
	}
	p.mu.Unlock()

	if keep {
		return
	}
	if err := image.free(); err != nil {
		p.renderer.log.Error("an image could not be freed", zap.Error(err))
	}
}

// markUsed keeps the pool from being given to another view, until [Renderer.KeepOnly] says that it is unused.
func (p *Pool) markUsed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unused = false
}

// setInUse with false frees the idle images. The readback stays, in case a sink wants the view
// again, because only closing the program frees that.
func (p *Pool) setInUse(inUse bool) error {
	var toFree []*Image
	p.mu.Lock()
	p.unused = !inUse
	if p.unused {
		toFree = p.idle
		p.idle = nil
	}
	p.mu.Unlock()

	var errs []error
	for _, image := range toFree {
		errs = append(errs, image.free())
	}
	return errors.Join(errs...)
}

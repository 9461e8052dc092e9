package pipeline

import (
	"errors"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

// View says which pixels a sink of images gets.
//
// Bringing back the remapped image at full size is part of the frame's latency.
// Any other view, and any for [Output.OnDetection], is made after the frame's
// results have gone on their way.
type View struct {
	Kind ViewKind
	// MaxSide scales the image down on the backend, so that neither side is
	// longer. 0 keeps its size.
	MaxSide int
	// Loans is how many of one camera's images the sink may have on loan at once.
	// If it is above 0, the images lie in shared memory; see [Image.Borrow].
	Loans int
}

// ViewKind is the point of the pipeline at which pixels are taken.
type ViewKind int

// The kinds of view.
const (
	// Remapped fills [Result.Image] with what the last stage leaves.
	Remapped ViewKind = iota
	// Raw fills [Result.Image] with what the camera saw.
	Raw
	// Native fills [Result.Frame] with the camera's own bytes.
	Native
)

func (v View) check() error {
	switch {
	case v.Kind < Remapped || v.Kind > Native || v.MaxSide < 0 || v.Loans < 0:
		return errors.New("its view is not valid")
	case v.Kind == Native && v != View{Kind: Native}:
		return errors.New("a native view can be neither scaled nor borrowed")
	}
	return nil
}

// Image is a picture with the bytes R, G, B per pixel.
type Image struct {
	Pix           []byte // nil if there is no image
	Width, Height int
	Stride        int // bytes from one row to the next

	lender *claim
}

// Frame is a copy of a camera's buffers.
type Frame struct {
	Layout  vision.Layout
	Buffers [][]byte // nil if there is no frame
}

// readback has a program make the view.
func (v View) readback(p *program.Program, backend Backend) (*program.Readback, error) {
	from := p.Input()
	switch v.Kind {
	case Native:
		return p.NewReadback(from)
	case Remapped:
		from = p.Output()
	case Raw:
	}
	sizes := v.steps(from.Layout.Width, from.Layout.Height, backend)
	if len(sizes) == 0 && from.Buffers[0] == p.Input().Buffers[0] {
		sizes = []kernels.RemapOptions{{}} // only to convert
	}
	stages := make([]kernels.Stage, len(sizes))
	for i, size := range sizes {
		var err error
		if stages[i], err = kernels.Remap(size); err != nil {
			return nil, err
		}
	}
	return p.NewReadback(from, stages...)
}

// steps lists the sizes on the way down to MaxSide. Halving first averages all
// pixels where one long step would skip most, but only a GPU has time for it.
func (v View) steps(width, height int, backend Backend) (sizes []kernels.RemapOptions) {
	longest := max(width, height)
	for side := longest; v.MaxSide > 0 && side > v.MaxSide; {
		if side = max(side/2, v.MaxSide); backend == CPU {
			side = v.MaxSide
		}
		scale := func(n int) int { return max((n*side+longest/2)/longest, 1) }
		sizes = append(sizes, kernels.RemapOptions{Width: scale(width), Height: scale(height)})
	}
	return sizes
}

// Package view makes the images that sinks ask for, and keeps their memory.
//
// No sink ever holds a buffer of the camera's ring. It gets an [Image] on the host, which it shares
// with the other sinks that want the same view of that frame. A sink can also get a [GPUImage], which it
// shares with none. Start reading at [Renderer].
package view

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
)

// Kind is the point of the pipeline at which pixels are taken.
type Kind int

// The kinds of view.
const (
	// Remapped is what the last stage leaves, as RGB.
	Remapped Kind = iota
	// Raw is what the camera saw, as RGB.
	Raw
	// Native is the camera's own bytes.
	Native
)

// Spec describes a view. Sinks with equal specs share their images.
type Spec struct {
	Kind Kind
	// MaxSide scales the image down so that neither side is longer. 0 keeps its size.
	MaxSide int
	// SharedMemory puts the images in memory that another process can map.
	SharedMemory bool
	// Maps draws the stages' maps on the image, and Tensors puts their tensors behind it.
	Maps    bool
	Tensors bool
	// Video takes effect only if the backend is a GPU.
	Video Video
	// Blurred says whether the view may show what a camera hides.
	Blurred BlurPolicy
}

// newReadback prepares the work that makes the view on the backend and brings it to the host. That work ends
// with the given stages.
func (s Spec) newReadback(p *program.Program, onGPU bool, last ...program.Stage) (*program.Readback, error) {
	if s.Kind == Native {
		return p.NewReadback(p.Input())
	}

	from := p.Input()
	if s.Kind == Remapped {
		from = p.Output()
	}
	steps := s.scalingSteps(from.Layout.Width, from.Layout.Height, onGPU)
	inCameraFormat := from.Buffers[0] == p.Input().Buffers[0]
	if len(steps) == 0 && (inCameraFormat || from.Layout.Format != pixfmt.RGB24 || s.Maps) {
		// A remap with no options only converts to RGB. It also gives the maps a copy to be drawn on.
		steps = []kernels.RemapOptions{{}}
	}

	var stages []kernels.Stage
	for _, step := range steps {
		stage, err := kernels.Remap(step)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage)
	}
	if s.Maps {
		stages = append(stages, p.Painters()...)
	}
	stages = append(stages, last...)

	readback, err := p.NewReadback(from, stages...)
	if err == nil && s.Tensors {
		p.AttachTensors(readback)
	}
	return readback, err
}

// within returns the spec without the wishes that make no difference for a program, so that more sinks share
// their images.
func (s Spec) within(p *program.Program) Spec {
	s.Maps = s.Maps && s.Kind == Remapped && len(p.Painters()) > 0
	s.Tensors = s.Tensors && s.Kind == Remapped && p.HasTensors()
	return s
}

// scalingSteps lists the sizes on the way down to MaxSide. Halving again and again averages all the
// pixels, where one long step would skip most of them. Only a GPU has the time for that.
func (s Spec) scalingSteps(width, height int, onGPU bool) []kernels.RemapOptions {
	if s.MaxSide == 0 {
		return nil
	}

	var steps []kernels.RemapOptions
	longest := max(width, height)
	side := longest
	for side > s.MaxSide {
		if onGPU {
			side = max(side/2, s.MaxSide)
		} else {
			side = s.MaxSide
		}
		steps = append(steps, kernels.RemapOptions{
			Width:  scale(width, side, longest),
			Height: scale(height, side, longest),
		})
	}
	return steps
}

// scale multiplies a length by a fraction. It rounds to the nearest pixel, but never to 0.
func scale(length, numerator, denominator int) int {
	return max((length*numerator+denominator/2)/denominator, 1)
}

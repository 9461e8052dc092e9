package program

import "github.com/zerocam/zerocam/internal/lens"

// Origin says how an image was sampled from another, so that a later stage can
// sample that one in its place, and interpolate only once.
type Origin struct {
	Image   Image
	Map     lens.Map // nil for a plain resize
	Nearest bool
}

// SetOrigin describes the image that the stage leaves.
func (b *Builder) SetOrigin(origin *Origin) { b.image.Origin = origin }

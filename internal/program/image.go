package program

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/vision"
)

// Image is a frame's pixels at some point of a program.
type Image struct {
	Layout  pixfmt.Layout
	Buffers []*Buffer
	// Intrinsics is nil if the image's pinhole model is unknown.
	Intrinsics *vision.Intrinsics
	// Tuning holds the gains that kernels have measured on a raw sensor's frames, such as its white
	// balance. It is nil if nothing is measured.
	Tuning *Buffer
	// Origin is nil unless a remap made the image.
	Origin *Origin
	// EncodedBytes is 0 unless the image is the output of a video encoder, which only a readback may have. It is then
	// the size of the one buffer, and Layout describes the encoder's input.
	EncodedBytes int
	// paintedOver is nil unless the image is another one with some pixels replaced.
	paintedOver *Image
}

// Placement is like the field Origin, for a caller that asks only where the pixels have come from. It looks
// past stages that replace pixels and move none, so the result must not be sampled.
func (i Image) Placement() *Origin {
	if i.paintedOver != nil {
		return i.paintedOver.Placement()
	}
	return i.Origin
}

// OutputOver is like [Builder.Output], for an image that is another one with some pixels replaced.
func (b *Builder) OutputOver(original Image) Image {
	b.Output(original.Layout.Width, original.Layout.Height)
	b.image.Intrinsics = original.Intrinsics
	b.image.paintedOver = &original
	return b.image
}

// Origin says how an image was sampled from another one. A later stage can sample that other image
// instead, so that pixels are interpolated only once.
type Origin struct {
	Image Image
	// Map is nil for a plain resize.
	Map     lens.Map
	Nearest bool
}

// SetOrigin sets the origin of the image that the stage leaves.
func (b *Builder) SetOrigin(origin *Origin) {
	b.image.Origin = origin
}

// SetIntrinsics sets the intrinsics of the image that the stage leaves. nil means that they are
// unknown, as they are after [Builder.Output].
func (b *Builder) SetIntrinsics(intrinsics *vision.Intrinsics) {
	b.image.Intrinsics = intrinsics
}

package program

import "github.com/zerocam/zerocam/vision"

// SetIntrinsics describes the image that the stage leaves. Nil means unknown,
// which is also what [Builder.Output] assumes.
func (b *Builder) SetIntrinsics(intrinsics *vision.Intrinsics) { b.image.Intrinsics = intrinsics }

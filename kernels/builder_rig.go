package kernels

import "github.com/zerocam/zerocam/vision"

// The methods in this file are for a stage of a rig. Each makes any other stage fail.

// RigCameras returns the names of the rig's cameras. The other methods take an index into that list.
func (b *Builder) RigCameras() []string {
	return b.ports.RigCameras()
}

// RigCamera is like [Builder.Camera], for one of the rig's cameras.
func (b *Builder) RigCamera(index int) (vision.Layout, []*Buffer) {
	return b.ports.RigImage(index).Layout.Public(), planesOf(b.ports.RigCamera(index))
}

// RigInput returns the frame of one of the rig's cameras as RGB, whatever the earlier stages have done. It
// records a conversion if that is needed. The stage must not write to the image.
func (b *Builder) RigInput(index int) Image {
	return newImage(b.ports.RigInput(index))
}

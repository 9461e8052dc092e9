package view

import "github.com/zerocam/zerocam/internal/camera/network/coded"

// VideoSink is a sink of images that keeps the video around each event.
//
// Unlike other sinks of images, it is given every event, even if that event's frame was dropped, and so also
// results that have only events. Its images are always made after the result has gone on its way.
type VideoSink interface {
	// Video returns the same each time. If a result has a Frame, that is what the GPU has made of its image, and its
	// Image has only a size. Unless the step is LeftAsRGB, a camera's own H.264 will also do in place of its images.
	Video() Video
	// ReceiveStream is called before each Write. If the stream is not nil, the result has no image.
	ReceiveStream(*coded.History)
	// OnLostEvents is called before the first Write. The sink then calls report, from any goroutine, with the number
	// of events of which it could save no video.
	OnLostEvents(report func(count int))
}

// Stream returns the camera's compressed frames if they show the same as a view. Otherwise it returns nil, as it
// always does for a camera that hides pixels.
func (r *Renderer) Stream(spec Spec) *coded.History {
	input := r.program.Input()
	isAltered := spec.Kind == Remapped && r.program.Output().Buffers[0] != input.Buffers[0]
	isScaled := spec.MaxSide > 0 && spec.MaxSide < max(input.Layout.Width, input.Layout.Height)
	if r.program.HidesPixels() || isAltered || isScaled {
		return nil
	}
	return r.info.Stream
}

// SetStreamInUse says whether any sink takes the camera's compressed frames.
func (r *Renderer) SetStreamInUse(inUse bool) {
	r.info.Stream.SetInUse(inUse)
}

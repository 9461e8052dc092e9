package view

import "github.com/zerocam/zerocam/internal/camera/network/coded"

// VideoSink is a sink of images that keeps the video around each event.
//
// Unlike other sinks of images, it is given every event, even if that event's frame was dropped, and so also
// results that have only events. Its images are always made after the result has gone on its way.
type VideoSink interface {
	// TakesStreams reports whether a camera's own H.264 will do in place of its images. The answer must not change.
	// Such a sink needs no RGB either. If a result has a Frame, that is its image as a video encoder takes it, and
	// its Image has only a size.
	TakesStreams() bool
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

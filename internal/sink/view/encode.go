package view

import (
	"time"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/h264"
	"github.com/zerocam/zerocam/internal/stage/yuv"
	"github.com/zerocam/zerocam/internal/sys/clock"
)

// VideoStep says how far a GPU takes an image on its way into a video.
type VideoStep int

const (
	// LeftAsRGB is for an image that is drawn on, or goes into no video.
	LeftAsRGB VideoStep = iota
	// Converted gives the image pixfmt.NewEncoderLayout.
	Converted
	// Quantised gives an h264enc.Frame. Each such image depends on the pool's previous one, except for key frames.
	Quantised
)

// Video describes a GPU's share in making a video.
type Video struct {
	Step VideoStep
	// Kbps is the bit rate of quantised frames. 0 keeps their quality constant.
	Kbps int
}

// videoStages returns the stages that take the pool's RGB image as far as its spec says.
func (p *Pool) videoStages() []program.Stage {
	switch p.spec.Video.Step {
	case Converted:
		return []program.Stage{yuv.Stage()}
	case Quantised:
		p.encoder = h264.NewEncoder(p.spec.Video.Kbps)
		if p.renderer.info.Live {
			p.encoder.Stagger()
		}
		return []program.Stage{yuv.Stage(), p.encoder.Stage()}
	default:
		return nil
	}
}

// yieldToOtherCameras lets their frames go ahead of this frame's video. It leaves the camera ample time before its
// next frame.
func (r *Renderer) yieldToOtherCameras(frame *camera.Frame) {
	const (
		longestWait   = 2 * time.Millisecond
		shareOfPeriod = 0.25
	)
	if !r.info.Live || r.info.FPS == 0 {
		return
	}

	usable := shareOfPeriod / r.info.FPS * float64(time.Second)
	program.YieldToFrames(min(frame.Dequeued+int64(usable), clock.Now()+int64(longestWait)))
}

func (s Spec) withBitRate(kbps int) Spec {
	s.Video.Kbps = kbps
	return s
}

func (p *Pool) setBitRate(kbps int) {
	p.spec.Video.Kbps = kbps
	if p.encoder != nil {
		p.encoder.SetBitRate(kbps)
	}
}

// Restart makes the next image depend on no earlier one, so that a new sink can begin with it.
func (p *Pool) Restart() {
	if p.encoder != nil {
		p.encoder.Restart()
	}
}

package mqtt

import (
	"bytes"

	"github.com/zerocam/zerocam/internal/sink/images"
	"github.com/zerocam/zerocam/pipeline"
)

// These keep a picture at about 100 kB.
const (
	pictureMaxSide = 1280
	pictureQuality = 75
)

// pictureSink publishes the picture of each camera's last event, over the connection of a [Sink].
//
// It is an output of its own, because a sink of images gets no other results than those that it has
// asked for. The pipeline owns it.
type pictureSink struct {
	topics   topics
	retained *retainedSet
	encoder  *images.Encoder
}

// Outputs returns the sink as a pipeline output. For Home Assistant, a second one follows it.
func (s *Sink) Outputs() []pipeline.Output {
	outputs := []pipeline.Output{{Sink: s, Cameras: s.options.Cameras}}
	if s.homeAssistant == nil {
		return outputs
	}

	encoding := images.Options{Format: images.JPEG, Quality: pictureQuality, Overlay: true}
	pictures := &pictureSink{
		topics:   s.topics,
		retained: s.retained,
		encoder:  images.NewEncoder(encoding, s.options.Log),
	}
	return append(outputs, pipeline.Output{
		Sink:    pictures,
		Cameras: s.options.Cameras,
		Pixels:  func(string, uint64) bool { return true },
		OnEvent: true,
		View:    pipeline.View{MaxSide: pictureMaxSide},
	})
}

func (p *pictureSink) Write(r *pipeline.Result) error {
	picture, err := p.encoder.Encode(r)
	if err != nil {
		return err
	}
	p.retained.put(&message{
		topic:     p.topics.picture(r.Camera),
		payload:   bytes.Clone(picture),
		isPicture: true,
	})
	return nil
}

func (p *pictureSink) Close() error {
	return p.encoder.Close()
}

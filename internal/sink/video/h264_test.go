package video

import (
	"slices"
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
)

func TestKeyFramesStayASecondApartWhenFramesAreDropped(t *testing.T) {
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	encoder, err := FindH264Encoder("libx264", 0)
	testenv.Must(t, err)

	var keyTimes []time.Duration
	stream := NewH264Stream(t.Context(), H264Options{
		Encoder: encoder,
		OnUnit: func(unit *coded.Unit) {
			if unit.IsKey {
				keyTimes = append(keyTimes, unit.Time.Round(time.Millisecond))
			}
		},
		OnLoss: func(frames int) {
			if frames > 0 {
				t.Errorf("%d frames are lost", frames)
			}
		},
	})

	black := pipeline.Image{Pix: make([]byte, 3*32*32), Width: 32, Height: 32, Stride: 3 * 32}
	for sequence := uint64(0); sequence <= 60; sequence += 10 {
		r := &pipeline.Result{Sequence: sequence, FPS: 30, Image: black}
		if _, fits := stream.Place(r); !fits {
			t.Errorf("frame %d needs a new stream", sequence)
		}
		testenv.Must(t, stream.Write(r))
	}
	testenv.Must(t, stream.Close())

	if want := []time.Duration{0, time.Second, 2 * time.Second}; !slices.Equal(keyTimes, want) {
		t.Errorf("the key frames are at %v, want %v", keyTimes, want)
	}
}

func TestQuantisedFramesNeverShareATime(t *testing.T) {
	const frames = 10
	var times []time.Duration
	stream := NewH264Stream(t.Context(), H264Options{
		Encoder: GPUEncoder(0),
		OnUnit:  func(unit *coded.Unit) { times = append(times, unit.Time) },
	})

	header := h264enc.Header{Width: 16, Height: 16}
	memory := make([]byte, header.FrameBytes())
	*h264enc.FrameIn(memory).Header = header

	// All frames are captured at once.
	for sequence := range uint64(frames) {
		r := &pipeline.Result{Sequence: sequence, FPS: 30, Live: true, Frame: pipeline.Frame{Buffers: [][]byte{memory}}}
		stream.Place(r)
		testenv.Must(t, stream.Write(r))
	}

	if !slices.IsSorted(times) || len(slices.Compact(slices.Clone(times))) != frames {
		t.Errorf("the frames are at %v", times)
	}
}

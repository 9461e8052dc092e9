package video

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/sink/view"
)

// clipTuning has more key frames, because a clip can begin only at one. Its encoder runs for each camera all the
// time, so it has the fastest preset, with the three tools that save most bits for their time. That takes half
// the CPU time of videoTuning, and this quality factor gives about the same picture.
var clipTuning = tuning{
	keyframeSeconds: 1,
	x264Speed:       []string{"-preset", "ultrafast", "-x264-params", "cabac=1:deblock=1:8x8dct=1"},
	x264Quality:     []string{"-crf", "26"},
}

// AutoEncoder names zerocam's own H.264 encoder, with libx264 for the images that no GPU can encode.
const AutoEncoder = "auto"

// GPUEncoder is [AutoEncoder] without libx264, for an [H264Stream] whose images all come quantised.
func GPUEncoder(kbps int) *Encoder {
	return &Encoder{kbps: kbps, tuning: clipTuning, prefersGPU: true}
}

// ShareOfGPU says what a GPU is to do with the images of an [H264Stream].
func (e *Encoder) ShareOfGPU() view.Video {
	if e.prefersGPU {
		return view.Video{Step: view.Quantised, Kbps: e.kbps}
	}
	return view.Video{Step: view.Converted}
}

// FindH264Encoder is [FindEncoder] for an [H264Stream]. It also takes the name [AutoEncoder].
func FindH264Encoder(name string, kbps int) (*Encoder, error) {
	prefersGPU := name == AutoEncoder
	if prefersGPU {
		name = "libx264"
	}

	encoder := &Encoder{name: name, kbps: kbps, tuning: clipTuning, prefersGPU: prefersGPU}
	available, err := encoder.findProgram()
	if err != nil {
		return nil, err
	}

	// Browsers cannot play the RGB variant.
	suitable := slices.DeleteFunc(available, func(other string) bool {
		return !strings.Contains(other, "264") || strings.HasSuffix(other, "rgb")
	})
	if !slices.Contains(suitable, name) {
		return nil, fmt.Errorf("%s has no H.264 encoder %.60q; name one of %q, or install an ffmpeg that has it",
			encoder.program, name, suitable)
	}
	return encoder, nil
}

package mjpeg_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// webcam returns a camera that sends some frames of the samples' size, each followed by zeros.
func webcam(frames ...[]byte) capture.Config {
	paint := func(n uint64, buffers [][]byte) error {
		if int(n) == len(frames) {
			return io.EOF
		}
		clear(buffers[0])
		copy(buffers[0], frames[n])
		return nil
	}
	return capture.Config{Width: 45, Height: 27, Format: "MJPG", Paint: paint}
}

func TestCUDAJPEGGivesLibjpegTurbosPixels(t *testing.T) {
	needTurbo(t)
	gpu.Both(t, func(t *testing.T) {
		for _, name := range []string{"420", "422", "422-tall", "444", "grey"} {
			source := file(t, sample(t, name))
			got, _ := withCUDAJPEG.play(t, source)
			want, _ := withTurbo.play(t, source)
			if got[0].Route != dmabuf.CUDAJPEG || !bytes.Equal(got[0].Image.Pix, want[0].Image.Pix) {
				t.Errorf("%s: the pixels of the route %s differ", name, got[0].Route)
			}
		}
	})
}

func TestCUDAJPEGDropsDamageWithinAFrame(t *testing.T) {
	clean := sample(t, "422")
	damaged := slices.Concat(clean[:len(clean)-90], clean[len(clean)-30:])
	junkAtEnd := slices.Concat(clean[:len(clean)-2], bytes.Repeat([]byte{7}, 99))

	gpu.Both(t, func(t *testing.T) {
		results, stats := withCUDAJPEG.play(t, webcam(damaged, clean, damaged, junkAtEnd))
		if len(results) != 2 || stats.Drops["corrupt"] != 2 || stats.Route != dmabuf.CUDAJPEG {
			t.Fatalf("%d results on the route %s, and %v", len(results), stats.Route, stats.Drops)
		}
		for _, r := range results {
			checkShows(t, r, clean, rounding)
		}
	})
}

func TestTheCPUTakesWhatCUDAJPEGCannot(t *testing.T) {
	baseline := sample(t, "420")
	progressive := sample(t, "progressive")

	gpu.Both(t, func(t *testing.T) {
		source := webcam(baseline, progressive, baseline)
		results, _ := withCUDAJPEG.play(t, source)
		if len(results) != 3 || results[1].CPUCopiedBytes == 0 || results[2].CPUCopiedBytes != 0 {
			t.Fatalf("%d results, or the wrong ones count a copy", len(results))
		}
		checkShows(t, results[1], progressive, rounding)

		source.RequireZeroCopy = true
		results, stats := withCUDAJPEG.play(t, source)
		if len(results) != 2 || stats.Drops["corrupt"] != 1 {
			t.Errorf("with zero copy: %d results, and %v", len(results), stats.Drops)
		}

		source = webcam(progressive)
		source.RequireZeroCopy = true
		_, _, err := withCUDAJPEG.attempt(t, source)
		if err == nil || !strings.Contains(err.Error(), "not a baseline JPEG") {
			t.Errorf("with zero copy and no baseline frame: %v", err)
		}
	})
}

// movingSquare returns frames in which a white square crosses a background that changes its colour.
func movingSquare(t *testing.T, count int) [][]byte {
	var frames [][]byte
	for n := range count {
		picture := image.NewRGBA(image.Rect(0, 0, 128, 64))
		background := color.YCbCr{Y: 80, Cb: uint8(100 + 3*n), Cr: uint8(150 - 2*n)}
		draw.Draw(picture, picture.Rect, image.NewUniform(background), image.Point{}, draw.Src)
		draw.Draw(picture, image.Rect(5*n, 20, 5*n+24, 44), image.White, image.Point{}, draw.Src)

		var frame bytes.Buffer
		testenv.Must(t, jpeg.Encode(&frame, picture, nil))
		frames = append(frames, frame.Bytes())
	}
	return frames
}

// playStages runs some stages. Its sink wants a view of only a few frames, some of them in a row.
func playStages(t *testing.T, w way, source capture.Config, view pipeline.View, stages ...kernels.Stage) list {
	t.Helper()
	source.Memory = w.memory
	cameras := []pipeline.Camera{{Name: "door", Capture: source, Stages: stages}}
	p, err := pipeline.New(t.Context(), pipeline.Config{Backend: w.backend, Cameras: cameras})
	testenv.Must(t, err)

	var results list
	wantsPixels := func(_ string, n uint64) bool { return n%7 >= 5 }
	err = p.Run(t.Context(), pipeline.Output{Name: "list", Sink: &results, Pixels: wantsPixels, View: view})
	testenv.Must(t, errors.Join(err, p.Close()))
	return results
}

func TestLeavingOutChromaChangesNoResult(t *testing.T) {
	needTurbo(t)
	frames := movingSquare(t, 16)
	motion, err := kernels.Motion(kernels.MotionOptions{})
	testenv.Must(t, err)
	remap, err := kernels.Remap(kernels.RemapOptions{Width: 64, Height: 32})
	testenv.Must(t, err)

	cases := []struct {
		name   string
		view   pipeline.View
		stages []kernels.Stage
	}{
		{"an early image", pipeline.View{}, []kernels.Stage{motion}},
		{"a late image", pipeline.View{Kind: pipeline.Raw, MaxSide: 32}, []kernels.Stage{motion}},
		{"a stage that reads chroma", pipeline.View{MaxSide: 32}, []kernels.Stage{remap, motion}},
	}
	isSame := func(a, b pipeline.Result) bool {
		return bytes.Equal(a.Image.Pix, b.Image.Pix) && reflect.DeepEqual(a.Detections, b.Detections)
	}
	gpu.Both(t, func(t *testing.T) {
		source := file(t, frames...)
		for _, c := range cases {
			got := playStages(t, withCUDAJPEG, source, c.view, c.stages...)
			want := playStages(t, withTurbo, source, c.view, c.stages...)
			if len(got) != 4 || !slices.EqualFunc(got, want, isSame) {
				t.Errorf("%s: the results differ from those with libjpeg-turbo", c.name)
			}
		}
	})
}

package mjpeg_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image/color"
	"image/jpeg"
	"os"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/mjpeg"
	"github.com/zerocam/zerocam/internal/sys/turbojpeg"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/pipeline"
)

// way is a decoder on a backend.
type way struct {
	backend       pipeline.Backend
	memory, route dmabuf.Route
}

var (
	onCPU        = way{pipeline.CPU, dmabuf.Auto, dmabuf.CPU}
	withCUDAJPEG = way{pipeline.CUDA, dmabuf.Auto, dmabuf.CUDAJPEG}
	withTurbo    = way{pipeline.CUDA, dmabuf.Copy, dmabuf.Copy}
)

func needTurbo(t *testing.T) {
	d, err := turbojpeg.New()
	if err != nil {
		testenv.Missing(t, testenv.TurboJPEG, err.Error())
	}
	testenv.Must(t, d.Close())
}

func eachWay(t *testing.T, test func(*testing.T, way)) {
	t.Run("go", func(t *testing.T) {
		testenv.CheckLeaks(t)
		mjpeg.WithoutTurbo(t)
		test(t, onCPU)
	})
	t.Run("turbo", func(t *testing.T) {
		testenv.CheckLeaks(t)
		needTurbo(t)
		test(t, onCPU)
	})
	gpu.Both(t, func(t *testing.T) {
		test(t, withCUDAJPEG)
		test(t, withTurbo)
	})
}

// sample returns one picture of smooth waves, 45x27, which cjpeg has saved in the
// way that the name says.
func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name + ".jpg")
	testenv.Must(t, err)
	return data
}

func withoutTables(frame []byte) []byte {
	for {
		at := bytes.Index(frame, []byte{0xff, 0xc4})
		if at < 0 {
			return frame
		}
		frame = slices.Concat(frame[:at], frame[at+2+int(binary.BigEndian.Uint16(frame[at+2:])):])
	}
}

func file(t *testing.T, frames ...[]byte) capture.Config {
	path := t.TempDir() + "/a.mjpeg"
	testenv.Must(t, os.WriteFile(path, slices.Concat(frames...), 0o600))
	return capture.Config{Source: path}
}

type list []pipeline.Result

func (l *list) Write(r *pipeline.Result) error {
	kept := *r
	kept.Image.Pix, kept.Latency.Stages = slices.Clone(r.Image.Pix), slices.Clone(r.Latency.Stages)
	kept.Detections = slices.Clone(r.Detections)
	*l = append(*l, kept)
	return nil
}

func (*list) Close() error { return nil }

func always(string, uint64) bool { return true }

func (w way) attempt(t *testing.T, source capture.Config, more ...pipeline.Output) (results list, stats pipeline.CameraStats, err error) {
	source.Memory = w.memory
	p, err := pipeline.New(t.Context(), pipeline.Config{Backend: w.backend, Cameras: []pipeline.Camera{{Name: "door", Capture: source}}})
	if err != nil {
		return nil, stats, err
	}
	err = errors.Join(p.Run(t.Context(), append(more, pipeline.Output{Name: "list", Sink: &results, Pixels: always})...), p.Close())
	return results, p.Stats().Cameras[0], err
}

func (w way) play(t *testing.T, source capture.Config, more ...pipeline.Output) (list, pipeline.CameraStats) {
	t.Helper()
	results, stats, err := w.attempt(t, source, more...)
	testenv.Must(t, err)
	return results, stats
}

// checkShows holds a result against what Go's image packages make of a JPEG.
func checkShows(t *testing.T, r pipeline.Result, frame []byte, tolerance int) {
	t.Helper()
	want, err := jpeg.Decode(bytes.NewReader(frame))
	testenv.Must(t, err)
	if size := want.Bounds().Size(); r.Width != size.X || r.Height != size.Y {
		t.Fatalf("frame %d is %dx%d, want %v", r.Sequence, r.Width, r.Height, size)
	}
	for i, got := range r.Image.Pix {
		c := color.RGBAModel.Convert(want.At(i/3%r.Width, i/3/r.Width)).(color.RGBA)
		if diff := int(got) - int([]byte{c.R, c.G, c.B}[i%3]); max(diff, -diff) > tolerance {
			t.Fatalf("on the route %s, byte %d of frame %d is off by %d", r.Route, i, r.Sequence, diff)
		}
	}
}

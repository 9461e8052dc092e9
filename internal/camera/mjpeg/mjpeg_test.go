package mjpeg_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/decoder"
	"github.com/zerocam/zerocam/internal/camera/mjpeg"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/record"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/pipeline"
)

// Decoders may round a sample either way, which the colour conversion doubles.
const rounding = 4

var samples = []string{"420", "422", "422-tall", "444", "grey", "progressive", "440", "411", "rgb"}

func TestEachSamplingGivesItsPicture(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for i, name := range samples {
			frame := sample(t, name)
			results, _ := w.play(t, file(t, frame, frame))
			route, r := w.route, results[1]
			if notBaselineYUV := i > 4; notBaselineYUV && route == dmabuf.CUDAJPEG {
				route = dmabuf.Copy
			}
			if r.Route != route || (r.CPUCopiedBytes > 0) != (route == dmabuf.Copy) || r.Latency.Stages[0].Name != "decode" {
				t.Errorf("%s: route %s, %d bytes copied, %v", name, r.Route, r.CPUCopiedBytes, r.Latency)
			}
			checkShows(t, r, frame, rounding)
		}
	})
}

func TestAWebcamsFramesReadLikeCleanOnes(t *testing.T) {
	clean := sample(t, "422")
	end := len(clean) - 2
	eachWay(t, func(t *testing.T, w way) {
		results, _ := w.play(t, file(t, withoutTables(clean), make([]byte, 999), clean, []byte{0xff, 0xff, 7},
			clean[:end], []byte{0, 0, 0, 0xff, 0xff}, clean[end:]))
		if len(results) != 3 {
			t.Fatalf("%d results", len(results))
		}
		for _, r := range results {
			checkShows(t, r, clean, rounding)
		}
	})
}

func TestFramesNeedNoEndMarker(t *testing.T) {
	clean := sample(t, "422")
	body := clean[:len(clean)-2]
	frames := [][]byte{body, withoutTables(body), body[:len(body)-40], body}
	camera := webcam(frames...)

	eachWay(t, func(t *testing.T, w way) {
		for _, source := range []capture.Config{camera, file(t, frames...)} {
			results, stats := w.play(t, source)
			if len(results) != 3 || stats.Drops["corrupt"] != 1 {
				t.Fatalf("%d results, and %v", len(results), stats.Drops)
			}
			for _, r := range results {
				checkShows(t, r, clean, rounding)
			}
		}
	})
}

func TestFramesThatAreCutShortAreCountedAndPassedOver(t *testing.T) {
	whole := sample(t, "420")
	cut := whole[:len(whole)-100]
	eachWay(t, func(t *testing.T, w way) {
		results, stats := w.play(t, file(t, cut, whole, cut, cut, whole, cut))
		if len(results) != 2 || results[0].Sequence != 1 || results[1].Sequence != 4 || results[1].Dropped != 2 || stats.Drops["corrupt"] != 4 {
			t.Fatalf("%d results, and %v", len(results), stats.Drops)
		}
		checkShows(t, results[1], whole, rounding)
		if _, _, err := w.attempt(t, file(t, cut, cut)); !usererr.IsInput(err) {
			t.Errorf("without a whole frame: %v", err)
		}
	})
}

func TestNoCutOrStrayMarkerCostsAnotherFrame(t *testing.T) {
	whole := sample(t, "420")
	var frames [][]byte
	for n := 4; n < len(whole)-2; n++ {
		frames = append(frames, whole, whole[:n])
	}
	for _, marker := range []byte{0x01, 0xc5, 0xe3} {
		frames = append(frames, whole, slices.Concat(whole[:len(whole)-99], []byte{0xff, marker, 0x70, 0}, whole[len(whole)-99:]))
	}
	results, stats := way{backend: pipeline.CPU}.play(t, file(t, append(frames, whole)...))
	if pairs := len(frames) / 2; len(results) != pairs+1 || stats.Drops["corrupt"] != uint64(pairs) {
		t.Errorf("of %d whole frames and %d others: %d results, and %v", pairs+1, pairs, len(results), stats.Drops)
	}
}

// libjpeg gives the marker 1 no length, and would find the larger image within it.
func TestNoImageCanHideWithinAnother(t *testing.T) {
	var large bytes.Buffer
	testenv.Must(t, jpeg.Encode(&large, image.NewRGBA(image.Rect(0, 0, 999, 999)), nil))
	small, hidden := sample(t, "420"), large.Bytes()[2:]
	d, err := mjpeg.New(small, decoder.Options{Route: dmabuf.CPU, Slots: 1, Log: zap.NewNop()})
	testenv.Must(t, err)
	_, err = d.Decode(0, slices.Concat(small[:2], binary.BigEndian.AppendUint16([]byte{0xff, 1}, uint16(len(hidden)+2)), hidden, small[2:]))
	if testenv.Must(t, d.Close()); !errors.Is(err, decoder.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestAnUntidyHeaderHidesNoDamage(t *testing.T) {
	needTurbo(t)
	clean := sample(t, "420")
	scan, end := bytes.Index(clean, []byte{0xff, 0xda}), len(clean)-2
	untidy := slices.Concat(clean[:scan], []byte{0, 0, 0}, clean[scan:end], make([]byte, 500), clean[end:])
	untidy[bytes.Index(untidy, []byte("JFIF"))+5], untidy[scan+3+12] = 9, 0
	results, stats := way{backend: pipeline.CPU}.play(t, file(t, untidy, untidy[:end-200], clean[end:], clean[:end], bytes.Repeat([]byte{7}, 99), clean[end:]))
	if len(results) != 1 || stats.Drops["corrupt"] != 2 {
		t.Fatalf("%d results, and %v", len(results), stats.Drops)
	}
	checkShows(t, results[0], clean, rounding)
}

func TestAFrameMayDifferInSamplingButNotInSize(t *testing.T) {
	var larger bytes.Buffer
	testenv.Must(t, jpeg.Encode(&larger, image.NewRGBA(image.Rect(0, 0, 90, 54)), nil))
	frames := [][]byte{sample(t, "444"), sample(t, "420"), larger.Bytes(), sample(t, "grey"), sample(t, "rgb")}
	camera := capture.Config{Width: 45, Height: 27, Format: "MJPG", Paint: func(n uint64, buffers [][]byte) error {
		if int(n) == len(frames) {
			return io.EOF
		}
		copy(buffers[0], frames[n])
		return nil
	}}
	eachWay(t, func(t *testing.T, w way) {
		results, stats := w.play(t, camera)
		if len(results) != 4 || stats.Drops["corrupt"] != 1 {
			t.Fatalf("%d results, and %v", len(results), stats.Drops)
		}
		for _, r := range results {
			checkShows(t, r, frames[r.Sequence], rounding)
		}
	})
}

func TestEachResultShowsItsOwnFrame(t *testing.T) {
	var frames [][]byte
	for n := range 200 {
		var frame bytes.Buffer
		flat := &image.Gray{Pix: bytes.Repeat([]byte{byte(n * 37)}, 64*48), Stride: 64, Rect: image.Rect(0, 0, 64, 48)}
		testenv.Must(t, jpeg.Encode(&frame, flat, &jpeg.Options{Quality: 100}))
		frames = append(frames, frame.Bytes())
	}
	eachWay(t, func(t *testing.T, w way) {
		results, _ := w.play(t, file(t, frames...))
		for n, frame := range frames {
			checkShows(t, results[n], frame, 1)
		}
	})
}

func TestColourKeysOverrideJPEGsOwn(t *testing.T) {
	var frame bytes.Buffer
	testenv.Must(t, jpeg.Encode(&frame, &image.Gray{Pix: []byte{235}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}, &jpeg.Options{Quality: 100}))
	source := file(t, frame.Bytes())
	source.ColorRange = "limited"
	if results, _ := (way{backend: pipeline.CPU}).play(t, source); results[0].Image.Pix[0] != 255 {
		t.Errorf("limited white is %v", results[0].Image.Pix)
	}
}

func TestARecordingStaysCompressedAndReplays(t *testing.T) {
	frames := [][]byte{sample(t, "422"), withoutTables(sample(t, "422")), sample(t, "422-tall")}
	eachWay(t, func(t *testing.T, w way) {
		path := t.TempDir() + "/a.zrec"
		recorder, err := record.Open(new(sink.Files), record.Options{Path: path, Cameras: []string{"door"}}, zap.NewNop())
		testenv.Must(t, err)
		first, _ := w.play(t, file(t, frames...), pipeline.Output{Name: "record", Sink: recorder, Pixels: always, View: pipeline.View{Kind: pipeline.Native}})
		again, _ := w.play(t, capture.Config{Source: path})
		same := func(a, b pipeline.Result) bool {
			return bytes.Equal(a.Image.Pix, b.Image.Pix) && b.Latency.Stages[0].Name == "decode"
		}
		if len(first) != 3 || !slices.EqualFunc(first, again, same) {
			t.Errorf("the replay's %d frames differ from the %d recorded", len(again), len(first))
		}
	})
}

func TestZeroCopyNeedsTheDecoderOnTheGPU(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		source := file(t, sample(t, "420"))
		source.RequireZeroCopy = true
		results, _ := withCUDAJPEG.play(t, source)
		if results[0].CPUCopiedBytes != 0 {
			t.Errorf("the CPU has copied %d bytes", results[0].CPUCopiedBytes)
		}

		gpu.Fail(t, "cuModuleLoadDataEx", 222)
		_, _, err := withCUDAJPEG.attempt(t, source)
		if err == nil || !strings.Contains(err.Error(), "rules out decoding MJPEG on the CPU") {
			t.Errorf("with a GPU that cannot load the kernels: %v", err)
		}
	})
}

// A frame is decoded or called corrupt, and never crashes a decoder.
func FuzzDecode(f *testing.F) {
	first := sample(f, "422")
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Add(withoutTables(first)[:400])
	d, err := mjpeg.New(first, decoder.Options{Route: dmabuf.CPU, Slots: 1, Log: zap.NewNop()})
	testenv.Must(f, err)
	f.Cleanup(func() { testenv.Must(f, d.Close()) })
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := d.Decode(0, data)
		body := bytes.TrimSuffix(frame.Coded, []byte{0xff, 0xd9})
		if !bytes.HasPrefix(data, body) || (err != nil && !errors.Is(err, decoder.ErrCorrupt)) {
			t.Errorf("got %d bytes and %v", len(frame.Coded), err)
		}
	})
}

func TestFramesAreDecodedForTheCamerasGPU(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "two-gpus", "first-gpu-taken")
		source := file(t, sample(t, "420"), sample(t, "444"))
		source.GPU, source.Wait = 1, capture.Block
		for _, w := range []way{withCUDAJPEG, withTurbo} {
			if results, stats, err := w.attempt(t, source); err != nil || len(results) != 2 || stats.Route != w.route {
				t.Errorf("%d results on the route %s, want %s: %v", len(results), stats.Route, w.route, err)
			}
		}
	})
}

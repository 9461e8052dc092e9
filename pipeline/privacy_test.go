package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink/view"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// secretCamera is black, except for a white square in its top left corner. It ends after that many frames, or
// never for 0.
func secretCamera(name string, frames uint64, stages ...kernels.Stage) pipeline.Camera {
	const side, secretSide = 32, 12
	paint := func(n uint64, buffers [][]byte) error {
		if frames > 0 && n >= frames {
			return io.EOF
		}
		clear(buffers[0])
		for y := range secretSide {
			copy(buffers[0][y*side:], bytes.Repeat([]byte{255}, secretSide))
		}
		return nil
	}
	return pipeline.Camera{
		Name:    name,
		Stages:  stages,
		Capture: capture.Config{Width: side, Height: side, Format: "GREY", ColorRange: "full", Paint: paint},
	}
}

// showsSecret allows for the trace of grey in the fill.
func showsSecret(pixels []byte) bool {
	return slices.Max(pixels) > 8
}

func hideSecret(t *testing.T) kernels.Stage {
	t.Helper()
	stage, err := kernels.Blur(kernels.BlurOptions{Polygons: [][][2]float64{{{0, 0}, {11, 0}, {11, 11}, {0, 11}}}})
	testenv.Must(t, err)
	return stage
}

// witness is a sink that counts its images, and those that show the secret.
type witness struct {
	images  atomic.Int32
	secrets atomic.Int32
}

func (w *witness) output(name string, wanted pipeline.View) pipeline.Output {
	out := pictures(name, func(r *pipeline.Result) error {
		pixels := slices.Concat(r.Image.Pix, slices.Concat(r.Frame.Buffers...))
		if showsSecret(pixels) {
			w.secrets.Add(1)
		}
		w.images.Add(1)
		return nil
	})
	out.View = wanted
	return out
}

func TestOnlyAViewThatAsksByNameShowsHiddenPixels(t *testing.T) {
	const frames = 3
	cases := []struct {
		view            pipeline.View
		images, secrets int32
	}{
		{pipeline.View{}, frames, 0},
		{pipeline.View{MaxSide: 8}, frames, 0},
		{pipeline.View{Loans: 1}, frames, 0},
		{pipeline.View{Blurred: pipeline.Unblurred}, frames, 0},
		{pipeline.View{Kind: pipeline.Raw, Blurred: pipeline.Unblurred}, frames, frames},
		{pipeline.View{Kind: pipeline.Native, Blurred: pipeline.Unblurred}, frames, frames},
		{pipeline.View{Kind: pipeline.Raw, Blurred: pipeline.SkipBlurred}, 0, 0},
		{pipeline.View{Kind: pipeline.Native, Blurred: pipeline.SkipBlurred}, 0, 0},
	}
	remap, err := kernels.Remap(kernels.RemapOptions{})
	testenv.Must(t, err)

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		blur := hideSecret(t)
		for _, stages := range [][]kernels.Stage{{blur}, {remap, blur}, {blur, remap}} {
			witnesses := make([]witness, len(cases))
			var outputs []pipeline.Output
			for i, c := range cases {
				outputs = append(outputs, witnesses[i].output(fmt.Sprint(i), c.view))
			}
			camera := secretCamera("door", frames, stages...)
			run(t, pipeline.Config{Backend: backendOf(onGPU), Cameras: []pipeline.Camera{camera}}, outputs...)

			for i, c := range cases {
				images := witnesses[i].images.Load()
				secrets := witnesses[i].secrets.Load()
				if images != c.images || secrets != c.secrets {
					t.Errorf("%+v got %d images, of which %d show the secret", c.view, images, secrets)
				}
			}
		}
	})
}

func TestBlurSeesTheFramesThatADetectorExaminesEvenIfNoSinkDoes(t *testing.T) {
	everyOther := program.NewStage(program.Spec{
		Name:  "detector",
		Kinds: []string{vision.ObjectKind},
		Build: func(b *program.Builder) error {
			frames := 0
			b.When(func() bool {
				frames++
				return frames%2 == 1
			})
			b.Report(func(found []vision.Detection) []vision.Detection { return found })
			return nil
		},
	})
	blur, err := kernels.Blur(kernels.BlurOptions{})
	testenv.Must(t, err)

	// Nothing is found and nothing changes, so the skipped frames need not be hidden.
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		var shown atomic.Int32
		skippedOnly := pictures("images", func(r *pipeline.Result) error {
			if r.Image.Pix[0] == 255 {
				shown.Add(1)
			}
			return nil
		})
		skippedOnly.Pixels = func(_ string, frame uint64) bool { return frame%2 == 1 }

		camera := secretCamera("door", 4, everyOther, blur)
		run(t, pipeline.Config{Backend: backendOf(onGPU), Cameras: []pipeline.Camera{camera}}, skippedOnly)
		if shown.Load() != 2 {
			t.Errorf("%d of the 2 skipped frames are shown", shown.Load())
		}
	})
}

func TestBlurHoldsABoxFromAFrameThatNoSinkTakes(t *testing.T) {
	findsOnlyOnce := program.NewStage(program.Spec{
		Name:  "detector",
		Kinds: []string{vision.ObjectKind},
		Build: func(b *program.Builder) error {
			frames := 0
			b.Report(func(found []vision.Detection) []vision.Detection {
				frames++
				if frames > 1 {
					return found
				}
				return append(found, vision.Detection{Kind: vision.ObjectKind, Score: 1, Box: [4]float32{0, 0, 12, 12}})
			})
			return nil
		},
	})
	blur, err := kernels.Blur(kernels.BlurOptions{})
	testenv.Must(t, err)

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		var seen witness
		secondOnly := seen.output("images", pipeline.View{})
		secondOnly.Pixels = func(_ string, frame uint64) bool { return frame == 1 }

		camera := secretCamera("door", 2, findsOnlyOnce, blur)
		run(t, pipeline.Config{Backend: backendOf(onGPU), Cameras: []pipeline.Camera{camera}}, secondOnly)
		if seen.images.Load() != 1 || seen.secrets.Load() != 0 {
			t.Errorf("got %d images, of which %d show the secret", seen.images.Load(), seen.secrets.Load())
		}
	})
}

func TestARawViewOfABlurredCameraIsRefused(t *testing.T) {
	config := pipeline.Config{
		Backend: pipeline.CPU,
		Cameras: []pipeline.Camera{secretCamera("open", 2), secretCamera("hidden", 2, hideSecret(t))},
	}
	var w witness
	raw := w.output("raw", pipeline.View{Kind: pipeline.Raw})
	wantError(t, attempt(t, config, raw), "sink raw", "camera hidden hides")

	raw.Cameras = []string{"open"}
	testenv.Must(t, attempt(t, config, raw))
	if images := w.images.Load(); images != 2 {
		t.Errorf("the sink got %d images, want the 2 of the open camera", images)
	}
}

func TestAChangeCannotJoinABlurredCameraAndARawView(t *testing.T) {
	plain := live(secretCamera("door", 0), 200)
	blurred := live(secretCamera("door", 0, hideSecret(t)), 200)
	restart := []string{"door"}
	var recorder witness
	record := recorder.output("record", pipeline.View{Kind: pipeline.Native})

	p := open(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{plain}})
	stop := inBackground(t, p, record)
	wantError(t, p.Apply(cameras(restart, blurred)), "sink record", "camera door hides")
	wantError(t, p.Apply(cameras(nil, blurred)), "would go on without its blur stage")

	// A change that fails brings the old sink back, for the old camera.
	change := cameras(restart, blurred)
	change.Detach = []string{"record"}
	change.Attach = func() ([]pipeline.Output, error) {
		return []pipeline.Output{record}, errors.New("the disk is full")
	}
	wantError(t, p.Apply(change), "the disk is full")
	recorded := recorder.images.Load()
	eventually(t, "the recording goes on", func() bool { return recorder.images.Load() > recorded })

	change.Attach = nil
	testenv.Must(t, p.Apply(change))
	wantError(t, p.Apply(exchange("", record)), "sink record", "camera door hides")
	if !p.Stats().Cameras[0].HidesPixels {
		t.Error("the stats do not say that the camera hides pixels")
	}
	testenv.Must(t, stop())
}

func TestASinkThatComesWithTheBlurSeesNoFrameFromBefore(t *testing.T) {
	p := open(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{secretCamera("door", 0)}})
	var early, late witness
	stop := inBackground(t, p, early.output("early", pipeline.View{}))
	eventually(t, "the camera runs", func() bool { return early.images.Load() > 0 })

	var stateAtAttach pipeline.State
	change := cameras([]string{"door"}, secretCamera("door", 0, hideSecret(t)))
	change.Attach = func() ([]pipeline.Output, error) {
		stateAtAttach = p.Stats().Cameras[0].State
		return []pipeline.Output{late.output("late", pipeline.View{})}, nil
	}
	testenv.Must(t, p.Apply(change))
	eventually(t, "the new sink has an image", func() bool { return late.images.Load() > 0 })
	testenv.Must(t, stop())

	if secrets := late.secrets.Load(); secrets > 0 || stateAtAttach == pipeline.Running {
		t.Errorf("the old camera was %v when the sink came, and %d images show the secret", stateAtAttach, secrets)
	}
}

// gpuWitness is a sink that reads each frame's copy on the GPU, as a client of share does.
type gpuWitness struct {
	pool    *view.GPUPool
	context *cuda.Context
	stream  cuda.Stream
	// latest is the image of the frame that is about to be written.
	latest *view.GPUImage
	frames int
}

func (w *gpuWitness) AppendGPUPools(pools []*view.GPUPool, _ string) []*view.GPUPool {
	return append(pools, w.pool)
}

func (w *gpuWitness) ReceiveGPUImages(images []*view.GPUImage) {
	w.latest = images[0]
}

func (w *gpuWitness) Write(*pipeline.Result) error {
	if w.latest.Err != nil {
		return w.latest.Err
	}

	pixels, _, err := w.context.AllocHost(w.latest.Stride * w.latest.Height)
	if err != nil {
		return err
	}
	pixels[0] = 255 // This shows if nothing is downloaded.
	err = w.context.QueueAndWait(w.stream, func(s cuda.Stream) error {
		return s.Download(pixels, w.latest.Memory.Address)
	})
	if err == nil && showsSecret(pixels) {
		return errors.New("the copy on the GPU shows the secret")
	}
	w.frames++
	return err
}

func (w *gpuWitness) Close() error {
	w.pool.Close()
	return w.context.Close()
}

func TestCopiesOnTheGPUHaveNoHiddenPixels(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		context, err := cuda.Open(0)
		testenv.Must(t, err)
		stream, err := context.NewStream()
		testenv.Must(t, err)

		w := &gpuWitness{pool: view.NewGPUPool(zap.NewNop()), context: context, stream: stream}
		output := pipeline.Output{Name: "gpu", Sink: w, Pixels: func(string, uint64) bool { return false }}
		camera := secretCamera("door", 3, hideSecret(t))
		run(t, pipeline.Config{Backend: pipeline.CUDA, Cameras: []pipeline.Camera{camera}}, output)
		if w.frames != 3 {
			t.Errorf("the sink got %d copies, want 3", w.frames)
		}
	})
}

func TestAFrameOnWhichAStageFailsReachesNoSink(t *testing.T) {
	broken := kernels.Custom("broken", func(b *kernels.Builder) error {
		b.Run(func() error { return errors.New("the detector has failed") })
		return nil
	})
	camera := secretCamera("door", 3, broken, hideSecret(t))
	config := pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{camera}}

	var w witness
	wantError(t, attempt(t, config, w.output("images", pipeline.View{})), "the detector has failed")
	if images := w.images.Load(); images != 0 {
		t.Errorf("the sink got %d images", images)
	}
}

func TestARestartHidesEverythingUnlessAFileStartsOver(t *testing.T) {
	motion, err := kernels.Motion(kernels.MotionOptions{})
	testenv.Must(t, err)
	blur, err := kernels.Blur(kernels.BlurOptions{Hold: new(time.Minute)})
	testenv.Must(t, err)

	still := pipeline.Camera{Name: "door", Stages: []kernels.Stage{motion, blur}}
	still.Capture.Source = filepath.Join(t.TempDir(), "black.png")
	testenv.Must(t, os.WriteFile(still.Capture.Source, testenv.PNG(t, image.NewGray(image.Rect(0, 0, 32, 32))), 0o600))

	const black, grey = 0, 128
	for _, c := range []struct {
		camera pipeline.Camera
		want   byte
	}{
		{live(secretCamera("door", 0, motion, blur), 200), grey},
		{still, black},
	} {
		var corners sync.Map // holds the first frame's last byte, by epoch
		sink := pictures("images", func(r *pipeline.Result) error {
			corners.LoadOrStore(r.Epoch, r.Image.Pix[len(r.Image.Pix)-1])
			return nil
		})
		cornerIn := func(epoch int) (corner any) {
			testenv.Await(t, "the epoch has a frame", func() (found bool) {
				corner, found = corners.Load(epoch)
				return found
			})
			return corner
		}

		p := open(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{c.camera}})
		p.WaitAtEnd()
		stop := inBackground(t, p, sink)
		before := cornerIn(0)
		testenv.Must(t, p.Apply(cameras([]string{"door"}, c.camera)))
		after := cornerIn(1)
		testenv.Must(t, stop())

		if before != byte(black) || after != c.want {
			t.Errorf("the corner is %v and then %v, want black and then %d", before, after, c.want)
		}
	}
}

package bench

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/usererr"
)

// remapOnly returns options for a single short case.
func remapOnly(onGPU bool) Options {
	options := small(onGPU)
	options.Width = 64
	options.Height = 48
	options.Frames = 2
	options.Work = []string{"remap"}
	return options
}

func given(flags ...string) func(string) bool {
	return func(flag string) bool { return slices.Contains(flags, flag) }
}

// saveClip writes four frames of 64x48 as an MJPEG file.
func saveClip(t *testing.T) string {
	options := remapOnly(false)
	options.Format = "MJPG"
	options.SaveFrames = filepath.Join(t.TempDir(), "clip.mjpeg")
	_, err := Run(t.Context(), options)
	testenv.Must(t, err)
	return options.SaveFrames
}

func TestEveryFormatIsTimed(t *testing.T) {
	for _, format := range pixfmt.All() {
		options := remapOnly(false)
		options.Format = format.String()
		report, err := Run(t.Context(), options)
		if err != nil {
			t.Errorf("%s: %v", format, err)
			continue
		}

		_, isDecoded := report.Cases[0].Stages["decode"]
		if report.Format != format.String() || isDecoded != pixfmt.IsCoded(format) {
			t.Errorf("%s: the report is %+v", format, report)
		}
	}
}

func TestMJPEGIsTimedOnTheGPU(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		options := remapOnly(true)
		options.Format = "mjpeg"
		report, err := Run(t.Context(), options)
		testenv.Must(t, err)

		c := report.Cases[0]
		if c.Route != dmabuf.CUDAJPEG || c.Dropped != 0 || c.Stages["decode"] <= 0 || report.Floor <= 0 {
			t.Errorf("the report is %+v", report)
		}
	})
}

func TestAFileKeepsItsModeAndLoops(t *testing.T) {
	clip := saveClip(t)
	options := remapOnly(false)
	options.Width = 1920
	options.Cameras = []int{2}
	report, err := RunSource(t.Context(), options, clip, given())
	testenv.Must(t, err)

	heading := "64x48 " + pixfmt.MJPEG.String() + " from " + clip
	if text := report.String(); !strings.HasPrefix(text, heading) || !strings.Contains(text, "back to back") {
		t.Errorf("the report is\n%s", text)
	}
}

func TestFlagsSetASourcesMode(t *testing.T) {
	options := remapOnly(false)
	options.Format = "NV12"
	options.FPS = 500
	report, err := RunSource(t.Context(), options, "demo", given("width", "height", "format", "fps"))
	testenv.Must(t, err)
	if report.Width != 64 || report.Format != "NV12" || report.FPS != 500 || report.Cases[0].Total == nil {
		t.Errorf("the report is %+v", report)
	}
}

func makeFIFO(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	testenv.Must(t, unix.Mkfifo(path, 0o600))
	return path
}

func TestAPipeIsTimed(t *testing.T) {
	clip, err := os.ReadFile(saveClip(t))
	testenv.Must(t, err)
	fifo := makeFIFO(t)

	// The writer goes on until the benchmark closes its end.
	written := make(chan error)
	go func() {
		writer, err := os.OpenFile(fifo, os.O_WRONLY, 0)
		for err == nil {
			_, err = writer.Write(clip)
		}
		written <- errors.Join(err, writer.Close())
	}()

	report, err := RunSource(t.Context(), remapOnly(false), fifo, given("width", "height"))
	testenv.Must(t, err)
	if report.Width != 64 || report.Height != 48 || report.Cases[0].Frames != 2 {
		t.Errorf("the report is %+v", report)
	}
	if err := <-written; !errors.Is(err, unix.EPIPE) {
		t.Errorf("the writer ended with %v", err)
	}
}

func TestWhatAPipeCannotDoIsRefusedBeforeItIsOpened(t *testing.T) {
	fifo := makeFIFO(t)
	twoCameras := remapOnly(false)
	twoCameras.Cameras = []int{2}

	cases := []struct {
		options Options
		isGiven func(string) bool
		want    string
	}{
		{twoCameras, given("width", "height"), "by one camera"},
		{small(false), given("width", "height"), "--work"},
		{remapOnly(false), given(), "--width"},
	}
	for _, c := range cases {
		_, err := RunSource(t.Context(), c.options, fifo, c.isGiven)
		if !usererr.IsInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a mention of %q", err, c.want)
		}
	}
}

func TestAConfigsMJPEGIsDecoded(t *testing.T) {
	clip := saveClip(t)
	path := filepath.Join(filepath.Dir(clip), "zerocam.yaml")
	text := "backend: cpu\ncameras: [{name: door, source: clip.mjpeg, stages: [motion: {}]}]\n"
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o600))

	for _, openSources := range []bool{false, true} {
		reports, err := RunConfigured(t.Context(), remapOnly(false), Configured{
			Load:        func() (*config.Plan, error) { return config.Extensions{}.Load(path) },
			IsGiven:     given(),
			OpenSources: openSources,
		})
		testenv.Must(t, err)

		_, isDecoded := reports[0].Cases[0].Stages["decode"]
		if !isDecoded || (reports[0].Source == clip) != openSources {
			t.Errorf("the report is %+v", reports[0])
		}
	}
}

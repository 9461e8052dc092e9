package h264

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
)

const fps = 10

// scene returns a sample of a plane, at a place that is given in pixels.
type scene func(frame, plane int, x, y float64) float64

// waves move by odd fractions of a pixel. Their halves go opposite ways, so neighbours differ in their motion.
func waves(frame, plane int, x, y float64) float64 {
	way := float64(frame)
	if x > 40 {
		way = -way
	}
	x += 2.3*way + math.Sin(way)
	y += 1.4*way + math.Cos(way)
	return 128 + 50*math.Sin(x/5+float64(plane)) + 40*math.Sin(y/3+x/11)
}

// noise has stripes of all strengths, and so blocks with any number and size of levels.
func noise(seed uint64) scene {
	random := rand.New(rand.NewPCG(seed, 1))
	return func(frame, _ int, x, y float64) float64 {
		strength := math.Exp2(math.Mod(math.Floor(x/8)+math.Floor(y/16)+float64(frame), 10))
		return 128 + strength*random.NormFloat64()
	}
}

// flashes changes between black and white, from one macroblock to the next and from one frame to the next.
func flashes(frame, _ int, x, y float64) float64 {
	return float64(255 * ((frame + int(x)/16 + int(y)/16) % 2))
}

func (s scene) paint(frame int, size image.Point) []byte {
	var samples []byte
	for plane, step := range []int{1, 2, 2} {
		for y := 0; y < size.Y; y += step {
			for x := 0; x < size.X; x += step {
				samples = append(samples, byte(min(max(s(frame, plane, float64(x), float64(y)), 0), 255)))
			}
		}
	}
	return samples
}

// video is what the encoder has made of a scene.
type video struct {
	// These hold all frames, one after another.
	source []byte
	stream []byte
	// expected is what the encoder takes a decoder to get. It has whole macroblocks.
	expected []byte

	frameSizes []int
}

func encode(t *testing.T, s scene, size image.Point, frames, kbps int) video {
	t.Helper()
	layout, err := pixfmt.NewEncoderLayout(size.X, size.Y)
	testenv.Must(t, err)
	r := rig.New(t, rig.Route(true), layout)
	encoder := NewEncoder(kbps)
	read := r.Reader(r.Program().Input(), encoder.Stage())

	p := encoder.params
	whole, err := pixfmt.NewEncoderLayout(h264enc.MacroblockSide*int(p.columns), h264enc.MacroblockSide*int(p.rows))
	testenv.Must(t, err)
	readDecoded := []func() []byte{
		r.Reader(program.Image{Layout: whole, Buffers: []*program.Buffer{p.evenPicture}}),
		r.Reader(program.Image{Layout: whole, Buffers: []*program.Buffer{p.oddPicture}}),
	}

	var v video
	writer := h264enc.NewWriter(fps)
	for n := range frames {
		source := s.paint(n, size)
		r.Program().SetFrame(program.Frame{Seconds: float64(n) / fps})
		r.Detect(source)
		frame := h264enc.FrameIn(read())
		data := writer.Write(frame)

		v.source = append(v.source, source...)
		v.stream = append(v.stream, data...)
		v.expected = append(v.expected, readDecoded[frame.Number%2]()...)
		v.frameSizes = append(v.frameSizes, len(data))
	}
	return v
}

// decode fails if ffmpeg complains.
func decode(t *testing.T, stream []byte, options ...string) []byte {
	t.Helper()
	ffmpeg := testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	input := []string{"-v", "error", "-err_detect", "aggressive", "-f", "h264", "-i", "-"}
	cmd := exec.CommandContext(t.Context(), ffmpeg, slices.Concat(options, input, []string{"-f", "rawvideo", "-"})...)
	var complaints bytes.Buffer
	cmd.Stdin = bytes.NewReader(stream)
	cmd.Stderr = &complaints

	samples, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("the stream does not play: %v\n%s", err, &complaints)
	}
	return samples
}

// Any difference would grow from frame to frame.
func TestFFmpegDecodesExactlyWhatTheEncoderExpects(t *testing.T) {
	const (
		frames = 23
		// These bit rates give the lowest QP, and all others up to the highest.
		plenty = 1_000_000
		scarce = 200
	)

	gpu.Both(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			scene scene
			size  image.Point
			kbps  int
		}{
			"waves":          {waves, image.Pt(96, 64), 0},
			"a cut-off size": {waves, image.Pt(70, 34), plenty},
			"one column":     {waves, image.Pt(16, 64), plenty},
			"four pixels":    {waves, image.Pt(2, 2), 0},
			"fine noise":     {noise(1), image.Pt(96, 64), plenty},
			"coarse noise":   {noise(2), image.Pt(96, 64), scarce},
			"flashes":        {flashes, image.Pt(48, 32), plenty},
		} {
			v := encode(t, c.scene, c.size, frames, c.kbps)
			if !bytes.Equal(decode(t, v.stream, "-flags2", "+ignorecrop"), v.expected) {
				t.Errorf("%s: the pictures differ", name)
			}
		}
	})
}

func TestTheVideoShowsTheSource(t *testing.T) {
	// The default step between two levels is 14. Rounding to it gives an error of about 14/sqrt(12), which is 36 dB.
	const minPSNR = 36

	gpu.Both(t, func(t *testing.T) {
		v := encode(t, waves, image.Pt(90, 50), fps, 0)
		decoded := decode(t, v.stream)
		if len(decoded) != len(v.source) {
			t.Fatalf("got %d samples, want %d", len(decoded), len(v.source))
		}

		squares := 0.0
		for i := range decoded {
			difference := float64(decoded[i]) - float64(v.source[i])
			squares += difference * difference
		}
		if psnr := 10 * math.Log10(255*255*float64(len(decoded))/squares); psnr < minPSNR {
			t.Errorf("the PSNR is %.1f dB", psnr)
		}
	})
}

func TestAPictureThatOnlyMovesTakesFewBits(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		sizes := encode(t, waves, image.Pt(160, 96), 4, 0).frameSizes
		if key := sizes[0]; slices.Max(sizes[1:]) > key/3 {
			t.Errorf("the frames have %v bytes", sizes)
		}
	})
}

func TestNoiseKeepsToTheBitRate(t *testing.T) {
	const (
		kbps            = 100
		settlingSeconds = 2
		seconds         = 3
	)

	gpu.Both(t, func(t *testing.T) {
		v := encode(t, noise(3), image.Pt(80, 48), (settlingSeconds+seconds)*fps, kbps)
		bits := 0
		for _, size := range v.frameSizes[settlingSeconds*fps:] {
			bits += 8 * size
		}
		if got := bits / seconds / 1000; got < kbps*2/3 || got > kbps*4/3 {
			t.Errorf("got %d kbit/s", got)
		}
	})
}

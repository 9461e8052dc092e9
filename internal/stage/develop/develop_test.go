package develop_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/stage/develop"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
)

const width, height = 16, 12

func layoutOf(t *testing.T, name string, width, height int) pixfmt.Layout {
	t.Helper()
	format, err := pixfmt.Parse(name)
	testenv.Must(t, err)
	layout, err := pixfmt.NewLayout(format, width, height)
	testenv.Must(t, err)
	return layout
}

// rggb returns a frame of 16-bit words in one colour.
func rggb(red, green, blue uint16) (frame []byte) {
	for i := range width * height {
		frame = binary.LittleEndian.AppendUint16(frame, []uint16{red, green, blue}[i%2+i/width%2])
	}
	return frame
}

// wantColour checks the first pixel.
func wantColour(t *testing.T, what string, picture []byte, want ...byte) {
	t.Helper()
	for i := range want {
		if math.Abs(float64(picture[i])-float64(want[i])) > 1 {
			t.Fatalf("%s: got %v, want %v", what, picture[:3], want)
		}
	}
}

// In sRGB, 18% of white is 118, and a half is 188.
func TestLevelsGainsAndGamma(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		for name, c := range map[string]struct {
			change      func(*pixfmt.Layout)
			frame, want []byte
		}{
			"sRGB":    {func(*pixfmt.Layout) {}, rggb(184, 511, 1023), []byte{118, 188, 255}},
			"linear":  {func(l *pixfmt.Layout) { l.Sensor.Gamma = 1 }, rggb(184, 511, 1023), []byte{46, 127, 255}},
			"gamma 2": {func(l *pixfmt.Layout) { l.Sensor.Gamma = 2 }, rggb(41, 255, 0), []byte{51, 127, 0}},
			"levels":  {func(l *pixfmt.Layout) { l.Sensor.Black, l.Sensor.White = 64, 564 }, rggb(60, 154, 900), []byte{0, 118, 255}},
			"narrow":  {func(l *pixfmt.Layout) { l.Sensor.Black, l.Sensor.White = 1, 2 }, rggb(1, 2, 1023), []byte{0, 255, 255}},
			"limited": {func(l *pixfmt.Layout) { l.Range = pixfmt.Limited }, rggb(64, 502, 940), []byte{0, 188, 255}},
			"gains":   {func(l *pixfmt.Layout) { l.Sensor.Red, l.Sensor.Blue = 2, 4 }, rggb(92, 184, 46), []byte{118, 118, 118}},
			"clipped": {func(l *pixfmt.Layout) { l.Sensor.Red, l.Sensor.Blue = 0.125, 8 }, rggb(1023, 1023, 1023), []byte{255, 255, 255}},
		} {
			layout := layoutOf(t, "SRGGB10", width, height)
			c.change(&layout)
			wantColour(t, name, rig.New(t, rig.Route(onGPU), layout).Picture(c.frame), c.want...)
		}
	})
}

// A thermal camera spreads a few hundred of its 65,536 values from black to white.
func TestCloseLevelsKeepEverySample(t *testing.T) {
	const black = 29001
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		layout := layoutOf(t, "Y16", 256, 8)
		layout.Sensor.Black = black
		layout.Sensor.White = black + 255

		var frame []byte
		for i := range layout.Width * layout.Height {
			frame = binary.LittleEndian.AppendUint16(frame, uint16(black+i%256))
		}
		for i, got := range rig.New(t, rig.Route(onGPU), layout).Picture(frame) {
			if want := byte(i / 3); got != want {
				t.Fatalf("the sample %d above black gives %d", want, got)
			}
		}
	})
}

// xavier puts a sample at the top, and repeats its highest bits below.
func xavier(sample uint16) uint16 { return sample<<6 | sample>>4 }

func TestAlignment(t *testing.T) {
	low, high, black := rggb(184, 511, 1023), rggb(xavier(184), xavier(511), xavier(1023)), rggb(0, 0, 0)
	dim := rggb(xavier(10), xavier(10), xavier(10)) // also valid at the bottom
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		for name, c := range map[string]struct {
			set     string
			frames  [][]byte
			want    []byte // of the last
			warning string
		}{
			"V4L2's rule":         {pixfmt.AutoAlign, [][]byte{low}, []byte{118, 188, 255}, ""},
			"the very first":      {pixfmt.AutoAlign, [][]byte{high}, []byte{118, 188, 255}, ""},
			"dusk":                {pixfmt.AutoAlign, [][]byte{black, high, black, dim}, []byte{25, 25, 25}, ""},
			"after a wild frame":  {pixfmt.AutoAlign, [][]byte{low, high, low}, []byte{118, 188, 255}, ""},
			"dark from the start": {pixfmt.AutoAlign, [][]byte{dim, dim}, nil, "do not yet show"},
			"set":                 {pixfmt.MSB, [][]byte{dim}, []byte{25, 25, 25}, ""},
			"wrongly lsb":         {pixfmt.LSB, [][]byte{high, high}, nil, "contradict"},
			"wrongly msb":         {pixfmt.MSB, [][]byte{low, low}, nil, "contradict"},
		} {
			layout := layoutOf(t, "SRGGB10", width, height)
			layout.Sensor.Alignment = c.set
			core, logs := observer.New(zap.WarnLevel)
			meter := develop.NewMeter(layout, false, zap.New(core))
			r := rig.NewMetered(t, rig.Route(onGPU), layout, meter)
			var picture []byte
			var light float64
			for _, frame := range c.frames {
				picture, light = r.Picture(frame), meter.Read()
			}
			wantColour(t, name, picture, c.want...)
			if want := min(len(c.warning), 1); logs.Len() != want || logs.FilterMessageSnippet(c.warning).Len() != want {
				t.Errorf("%s: the log has %v", name, logs.All())
			}
			if name == "dark from the start" && light != 0 {
				t.Errorf("auto-exposure would take the light for %v, and never leave the dark", light)
			}
		}
	})
}

func TestWhiteBalanceFollowsTheLight(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		layout := layoutOf(t, "SRGGB12", width, height)
		layout.Sensor.Black, layout.Sensor.AutoBalance = 95, true
		r := rig.New(t, rig.Route(onGPU), layout)
		// A clipped sky in the lower half must not count.
		day := slices.Concat(rggb(95+360, 95+720, 95+480)[:width*height], rggb(3000, 4095, 4095)[:width*height])
		wantColour(t, "the first frame", r.Picture(day), 118, 118, 118)
		for range 20 {
			r.Picture(rggb(96, 101, 95))
		}
		wantColour(t, "after darkness", r.Picture(day), 118, 118, 118)

		lamp := rggb(95+720, 95+600, 95+200)
		cast := func() int { p := r.Picture(lamp); return int(p[0]) - int(p[2]) }
		last := cast()
		if last < 40 {
			t.Errorf("one frame took the cast to %d", last)
		}
		for range 50 {
			next := cast()
			if next > last || next < 0 {
				t.Fatalf("the cast went from %d to %d", last, next)
			}
			last = next
		}
		wantColour(t, "under a lamp", r.Picture(lamp), 118, 118, 118)
	})
}

func TestLightIsTheMeanOfTheSamples(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		for name, frame := range map[string][]byte{
			"GREY": bytes.Repeat([]byte{51}, width*height), "Y16": rggb(13107, 13107, 13107), "SRGGB12": rggb(419, 1019, 819),
		} {
			layout := layoutOf(t, name, width, height)
			meter := develop.NewMeter(layout, true, zap.NewNop())
			rig.NewMetered(t, rig.Route(onGPU), layout, meter).Detect(frame)
			if light := meter.Read(); math.Abs(light-0.2) > 0.001 {
				t.Errorf("%s: the light is %v", name, light)
			}
		}
	})
}

func TestTheMeterIsTheSameOnBothBackends(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, name := range []string{"SBGGR8", "SGRBG10", "SGBRG10P", "SRGGB16", "Y12"} {
			for _, size := range [][2]int{{1, 1}, {3, 7}, {141, 99}} {
				layout := layoutOf(t, name, size[0], size[1])
				layout.Sensor.Black, layout.Sensor.AutoBalance = 9, true
				meter, cpuMeter := develop.NewMeter(layout, true, zap.NewNop()), develop.NewMeter(layout, true, zap.NewNop())
				r, onCPU := rig.NewMetered(t, dmabuf.Mapped, layout, meter), rig.NewMetered(t, dmabuf.CPU, layout, cpuMeter)
				frame := pixfmt.NewBuffers(layout)[0]
				for n, limit := range []int{256, 3, 90} {
					for i := range frame {
						frame[i] = byte(random.IntN(limit) >> (i / 2 % 2))
					}
					if !bytes.Equal(r.Picture(frame), onCPU.Picture(frame)) || meter.Read() != cpuMeter.Read() {
						t.Errorf("%s at %v differs in frame %d", name, size, n)
					}
				}
			}
		}
	})
}

package mjpeg_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// withSurplus puts some junk before a frame's end marker.
func withSurplus(frame []byte, length int) []byte {
	end := len(frame) - len(imagefile.JPEGEnd)
	return slices.Concat(frame[:end], bytes.Repeat([]byte{0xab}, length), frame[end:])
}

// withHeight changes the height that a frame states.
func withHeight(frame []byte, height uint16) []byte {
	const heightOffset = 5
	changed := slices.Clone(frame)
	header := bytes.Index(changed, []byte{0xff, 0xc0})
	binary.BigEndian.PutUint16(changed[header+heightOffset:], height)
	return changed
}

func TestACameraThatAddsJunkToItsFramesLosesNone(t *testing.T) {
	clean := sample(t, "422")
	frames := slices.Repeat([][]byte{withSurplus(clean, 100), withSurplus(clean, 33)}, 4)
	frames = append(frames, clean, withSurplus(clean, 600))
	eachWay(t, func(t *testing.T, w way) {
		results, stats := w.play(t, file(t, frames...))
		if len(results) != len(frames) || stats.Route != w.route {
			t.Fatalf("%d results on the route %s, and %v", len(results), stats.Route, stats.Drops)
		}
		for _, r := range results {
			checkShows(t, r, clean, rounding)
		}
	})
}

func TestOnlyAUsualAndSmallSurplusIsAdmitted(t *testing.T) {
	needTurbo(t)
	square := movingSquare(t, 1)[0]
	clean := [][]byte{square}
	junk := [][]byte{withSurplus(square, 100)}

	cases := []struct {
		name      string
		frames    [][]byte
		wantDrops uint64
	}{
		{"rare", slices.Concat(clean, junk, junk, clean, junk), 3},
		{"too large", slices.Concat(junk, [][]byte{withSurplus(square, 5000)}, junk), 1},
		{"no longer usual", slices.Concat(slices.Repeat(junk, 9), slices.Repeat(clean, 60), junk), 1},
		{"usual from some frame on", slices.Concat(clean, slices.Repeat(junk, 12)), 8},
	}
	check := func(t *testing.T, w way) {
		for _, c := range cases {
			_, stats := w.play(t, file(t, c.frames...))
			if got := stats.Drops["corrupt"]; got != c.wantDrops {
				t.Errorf("%s: %d frames were dropped on the route %s, want %d", c.name, got, stats.Route, c.wantDrops)
			}
		}
	}
	check(t, onCPU)
	gpu.Both(t, func(t *testing.T) { check(t, withCUDAJPEG) })
}

func TestCUDAJPEGIgnoresRowsBeyondTheStatedHeight(t *testing.T) {
	needTurbo(t)
	const height = 16
	gpu.Both(t, func(t *testing.T) {
		for _, name := range []string{"422", "420-restarts"} {
			whole := sample(t, name)
			want, _ := withTurbo.play(t, file(t, whole))

			frame := withHeight(whole, height)
			got, stats := withCUDAJPEG.play(t, file(t, frame, frame))
			if len(got) != 2 || stats.Route != withCUDAJPEG.route {
				t.Fatalf("%s: %d results on the route %s", name, len(got), stats.Route)
			}
			if got[1].Height != height || !bytes.HasPrefix(want[0].Image.Pix, got[1].Image.Pix) {
				t.Errorf("%s: the picture is not the top of the whole one", name)
			}
		}
	})
}

package h264enc

import (
	"bytes"
	"testing"

	"github.com/bluenviron/mediacommon/v2/pkg/bits"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/testenv"
)

// The tests of stage/h264 have ffmpeg decode whole videos.

func greyFrame(header Header) Frame {
	return Frame{Header: &header, Macroblocks: make([]Macroblock, header.Columns()*header.Rows())}
}

func TestAKeyFrameDescribesTheVideo(t *testing.T) {
	for _, c := range []struct {
		width, height int32
		fps           float64
		level         uint8
	}{
		{1920, 1080, 60, 42},
		{1920, 1080, 120, 51},
		{3840, 2160, 60, 52},
		{7680, 4320, 30, 62},
		{18, 2, 30, 42},
		{4208, 240, 30, 42},
		{4224, 240, 30, 51},
		{240, 8704, 30, 62},
	} {
		var units h264.AnnexB
		frame := greyFrame(Header{Width: c.width, Height: c.height})
		testenv.Must(t, units.Unmarshal(NewWriter(c.fps).Write(frame)))
		var sps h264.SPS
		testenv.Must(t, sps.Unmarshal(units[0]))

		if sps.Width() != int(c.width) || sps.Height() != int(c.height) || sps.LevelIdc != c.level {
			t.Errorf("%+v: got %dx%d at level %d", c, sps.Width(), sps.Height(), sps.LevelIdc)
		}
		const bt709 = 1
		vui := sps.VUI
		if vui.MatrixCoefficients != bt709 || vui.VideoFullRangeFlag || vui.BitstreamRestriction.MaxNumReorderFrames != 0 {
			t.Errorf("%+v: the VUI is %+v", c, vui)
		}
	}
}

func TestAFrameIsLeftOutIfTheOneBeforeItIsMissing(t *testing.T) {
	w := NewWriter(30)
	for _, c := range []struct {
		number, sinceKey uint32
		isWritten        bool
	}{
		{0, 4, false},
		{1, 0, true},
		{2, 1, true},
		{4, 3, false},
		{5, 4, false},
		{6, 0, true},
		{7, 1, true},
	} {
		data := w.Write(greyFrame(Header{Number: c.number, SinceKey: c.sinceKey, Width: 16, Height: 16}))
		if (data != nil) != c.isWritten {
			t.Errorf("%+v: got %d bytes", c, len(data))
		}
	}
}

// A decoder could otherwise take them for one frame.
func TestTwoKeyFramesInARowDifferEvenIfAFrameBetweenThemIsMissing(t *testing.T) {
	w := NewWriter(30)
	first := bytes.Clone(w.Write(greyFrame(Header{Number: 1, Width: 16, Height: 16})))
	second := w.Write(greyFrame(Header{Number: 3, Width: 16, Height: 16}))
	if bytes.Equal(first, second) {
		t.Errorf("both are %x", first)
	}
}

func TestNumbersReadBackAndMakeNoStartCode(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		numbers := rapid.SliceOf(rapid.IntRange(-1<<24, 1<<24)).Draw(t, "numbers")
		var w bitWriter
		w.beginUnit(nalSlice)
		header := len(w.data)
		for _, number := range numbers {
			w.fixed(0, 13)
			w.signed(number)
		}
		w.endUnit()

		for last := range byte(3) {
			if bytes.Contains(w.data[header:], []byte{0, 0, last}) {
				t.Fatalf("the unit is %x", w.data)
			}
		}
		content := h264.EmulationPreventionRemove(w.data[header:])
		position := 0
		for _, want := range numbers {
			position += 13
			got, err := bits.ReadGolombSigned(content, &position)
			if err != nil || int(got) != want {
				t.Fatalf("got %d and %v, want %d", got, err, want)
			}
		}
	})
}

func TestWritingCostsNoAllocation(t *testing.T) {
	frame := greyFrame(Header{Width: 64, Height: 64})
	frame.Macroblocks[5].Counts[3] = 1
	frame.Macroblocks[5].Blocks[3][7] = -9
	w := NewWriter(30)
	w.Write(frame)
	if allocations := testing.AllocsPerRun(5, func() { w.Write(frame) }); allocations != 0 {
		t.Errorf("a frame costs %v allocations", allocations)
	}
}

package coded_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
)

// FuzzParser takes two frames, each of which is NAL units with start codes.
func FuzzParser(f *testing.F) {
	if testing.Short() {
		f.Skip("ffmpeg has to encode its seeds")
	}
	// The second key frame of the first clip is a recovery point. The seeds are short, so that the fuzzer
	// changes mostly headers.
	for _, encoding := range []rtsptest.Encoding{
		{Codec: coded.H264, Width: 64, Height: 64, Params: "intra-refresh=1:ref=1:qp=51"},
		{Codec: coded.HEVC, Width: 64, Height: 64, Params: "qp=51"},
	} {
		frames := rtsptest.NewClip(f, encoding).Frames
		f.Add(encoding.Codec == coded.HEVC, frames[rtsptest.KeyInterval].Data, frames[rtsptest.KeyInterval+1].Data)
	}

	f.Fuzz(func(t *testing.T, isHEVC bool, first, second []byte) {
		parser := coded.NewParser(coded.H264)
		if isHEVC {
			parser = coded.NewParser(coded.HEVC)
		}
		for _, frame := range [][]byte{first, second} {
			unit := parser.ParseBytes(frame)
			if unit.Damage != nil {
				continue
			}
			if len(unit.Data) == 0 || pixfmt.CheckSize(unit.Picture.Width, unit.Picture.Height) != nil {
				t.Errorf("an intact unit has %d bytes of %s", len(unit.Data), unit.Picture)
			}
		}
	})
}

func TestAMissingHEVCFrameShowsIfAnotherDependsOnIt(t *testing.T) {
	// The order counts have four bits, so they wrap within the clip.
	encoding := rtsptest.Encoding{Codec: coded.HEVC, Params: "bframes=3:open-gop=1:log2-max-poc-lsb=4"}
	frames := rtsptest.NewClip(t, encoding).Frames

	// The last frames are left alone, because the clip ends before others need them.
	for missing := 1; missing < len(frames)-rtsptest.KeyInterval; missing++ {
		parser := coded.NewParser(coded.HEVC)
		hasGap := false
		for _, frame := range slices.Delete(slices.Clone(frames), missing, missing+1) {
			unit := parser.ParseBytes(frame.Data)
			testenv.Must(t, unit.Damage)
			hasGap = hasGap || unit.AfterGap
		}

		// The encoder gives an even type below 16 to each frame on which no other depends.
		data := frames[missing].Data
		nalType := data[bytes.LastIndex(data, []byte{0, 0, 1})+3] >> 1
		isNeeded := nalType%2 == 1 || nalType >= 16
		if hasGap != isNeeded {
			t.Errorf("without frame %d, of type %d, a gap is found: %t", missing, nalType, hasGap)
		}
	}
}

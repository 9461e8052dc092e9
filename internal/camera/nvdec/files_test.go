package nvdec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// The tests of network cameras are in package network. These play files and pipes, and ffmpeg's own decoding of
// the same bytes is the reference.

var (
	plainH264     = rtsptest.Encoding{Codec: coded.H264, Params: "slices=2"}
	croppedH264   = rtsptest.Encoding{Codec: coded.H264, Width: 166, Height: 94, FullRange: true}
	reorderedH264 = rtsptest.Encoding{Codec: coded.H264, Params: "bframes=3"}
	reorderedHEVC = rtsptest.Encoding{Codec: coded.HEVC, Params: "bframes=3:open-gop=1"}
)

func TestFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts ffmpeg many times")
	}
	gpu.Parallel(t)
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	gpu.BothWithNVDEC(t, func(t *testing.T) {
		t.Run("as ffmpeg", testFilesPlayAsWithFFmpeg)
		t.Run("times in the order of decoding", testTimesInTheOrderOfDecodingAreSorted)
		t.Run("turned", testTurnedFilesAreUpright)
		t.Run("pipe", testAPipeNeedsNoCopy)
		t.Run("loop", testAFileLoops)
		t.Run("damage", testDamagedFramesAreDropped)
		t.Run("unreadable packet", testAnUnreadablePacketIsAnError)
		t.Run("change of size", testAChangeOfSizeEndsTheFile)
		t.Run("left to ffmpeg", testOtherFilesAreLeftToFFmpeg)
	})
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testenv.Must(t, os.WriteFile(path, content, 0o600))
	return path
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	return content
}

// contain returns a file that holds a clip's frames as they are. Its name selects the container.
func contain(t *testing.T, clip *rtsptest.Clip, name string, options ...string) string {
	t.Helper()

	// A bare stream has no timestamps, so each frame gets its own.
	var timestamp strings.Builder
	for i, frame := range clip.Frames {
		fmt.Fprintf(&timestamp, `+eq(N\,%d)*%d`, i, frame.Number)
	}
	filter := fmt.Sprintf("setts=pts=(0%s)/%d/TB:dts=(N-2)/%[2]d/TB", &timestamp, rtsptest.FPS)

	path := filepath.Join(t.TempDir(), name)
	args := slices.Concat(
		[]string{"-nostdin", "-loglevel", "error", "-i", writeFile(t, "clip."+clip.Demuxer(), clip.Bytes())},
		[]string{"-codec", "copy", "-bsf", filter, "-fflags", "+bitexact"},
		options,
		[]string{path},
	)
	if output, err := exec.Command("ffmpeg", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// played is all that a camera has given.
type played struct {
	info     capture.Info
	frames   []playedFrame
	end      error
	warnings *observer.ObservedLogs
}

type playedFrame struct {
	sequence uint64
	playback vision.Playback
	lost     capture.Drops
	pixels   []byte
}

// play takes up to twice a clip's frames.
func play(t *testing.T, config capture.Config) played {
	t.Helper()
	core, warnings := observer.New(zap.WarnLevel)
	config.Log = zap.New(core)
	camera, err := capture.Open(t.Context(), config)
	testenv.Must(t, err)
	defer func() { testenv.Must(t, camera.Close()) }()

	p := played{info: camera.Info(), warnings: warnings}
	for len(p.frames) < 2*rtsptest.Frames {
		var frame *capture.Frame
		frame, p.end = camera.Next(t.Context())
		if p.end != nil {
			break
		}

		pixels := bytes.Clone(frame.Buffers[0].Bytes)
		if p.info.Route == dmabuf.NVDEC {
			pixels = rtsptest.Download(t, frame.Buffers[0].DevicePointer, p.info.Layout.Width, p.info.Layout.Height)
		}
		p.frames = append(p.frames, playedFrame{
			sequence: frame.Sequence,
			playback: frame.Playback,
			lost:     frame.Lost,
			pixels:   pixels,
		})
		testenv.Must(t, frame.Release())
	}
	return p
}

// wantSameAsFFmpeg returns what NVDEC has given.
func wantSameAsFFmpeg(t *testing.T, config capture.Config) played {
	t.Helper()
	got := play(t, config)
	config.Memory = dmabuf.CPU
	want := play(t, config)

	if got.info.Route != dmabuf.NVDEC || got.warnings.Len() > 0 {
		t.Fatalf("the route is %s, after the warnings %v", got.info.Route, got.warnings.All())
	}
	gotLayout := got.info.Layout
	wantLayout := want.info.Layout
	if gotLayout.ColorMatrix != wantLayout.ColorMatrix || gotLayout.ColorRange != wantLayout.ColorRange {
		t.Errorf("the layout is %+v, want %+v", gotLayout, wantLayout)
	}
	if len(got.frames) != len(want.frames) || fmt.Sprint(got.end) != fmt.Sprint(want.end) {
		t.Fatalf("got %d frames and %v, want %d and %v", len(got.frames), got.end, len(want.frames), want.end)
	}

	for i, frame := range got.frames {
		reference := want.frames[i]
		if frame.sequence != reference.sequence || frame.playback != reference.playback {
			t.Fatalf("frame %d is number %d at %+v, want %+v", i, frame.sequence, frame.playback, reference.playback)
		}
		if !bytes.Equal(frame.pixels, reference.pixels) {
			t.Fatalf("frame %d has other pixels than ffmpeg's", i)
		}
	}
	return got
}

func testFilesPlayAsWithFFmpeg(t *testing.T) {
	h264 := rtsptest.NewClip(t, reorderedH264)
	hevc := rtsptest.NewClip(t, reorderedHEVC)
	unstated := rtsptest.NewClip(t, rtsptest.Encoding{Codec: coded.H264, Params: "bframes=3", NoVUI: true})

	part := readFile(t, contain(t, h264, "part.ts"))
	var fromOpenGroup []byte
	for _, frame := range hevc.Frames {
		if fromOpenGroup != nil || frame.Number == rtsptest.KeyInterval {
			fromOpenGroup = append(fromOpenGroup, frame.Data...)
		}
	}

	for name, path := range map[string]string{
		"MP4 that hides its start": contain(t, unstated, "cut.mp4", "-output_ts_offset", "-0.2"),
		"Matroska":                 contain(t, hevc, "clip.mkv"),
		"joined MPEG-TS":           writeFile(t, "joined.ts", slices.Concat(part, part)),
		"from an open group on":    writeFile(t, "clip.hevc", fromOpenGroup),
	} {
		t.Run(name, func(t *testing.T) {
			got := wantSameAsFFmpeg(t, capture.Config{Source: path})
			if len(got.frames) < rtsptest.Frames/2 {
				t.Errorf("it has only %d frames", len(got.frames))
			}
		})
	}
}

// Such a file comes from copying a bare stream into a container. ffmpeg's decoder spaces its frames evenly too.
func testTimesInTheOrderOfDecodingAreSorted(t *testing.T) {
	clip := rtsptest.NewClip(t, reorderedH264)
	misnumbered := *clip
	misnumbered.Frames = slices.Clone(clip.Frames)
	for i := range misnumbered.Frames {
		misnumbered.Frames[i].Number = i
	}

	got := play(t, capture.Config{Source: contain(t, &misnumbered, "clip.mp4")})
	if got.info.Route != dmabuf.NVDEC || len(got.frames) != rtsptest.Frames {
		t.Fatalf("the route is %s, and %d frames end with %v", got.info.Route, len(got.frames), got.end)
	}
	for i, frame := range got.frames {
		number := clip.NumberOf(frame.pixels)
		want := time.Duration(i) * time.Second / rtsptest.FPS
		if number != i || frame.playback.Position != want {
			t.Errorf("frame %d shows frame %d at %v, want it at %v", i, number, frame.playback.Position, want)
		}
	}
}

func testTurnedFilesAreUpright(t *testing.T) {
	upright := readFile(t, contain(t, rtsptest.NewClip(t, plainH264), "clip.mp4", "-frames", "2"))
	// The matrix lies this far behind the name of a track's header, and has nine numbers with 16 fractional bits.
	matrix := bytes.Index(upright, []byte("tkhd")) + 44

	for name, c := range map[string][4]int32{
		"anticlockwise": {0, -1, 1, 0},
		"mirrored":      {-1, 0, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			turned := bytes.Clone(upright)
			for i, index := range []int{0, 1, 3, 4} {
				binary.BigEndian.PutUint32(turned[matrix+4*index:], uint32(c[i]<<16))
			}
			got := wantSameAsFFmpeg(t, capture.Config{Source: writeFile(t, "turned.mp4", turned)})
			if rtsptest.NewClip(t, plainH264).NumberOf(got.frames[0].pixels) >= 0 {
				t.Error("the frame was not turned")
			}
		})
	}
}

func testAPipeNeedsNoCopy(t *testing.T) {
	clip := rtsptest.NewClip(t, reorderedH264)
	path := filepath.Join(t.TempDir(), "fifo")
	testenv.Must(t, unix.Mkfifo(path, 0o600))
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(path, clip.Bytes(), 0) }()

	got := play(t, capture.Config{Source: path, RequireZeroCopy: true})
	testenv.Must(t, <-written)
	if got.info.Route != dmabuf.NVDEC || len(got.frames) != rtsptest.Frames || !errors.Is(got.end, io.EOF) {
		t.Fatalf("the route is %s, and %d frames end with %v", got.info.Route, len(got.frames), got.end)
	}
	for i, frame := range got.frames {
		if number := clip.NumberOf(frame.pixels); number != i {
			t.Errorf("frame %d shows frame %d", i, number)
		}
	}
}

func testAFileLoops(t *testing.T) {
	path := writeFile(t, "clip.h264", rtsptest.NewClip(t, croppedH264).Bytes())
	got := wantSameAsFFmpeg(t, capture.Config{Source: path, Loop: true})
	if got.end != nil {
		t.Errorf("it ends with %v", got.end)
	}
}

func testDamagedFramesAreDropped(t *testing.T) {
	const broken = 3
	const dropped = rtsptest.KeyInterval - broken

	clip := *rtsptest.NewClip(t, plainH264)
	clip.Frames = slices.Clone(clip.Frames)
	whole := clip.Frames[broken].Data
	clip.Frames[broken].Data = whole[:len(whole)/3]

	got := play(t, capture.Config{Source: writeFile(t, "clip.h264", clip.Bytes())})
	if !usererr.IsInput(got.end) || !strings.Contains(got.end.Error(), "the video is truncated or damaged") {
		t.Errorf("it ends with %v", got.end)
	}
	if len(got.frames) != rtsptest.Frames-dropped || got.frames[broken].lost != (capture.Drops{Corrupt: dropped}) {
		t.Fatalf("got %d frames, and the losses %+v", len(got.frames), got.frames[broken].lost)
	}
	for _, frame := range got.frames {
		if number := clip.NumberOf(frame.pixels); number != int(frame.sequence) {
			t.Errorf("frame %d shows frame %d", frame.sequence, number)
		}
	}
}

// No frame depends on the broken one, and it never reaches the decoder. So nothing else shows that it is missing.
func testAnUnreadablePacketIsAnError(t *testing.T) {
	const broken = 4
	const lengthBytes = 4

	clip := rtsptest.NewClip(t, reorderedH264)
	frame := clip.Frames[broken].Data
	startCode := []byte{0, 0, 1}
	slice := frame[bytes.LastIndex(frame, startCode)+len(startCode):]
	intact := readFile(t, contain(t, clip, "clip.mp4"))
	start := bytes.Index(intact, slice)

	tooLong := bytes.Clone(intact)
	binary.BigEndian.PutUint32(tooLong[start-lengthBytes:], 1<<30)
	wiped := bytes.Clone(intact)
	clear(wiped[start:][:len(slice)])

	for name, content := range map[string][]byte{"wrong length": tooLong, "wiped": wiped} {
		got := play(t, capture.Config{Source: writeFile(t, "clip.mp4", content)})
		if got.info.Route != dmabuf.NVDEC || !usererr.IsInput(got.end) {
			t.Errorf("%s: the route is %s, and %d frames end with %v", name, got.info.Route, len(got.frames), got.end)
		}
	}
}

func testAChangeOfSizeEndsTheFile(t *testing.T) {
	first := rtsptest.NewClip(t, reorderedH264)
	second := rtsptest.NewClip(t, croppedH264)
	path := writeFile(t, "clip.h264", slices.Concat(first.Bytes(), second.Bytes()))

	got := play(t, capture.Config{Source: path})
	want := fmt.Sprint("the size changes from 160x120 to 166x94 at frame ", rtsptest.Frames)
	if len(got.frames) != rtsptest.Frames || !usererr.IsInput(got.end) || !strings.Contains(got.end.Error(), want) {
		t.Errorf("%d frames end with %v", len(got.frames), got.end)
	}
}

func testOtherFilesAreLeftToFFmpeg(t *testing.T) {
	clip := rtsptest.NewClip(t, plainH264)
	for reason, config := range map[string]capture.Config{
		"are to be shown as 240x120": {Source: contain(t, clip, "clip.mp4", "-frames", "2", "-aspect", "2")},
		"asks for the format GREY":   {Source: writeFile(t, "clip.h264", clip.Frames[0].Data), Format: "GREY"},
	} {
		got := play(t, config)
		warnings := fmt.Sprint(got.warnings.All())
		if got.info.Route == dmabuf.NVDEC || len(got.frames) == 0 || !strings.Contains(warnings, reason) {
			t.Errorf("the route is %s after %s, want the reason %q", got.info.Route, warnings, reason)
		}
	}
}

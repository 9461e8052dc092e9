// Package rtsptest provides a network camera on the loopback for tests, and clips for it to send.
package rtsptest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/testenv"
)

// These describe each clip.
const (
	FPS = 25
	// KeyInterval is the number of frames from one key frame to the next.
	KeyInterval = 8
	Frames      = 3 * KeyInterval
)

// Encoding says how to make a clip. A zero size stands for 160x120, or for 160x146 in HEVC, which NVDEC takes
// only from 144x144 on.
type Encoding struct {
	Codec         coded.Codec
	Width, Height int
	// Params holds further options of x264 or x265, separated by colons.
	Params string
	// FullRange has the clip use the full range of levels, and BT.709.
	FullRange bool
	// PixelFormat is ffmpeg's name for another sampling or depth than 4:2:0 with 8 bits.
	PixelFormat string
	// NoVUI leaves out the part of H.264's parameters that states the rate, the colours and the reordering.
	NoVUI bool
}

// Clip is ffmpeg's test picture, which moves, so no two frames are alike.
type Clip struct {
	Encoding
	// Frames is in the order of decoding.
	Frames []Frame
	// Pixels holds what ffmpeg decodes from the whole clip, as planar 4:2:0, in the order of showing.
	Pixels [][]byte
}

// Frame is one compressed frame.
type Frame struct {
	Data []byte
	// Number is the frame's place in the order of showing.
	Number int
}

// clips maps an Encoding to the function that returns its clip.
var clips sync.Map

// NewClip returns a clip that the tests of a process share. They must not change it.
func NewClip(t testing.TB, encoding Encoding) *Clip {
	t.Helper()
	if encoding.Width == 0 {
		encoding.Width = 160
		encoding.Height = 120
		if encoding.Codec == coded.HEVC {
			encoding.Height = 146
		}
	}
	dir, err := encoding.folder()
	testenv.Must(t, err)
	if _, isMade := clips.Load(encoding); !isMade && os.Getenv(clipsVariable) == "" {
		testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	}

	get, _ := clips.LoadOrStore(encoding, sync.OnceValues(func() (*Clip, error) { return encoding.load(dir) }))
	clip, err := get.(func() (*Clip, error))()
	testenv.Must(t, err)
	return clip
}

// clipsVariable names a place for the clips' folders, which can then be taken to a machine without ffmpeg.
const clipsVariable = "ZEROCAM_CLIPS"

// folder returns where the clip's files are kept for all test binaries.
func (e Encoding) folder() (string, error) {
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, e.commands())))
	if dir := os.Getenv(clipsVariable); dir != "" {
		return filepath.Join(dir, name), nil
	}
	dir, err := testenv.CacheDir("clips")
	return filepath.Join(dir, name), err
}

// Bytes returns the clip as a bare stream.
func (c *Clip) Bytes() []byte {
	var stream []byte
	for _, frame := range c.Frames {
		stream = append(stream, frame.Data...)
	}
	return stream
}

// NumberOf returns the number of the frame that has these pixels, or -1. They must be exactly the same, unless
// they were converted from another depth.
func (c *Clip) NumberOf(pixels []byte) int {
	tolerance := 0
	if c.bits() > 8 {
		tolerance = 2
	}
	return slices.IndexFunc(c.Pixels, func(reference []byte) bool {
		return slices.EqualFunc(reference, pixels, func(a, b byte) bool { return int(max(a, b)-min(a, b)) <= tolerance })
	})
}

func (e Encoding) bits() int {
	if strings.Contains(e.PixelFormat, "p10") {
		return 10
	}
	return 8
}

// Demuxer returns ffmpeg's name for a bare stream of the codec.
func (e Encoding) Demuxer() string {
	return strings.ToLower(strings.ReplaceAll(string(e.Codec), ".", ""))
}

func (e Encoding) encoderArguments() string {
	params := fmt.Sprintf("keyint=%d:min-keyint=%[1]d:scenecut=0:bframes=0:b-adapt=0:%s", KeyInterval, e.Params)
	colors := "-pix_fmt " + cmp.Or(e.PixelFormat, "yuv420p")
	if e.FullRange {
		colors = "-pix_fmt yuvj420p -colorspace bt709"
	}

	switch e.Codec {
	case coded.H264:
		return colors + " -codec libx264 -preset veryfast -x264-params " + params
	case coded.HEVC:
		return colors + " -codec libx265 -preset ultrafast -x265-params log-level=error:pools=1:info=0:" + params
	default:
		// RTP carries only JPEG with the standard Huffman tables.
		return "-pix_fmt yuvj420p -codec mjpeg -huffman default " + e.Params
	}
}

// commands returns ffmpeg's arguments for encoding the clip, and for decoding it again.
func (e Encoding) commands() []string {
	encode := fmt.Sprintf("-f lavfi -i testsrc2=size=%dx%d:rate=%d -frames %d -map 0 %s -f tee %s",
		e.Width, e.Height, FPS, Frames, e.encoderArguments(), "[f=framecrc]packets|[f=data]stream")
	decode := "-f " + e.Demuxer() + " -i stream -f rawvideo"
	if e.PixelFormat != "" {
		decode += " -pix_fmt yuv420p"
	}
	return []string{encode, decode + " pixels"}
}

func (e Encoding) encode(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, command := range e.commands() {
		if err := runFFmpeg(dir, command); err != nil {
			return err
		}
	}
	return nil
}

// load reads the clip from its folder, and first makes that unless it exists.
func (e Encoding) load(dir string) (*Clip, error) {
	err := testenv.CreateOnce(dir, e.encode)
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{}
	for _, name := range []string{"packets", "stream", "pixels"} {
		files[name], err = os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
	}
	clip := &Clip{
		Encoding: e,
		Frames:   splitFrames(files["stream"], string(files["packets"])),
		Pixels:   slices.Collect(slices.Chunk(files["pixels"], e.Width*e.Height*3/2)),
	}
	if len(clip.Frames) != Frames || len(clip.Pixels) != Frames {
		return nil, fmt.Errorf("ffmpeg encoded %d frames, and decoded %d", len(clip.Frames), len(clip.Pixels))
	}
	if e.NoVUI {
		for i, frame := range clip.Frames {
			clip.Frames[i].Data = removeVUI(frame.Data)
		}
	}
	return clip, clip.teachStandIn()
}

// splitFrames takes the list of packets that ffmpeg's muxer framecrc writes.
func splitFrames(stream []byte, packets string) []Frame {
	var frames []Frame
	for line := range strings.Lines(packets) {
		var track, decodingTime, number, duration, size int
		_, err := fmt.Sscanf(line, "%d, %d, %d, %d, %d", &track, &decodingTime, &number, &duration, &size)
		if err == nil {
			frames = append(frames, Frame{Data: stream[:size:size], Number: number})
			stream = stream[size:]
		}
	}
	return frames
}

func runFFmpeg(dir, arguments string) error {
	cmd := exec.Command("ffmpeg", strings.Fields("-nostdin -loglevel error "+arguments)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ffmpeg %s: %w\n%s", arguments, err, output)
	}
	return nil
}

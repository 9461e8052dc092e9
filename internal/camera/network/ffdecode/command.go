package ffdecode

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// Format is the pixel format of the decoded frames.
const Format = pixfmt.YUV420

// ffmpegCodecs gives each codec's decoder, its tag in an IVF file, and its number of threads, where 0 leaves
// that to ffmpeg. With several threads, the decoder of H.264 would not notice a missing slice.
var ffmpegCodecs = map[coded.Codec]struct{ name, tag, threads string }{
	coded.H264: {name: "h264", tag: "H264", threads: "1"},
	coded.HEVC: {name: "hevc", tag: "HEVC", threads: "0"},
}

// outputPeriod is the number of seconds by which the frames are spaced at ffmpeg's output. At an even rate,
// with a period longer than any frame lasts, ffmpeg neither repeats nor drops one. The option that says so
// directly has different names in different versions.
const outputPeriod = "100"

// FindProgram returns the path of ffmpeg.
func FindProgram() (string, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return "", errors.New("ffmpeg is not on PATH; install it (apt install ffmpeg), or choose MJPEG in the camera")
	}
	return program, nil
}

// arguments makes ffmpeg write each frame as soon as the stream allows, and log its timestamp before that.
func arguments(options Options) []string {
	colorRange := "tv"
	if options.Picture.Range == pixfmt.Full {
		colorRange = "pc"
	}
	filters := []string{
		ffmpeg.TimestampFilter,
		"setpts=N*" + outputPeriod + "/TB",
		// This does nothing to 8-bit 4:2:0 frames. It converts others without changing their range.
		fmt.Sprintf("scale=w=%d:h=%d:in_range=%s:out_range=%[3]s",
			options.Picture.Width, options.Picture.Height, colorRange),
		"format=yuv420p",
	}

	return []string{
		"-hide_banner",
		// The first frame says all that there is to know of the stream.
		"-probesize", "32",
		"-analyzeduration", "0",
		"-fpsprobesize", "0",
		// Each further thread of the usual kind would hold back one frame.
		"-thread_type", "slice",
		"-threads", ffmpegCodecs[options.Codec].threads,
		"-noautorotate",
		"-copyts",
		"-protocol_whitelist", "pipe",
		"-codec:v", ffmpegCodecs[options.Codec].name,
		"-f", "ivf",
		"-i", "pipe:0",

		"-filter_threads", "1",
		"-vf", strings.Join(filters, ","),
		"-r", "1/" + outputPeriod,
		"-threads", "1",
		"-flush_packets", "1",
		"-f", "rawvideo",
		"pipe:1",
	}
}

// fileHeader returns the start of ffmpeg's input. That is IVF, which gives the length of each frame. In a bare
// stream, ffmpeg would find the end of a frame only at the start of the next.
func fileHeader(options Options) []byte {
	const microsecondsPerSecond = uint32(time.Second / time.Microsecond)
	tag := ffmpegCodecs[options.Codec].tag
	return ffmpeg.IVFHeader(tag, options.Picture.Width, options.Picture.Height, microsecondsPerSecond, 1)
}

// framed returns a unit as a frame of that input.
func framed(unit *coded.Unit) []byte {
	header := ffmpeg.AppendIVFFrameHeader(nil, len(unit.Data), unit.Time.Microseconds())
	return append(header, unit.Data...)
}

var (
	// damagePattern matches an error of the decoder, and the other messages that tell of a damaged frame.
	damagePattern = regexp.MustCompile(`\[(?:h264|hevc) @ \w+\] \[error\] (.*)|` +
		`(?i)(concealing \d+ DC.*|corrupt decoded frame|error while decoding.*|decoding error.*)`)

	// harmlessPattern matches the errors that an intact stream gives when decoding does not begin at an IDR
	// picture, and those about data that has no effect on the pixels.
	harmlessPattern = regexp.MustCompile(`mmco: unref short failure|number of reference frames .* exceeds max|` +
		`Overread VUI|SEI`)
)

// damageIn returns what a line of ffmpeg's log says of a damaged frame, or "".
func damageIn(line string) string {
	match := damagePattern.FindStringSubmatch(line)
	if match == nil || harmlessPattern.MatchString(line) {
		return ""
	}
	return match[1] + match[2]
}

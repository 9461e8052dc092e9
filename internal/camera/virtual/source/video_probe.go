package source

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// probeTimeout ends the wait for a playlist that never yields a frame.
const probeTimeout = time.Minute

// videoProbe holds what ffmpeg logs while it decodes a file's first frame.
//
// ffmpeg is used for this, and not ffprobe. That proves that ffmpeg can decode the file, gives the
// size after any rotation, and needs only one program to be installed.
type videoProbe struct {
	libavformatVersion int // the major version
	width              int
	height             int
	fps                float64
	pixelAspect        float64 // a pixel's width over its height, or 0 if that is unknown

	// These are in seconds, on the clock of the file's timestamps.
	fileStart  float64
	firstFrame float64
	timeBase   float64

	statesFPS  bool // the file has an average frame rate
	hasAudio   bool
	lacksVideo bool
	isTiled    bool // the picture is a grid of tiles, each of which is a stream
	isTurned   bool // some stream or frame has a display matrix

	// These are ffmpeg's names.
	container   string
	codec       string
	pixelFormat string
	colorRange  string
	colorSpace  string
}

var (
	versionPattern   = regexp.MustCompile(`^\[info\] +libavformat +(\d+)\.`)
	containerPattern = regexp.MustCompile(`^\[info\] Input #0, ([^ ]+), from`)
	codecPattern     = regexp.MustCompile(`^\[info\] +Stream #0:\d+ -> #0:0 \((\w+) `)
	ratePattern      = regexp.MustCompile(`^\[Parsed_showinfo.* config in .*frame_rate: (\d+/\d+)`)
	framePattern     = regexp.MustCompile(`^\[Parsed_showinfo.* n: *0 .* fmt:(\w+) .* s:(\d{1,9})x(\d{1,9}) `)
	aspectPattern    = regexp.MustCompile(` sar:(\d+/\d+) `)
	timeBasePattern  = regexp.MustCompile(`^\[Parsed_showinfo.* config in time_base: (\d+/\d+)`)
	ptsPattern       = regexp.MustCompile(` pts: *(-?\d+) `)
	startPattern     = regexp.MustCompile(`^\[info\] +Duration: .*, start: (-?[\d.]+),`)
	streamPattern    = regexp.MustCompile(`^\[info\] +Stream (?:group )?#0:\d+\S*: (Video|Audio|Tile Grid):`)
	colorPattern     = regexp.MustCompile(`color_range:(\w+) color_space:([\w-]+)`)
)

// textContainers lists the demuxers with which ffmpeg accepts any text or bytes, and renders them
// as a picture of a terminal.
var textContainers = []string{"tty", "bin", "adf", "idf"}

// joinableContainers lists the demuxers of the formats whose files can be joined end to end.
var joinableContainers = []string{"mpegts", "mpeg", "hls", "ogg"}

var (
	// pictureContainers matches the demuxers of pictures, whether they are still or animated.
	pictureContainers = regexp.MustCompile(`^(image2|gif|apng|ico|webp_anim|\w+_pipe)$`)
	// transparentFormats matches the pixel formats that have alpha.
	transparentFormats = regexp.MustCompile(`^(rgba|bgra|argb|abgr|gbrap|yuva|ya\d|pal8)`)
)

// minLead is the time by which the sound must begin earlier than the frames to count. Encoders put a
// little silence before any sound.
const minLead = 100 * time.Millisecond

// timeBaseRate is the frame rate from which one that ffmpeg has guessed is only the timestamps' unit.
const timeBaseRate = 1000

// probe has ffmpeg decode the first frame, and describes the video.
func (in ffmpegInput) probe() (videoProbe, error) {
	ctx, cancel := in.probeContext()
	defer cancel()

	var p videoProbe
	log := &ffmpeg.Log{OnLine: p.parseLine}
	filters := append(in.orientationFilters(), "showinfo")
	cmd := in.command(ctx, "-map", videoStream, "-vf", strings.Join(filters, ","), "-frames:v", "1", "-f", "null", "-")
	cmd.Stderr = log
	err := in.runProbe(ctx, cmd)
	if err == nil && p.pixelFormat == "" {
		err = errors.New("it has no frame")
	}

	f := in.file
	switch {
	case errors.Is(err, errNoFrameInPipe):
		return p, f.errorf("%w", err)
	case ctx.Err() != nil && in.pipe != nil:
		return p, ctx.Err()
	case ctx.Err() != nil:
		return p, f.errorf("ffmpeg found no frame in it within %v; check that the file plays", probeTimeout)
	case slices.Contains(textContainers, p.container):
		return p, f.errorf("not an image or a video; if it holds bare pixels, give it the extension .raw")
	case p.isTiled:
		return p, f.errorf("the picture is made of tiles, and ffmpeg gives only one; convert it to JPEG or PNG")
	case err == nil:
		return p, nil
	case p.lacksVideo:
		return p, f.errorf("it has no video stream; name a file that has one")
	case in.pipe != nil:
		return p, f.errorf("ffmpeg cannot decode it as a video (%s); for bare pixels set width, height and format, "+
			"and name an MP4 file itself as the source", log.Explain(err))
	default:
		return p, f.errorf("ffmpeg cannot decode it as a video (%s); check that the file is complete and plays",
			log.Explain(err))
	}
}

// probeContext sets no limit for a pipe, whose writer may take any time.
func (in ffmpegInput) probeContext() (context.Context, context.CancelFunc) {
	if in.pipe != nil {
		return context.WithCancel(in.pipe.ctx)
	}
	return context.WithTimeout(context.Background(), probeTimeout)
}

func (in ffmpegInput) runProbe(ctx context.Context, cmd *exec.Cmd) error {
	if in.pipe != nil {
		return in.pipe.runOnBeginning(ctx, cmd)
	}
	return cmd.Run()
}

// parseLine takes what it can from one line of ffmpeg's log.
func (p *videoProbe) parseLine(line string) {
	if match := versionPattern.FindStringSubmatch(line); match != nil {
		p.libavformatVersion = matchedInt(match[1])
	}
	if match := containerPattern.FindStringSubmatch(line); match != nil {
		p.container = match[1]
	}
	if match := codecPattern.FindStringSubmatch(line); match != nil {
		p.codec = match[1]
	}
	if strings.Contains(line, ": rotation of ") {
		p.isTurned = true
	}
	if strings.Contains(line, "matches no streams") {
		p.lacksVideo = true
	}

	// Only the first frame counts. A number that cannot be parsed is 0, which means unknown.
	if p.pixelFormat == "" {
		p.parseInputLine(line)
		p.parseFrameLine(line)
	}

	// The frame's colours are on its line or on a later one.
	if match := colorPattern.FindStringSubmatch(line); match != nil && p.pixelFormat != "" && p.colorRange == "" {
		p.colorRange = match[1]
		p.colorSpace = match[2]
	}
}

// parseInputLine takes what it can from a line that describes the file or one of its streams.
func (p *videoProbe) parseInputLine(line string) {
	if match := startPattern.FindStringSubmatch(line); match != nil {
		p.fileStart, _ = strconv.ParseFloat(match[1], 64)
	}
	if match := ratePattern.FindStringSubmatch(line); match != nil {
		p.fps, _ = parseRatio(match[1], "/")
	}
	if match := timeBasePattern.FindStringSubmatch(line); match != nil {
		p.timeBase, _ = parseRatio(match[1], "/")
	}

	match := streamPattern.FindStringSubmatch(line)
	if match == nil {
		return
	}
	switch match[1] {
	case "Audio":
		p.hasAudio = true
	case "Tile Grid":
		p.isTiled = true
	case "Video":
		p.statesFPS = p.statesFPS || strings.Contains(line, " fps,")
	}
}

// parseFrameLine ignores any line but the one that describes the first frame.
func (p *videoProbe) parseFrameLine(line string) {
	frame := framePattern.FindStringSubmatch(line)
	if frame == nil {
		return
	}
	p.pixelFormat = frame[1]
	p.width = matchedInt(frame[2])
	p.height = matchedInt(frame[3])

	if match := aspectPattern.FindStringSubmatch(line); match != nil {
		p.pixelAspect, _ = parseRatio(match[1], "/")
	}
	if match := ptsPattern.FindStringSubmatch(line); match != nil {
		p.firstFrame = float64(matchedInt(match[1])) * p.timeBase
	}
}

// codecName returns the name that messages use for the codec. It is empty for uncompressed frames.
func (p *videoProbe) codecName() string {
	if p.codec == "rawvideo" {
		return ""
	}
	return cmp.Or(string(gpuCodecs[p.codec]), p.codec)
}

// nominalFPS returns 0 for a file that has only timestamps, such as a browser's recording.
func (p *videoProbe) nominalFPS() float64 {
	if p.fps >= timeBaseRate && !p.statesFPS {
		return 0
	}
	return p.fps
}

// lead returns how long the file's sound plays before its first frame.
func (p *videoProbe) lead() time.Duration {
	seconds := min(p.firstFrame-p.fileStart, maxSeconds)
	if !p.hasAudio || seconds < minLead.Seconds() {
		return 0
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

func (p *videoProbe) canBeJoined() bool {
	return slices.Contains(joinableContainers, p.container)
}

// isTransparentPicture is false for a video with alpha, because players ignore that.
func (p *videoProbe) isTransparentPicture() bool {
	return pictureContainers.MatchString(p.container) && transparentFormats.MatchString(p.pixelFormat)
}

// matchedInt converts digits that a regular expression has matched, so there can be no syntax
// error.
func matchedInt(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

// fileFormat translates ffmpeg's description of the video.
func (p *videoProbe) fileFormat() fileFormat {
	format := nearestFormat(p.pixelFormat)
	if p.isTransparentPicture() && isYUV(format) {
		// onWhiteFilters give RGB.
		return fileFormat{
			format:     pixfmt.RGB24,
			width:      p.width,
			height:     p.height,
			matrix:     pixfmt.BT601,
			colorRange: pixfmt.Full,
		}
	}

	// YUV has a limited range unless ffmpeg says otherwise. For RGB and grey it is the reverse.
	fullRange := p.colorRange == "pc" || strings.HasPrefix(p.pixelFormat, "yuvj")
	if !isYUV(format) && p.colorRange != "tv" {
		fullRange = true
	}
	colorRange := pixfmt.Limited
	if fullRange {
		colorRange = pixfmt.Full
	}

	return fileFormat{
		format:     format,
		width:      p.width,
		height:     p.height,
		matrix:     matrixOf(p.colorSpace),
		colorRange: colorRange,
	}
}

// nearestFormats maps the names of ffmpeg's pixel formats to supported ones. The first match
// counts.
var nearestFormats = []struct {
	names  *regexp.Regexp
	format pixfmt.Format
}{
	{regexp.MustCompile(`^(gray|mono|ya\d)`), pixfmt.GREY},
	{regexp.MustCompile(`^(yuv[aj]?4[12]0|nv12|nv21|p01\d)`), pixfmt.YUV420},
	{regexp.MustCompile(`^(yuv[aj]?4(22|11)|(yuyv|uyvy|yvyu)422|nv16|nv20|[py]21\d)`), pixfmt.YUV422P},
	{regexp.MustCompile(`^(a?yuv|vuy|nv|p41\d)`), pixfmt.YUV444M},
}

func nearestFormat(ffmpegName string) pixfmt.Format {
	for _, nearest := range nearestFormats {
		if nearest.names.MatchString(ffmpegName) {
			return nearest.format
		}
	}
	// All of ffmpeg's other formats are some kind of RGB.
	return pixfmt.RGB24
}

func matrixOf(colorSpace string) pixfmt.Matrix {
	switch colorSpace {
	case "bt709":
		return pixfmt.BT709
	case "bt2020nc", "bt2020c":
		return pixfmt.BT2020
	case "smpte240m":
		return pixfmt.SMPTE240M
	default:
		return pixfmt.BT601
	}
}

package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// This file builds ffmpeg's command lines.

// inheritedFile is the path under which a child process finds the first of its ExtraFiles.
const inheritedFile = "/dev/fd/3"

// firstWithFPSMode is the version of libavformat in ffmpeg 6, which deprecates -vsync for
// -fps_mode.
const firstWithFPSMode = 60

var errNoFFmpeg = errors.New("only ffmpeg could read this file, and it is not on PATH; install it " +
	"(apt install ffmpeg), or use PNG, JPEG, MJPEG, raw or y4m")

// ffmpegFormats gives ffmpeg's name for the formats that it is asked to write. Any other format is
// converted from one of these.
var ffmpegFormats = map[pixfmt.Format]string{
	pixfmt.YUYV:    "yuyv422",
	pixfmt.UYVY:    "uyvy422",
	pixfmt.NV12:    "nv12",
	pixfmt.NV12M:   "nv12",
	pixfmt.YUV420:  "yuv420p",
	pixfmt.YUV422P: "yuv422p",
	pixfmt.YUV444M: "yuv444p",
	pixfmt.GREY:    "gray",
	pixfmt.RGB24:   "rgb24",
	pixfmt.BGR24:   "bgr24",
	pixfmt.Y10:     "gray10le",
	pixfmt.Y12:     "gray12le",
	pixfmt.Y16:     "gray16le",
}

// ffmpegInput is a file together with the ffmpeg that is to decode it.
type ffmpegInput struct {
	file    *file
	program string // the path of ffmpeg
	path    string // the path under which ffmpeg opens the file
	pipe    *pipe  // nil unless the file is one; ffmpeg then gets its bytes as standard input

	// If setsOrientation is set, the file is a picture whose orientation only some versions of ffmpeg
	// apply. So ffmpeg is told to ignore it, and is given filters for it.
	setsOrientation bool
	picture         imagefile.Picture
}

func newFFmpegInput(f *file) (ffmpegInput, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return ffmpegInput{}, f.errorf("%w", errNoFFmpeg)
	}
	if f.pipe != nil {
		return ffmpegInput{file: f, program: program, pipe: f.pipe}, nil
	}

	// ffmpeg gets the file's real path if possible, because that helps it to recognise the format
	// and to find the parts of a playlist. But it would read a path with % as a pattern of numbered
	// images.
	path, err := filepath.Abs(f.Name())
	if err != nil {
		return ffmpegInput{}, f.errorf("%w", err)
	}
	if strings.Contains(path, "%") {
		path = inheritedFile
	}
	input := ffmpegInput{file: f, program: program, path: path}
	input.picture, input.setsOrientation, err = imagefile.Inspect(f.content())
	if err != nil {
		return ffmpegInput{}, f.errorf("%w", err)
	}
	return input, nil
}

// videoStream selects the file's first video stream that is not cover art.
const videoStream = "0:V:0"

// command returns a command that reads the file. Each of its outputs has to map [videoStream].
func (in ffmpegInput) command(ctx context.Context, outputArgs ...string) *exec.Cmd {
	args := slices.Concat(
		// The frames keep the file's own timestamps. Otherwise ffmpeg would hide where they jump.
		[]string{"-copyts"},
		in.inputArgs(),
		outputArgs,
	)

	cmd := ffmpeg.Command(ctx, in.program, "info", args...)
	cmd.ExtraFiles = []*os.File{nil}
	if in.pipe == nil {
		cmd.ExtraFiles[0] = in.file.File
	}
	return cmd
}

// inputArgs allows only one protocol, so that the entries of a playlist are not fetched from the network.
func (in ffmpegInput) inputArgs() []string {
	var args []string
	if in.setsOrientation {
		args = append(args, "-noautorotate")
	}
	if in.pipe == nil {
		// With this prefix, no file name is mistaken for an option or an address.
		return append(args, "-protocol_whitelist", "file", "-i", "file:"+in.path)
	}

	if in.pipe.options.Live {
		// Each further thread of the usual kind would hold back one frame.
		args = append(args, "-thread_type", "slice")
	}
	return append(args, "-protocol_whitelist", "pipe", "-i", "pipe:0")
}

// rawOutputArgs returns the arguments that make ffmpeg write each decoded frame to its standard
// output exactly once, whatever its timestamp, and log that timestamp.
func (in ffmpegInput) rawOutputArgs(probe videoProbe, layout pixfmt.Layout) []string {
	syncOption := "-vsync"
	if probe.libavformatVersion >= firstWithFPSMode {
		syncOption = "-fps_mode"
	}

	filters := append(in.orientationFilters(),
		sizeGuardFilter(probe.width, probe.height),
		ffmpeg.TimestampFilter,
		"setpts=N/TB",
	)
	if probe.isTransparentPicture() {
		filters = append(filters, onWhiteFilters[in.picture.Alpha])
	}
	filters = append(filters,
		scaleFilter(probe.fileFormat(), layout),
		"format="+ffmpegFormats[layout.Format],
	)

	return []string{
		"-hide_banner",
		"-map", videoStream,
		"-vf", strings.Join(filters, ","),
		syncOption, "passthrough",
		// These two options keep ffmpeg from holding back frames, which would be lost if it failed.
		"-threads", "1",
		"-flush_packets", "1",
		"-f", "rawvideo",
		"pipe:1",
	}
}

// orientationFilters returns the filters that turn a picture upright.
func (in ffmpegInput) orientationFilters() []string {
	var filters []string
	if in.picture.Orientation.Transpose {
		filters = append(filters, "transpose=cclock_flip")
	}
	if in.picture.Orientation.FlipX {
		filters = append(filters, "hflip")
	}
	if in.picture.Orientation.FlipY {
		filters = append(filters, "vflip")
	}
	return filters
}

// onWhiteFilters lay a picture with a fourth channel on white, and give RGB.
var onWhiteFilters = map[imagefile.Alpha]string{
	// Multiplying by alpha lays the picture on black, which is white in the negative. Without setrange,
	// ffmpeg 4.2 takes the level 16 for black.
	imagefile.StraightAlpha: "format=gbrap,setrange=full,negate,premultiply=inplace=1,negate",
	// This picture lies on black already, so the white that shows through is added.
	imagefile.PremultipliedAlpha: "format=gbrap,setrange=full,split[colour][alpha];" +
		"[alpha]alphaextract,negate,format=gbrp[white];" +
		"[colour][white]blend=all_mode=addition",
	imagefile.NoAlpha: "format=gbrp,setrange=full",
}

// sizeGuardFilter returns a filter that makes ffmpeg fail if the frame size changes. Without it,
// ffmpeg would silently scale the frames.
//
// The filter crops to the input's size times a sign, which is 1 at the expected size and -1 at any
// other. So it either does nothing, or fails and logs the negated size, which sizeGuardPattern
// finds.
func sizeGuardFilter(width, height int) string {
	sign := fmt.Sprintf("(2*eq(iw,%d)*eq(ih,%d)-1)", width, height)
	return fmt.Sprintf("crop=exact=1:w='iw*%s':h='ih*%s'", sign, sign)
}

var sizeGuardPattern = regexp.MustCompile(`crop.* width '-(\d{1,9})' or height '-(\d{1,9})'`)

// scaleFilter returns a filter that gives the file's frames the size, the matrix and the range of the
// layout.
func scaleFilter(from fileFormat, to pixfmt.Layout) string {
	options := []string{
		fmt.Sprintf("w=%d:h=%d", to.Width, to.Height),
		"in_color_matrix=" + string(from.matrix),
		"in_range=" + ffmpegRange(from.colorRange),
		"out_color_matrix=" + string(to.Matrix),
		"out_range=" + ffmpegRange(to.Range),
		"flags=bilinear+accurate_rnd+full_chroma_int",
	}
	return "scale=" + strings.Join(options, ":")
}

func ffmpegRange(r pixfmt.Range) string {
	if r == pixfmt.Full {
		return "pc"
	}
	return "tv"
}

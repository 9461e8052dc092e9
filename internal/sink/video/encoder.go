package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// ErrNoFFmpeg is wrapped by the errors of [FindEncoder] and [FindH264Encoder] on a machine without ffmpeg.
var ErrNoFFmpeg = errors.New("needs ffmpeg, which is not on PATH; install it (apt install ffmpeg)")

const (
	// listTimeout is how long ffmpeg may take to list its encoders.
	listTimeout = time.Minute
	// firstVersionWithFPSMode is the libavformat of ffmpeg 6. From it on, the sink passes the option
	// -fps_mode in place of the deprecated -vsync.
	firstVersionWithFPSMode = 60
)

// tuning is what differs between the encoders of the sinks video and clips.
type tuning struct {
	// keyframeSeconds is the time between two key frames.
	keyframeSeconds float64
	// x264Speed and x264Quality are arguments for libx264. A bit rate replaces the second.
	x264Speed   []string
	x264Quality []string
}

var videoTuning = tuning{
	keyframeSeconds: 2,
	x264Speed:       []string{"-preset", "veryfast"},
}

// Encoders other than libx264 get a default bit rate of 0.1 bit per pixel, within these bounds.
// ffmpeg's own default is 200 kb/s for any size.
const (
	pixelsPerKilobit = 10_000
	minDefaultKbps   = 200
	maxDefaultKbps   = 1_000_000
)

// Frames keep their own times, to a hundredth of a frame period, on the clock of 90 kHz that
// MPEG and RTP use.
const (
	fineSlotsPerPeriod = 100
	fineClockRate      = 90_000
)

// Encoder is a video encoder that the installed ffmpeg has.
type Encoder struct {
	// program is the path of ffmpeg.
	program string
	name    string
	kbps    int
	tuning  tuning
	// prefersGPU is set if ffmpeg is only for the images that zerocam's own encoder does not take.
	prefersGPU bool
	// libavformat is the major version of that library, which tells the version of ffmpeg.
	libavformat int
}

// These match lines in the output of "ffmpeg -encoders".
var (
	versionLine = regexp.MustCompile(`libavformat +(\d{1,4})\.`)
	encoderLine = regexp.MustCompile(`^V[A-Z.]{5} (\w\S*)`)
)

// FindEncoder checks that ffmpeg is installed and has the named encoder. If kbps is 0, the sink
// chooses the bit rate.
func FindEncoder(name string, kbps int) (*Encoder, error) {
	encoder := &Encoder{name: name, kbps: kbps, tuning: videoTuning}
	available, err := encoder.findProgram()
	if errors.Is(err, ErrNoFFmpeg) {
		return nil, fmt.Errorf("%w, or write Y4M", err)
	}
	if err != nil {
		return nil, err
	}

	if !slices.Contains(available, name) {
		return nil, fmt.Errorf("%s has no video encoder %.60q; "+
			`set encoder to one that "ffmpeg -encoders" lists, such as mpeg4`, encoder.program, name)
	}
	return encoder, nil
}

// findProgram sets the path and the version of ffmpeg, and returns the names of its video encoders.
func (e *Encoder) findProgram() ([]string, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, ErrNoFFmpeg
	}
	e.program = program

	// ffmpeg prints its version to stderr, and the list of encoders to stdout.
	stderr := &ffmpeg.Log{OnLine: func(line string) {
		if groups := versionLine.FindStringSubmatch(line); groups != nil {
			e.libavformat, _ = strconv.Atoi(groups[1]) // Up to four digits always parse.
		}
	}}
	var available []string
	stdout := &ffmpeg.Log{OnLine: func(line string) {
		if groups := encoderLine.FindStringSubmatch(line); groups != nil {
			available = append(available, groups[1])
		}
	}}

	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	cmd := ffmpeg.Command(ctx, program, "info", "-encoders")
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s does not run (%s); install it again", program, stderr.Explain(err))
	}
	return available, nil
}

// colorArguments describe the frames that ffmpeg is given. They are passed for both the input and
// the output, because versions of ffmpeg differ in which of the two they use.
var colorArguments = []string{
	"-color_range", "tv",
	"-colorspace", "bt709",
	"-color_primaries", "bt709",
	"-color_trc", "bt709",
	"-chroma_sample_location", "center",
}

// arguments returns ffmpeg's command line. ffmpeg reads IVF from stdin, and encodes each frame
// exactly once with the frame's own timestamp.
func (e *Encoder) arguments(f format, output []string) []string {
	input := []string{
		"-hide_banner",
		// These keep ffmpeg from reading ahead to analyse the input.
		"-probesize", "32",
		"-fpsprobesize", "0",
		"-f", "ivf",
	}
	input = append(input, colorArguments...)
	input = append(input, "-i", "pipe:0")

	timestamps := []string{"-vsync", "passthrough"}
	if e.libavformat >= firstVersionWithFPSMode {
		timestamps = []string{"-fps_mode", "passthrough"}
	}
	if f.slotsPerPeriod > 1 {
		timestamps = append(timestamps, fineTimestampArguments(f)...)
	}

	return slices.Concat(input, timestamps, e.codecArguments(f), colorArguments, output)
}

// takesAnyTimestamps reports whether a stream of that rate can have frames between its periods. The
// encoders for MPEG-1, 2 and 4 take their clock's rate for the frame rate.
func (e *Encoder) takesAnyTimestamps(r rate) bool {
	return !strings.HasPrefix(e.name, "mpeg") && r.fps()*fineSlotsPerPeriod <= fineClockRate
}

// fineTimestampArguments are for timestamps that count parts of a frame period. IVF's header has only
// one field for their unit and the frame rate. The encoder needs the true rate, so that is in the
// header, and a filter divides the timestamps.
func fineTimestampArguments(f format) []string {
	timeBase := fmt.Sprintf("1/%d", fineClockRate)
	return []string{
		// Without this, ffmpeg would take a long gap in the undivided timestamps for an error.
		"-copyts",
		"-vf", fmt.Sprintf("settb=%s,setpts=PTS/%d", timeBase, f.slotsPerPeriod),
		"-enc_time_base", timeBase,
	}
}

// codecArguments configures the encoder. It gets no B-frames and no look-ahead, so that it holds no
// frames back and can stop at once.
func (e *Encoder) codecArguments(f format) []string {
	keyframeInterval := max(int(e.tuning.keyframeSeconds*f.rate.fps()), 1)
	arguments := []string{
		"-c:v", e.name,
		"-bf", "0",
		"-g", strconv.Itoa(keyframeInterval),
	}

	if e.name == "libx264" {
		arguments = append(arguments, "-tune", "zerolatency")
		arguments = append(arguments, e.tuning.x264Speed...)
	}
	return append(arguments, e.rateArguments(f)...)
}

// rateArguments sets the bit rate. Without one from the user, libx264 encodes at constant quality.
func (e *Encoder) rateArguments(f format) []string {
	if e.kbps == 0 && e.name == "libx264" {
		return e.tuning.x264Quality
	}
	kbps := cmp.Or(e.kbps, defaultKbps(f))
	return []string{"-b:v", fmt.Sprintf("%dk", kbps)}
}

func defaultKbps(f format) int {
	pixelsPerSecond := float64(f.width*f.height) * f.rate.fps()
	kbps := pixelsPerSecond / pixelsPerKilobit
	return int(min(max(kbps, minDefaultKbps), maxDefaultKbps))
}

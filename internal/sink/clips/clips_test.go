package clips

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/quota"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

const (
	streetWidth  = 160
	streetHeight = 120
	// streetLevels is how many frames of a street have grey levels of their own.
	streetLevels = 60
)

// withWalker gives a camera an object that crosses the line "gate" whenever isRight changes.
func withWalker(camera pipeline.Camera, isRight func(*pipeline.Result) bool) pipeline.Camera {
	camera.Tracking = &pipeline.Tracking{Lines: []vision.Line{
		{Name: "gate", From: [2]float64{80, streetHeight}, To: [2]float64{80, 0}, Subject: vision.Subject{Margin: 1}},
	}}
	// The track must not be lost, however loaded the machine is.
	camera.Tracking.Keep = time.Hour
	find := func(r *pipeline.Result) error {
		box := [4]float32{20, 20, 100, 60}
		if isRight(r) {
			box[0] = 40
		}
		r.Detections = append(r.Detections, vision.Detection{Kind: "object", Label: "dog", Stage: "script", Box: box})
		return nil
	}
	camera.HostStages = []pipeline.HostStage{{Name: "script", Process: find}}
	return camera
}

// street is a camera of 10 frames a second whose grey level tells the frame's number. It is endless for 0 frames.
func street(name string, frames uint64) pipeline.Camera {
	paint := func(n uint64, buffers [][]byte) error {
		if frames > 0 && n >= frames {
			return io.EOF
		}
		copy(buffers[0], bytes.Repeat([]byte{byte(4 * (n % streetLevels))}, len(buffers[0])))
		return nil
	}
	return pipeline.Camera{Name: name, Capture: capture.Config{
		Width:      streetWidth,
		Height:     streetHeight,
		FPS:        10,
		Format:     "GREY",
		ColorRange: "full",
		Paint:      paint,
	}}
}

func findEncoder(t *testing.T) *video.Encoder {
	t.Helper()
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	encoder, err := video.FindH264Encoder("libx264", 0)
	must(t, err)
	return encoder
}

type sinkFunc func(*pipeline.Result) error

func (f sinkFunc) Write(r *pipeline.Result) error { return f(r) }
func (sinkFunc) Close() error                     { return nil }

// watchedSink tells when it has closed. A pipeline that is stopped waits only a short time for that, which a slow
// machine can exceed.
type watchedSink struct {
	*Sink
	closed chan struct{}
}

func (s watchedSink) Close() error {
	defer close(s.closed)
	return s.Sink.Close()
}

// run is a pipeline with a sink of clips.
type run struct {
	sink   *Sink
	cancel func()
	ended  chan error
	// stats is valid once the run has ended.
	stats pipeline.Stats
	// results counts the results that have been published.
	results atomic.Int64
}

func startRun(t *testing.T, options Options, camera pipeline.Camera, others ...pipeline.Output) *run {
	t.Helper()
	return startRunOn(t, pipeline.CPU, options, camera, others...)
}

func startRunOn(
	t *testing.T, backend pipeline.Backend, options Options, camera pipeline.Camera, others ...pipeline.Output,
) *run {
	t.Helper()
	options.MaxLength = time.Hour
	s, err := Open(new(sink.Files), options, zap.NewNop())
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	r := &run{sink: s, cancel: cancel, ended: make(chan error, 1)}

	watched := watchedSink{Sink: s, closed: make(chan struct{})}
	output := s.Output()
	output.Name = "clips"
	output.Sink = watched
	outputs := append([]pipeline.Output{output, {Name: "counter", Sink: sinkFunc(r.count)}}, others...)

	go func() {
		p, err := pipeline.New(ctx, pipeline.Config{Backend: backend, Cameras: []pipeline.Camera{camera}})
		if err != nil {
			r.ended <- err
			return
		}
		err = p.Run(ctx, outputs...)
		<-watched.closed
		r.stats = p.Stats()
		r.ended <- errors.Join(err, p.Close())
	}()
	return r
}

func (r *run) count(*pipeline.Result) error {
	r.results.Add(1)
	return nil
}

func (r *run) awaitMoreResults(t *testing.T, count int64) {
	t.Helper()
	enough := r.results.Load() + count
	testenv.Await(t, "more results have come", func() bool { return r.results.Load() >= enough })
}

func (r *run) stop() error {
	r.cancel()
	return <-r.ended
}

// decode returns the frames of a clip in a pixel format of ffmpeg's. It fails if ffmpeg complains.
func decode(t *testing.T, clip savedClip, format string, frameBytes int) [][]byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, testenv.FFmpeg, "ffmpeg"), "-v", "error", "-i", clip.path,
		"-vsync", "passthrough", "-enc_time_base", "1/90000", "-pix_fmt", format, "-f", "rawvideo", "-")
	cmd.Stderr = &complaints
	pixels, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s does not play: %v\n%s", clip.path, err, &complaints)
	}
	return slices.Collect(slices.Chunk(pixels, frameBytes))
}

// streetFrames returns the numbers of the frames in a clip of a street.
func streetFrames(t *testing.T, clip savedClip) []int {
	t.Helper()
	var numbers []int
	for _, frame := range decode(t, clip, "gray", streetWidth*streetHeight) {
		numbers = append(numbers, int(math.Round(float64(frame[0])/4)))
	}
	return numbers
}

func TestAClipShowsItsEventAtItsOffset(t *testing.T) {
	testenv.CheckLeaks(t)
	checkEventsAtOffsets(t, pipeline.CPU, findEncoder(t))
}

func checkEventsAtOffsets(t *testing.T, backend pipeline.Backend, encoder *video.Encoder) {
	t.Helper()
	dir := t.TempDir()
	const name = `-i "$(door)"/..`
	crossesTwice := func(r *pipeline.Result) bool { return r.Sequence >= 17 && r.Sequence < 52 }
	options := Options{Dir: dir, Before: 500 * time.Millisecond, After: 300 * time.Millisecond, Encoder: encoder}
	must(t, <-startRunOn(t, backend, options, withWalker(street(name, streetLevels), crossesTwice)).ended)

	clips := readClips(t, dir)
	if len(clips) != 2 {
		t.Fatalf("the clips are %+v", clips)
	}
	for _, clip := range clips {
		numbers := streetFrames(t, clip)
		event := clip.Events[0]
		index := int(event.Offset * 10)
		if numbers[index] != event.Sequence || index < 5 || index >= 15 || len(numbers) != index+4 {
			t.Errorf("the event %+v is in a clip of the frames %v", event, numbers)
		}
		if clip.Camera != name || !clip.Complete || clip.Copied || len(clip.Frames) != len(numbers) {
			t.Errorf("the JSON says %+v", clip)
		}
	}
}

func TestAnEventThatIsInNoClipCountsAsLost(t *testing.T) {
	dir := t.TempDir()
	crossesOnce := func(r *pipeline.Result) bool { return r.Sequence >= 5 }
	options := Options{Dir: dir, Quota: 1, Encoder: findEncoder(t)}
	r := startRun(t, options, withWalker(street("door", 20), crossesOnce))
	if err := <-r.ended; !errors.Is(err, quota.ErrFull) {
		t.Errorf("the run has ended with %v", err)
	}
	if lost := r.stats.EventsLost["clips"]; lost != 1 || len(readClips(t, dir)) != 0 {
		t.Errorf("%d events count as lost, and the clips are %+v", lost, readClips(t, dir))
	}
}

func TestAnEventJustBeforeTheFirstFrameIsInItsClip(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(new(sink.Files), Options{Dir: dir, MaxLength: time.Hour, Encoder: video.GPUEncoder(0)}, zap.NewNop())
	must(t, err)
	lost := 0
	s.OnLostEvents(func(count int) { lost += count })

	now := time.Now()
	first := job{
		result: pipeline.Result{Camera: "door", Time: now, FPS: 10, Frame: greyKeyFrame()},
		note:   note{time: now},
		lateEvents: []note{
			{time: now.Add(-time.Minute), events: [][]byte{[]byte(`{"sequence":1}`)}},
			{time: now.Add(-100 * time.Millisecond), events: [][]byte{[]byte(`{"sequence":2}`)}},
		},
	}
	s.recorderOf("door").send(first)
	must(t, s.Close())

	clips := readClips(t, dir)
	if lost != 1 || len(clips) != 1 || !slices.Equal(clips[0].Events, []savedMoment{{Sequence: 2}}) {
		t.Errorf("%d events are lost, and the clips are %+v", lost, clips)
	}
}

// greyKeyFrame returns a frame as the GPU quantises it.
func greyKeyFrame() pipeline.Frame {
	header := h264enc.Header{Width: 16, Height: 16}
	memory := make([]byte, header.FrameBytes())
	*h264enc.FrameIn(memory).Header = header
	return pipeline.Frame{Buffers: [][]byte{memory}}
}

func TestTheFilterSelectsEvents(t *testing.T) {
	crossing := vision.Event{Type: "cross", Name: "gate", Label: "dog"}
	visit := vision.Event{Type: "enter", Name: "gate", Label: "cat"}
	for _, c := range []struct {
		filter          Filter
		crossing, visit bool
	}{
		{Filter{}, true, true},
		{Filter{Lines: []string{"gate"}}, true, false},
		{Filter{Zones: []string{"gate"}}, false, true},
		{Filter{Zones: []string{"yard"}, Lines: []string{"gate"}}, true, false},
		{Filter{Labels: []string{"cat"}}, false, true},
		{Filter{Lines: []string{"gate"}, Labels: []string{"cat"}}, false, false},
	} {
		if c.filter.selects(&crossing) != c.crossing || c.filter.selects(&visit) != c.visit {
			t.Errorf("%+v selects other events", c.filter)
		}
	}
}

// notePIDs puts an ffmpeg on PATH that appends its process id to a file. It returns a function that reads the ids.
func notePIDs(t *testing.T) func() []string {
	t.Helper()
	program := testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho $$ >>'%s/pids'\nexec '%s' \"$@\"\n", dir, program)
	must(t, os.WriteFile(filepath.Join(dir, "ffmpeg"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	return func() []string {
		text, err := os.ReadFile(filepath.Join(dir, "pids"))
		must(t, err)
		return strings.Fields(string(text))
	}
}

func TestAClipGoesOnAfterFFmpegIsKilled(t *testing.T) {
	pids := notePIDs(t)
	dir := t.TempDir()
	var isRight atomic.Bool
	camera := withWalker(street("door", 0), func(*pipeline.Result) bool { return isRight.Load() })
	camera.Capture.FPS = 30
	camera.Capture.Realtime = true
	r := startRun(t, Options{Dir: dir, After: time.Hour, Encoder: findEncoder(t)}, camera)

	awaitListed := func(events int) {
		testenv.Await(t, "the event is in a clip", func() bool {
			listed := 0
			for _, clip := range readClips(t, dir) {
				listed += len(clip.Events)
			}
			return listed == events
		})
	}
	r.awaitMoreResults(t, 5)
	isRight.Store(true)
	awaitListed(1)
	r.awaitMoreResults(t, 10)

	started := pids()
	pid, err := strconv.Atoi(started[len(started)-1])
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	isRight.Store(false)
	testenv.Await(t, "the sink reports the failure", func() bool {
		r.sink.status.mu.Lock()
		defer r.sink.status.mu.Unlock()
		return r.sink.status.latest != nil
	})
	awaitListed(2)
	testenv.Await(t, "another ffmpeg works", func() bool { return r.sink.status.losses.FinalError() == nil })

	must(t, r.stop())
	if lost, _ := r.sink.Status(); lost == 0 {
		t.Error("no frame is counted as lost")
	}
	for _, clip := range readClips(t, dir) {
		if len(streetFrames(t, clip)) == 0 {
			t.Errorf("%s is empty", clip.Video)
		}
	}
}

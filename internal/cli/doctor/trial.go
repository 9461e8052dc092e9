package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// A trial ends after trialFrames frames, or trialTime after its first frame.
const (
	trialFrames = 20
	trialTime   = 3 * time.Second
)

// trialCameraName is the camera's name in every trial, so that [shortenError] can remove it.
const trialCameraName = "tried"

// asConfigured is the route of a trial that runs a camera exactly as its config says.
const asConfigured dmabuf.Route = "as configured"

// trial describes one attempt to run one camera over one route. The parent passes it to the child
// as JSON.
type trial struct {
	// The camera is either the one named Camera in the file Config, or Source.
	Config string
	Camera string
	Source string
	// Route is the route to try. If it is empty, the trial examines the GPUs and libraries instead.
	Route dmabuf.Route

	// extensions is set in the child.
	extensions config.Extensions
}

// trialResult is the outcome of a trial. The child passes it to the parent as JSON.
type trialResult struct {
	// Facts describes the GPUs and libraries, for the trial without a route.
	Facts []fact
	// Error is empty if frames arrived.
	Error string
	// Route is the route that the camera took.
	Route dmabuf.Route
	// Mode holds the fields of the log entry "camera ready".
	Mode map[string]any
	// Notes holds the camera's other log entries.
	Notes []string
	Stats pipeline.CameraStats
}

// RunTrial runs the trial for which [Report] has started this process, and writes the result to
// out.
func RunTrial(ctx context.Context, description string, extensions config.Extensions, out io.Writer) error {
	t := trial{extensions: extensions}
	if err := json.Unmarshal([]byte(description), &t); err != nil {
		return err
	}

	var result trialResult
	var err error
	if t.Route == "" {
		result.Facts, err = gpuFacts()
	} else {
		err = t.run(ctx, &result)
	}
	if err != nil {
		result.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(result)
}

// run fills in as much of the result as it can, even if it returns an error.
func (t trial) run(ctx context.Context, result *trialResult) error {
	settings, err := t.pipelineConfig()
	if err != nil {
		return err
	}

	var log bytes.Buffer
	settings.Cameras[0].Capture.Log = newJSONLogger(&log)
	defer func() {
		result.readLog(log.Bytes())
	}()

	p, err := pipeline.New(ctx, settings)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	runErr := p.Run(ctx, pipeline.Output{Name: "timer", Sink: &timerSink{stop: stop}})
	closeErr := p.Close()

	result.Stats = p.Stats().Cameras[0]
	result.Route = result.Stats.Route
	// An error value cannot be decoded from JSON.
	result.Stats.Problem = nil

	if err := errors.Join(runErr, closeErr); err != nil {
		return err
	}
	if result.Stats.Results == 0 {
		return errors.New("no frame came")
	}
	return nil
}

// pipelineConfig returns a pipeline with only the trial's camera, set to the trial's route.
func (t trial) pipelineConfig() (pipeline.Config, error) {
	settings, err := t.loadCamera()
	if err != nil {
		return pipeline.Config{}, err
	}

	settings.Frames = trialFrames
	camera := &settings.Cameras[0]
	camera.Name = trialCameraName
	camera.Reconnect = false
	if t.Route == asConfigured {
		return settings, nil
	}

	// A conversion to RGB replaces the camera's stages, but they still choose the camera's mode.
	convert, err := kernels.Remap(kernels.RemapOptions{})
	if err != nil {
		return pipeline.Config{}, err
	}
	camera.Capture.PreferredSize = program.SuitedSize(camera.Stages)
	camera.Stages = []kernels.Stage{convert}
	camera.HostStages = nil

	camera.Capture.Memory = t.Route
	camera.Capture.RequireZeroCopy = false
	settings.Backend = pipeline.CUDA
	if t.Route == dmabuf.CPU {
		settings.Backend = pipeline.CPU
		camera.Capture.GPU = 0
	}
	return settings, nil
}

// loadCamera returns a pipeline with only the trial's camera.
func (t trial) loadCamera() (pipeline.Config, error) {
	if t.Config == "" {
		camera := pipeline.Camera{Capture: capture.Config{Source: t.Source}}
		return pipeline.Config{Cameras: []pipeline.Camera{camera}}, nil
	}

	plan, err := t.extensions.Load(t.Config)
	if err != nil {
		return pipeline.Config{}, err
	}
	settings := plan.Pipeline
	settings.Rigs = nil
	settings.Cameras = slices.DeleteFunc(settings.Cameras, func(camera pipeline.Camera) bool {
		return camera.Name != t.Camera
	})
	if len(settings.Cameras) == 0 {
		return pipeline.Config{}, errors.New("the camera has left the config")
	}
	return settings, nil
}

func newJSONLogger(w io.Writer) *zap.Logger {
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{MessageKey: "msg"})
	output := zapcore.Lock(zapcore.AddSync(w))
	return zap.New(zapcore.NewCore(encoder, output, zap.InfoLevel))
}

// readLog fills Mode and Notes from the output of [newJSONLogger].
func (r *trialResult) readLog(log []byte) {
	for line := range bytes.Lines(log) {
		var entry map[string]any
		if err := json.Unmarshal(line, &entry); err != nil {
			r.Notes = append(r.Notes, string(line))
			continue
		}

		message := fmt.Sprint(entry["msg"])
		delete(entry, "msg")
		switch message {
		case "camera ready":
			r.Mode = entry
		case "passing over a route":
			// That route has its own trial, which gives the reason.
		default:
			r.Notes = append(r.Notes, formatNote(message, entry))
		}
	}
}

func formatNote(message string, fields map[string]any) string {
	delete(fields, "route")
	// The report is meant to be posted, so it names no host.
	delete(fields, "recorded_host")
	if len(fields) == 0 {
		return message
	}
	return fmt.Sprintf("%s (%s)", message, formatFields(fields))
}

// timerSink ends the trial of a slow camera, trialTime after its first frame.
type timerSink struct {
	stop  func()
	timer *time.Timer
}

func (s *timerSink) Write(*pipeline.Result) error {
	if s.timer == nil {
		s.timer = time.AfterFunc(trialTime, s.stop)
	}
	return nil
}

func (*timerSink) Close() error {
	return nil
}

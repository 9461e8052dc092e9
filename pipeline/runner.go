package pipeline

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/sensor"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink/view"
	"github.com/zerocam/zerocam/internal/stage/develop"
)

// defaultTimeEvery is the default of [Camera.TimeEvery].
const defaultTimeEvery = 10

// frameSource gives a [frameRunner] its frames. [camera.Camera] documents the methods.
type frameSource interface {
	Next(context.Context) (*camera.Frame, error)
	Unclaimed() (frames uint64, lost camera.Drops)
	Stall() error
	Close() error
}

// frameRunner is an open camera or rig with the program of its stages. It lasts for one epoch.
//
// A supervisor owns it, and calls openFrameRunner, run and close. This file opens and closes it,
// and frame.go has the work for each frame.
type frameRunner struct {
	config *cameraConfig
	state  *cameraState

	// source is either camera or rig. The other of those is nil.
	source frameSource
	camera *camera.Camera
	rig    *rigSource

	info    camera.Info
	program *program.Program
	views   *view.Renderer
	// eventsKnown is the channel that [frameResult] describes.
	eventsKnown chan struct{}

	// These are for raw sensors, and nil where they are not needed.
	lightMeter   *develop.Meter
	autoExposure *sensor.Loop
}

// openFrameRunner opens a camera and builds its stages. It holds nothing if it fails.
func openFrameRunner(
	ctx context.Context,
	config *cameraConfig,
	state *cameraState,
	log *zap.Logger,
) (*frameRunner, error) {
	if config.isRig() {
		return openRigRunner(config, state, log)
	}

	cam, err := camera.Open(ctx, camera.Config(config.Capture))
	if err != nil {
		return nil, err
	}
	r := newFrameRunner(config, state, cam, cam.Info())
	r.camera = cam

	r.autoExposure, err = cam.StartAutoExposure()
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	r.lightMeter = develop.NewMeter(r.info.Layout, r.autoExposure != nil, log)

	options := program.Options{
		Layout: r.info.Layout,
		Slots:  cam.Slots(),
		Stages: r.lightMeter.Before(config.Stages),
	}
	if err := r.buildProgram(options, log); err != nil {
		return nil, errors.Join(err, r.close())
	}

	if r.info.Live && !r.program.SkipsGPU() {
		cam.BeforeFrame(r.program.DryRun)
	}
	if config.member != nil {
		r.joinRig()
	} else if !r.program.ReadsChroma() {
		// The renderer asks for the chroma of the frames whose images a sink wants.
		cam.DeferChroma()
	}
	return r, nil
}

func newFrameRunner(config *cameraConfig, state *cameraState, source frameSource, info camera.Info) *frameRunner {
	return &frameRunner{
		config:      config,
		state:       state,
		source:      source,
		info:        info,
		eventsKnown: make(chan struct{}, 1),
	}
}

// buildProgram makes the program and its renderer. options gives the input and the stages.
func (r *frameRunner) buildProgram(options program.Options, log *zap.Logger) error {
	config := r.config
	options.TrackedKinds = config.Tracking.trackedKinds()
	options.Zones = config.Tracking.zones()
	options.GPU = config.backend == CUDA
	options.Device = config.Capture.GPU
	options.Block = config.Capture.Wait == capture.Block
	options.TimeEvery = cmp.Or(config.TimeEvery, defaultTimeEvery)
	options.PlainLaunches = config.plainLaunches
	options.RequireZeroCopy = config.Capture.RequireZeroCopy
	options.SkipsIdleFrames = config.member != nil
	options.Log = log

	var err error
	r.program, err = program.New(options)
	if err != nil {
		return err
	}
	r.views = view.NewRenderer(r.program, r.info, options.GPU, log)
	return nil
}

// connectSinks subscribes the sinks to this camera, and allocates their images. run does that too,
// so calling it earlier only moves the work.
func (r *frameRunner) connectSinks() error {
	return r.state.publisher.Connect(r.views, r.info.Live)
}

// close frees all that the runner holds. Each part goes before the one whose memory it uses.
func (r *frameRunner) close() error {
	if r.autoExposure != nil {
		r.autoExposure.Stop()
	}

	var errs []error
	if r.views != nil {
		errs = append(errs, r.views.Close())
	}
	if r.program != nil {
		errs = append(errs, r.program.Close())
	}
	if r.config.member != nil {
		r.config.member.Leave()
	}
	errs = append(errs, r.source.Close())
	return errors.Join(errs...)
}

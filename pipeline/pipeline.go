// Package pipeline runs cameras' frames through their stages and into sinks, and measures each
// frame's latency.
//
// Describe the cameras in a [Config], open them with [New], and call [Pipeline.Run] with an
// [Output] for each [Sink]. Each sink gets a [Result] for each frame. [Pipeline.Apply] changes the
// cameras and sinks of a run, and [Pipeline.Stats] reports on it.
//
// # The way of a frame
//
// A frame passes through three goroutines, with bounded queues between them. "Host" means the CPU's
// side, as it does in CUDA.
//
//  1. The camera's goroutine dequeues the frame, runs the stages on the backend, and gives the
//     buffer back to the driver. To follow a frame through the source, start there, at
//     frameRunner.run in frame.go.
//  2. The camera's second goroutine runs the host stages and tracking while the next frame is under
//     way, and publishes the result. That is hostRunner.run in host.go.
//  3. Each sink's goroutine takes the result from its queue in internal/sink/fanout, and writes it.
//     That is sinkAdapter.Write in adapter.go.
//
// Around the first two, a supervisor (supervisor.go) keeps the camera open. The time from opening a
// camera to losing or restarting it is called an epoch.
//
// A [Rig] has the same goroutines as a camera. Its frames are groups, which its cameras' goroutines put
// together (rig_runner.go and internal/camera/group).
//
// Events take a way of their own. Step 2 records them in the journal (internal/track/journal), and
// step 3 reads from there whatever its sink has not had yet.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink/fanout"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Pipeline is a set of open cameras. Call [New], then [Pipeline.Run] once, and then
// [Pipeline.Close]. Other goroutines may call Apply and Stats meanwhile.
type Pipeline struct {
	config  Config
	sinks   *fanout.Hub[frameResult]
	journal *journal.Journal
	// supervisors has one element for each camera and rig. It is replaced whole, so readers need no lock.
	supervisors atomic.Pointer[[]*supervisor]

	started     chan struct{} // closed once Run or Close has been called
	cameraEnded chan struct{} // wakes Run to see whether any camera is left

	// mu is held to begin the run, to change it, and to end it. It guards the fields below.
	mu      sync.Mutex
	ctx     context.Context // the run's; nil before Run
	stopRun context.CancelFunc
	ended   bool
	// waitsAtEnd is set by WaitAtEnd.
	waitsAtEnd bool
	gpus       map[int]*cuda.Context // by their index
	// nextEpochs holds the next epoch of each camera that was removed, in case it comes back.
	nextEpochs map[string]int
	// outputs holds the attached outputs by name.
	outputs map[string]Output
}

// New opens the backend and the cameras, and builds their stages.
//
// Whatever can be known to fail before the first frame fails here. The exception is a camera that
// finds no room on the GPU while others do: it fails alone, once the run begins.
func New(ctx context.Context, config Config) (*Pipeline, error) {
	if err := checkCameras(config.Cameras, config.Rigs); err != nil {
		return nil, usererr.Input(err)
	}
	if config.Log == nil {
		config.Log = zap.NewNop()
	}
	if config.Host == "" {
		host, err := os.Hostname()
		if err != nil {
			return nil, fmt.Errorf("reading the host name: %w", err)
		}
		config.Host = host
	}
	backend, err := chooseBackend(config)
	if err != nil {
		return nil, err
	}
	config.Backend = backend

	events, err := journal.Open(config.StateDir, config.Log)
	if err != nil {
		return nil, usererr.Input(err)
	}

	p := &Pipeline{
		journal:     events,
		config:      config,
		sinks:       fanout.NewHub[frameResult](config.Log),
		started:     make(chan struct{}),
		cameraEnded: make(chan struct{}, 1),
		gpus:        map[int]*cuda.Context{},
		nextEpochs:  map[string]int{},
		outputs:     map[string]Output{},
	}
	supervisors := p.newSupervisors(config.Cameras, config.Rigs)
	p.supervisors.Store(&supervisors)

	if err := p.holdGPUs(supervisors); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	cameras, rigs := splitRigs(supervisors)
	if err := prepareAll(ctx, cameras); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	prepareRig := func(s *supervisor) error { return s.prepareIfItFits(ctx) }
	if err := forEachCamera(rigs, prepareRig); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// prepareAll opens the cameras side by side. A lack of GPU memory is an error only if no camera fits.
func prepareAll(ctx context.Context, supervisors []*supervisor) error {
	prepare := func(s *supervisor) error { return s.prepareIfItFits(ctx) }
	if err := forEachCamera(supervisors, prepare); err != nil {
		return err
	}

	// Cameras that open side by side can each take a part of the memory that would have been enough
	// for one of them. So those that did not fit get another try, one at a time.
	for _, s := range supervisors {
		if s.startErr == nil || len(supervisors) == 1 {
			continue
		}
		if err := forEachCamera([]*supervisor{s}, prepare); err != nil {
			return err
		}
	}

	if slices.ContainsFunc(supervisors, func(s *supervisor) bool { return s.startErr == nil }) {
		return nil
	}
	return forEachCamera(supervisors, func(s *supervisor) error { return s.startErr })
}

// Run streams the cameras' results to the outputs. It returns when every camera has ended or ctx is
// done, once the sinks have written what was in flight. It closes the sinks.
//
// A camera's failure ends that camera alone, unless it leaves the GPU's context unusable. A sink's
// failure ends the run.
//
// When ctx is done and the cameras have stopped, the sinks have a second for their queues, and the
// rest is counted as dropped. Run does not wait for a sink that has not closed 0.6 s after that.
//
// Events are not dropped with their results. Run returns an error if a sink has lost any for good,
// which includes those that it still lacks at the end if there is no [Config.StateDir].
func (p *Pipeline) Run(ctx context.Context, outputs ...Output) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	if err := p.begin(ctx, stop, outputs); err != nil {
		return err
	}
	context.AfterFunc(ctx, p.wakeRun)
	for !p.endIfNoCameraRuns() {
		<-p.cameraEnded
	}
	sinkErr := p.sinks.Close()
	journalErr := p.journal.Close()

	err := forEachCamera(p.cameras(), func(s *supervisor) error { return s.err })
	if !cuda.IsFatal(err) {
		// A change may have met such an error, or a camera that has been removed since.
		err = errors.Join(err, p.fatalGPUError())
	}
	return errors.Join(err, sinkErr, journalErr)
}

// WaitAtEnd makes Run go on when every camera has ended without an error, until its context is done.
// The sinks stay open, and [Pipeline.Apply] can start cameras again. Call it before Run.
func (p *Pipeline) WaitAtEnd() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waitsAtEnd = true
}

// begin starts the sinks and then the cameras.
func (p *Pipeline) begin(ctx context.Context, stop context.CancelFunc, outputs []Output) error {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.ended || p.ctx != nil {
		return errors.New("a pipeline runs only once, and not after Close")
	}
	p.ctx = ctx
	p.stopRun = stop
	close(p.started)

	adapted, err := p.adaptOutputs(outputs, true, p.cameras())
	if err != nil {
		p.ended = true
		return err
	}
	p.journal.Start()
	p.releaseUnusedEvents()
	p.sinks.Start(ctx, stop, adapted)

	// Connecting allocates the sinks' images. Pinning that memory holds up the whole GPU, so no
	// camera starts before all have theirs.
	var connecting sync.WaitGroup
	for _, s := range p.cameras() {
		if s.runner != nil {
			connecting.Go(func() { s.startErr = s.runner.connectSinks() })
		}
	}
	connecting.Wait()

	for _, s := range p.cameras() {
		p.startCamera(s)
	}
	return nil
}

// startCamera runs a camera on a goroutine of its own, until it ends or s.cancel is called.
func (p *Pipeline) startCamera(s *supervisor) {
	ctx, cancel := context.WithCancel(p.ctx)
	s.cancel = cancel

	go func() {
		defer cancel()

		s.err = s.run(ctx)
		switch {
		case cuda.IsFatal(s.err):
			p.stopRun()
		case s.err != nil && len(p.cameras()) > 1:
			s.log.Error("the camera has failed; the others go on", zap.Error(s.err))
		}

		close(s.done)
		p.wakeRun()
	}()
}

func (p *Pipeline) wakeRun() {
	select {
	case p.cameraEnded <- struct{}{}:
	default: // a wake-up is already waiting
	}
}

// endIfNoCameraRuns reports whether the run is over. It cannot be changed after that.
func (p *Pipeline) endIfNoCameraRuns() bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	if slices.ContainsFunc(p.cameras(), (*supervisor).running) {
		return false
	}
	anyFailed := slices.ContainsFunc(p.cameras(), func(s *supervisor) bool { return s.err != nil })
	p.ended = !p.waitsAtEnd || anyFailed || p.ctx.Err() != nil
	return p.ended
}

// cameras returns the supervisors of the present cameras. The caller must not change the slice.
func (p *Pipeline) cameras() []*supervisor {
	return *p.supervisors.Load()
}

// Close frees the cameras and the GPUs. Run must have returned.
func (p *Pipeline) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()

	if !p.ended && p.ctx == nil {
		close(p.started) // an Apply may be waiting for a run that will never begin
	}
	p.ended = true

	gpuWasUsable := p.fatalGPUError() == nil
	cameraErr := forEachCamera(p.cameras(), (*supervisor).closeCamera)
	err := errors.Join(cameraErr, p.releaseGPUs(nil), p.journal.Close())
	if gpuWasUsable && !cuda.IsFatal(err) {
		// If the GPU failed during the closing, nothing else will report it.
		err = errors.Join(err, p.fatalGPUError())
	}
	return err
}

package program

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/vision"
)

// Options describes a program's input and where it runs.
type Options struct {
	Layout pixfmt.Layout
	// Slots holds the buffers of each slot of the camera's ring.
	Slots [][]*framebuf.Buffer
	// Rig lists the cameras of a rig. If it is set, Layout and Slots are not used.
	Rig    []RigCamera
	Stages []Stage
	// TrackedKinds lists the kinds of detections that the camera tracks.
	TrackedKinds []string
	// Zones are the camera's zones.
	Zones []vision.Zone

	// GPU selects the CUDA backend, and Device is the index of the GPU.
	GPU    bool
	Device int
	// Block makes the thread sleep while it waits for the GPU. By default it spins.
	Block bool
	// TimeEvery makes the GPU time its stages on every nth frame. 0 means every frame.
	TimeEvery int
	// PlainLaunches launches the kernels one by one, and not as a CUDA graph.
	PlainLaunches bool
	// RequireZeroCopy refuses a stage that would move its data through the CPU.
	RequireZeroCopy bool
	// SkipsIdleFrames leaves the GPU alone for a frame on which it has nothing to do. That frame has no timings.
	SkipsIdleFrames bool

	Log *zap.Logger
}

// Program holds the built stages of one camera or rig. One goroutine at a time may use it.
//
// For each frame, call Run first. AppendDetections, Timings, Read and Finish then refer to that
// frame, until the next Run. AppendDetections must be called, because stages remember what they observe.
type Program struct {
	log             *zap.Logger
	requireZeroCopy bool
	trackedKinds    []string
	zones           []vision.Zone
	usesWeak        bool

	// hidesPixels is set once a stage that hides pixels has been built.
	hidesPixels bool
	// framedImages holds the images on which stages hide fixed polygons.
	framedImages []Image

	isRig      bool
	inputs     []*input
	output     Image
	steps      []*step
	deferred   deferredWork
	classRules []ClassRule
	tensors    []Tensor
	painters   []Stage
	releases   []func() error
	// distance is nil unless a stage measures distances.
	distance func(*vision.Detection) float32

	// These describe the last frame. detections holds those of the first collectedSteps steps.
	frame          Frame
	timings        []Timing
	detections     []vision.Detection
	collectedSteps int
	reportErr      error

	// These are set on the CPU backend. outputMemory is nil if the output is the camera's frame.
	workers      *workerPool
	outputMemory []byte

	// These are set on the CUDA backend.
	gpu             *cuda.Context
	stream          cuda.Stream
	waiter          cuda.Waiter
	block           bool
	useGraphs       bool
	timeEvery       uint64
	skipsIdleFrames bool
	replay          *replay

	stagingWarning sync.Once
}

// New builds the stages and allocates everything that frames will need.
func New(options Options) (*Program, error) {
	failed, err := options.check()
	if err != nil {
		return nil, stageError(options.Stages[failed].Name(), err)
	}

	p := &Program{
		log:             options.Log,
		requireZeroCopy: options.RequireZeroCopy,
		trackedKinds:    options.TrackedKinds,
		zones:           options.Zones,
		usesWeak:        slices.ContainsFunc(options.Stages, func(s Stage) bool { return s.spec.UsesWeak }),
		skipsIdleFrames: options.SkipsIdleFrames,
		isRig:           options.Rig != nil,
		inputs:          options.inputs(),
	}

	if options.GPU {
		err = p.buildForGPU(options)
	} else {
		err = p.buildForCPU(options)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (o *Options) check() (failedStage int, err error) {
	if o.Rig != nil {
		return CheckRig(o.Rig, o.Stages)
	}
	return Check(o.Layout, o.Stages)
}

func (o *Options) inputs() []*input {
	if o.Rig == nil {
		return []*input{newInput("", o.Layout, o.Slots)}
	}

	var inputs []*input
	for _, camera := range o.Rig {
		inputs = append(inputs, newInput(camera.Name, camera.Layout, camera.Slots))
	}
	return inputs
}

// buildStages gives each stage the image that the stage before it leaves.
func (p *Program) buildStages(stages []Stage) error {
	p.output = p.Input()
	for _, stage := range stages {
		// No stage may move pixels after a detector. Check has tested that for the built-in
		// detectors, but whether a custom stage reports detections shows only when it is built.
		detector := slices.IndexFunc(p.steps, (*step).reportsDetections)
		if stage.spec.Moves && detector >= 0 {
			return stageError(stage.Name(), movesAfterDetectorError(stage.Name(), p.steps[detector].name))
		}

		built, output, err := p.buildStep(p.uniqueName(stage.Name()), p.output, stage)
		if err != nil {
			return err
		}
		p.steps = append(p.steps, built)
		p.output = output
		p.hidesPixels = p.hidesPixels || stage.spec.Hides
	}
	return nil
}

// buildStep records the work of some stages as one step, and returns the image that they leave.
func (p *Program) buildStep(name string, input Image, stages ...Stage) (*step, Image, error) {
	b := Builder{program: p, step: &step{name: name}, image: input}
	for _, stage := range stages {
		b.Include(stage)
	}
	if b.err != nil {
		return nil, Image{}, stageError(name, b.err)
	}
	return b.step, b.image, nil
}

// uniqueName adds a number to a name that is already in use, because names are keys in a record.
func (p *Program) uniqueName(name string) string {
	unique := name
	for n := 2; p.isNameTaken(unique); n++ {
		unique = fmt.Sprintf("%s_%d", name, n)
	}
	return unique
}

func (p *Program) isNameTaken(name string) bool {
	if name == uploadName || name == downloadName || name == shareName {
		return true
	}
	return slices.ContainsFunc(p.steps, func(s *step) bool { return s.name == name })
}

// stageError adds a stage's name to an error. It returns nil for nil.
func stageError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stage %s: %w", name, err)
}

// Input returns the camera's image. For a rig, it is that of the first camera.
func (p *Program) Input() Image {
	return p.firstInput().image
}

// Output returns the image that the last stage leaves, which may be the input.
func (p *Program) Output() Image {
	return p.output
}

// Size returns the size of the output.
func (p *Program) Size() (width, height int) {
	return p.output.Layout.Width, p.output.Layout.Height
}

// Run processes the frame in a slot. When it returns, even with an error, nothing reads the slot
// any more. For a rig, the slot is the first camera's, and [Program.SetSlot] gives the others.
//
// readback may be nil. Otherwise it is a readback of the output as RGB, and Run fills pixels with
// that image as part of the frame's work.
func (p *Program) Run(slot int, readback *Readback, pixels *Pixels) error {
	p.detections = p.detections[:0]
	p.collectedSteps = 0
	p.reportErr = nil
	p.deferred.isDone = false

	if p.gpu == nil {
		return p.runOnCPU(slot, readback, pixels)
	}
	if err := p.replay.dryRun.takeError(); err != nil {
		return err
	}
	if p.SkipsGPU() && readback == nil && len(p.replay.copies.targets) == 0 {
		p.skipFrame()
		return nil
	}

	lastFrameBegan.Store(clock.Now())
	framesOnGPU.Add(1)
	defer framesOnGPU.Add(-1)
	return p.gpu.Do(func() error {
		return p.runOnGPU(slot, readback, pixels)
	})
}

// Close frees the program.
func (p *Program) Close() error {
	var err error
	if r := p.replay; r != nil && (r.startRecorded || r.dryRun.wasQueued) && cuda.FatalError() == nil {
		// An upload that no Run has followed may still read a buffer.
		r.startRecorded = false
		r.dryRun.wasQueued = false
		err = errors.Join(r.dryRun.takeError(), p.gpu.Do(p.wait))
	}
	for _, release := range slices.Backward(p.releases) {
		err = errors.Join(err, release())
	}
	p.releases = nil

	if p.workers != nil {
		p.workers.stop()
		p.workers = nil
	}
	if p.gpu != nil {
		err = errors.Join(err, p.gpu.Close())
	}
	return err
}

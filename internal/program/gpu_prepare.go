package program

import (
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// replay holds what a program needs on the GPU for each frame.
type replay struct {
	// inPlace is set if no camera's frames are uploaded.
	inPlace bool
	// variants has an element for each slot, if there is one camera and kernels read its frames in place.
	// Otherwise there is a single variant.
	variants []*variant

	// bands is nil unless the first kernel runs in bands.
	bands *bands
	// copies is what other processes get of a frame on the GPU.
	copies copies
	dryRun dryRun

	// The kernel noteProgress writes the index of each step to currentStep.
	currentStep  *uint32
	noteProgress launch

	// The events time a frame. marks has one before each step, and one after the last step.
	start *cuda.Event
	marks []*cuda.Event
	done  *cuda.Event

	frames uint64
	// startRecorded is set if [Program.StartUpload] has recorded start for the next frame.
	startRecorded bool
	// These describe the last frame.
	timed              bool
	downloaded         bool
	wholeFrameUploaded bool
}

// variant is the work of all steps, with the kernels' arguments packed for one address of the input.
type variant struct {
	// slot is the slot whose addresses those are, if the frame is read in place.
	slot     int
	segments []*segment
}

// variantOf returns the index of the variant that reads a slot.
func (r *replay) variantOf(slot int) int {
	if len(r.variants) > 1 {
		return slot
	}
	return 0
}

func (p *Program) buildForGPU(options Options) error {
	if err := p.openGPU(options); err != nil {
		return err
	}
	if err := p.buildStages(options.Stages); err != nil {
		return err
	}

	p.deferLastStep()
	p.replay = new(replay)
	if err := p.prepareInput(); err != nil {
		return err
	}
	if err := p.prepareEvents(); err != nil {
		return err
	}
	if err := p.prepareProgress(); err != nil {
		return err
	}
	if err := p.prepareDryRun(); err != nil {
		return err
	}
	if err := p.prepareVariants(); err != nil {
		return err
	}
	return p.prepareDeferred()
}

func (p *Program) openGPU(options Options) error {
	p.block = options.Block
	p.timeEvery = uint64(max(options.TimeEvery, 1))

	var err error
	p.gpu, err = cuda.Open(options.Device)
	if err != nil {
		return err
	}

	p.useGraphs = !options.PlainLaunches && cuda.HasGraphs()
	if !options.PlainLaunches && !p.useGraphs {
		p.log.Info("launching kernels one by one, as CUDA graphs need a driver for CUDA 11.4 or later")
	}

	p.stream, err = p.gpu.NewStream()
	if err != nil {
		return err
	}

	p.waiter, err = p.gpu.NewWaiter(p.stream, p.block)
	return err
}

// prepareInput makes the variants, and the uploads of the frames that need one.
func (p *Program) prepareInput() error {
	r := p.replay
	r.inPlace = true
	for _, in := range p.inputs {
		in.inPlace = in.canReadInPlace()
		if in.inPlace {
			in.useSlotOnGPU()
			continue
		}

		r.inPlace = false
		if err := p.prepareUpload(in); err != nil {
			return err
		}
	}

	if !r.inPlace || p.isRig {
		r.variants = []*variant{{}}
		return p.prepareBands()
	}
	for slot := range p.firstInput().slots {
		r.variants = append(r.variants, &variant{slot: slot})
	}
	return nil
}

func (p *Program) prepareVariants() error {
	for _, v := range p.replay.variants {
		if err := p.splitIntoSegments(v); err != nil {
			return err
		}
		if !p.useGraphs {
			continue
		}
		for _, s := range v.segments {
			if err := p.captureSegment(s); err != nil {
				return err
			}
		}
	}
	return nil
}

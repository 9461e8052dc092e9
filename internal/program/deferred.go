package program

import (
	"slices"
	"time"

	"github.com/zerocam/zerocam/vision"
)

// deferredWork is the work of the last stage, if that only makes the program's output. It runs at most once
// for each frame, before the first readback of the output.
type deferredWork struct {
	// owner is the last step whose stage has called [Builder.Defer], and rules is what it has passed.
	owner *step
	rules Deferral

	// step is nil if there is no such work.
	step *step
	// variants has the tasks for each variant of the program, on the CUDA backend.
	variants [][]task
	// readsInput is set if the work reads the camera's own image.
	readsInput bool
	// isDone is set once the work has run for the current frame, or has been left out.
	isDone bool
}

// Deferral holds a stage's rules for the frames whose image is not fetched.
type Deferral struct {
	// If IsDue reports true after a frame, [Program.Finish] does the work all the same.
	IsDue func() bool
	// Instead is called with the detections of each frame whose work is left out.
	Instead func([]vision.Detection)
}

// Defer declares that the stage's recorded work only makes its image. If no stage follows, that work is left
// until a readback needs the image. Most frames then skip it, or do it after their result has left.
func (b *Builder) Defer(rules Deferral) {
	b.program.deferred.owner = b.step
	b.program.deferred.rules = rules
}

// deferLastStep takes the work out of the last step, if its stage has called [Builder.Defer].
func (p *Program) deferLastStep() {
	if p.deferred.owner == nil || p.deferred.owner != p.lastStep() {
		return
	}

	// Only the first camera of a rig can have the rest of its frame uploaded later.
	last := p.lastStep()
	isRead := func(in *input) bool { return slices.ContainsFunc(last.launches, in.isArgumentOf) }
	if slices.ContainsFunc(p.inputs[1:], isRead) {
		return
	}

	p.deferred.step = &step{name: last.name, launches: last.launches, runs: last.runs}
	p.deferred.readsInput = isRead(p.firstInput())
	last.launches = nil
	last.runs = nil
	last.reads = nil
}

func (p *Program) lastStep() *step {
	return p.steps[len(p.steps)-1]
}

func (p *Program) prepareDeferred() error {
	if p.deferred.step == nil {
		return nil
	}

	var err error
	p.deferred.variants, err = p.prepareVariantTasks(len(p.steps)-1, p.deferred.step)
	return err
}

// HasDueWork reports whether [Program.Finish] has anything to do for the last frame. Call it after
// AppendDetections.
func (p *Program) HasDueWork() bool {
	return p.deferred.step != nil && !p.deferred.isDone && p.deferred.rules.IsDue()
}

// Finish does the deferred work of the frame that was run last, if a later frame depends on it. The caller must
// still hold that frame's slot.
func (p *Program) Finish(slot int) error {
	if !p.HasDueWork() {
		return nil
	}
	if p.gpu == nil {
		return p.runDeferred()
	}
	return p.gpu.Do(func() error {
		return p.runLate(slot, p.deferred.readsInput, func() error { return p.queueDeferred(slot) })
	})
}

// EndFrame must be called after each frame, once nothing more will be read of it. It needs no slot. It does
// nothing for a frame that has failed before AppendDetections.
func (p *Program) EndFrame() {
	hasDetections := p.collectedSteps == len(p.steps)
	if p.deferred.step == nil || p.deferred.isDone || !hasDetections {
		return
	}
	p.deferred.isDone = true
	p.deferred.rules.Instead(p.detections)
}

// isDeferredFor reports whether a readback, which may be nil, needs deferred work that is yet to be done.
func (p *Program) isDeferredFor(r *Readback) bool {
	return r != nil && r.needsDeferred && !p.deferred.isDone
}

func (p *Program) queueDeferred(slot int) error {
	p.deferred.isDone = true
	return p.queueTasks(p.deferred.variants[p.replay.variantOf(slot)], nil)
}

// queueDeferredEarly queues the deferred work as part of the frame's run, if the readback or the copies need
// it. Its time then counts as the stage's.
func (p *Program) queueDeferredEarly(slot int, readback *Readback) error {
	r := p.replay
	isCopied := len(r.copies.targets) > 0 && p.isDeferredFor(r.copies.readback)
	if !isCopied && !p.isDeferredFor(readback) {
		return nil
	}

	if err := p.queueDeferred(slot); err != nil {
		return err
	}
	return stageError(p.deferred.step.name, p.recordIfTimed(p.stream, r.marks[len(p.steps)]))
}

// runDeferred and runDeferredEarly are the same for the CPU backend.
func (p *Program) runDeferred() error {
	p.deferred.isDone = true
	return p.deferred.step.run()
}

func (p *Program) runDeferredEarly(readback *Readback) error {
	if !p.isDeferredFor(readback) {
		return nil
	}

	start := time.Now()
	err := p.runDeferred()
	p.timings[len(p.timings)-1].Time += time.Since(start)
	return err
}

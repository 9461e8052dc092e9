package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink/fanout"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/internal/usererr"
)

// ErrEnded is the answer to a change of a run that is over.
var ErrEnded = errors.New("the run has ended")

// Change describes what is to differ in a run.
type Change struct {
	// Cameras replaces the list of cameras, unless it is nil. A camera that is already there under
	// the same name goes on undisturbed, unless Restart names it.
	Cameras []Camera
	// Rigs replaces the list of rigs whenever Cameras replaces that of cameras. A rig and its cameras always
	// restart together, and do so too when the rig is added, removed, or given other cameras.
	Rigs []Rig
	// Restart names the cameras and rigs to open again with their new settings. Each keeps its counters, and
	// begins a new epoch. A file goes on from shortly before where it was, and is not counted twice.
	Restart []string
	// Detach names the outputs to close. Each has a second to write the results of live cameras. For
	// those of other cameras it has as long as it needs, unless it stalls. In that case the run goes
	// on, and ends with an error.
	Detach []string
	// Attach, if set, is called once those are closed, and opens the outputs to add. Cameras that are
	// not live wait meanwhile. If it fails, it may still return outputs, such as the old ones opened
	// again. Outputs with new names get the events that the detached ones have not delivered.
	Attach func() ([]Output, error)
}

// Apply changes the run. It waits for Run to begin if that has not happened yet.
//
// It opens the new cameras, exchanges the outputs, and only then ends the old cameras, so that a
// failure leaves those as they were. The exception is a device, which can be open only once. That
// is closed first, and opened again after a failure. So is a camera that a blurred one replaces, if
// the change attaches outputs.
func (p *Pipeline) Apply(change Change) error {
	<-p.started
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.ended || p.ctx.Err() != nil {
		return ErrEnded
	}
	plan, err := p.planCameras(change)
	if err != nil {
		return usererr.Input(err)
	}
	defer p.releaseUnusedGPUs()
	defer p.releaseUnusedEvents()

	err = p.openNewCameras(plan)
	if err == nil {
		err = p.exchangeOutputs(change, plan)
	}
	if cuda.IsFatal(err) {
		p.stopRun() // Run reports the cause
	}
	if p.ctx.Err() != nil {
		err = ErrEnded
	}

	if err != nil {
		return errors.Join(err, p.rollBack(plan))
	}
	p.commit(plan)
	return nil
}

// releaseUnusedEvents tells the journal which cameras are left.
func (p *Pipeline) releaseUnusedEvents() {
	var inUse []*journal.Camera
	for _, s := range p.cameras() {
		inUse = append(inUse, s.events)
	}
	p.journal.KeepCameras(inUse)
}

// cameraPlan is the part of a change that concerns cameras. A camera that restarts has its new
// supervisor in added, and its old one in removed.
type cameraPlan struct {
	after   []*supervisor // the whole list, once the change is made
	added   []*supervisor
	removed []*supervisor
	// stoppedEarly holds those of removed that were stopped before the outputs were exchanged.
	stoppedEarly []*supervisor
}

// planCameras checks the new cameras, and makes their supervisors. It opens nothing.
func (p *Pipeline) planCameras(change Change) (*cameraPlan, error) {
	before := p.cameras()
	if change.Cameras == nil && change.Rigs == nil {
		return &cameraPlan{after: before}, nil
	}
	if err := checkCameras(change.Cameras, change.Rigs); err != nil {
		return nil, err
	}
	if p.config.Backend == CPU {
		if err := checkFitsCPU(change.Cameras); err != nil {
			return nil, err
		}
	}

	plan := &cameraPlan{}
	for _, fresh := range p.newSupervisors(change.Cameras, change.Rigs) {
		s := fresh
		if fresh.isUnchanged(before, change.Restart) {
			s = findCamera(before, fresh.config.Name)
		} else {
			plan.added = append(plan.added, s)
		}
		if fresh.config.HidesPixels() && !s.config.HidesPixels() {
			return nil, fmt.Errorf("%s would go on without its blur stage; name it in Restart", s.config.title())
		}
		plan.after = append(plan.after, s)
	}
	for _, s := range before {
		if !slices.Contains(plan.after, s) {
			plan.removed = append(plan.removed, s)
		}
	}
	return plan, p.checkKeptOutputs(change.Detach, plan.after)
}

// isUnchanged reports whether one of the present supervisors can go on in place of this new one. That
// needs the same team, none of which is to restart.
func (s *supervisor) isUnchanged(present []*supervisor, restart []string) bool {
	old := findCamera(present, s.config.Name)
	if old == nil {
		return false
	}
	return slices.EqualFunc(old.team(), s.team(), func(a, b *supervisor) bool {
		return a.config.Name == b.config.Name && !slices.Contains(restart, a.config.Name)
	})
}

// openNewCameras opens the added cameras. Those that need old ones stopped come last, so that a
// failure of the others disturbs nothing.
func (p *Pipeline) openNewCameras(plan *cameraPlan) error {
	if err := p.holdGPUs(plan.added); err != nil {
		return err
	}

	prepare := func(s *supervisor) error {
		old := findCamera(plan.removed, s.config.Name)
		if old != nil && !old.running() && errors.Is(old.err, cuda.ErrOutOfMemory) {
			// A camera that did not fit before must not make every later change fail.
			return s.prepareIfItFits(p.ctx)
		}
		return s.prepareForChange(p.ctx)
	}

	// A rig is built for its open cameras.
	prepareInOrder := func(supervisors []*supervisor) error {
		cameras, rigs := splitRigs(supervisors)
		if err := forEachCamera(cameras, prepare); err != nil {
			return err
		}
		return forEachCamera(rigs, prepare)
	}

	exclusive, others := splitExclusive(plan.added)
	if err := prepareInOrder(others); err != nil {
		return err
	}
	if len(exclusive) == 0 {
		return nil
	}

	// Two names can mean the same device, so all the old ones are stopped.
	oldExclusive, _ := splitExclusive(plan.removed)
	plan.stoppedEarly = stopCameras(oldExclusive)
	return prepareInOrder(exclusive)
}

// splitExclusive separates the cameras whose sources can be open only once, and their teams, from the
// others.
func splitExclusive(supervisors []*supervisor) (exclusive, others []*supervisor) {
	isExclusive := func(s *supervisor) bool { return s.config.traits().Exclusive }
	for _, s := range supervisors {
		if slices.ContainsFunc(s.team(), isExclusive) {
			exclusive = append(exclusive, s)
		} else {
			others = append(others, s)
		}
	}
	return exclusive, others
}

// exchangeOutputs carries out the part of a change that concerns sinks.
func (p *Pipeline) exchangeOutputs(change Change, plan *cameraPlan) error {
	if change.Attach == nil && len(change.Detach) == 0 {
		return nil
	}
	if change.Attach != nil {
		// The new outputs must not get these cameras' last frames.
		plan.stoppedEarly = append(plan.stoppedEarly, stopCameras(plan.replacedByBlurred())...)
	}

	return p.sinks.Exchange(change.Detach, func() ([]fanout.Output[frameResult], error) {
		p.journal.DetachSinks(change.Detach)
		for _, name := range change.Detach {
			delete(p.outputs, name)
		}

		var outputs []Output
		var openErr error
		if change.Attach != nil {
			outputs, openErr = change.Attach()
		}

		cameras := plan.after
		if openErr != nil {
			cameras = p.cameras() // The change will be taken back.
		}
		adapted, checkErr := p.adaptOutputs(outputs, openErr == nil, cameras)
		return adapted, errors.Join(openErr, checkErr)
	})
}

// commit stops the removed cameras, and starts the added ones.
func (p *Pipeline) commit(plan *cameraPlan) {
	stopCameras(plan.removed)
	for _, old := range plan.removed {
		old.state.nextEpoch()
		p.nextEpochs[old.config.Name] = old.state.epoch
		if findCamera(plan.added, old.config.Name) == nil {
			old.endSuspendedVisits()
		}
	}

	for _, s := range plan.added {
		old := findCamera(plan.removed, s.config.Name)
		if old != nil {
			s.takeOver(old)
		} else {
			s.state.epoch = p.nextEpochs[s.config.Name]
			s.state.meter.setEpoch(s.state.epoch)
		}
	}
	for _, s := range plan.added {
		s.resumeFile()
	}
	for _, s := range plan.added {
		p.startCamera(s)
	}
	p.supervisors.Store(&plan.after)
}

// rollBack closes the added cameras, and starts again those that were stopped for them.
func (p *Pipeline) rollBack(plan *cameraPlan) error {
	err := forEachCamera(plan.added, (*supervisor).closeCamera)

	var cameras []Camera
	var rigs []Rig
	for _, old := range withTeams(plan.stoppedEarly) {
		switch team := old.config.team; {
		case team == nil:
			cameras = append(cameras, old.config.Camera)
		case old.config.isRig():
			cameras = append(cameras, team.cameras...)
			rigs = append(rigs, team.rig)
		}
	}
	restarted := p.newSupervisors(cameras, rigs)

	supervisors := slices.Clone(p.cameras())
	for i, old := range supervisors {
		if s := findCamera(restarted, old.config.Name); s != nil {
			s.takeOver(old)
			supervisors[i] = s
		}
	}
	for _, s := range restarted {
		p.startCamera(s)
	}
	p.supervisors.Store(&supervisors)
	return err
}

// stopCameras stops those of the cameras and their teams that are running, waits for them, and returns them.
func stopCameras(supervisors []*supervisor) []*supervisor {
	var stopped []*supervisor
	for _, s := range withTeams(supervisors) {
		if s.running() {
			s.replaced.Store(true)
			stopped = append(stopped, s)
		}
	}

	// A rig stops before its cameras, so that it does not take them for ended.
	for _, s := range slices.Backward(stopped) {
		s.cancel()
	}
	for _, s := range stopped {
		<-s.done
		if s.err != nil && !cuda.IsFatal(s.err) {
			s.log.Warn("the camera did not close cleanly", zap.Error(s.err))
		}
	}
	return stopped
}

// findCamera returns the supervisor of the camera with that name, or nil.
func findCamera(supervisors []*supervisor, name string) *supervisor {
	for _, s := range supervisors {
		if s.config.Name == name {
			return s
		}
	}
	return nil
}

package pipeline

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/group"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/track/journal"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// The delay before a lost camera is opened again doubles with each try, within these bounds.
const (
	minRetryDelay = 100 * time.Millisecond
	maxRetryDelay = 5 * time.Second
)

// maxPrepareTime is how long a slow or silent camera may hold up the start of the others, or a change.
const maxPrepareTime = 10 * time.Second

// supervisor keeps one camera open: it opens the camera, has a frameRunner run its frames, and
// opens it again when it is lost. A rig has a supervisor too, and is lost whenever one of its cameras is.
//
// The pipeline calls prepare, and then run on a new goroutine, which owns the supervisor until done
// is closed. A supervisor runs only once. A change that restarts the camera makes a new one, which
// takes over the old one's state.
type supervisor struct {
	config cameraConfig
	log    *zap.Logger
	state  *cameraState
	events *journal.Camera
	replay *replayFilter
	// leavesAtEnd would end the visits that the end of a file has left open.
	leavesAtEnd []vision.Event

	runner    *frameRunner // nil while the camera is closed
	hasOpened bool         // the camera has been opened with this config
	// framing is that of the first opening with this config. It is nil without zones and lines.
	framing *framing
	// refusedFraming is the latest one if that differs, and nil otherwise.
	refusedFraming *framing
	// startErr is why the camera could not be made ready for a run that begins all the same. The
	// camera meets it as soon as it runs.
	startErr error

	cancel context.CancelFunc // set when the supervisor is started
	// replaced is set if a change stops the supervisor, which is not the end of the camera.
	replaced atomic.Bool
	done     chan struct{}
	err      error // what run returned; valid once done is closed
}

// cameraConfig is a Camera, together with the pipeline's settings that apply to it.
type cameraConfig struct {
	Camera
	hostName      string
	run           string
	backend       Backend
	plainLaunches bool
	keepsState    bool   // there is a state folder
	maxResults    uint64 // 0 sets no limit

	// team is nil unless this is a rig or one of its cameras. Only those cameras have member.
	team   *rigTeam
	member *group.Member
}

func (c *Camera) traits() camera.Traits {
	return camera.Config(c.Capture).Traits()
}

// isLive reports whether the frames come at their own pace. A rig's cameras are all alike in that.
func (c *cameraConfig) isLive() bool {
	source := c.Capture
	if c.isRig() {
		source = c.team.cameras[0].Capture
	}
	return camera.Config(source).IsLive()
}

func (p *Pipeline) newSupervisor(cam Camera) *supervisor {
	log := p.config.Log.With(zap.String("camera", cam.Name))
	if cam.Capture.Log == nil {
		cam.Capture.Log = log
	}
	if cam.Capture.PreferredSize == [2]int{} {
		cam.Capture.PreferredSize = program.SuitedSize(cam.Stages)
	}
	if p.config.Backend == CPU {
		cam.Capture.Memory = dmabuf.CPU
	}

	return &supervisor{
		config: cameraConfig{
			Camera:        cam,
			hostName:      p.config.Host,
			run:           p.journal.Run(),
			backend:       p.config.Backend,
			plainLaunches: p.config.PlainLaunches,
			keepsState:    p.config.StateDir != "",
			maxResults:    p.config.Frames,
		},
		log: log,
		state: &cameraState{
			publisher: p.sinks.NewPublisher(cam.Name),
			meter:     newMeter(cam.Name, p.config.Backend),
		},
		events: p.journal.Camera(cam.Name),
		replay: newReplayFilter(cam.Capture.Source),
		done:   make(chan struct{}),
	}
}

// prepare opens the camera before it runs, so that a mistake shows early. It is no error if a
// camera that is to be waited for is absent.
func (s *supervisor) prepare(ctx context.Context) error {
	if s.config.backend == CUDA && s.config.Capture.Memory == dmabuf.CPU {
		return usererr.Inputf("the route cpu needs the backend cpu")
	}

	err := s.openWithinLimit(ctx)
	if s.shouldRetry(err) {
		// runEpochs tries again, and logs the reason.
		s.state.meter.setState(Waiting, err)
		return nil
	}
	if errors.Is(err, device.ErrGone) {
		return usererr.Input(err)
	}
	return err
}

// openWithinLimit opens the camera. If that camera can be waited for, it gives up with a transient
// error once the camera has taken maxPrepareTime to send its first frames.
func (s *supervisor) openWithinLimit(ctx context.Context) error {
	if !s.config.Reconnect || !s.config.traits().CanReconnect {
		return s.openCamera(ctx)
	}

	limited, cancel := context.WithTimeout(ctx, maxPrepareTime)
	defer cancel()
	err := s.openCamera(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		s.log.Info("going on without the camera, until its first frames have come")
		return usererr.Transient(errors.New("its first frames have not come yet"))
	}
	return err
}

// prepareForChange is prepare, except that it refuses a pipe that stays empty for maxPrepareTime and cannot be
// waited for later. That pipe would hold up all further changes.
func (s *supervisor) prepareForChange(ctx context.Context) error {
	traits := s.config.traits()
	if !traits.IsPipe() || (s.config.Reconnect && traits.CanReconnect) {
		return s.prepare(ctx)
	}

	limited, cancel := context.WithTimeout(ctx, maxPrepareTime)
	defer cancel()
	err := s.prepare(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return usererr.Inputf("its pipe has given no frame within %s; start the writer first, or set realtime",
			maxPrepareTime)
	}
	return err
}

// prepareIfItFits is prepare, except that a lack of GPU memory goes into startErr. It then fails
// only this camera, and not the whole pipeline or change.
func (s *supervisor) prepareIfItFits(ctx context.Context) error {
	s.startErr = nil
	err := s.prepare(ctx)
	if errors.Is(err, cuda.ErrOutOfMemory) && !cuda.IsFatal(err) {
		s.startErr = err
		return nil
	}
	return err
}

// takeOver carries on from a stopped supervisor of the same camera, in a new epoch.
func (s *supervisor) takeOver(old *supervisor) {
	// The runner already points at s.state, so the contents are copied and not the pointer.
	*s.state = *old.state
	s.state.nextEpoch()
	if s.config.Capture.Source == old.config.Capture.Source {
		s.replay.takeOver(old.replay, old.config.Tracking)
	}
	old.endSuspendedVisits()
	s.takeOverFraming(old)
	if s.config.isRig() && old.config.isRig() {
		s.config.team.grouper.TakeOver(old.config.team.grouper)
	}

	s.state.meter.setState(Starting, nil)
	if s.runner != nil {
		s.state.meter.noteOpened(s.runner.info, s.config.maxResults)
	}
}

// run returns when the camera has ended or ctx is done, and its results are with the sinks.
func (s *supervisor) run(ctx context.Context) error {
	ctx, stopCamera := context.WithCancel(ctx)
	defer stopCamera()

	host := startHostRunner(ctx, s, stopCamera)

	// CUDA's current context belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := s.runEpochs(ctx, host)
	s.leaveTeam(err != nil)
	err = errors.Join(err, host.close())

	switch {
	case err != nil:
		s.state.meter.setState(Failed, err)
	case s.replaced.Load():
		s.state.meter.setState(Starting, nil)
	default:
		s.state.meter.setState(Ended, nil)
	}
	return err
}

// runEpochs runs the camera, and opens it again after each error that can pass.
func (s *supervisor) runEpochs(ctx context.Context, host *hostRunner) error {
	delay := minRetryDelay
	loggedReason := ""
	for {
		err := s.runEpoch(ctx, host)
		isCancelled := ctx.Err() != nil && errors.Is(err, ctx.Err())
		if !s.shouldRetry(err) {
			// A rig would take a camera that closes without this for lost.
			s.leaveTeam(err != nil && !isCancelled)
		}
		closeErr := s.closeCamera()
		if isCancelled {
			return closeErr
		}
		reason := errors.Join(err, closeErr)
		if !s.shouldRetry(err) {
			return reason
		}

		host.submit(ctx, endOfEpoch)
		s.state.meter.setState(Waiting, err)
		if s.state.nextEpoch() {
			// The camera has worked since the last try, so this is a new outage.
			delay = minRetryDelay
			loggedReason = ""
		}
		if reason.Error() != loggedReason {
			s.log.Warn("waiting for the camera", zap.Error(reason))
			loggedReason = reason.Error()
		}

		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
		}
		delay = min(2*delay, maxRetryDelay)
	}
}

// runEpoch opens the camera, unless prepare has, and runs its frames until it ends or fails.
func (s *supervisor) runEpoch(ctx context.Context, host *hostRunner) error {
	if s.startErr != nil {
		err := s.startErr
		s.startErr = nil
		return err
	}

	if s.runner == nil && s.config.isRig() {
		err := s.awaitCameras(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	if s.runner == nil {
		err := s.openCamera(ctx)
		if usererr.IsInput(err) && s.hasOpened && s.config.traits().CanReconnect {
			// This config has worked, so the camera has changed, and it may change back. Keeping only
			// the text drops the mark of bad input.
			return usererr.Transient(errors.New(err.Error()))
		}
		if err != nil {
			return err
		}
	}
	if err := s.checkFraming(); err != nil {
		return err
	}
	return s.runner.run(ctx, host)
}

// checkFraming returns an error if the open camera shows the scene in another way than it did before,
// as an HDMI input does when its signal changes, and there are shapes that depend on that.
func (s *supervisor) checkFraming() error {
	if !s.config.dependsOnFraming() {
		return nil
	}

	current := s.runner.framing()
	if s.framing == nil {
		s.framing = current
	}

	s.refusedFraming = nil
	err := s.framing.checkSame(current)
	if err != nil {
		s.refusedFraming = current
	}
	return err
}

// takeOverFraming goes on refusing the picture that the old supervisor has refused, unless the change has
// moved the zones, lines or hidden polygons, or has given the picture another framing.
func (s *supervisor) takeOverFraming(old *supervisor) {
	if old.refusedFraming == nil || !hideSamePolygons(&old.config.Camera, &s.config.Camera) {
		return
	}
	// Redrawing the zones does not put hidden polygons right.
	hasPolygons := len(old.refusedFraming.blurred) > 0
	if !hasPolygons && !haveSameShapes(old.config.Tracking, s.config.Tracking) {
		return
	}
	if s.runner != nil && old.refusedFraming.checkSame(s.runner.framing()) == nil {
		s.framing = old.framing
	}
}

func (s *supervisor) shouldRetry(err error) bool {
	return s.config.Reconnect && usererr.IsTransient(err)
}

func (s *supervisor) openCamera(ctx context.Context) error {
	runner, err := openFrameRunner(ctx, &s.config, s.state, s.log)
	if err != nil {
		return err
	}
	s.runner = runner
	s.hasOpened = true
	s.state.meter.noteOpened(runner.info, s.config.maxResults)
	return nil
}

// closeCamera does nothing if the camera is closed.
func (s *supervisor) closeCamera() error {
	if s.runner == nil {
		return nil
	}
	err := s.runner.close()
	s.runner = nil
	return err
}

// running reports whether the supervisor is yet to finish.
func (s *supervisor) running() bool {
	select {
	case <-s.done:
		return false
	default:
		return true
	}
}

package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/group"
	"github.com/zerocam/zerocam/internal/program"
)

// rigBuffers is the default size of the ring of a rig's camera. The rig holds some of the slots.
const rigBuffers = 6

// rigTeam is the supervisors of a rig and of its cameras. They are made, started and stopped together, so
// that a change loses no frame of a file, and no camera shows what a new rig hides.
type rigTeam struct {
	// These are the settings as the user gave them.
	rig     Rig
	cameras []Camera

	grouper *group.Grouper
	// start is shared by the cameras that play in real time, so that they keep in step.
	start camera.SharedStart
	// supervisors holds those of the cameras in the rig's order, and then that of the rig.
	supervisors []*supervisor
}

// newSupervisors returns a supervisor for each of the cameras, and then one for each of the rigs.
func (p *Pipeline) newSupervisors(cameras []Camera, rigs []Rig) []*supervisor {
	var inTeams []*supervisor
	for _, rig := range rigs {
		inTeams = append(inTeams, p.newTeam(rig, cameras).supervisors...)
	}

	var supervisors []*supervisor
	for _, cam := range cameras {
		s := findCamera(inTeams, cam.Name)
		if s == nil {
			s = p.newSupervisor(cam)
		}
		supervisors = append(supervisors, s)
	}
	for _, rig := range rigs {
		supervisors = append(supervisors, findCamera(inTeams, rig.Name))
	}
	return supervisors
}

// newTeam makes the supervisors of a rig, and of those of the cameras that it names.
func (p *Pipeline) newTeam(rig Rig, cameras []Camera) *rigTeam {
	t := &rigTeam{rig: rig, grouper: group.New(rig.Cameras, rig.Tolerance)}
	for i, name := range rig.Cameras {
		cam := *cameraNamed(cameras, name)
		t.cameras = append(t.cameras, cam)

		s := p.newSupervisor(rig.adaptCamera(i, cam))
		s.config.team = t
		s.config.member = t.grouper.Member(i)
		t.supervisors = append(t.supervisors, s)
	}

	// The rig has its first camera's GPU and way of waiting, and that camera's place in its file.
	own := rig.asCamera()
	own.Capture = t.cameras[0].Capture
	own.Reconnect = true
	if p.config.Backend == CUDA && own.Capture.Wait != capture.Block {
		t.grouper.Spin()
	}
	s := p.newSupervisor(own)
	s.config.team = t
	t.supervisors = append(t.supervisors, s)
	return t
}

// adaptCamera returns the settings with which the rig's camera of that index runs.
func (r *Rig) adaptCamera(index int, cam Camera) Camera {
	cam.Capture.Buffers = cmp.Or(cam.Capture.Buffers, rigBuffers)
	cam.Capture.PreferredSize = cmp.Or(
		cam.Capture.PreferredSize,
		program.SuitedCameraSize(r.Stages, index, cam.Name),
		program.SuitedSize(cam.Stages),
	)
	if index == 0 {
		cam.Capture.PreferredSize = cmp.Or(cam.Capture.PreferredSize, program.SuitedSize(r.Stages))
	}

	if r.HidesPixels() {
		// Nothing says where the pixels that the rig hides lie in the camera's own image.
		cam.Stages = append(slices.Clone(cam.Stages), program.HideAll())
	}
	return cam
}

// isRig reports whether these are the settings of a rig.
func (c *cameraConfig) isRig() bool {
	return c.team != nil && c.member == nil
}

// title names the camera or the rig in a message.
func (c *cameraConfig) title() string {
	if c.isRig() {
		return "rig " + c.Name
	}
	return "camera " + c.Name
}

// team returns the supervisors that start and stop with this one, which is among them.
func (s *supervisor) team() []*supervisor {
	if s.config.team == nil {
		return []*supervisor{s}
	}
	return s.config.team.supervisors
}

// withTeams returns the supervisors together with all that start and stop with them.
func withTeams(supervisors []*supervisor) []*supervisor {
	var all []*supervisor
	for _, s := range supervisors {
		if !slices.Contains(all, s) {
			all = append(all, s.team()...)
		}
	}
	return all
}

// splitRigs separates the supervisors of cameras from those of rigs.
func splitRigs(supervisors []*supervisor) (cameras, rigs []*supervisor) {
	for _, s := range supervisors {
		if s.config.isRig() {
			rigs = append(rigs, s)
		} else {
			cameras = append(cameras, s)
		}
	}
	return cameras, rigs
}

// awaitCameras is [group.Grouper.AwaitCameras] for a rig's supervisor. It keeps the rig's state.
func (s *supervisor) awaitCameras(ctx context.Context) error {
	grouper := s.config.team.grouper
	if missing := grouper.Explain(); missing != nil {
		s.state.meter.setState(Waiting, missing)
	}
	return grouper.AwaitCameras(ctx)
}

// leaveTeam says that the supervisor will run no further frame. It may be called more than once.
func (s *supervisor) leaveTeam(failed bool) {
	switch {
	case s.config.member != nil:
		s.config.member.End(failed)
	case s.config.isRig():
		s.config.team.grouper.Stop()
	}
}

// resumeFile makes the supervisor's file go on from shortly before where it was. The files of a rig all go
// back as far as any of them, or the rig, needs. Its whole team must have taken over by now.
func (s *supervisor) resumeFile() {
	if s.runner == nil || s.config.isRig() {
		return
	}

	fps := s.runner.frameRate()
	first := s.replay.firstFrame(fps)
	for _, other := range s.team() {
		if other.runner != nil {
			otherFPS := other.runner.frameRate()
			seconds := float64(other.replay.firstFrame(otherFPS)) / otherFPS
			first = min(first, int64(math.Round(seconds*fps)))
		}
	}
	s.runner.camera.ResumeAt(first)
}

// frameRate returns the rate at which [vision.Playback.Frame] counts.
func (r *frameRunner) frameRate() float64 {
	info := r.info
	if r.rig != nil {
		info = r.rig.stream.Sources[0].Info
	}
	return cmp.Or(info.FPS, camera.AssumedFPS)
}

// addRigStats completes the statistics of a rig.
func (t *rigTeam) addRigStats(stats *CameraStats) {
	stats.Cameras = slices.Clone(t.rig.Cameras)

	drops := t.grouper.Drops()
	stats.Drops["unmatched"] = drops.Unmatched
	stats.Drops["stale"] = drops.Stale

	stalled := slices.IndexFunc(stats.Warnings, func(w Warning) bool { return w.Cause == Stalled })
	if stalled < 0 && stats.State != Waiting {
		return
	}
	cause := t.grouper.Explain()
	switch {
	case cause == nil:
	case stalled >= 0:
		stats.Warnings[stalled].Message = cause.Error()
	default:
		stats.Problem = cause
	}
}

package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

// MaxRigCameras is the most cameras that a rig can have.
const MaxRigCameras = program.MaxRigCameras

// Rig is several cameras that work as one. It groups their frames by capture time, or by position if they
// are files, and gives one [Result] for each group. Sinks and [Stats] know it as a camera of its name.
//
// Its cameras go on giving results of their own. While one of them is absent, the rig waits for it.
type Rig struct {
	// Name is unique among the pipeline's cameras and rigs.
	Name string
	// Cameras names two or more cameras. They are on the same GPU, in no other rig, and have no blur stage.
	// Either all of them are live, or none is.
	Cameras []string
	// Tolerance is the largest skew of a group. The default is half a frame interval for two cameras, and
	// (n-1)/n of one for n cameras.
	Tolerance time.Duration
	// Stages run in order on the backend, and can read the frames of all the cameras. The input of the first
	// is the first camera's own frame. If one is a blur stage, the cameras give sinks only black images.
	Stages []kernels.Stage
	// These are as in [Camera].
	HostStages []HostStage
	Tracking   *Tracking
	TimeEvery  int
}

// GroupedFrame identifies one frame of a rig's group. Its fields are those of the camera's own [Result].
type GroupedFrame struct {
	Camera       string
	Sequence     uint64
	CaptureNanos int64
	Playback     vision.Playback
}

// HidesPixels reports whether the rig has a blur stage.
func (r *Rig) HidesPixels() bool {
	return program.HidesPixels(r.Stages)
}

// asCamera returns the settings that a rig shares with a camera.
func (r *Rig) asCamera() Camera {
	return Camera{
		Name:       r.Name,
		Stages:     r.Stages,
		HostStages: r.HostStages,
		Tracking:   r.Tracking,
		TimeEvery:  r.TimeEvery,
	}
}

// checkRigs checks the rigs of some cameras, which have been checked.
func checkRigs(rigs []Rig, cameras []Camera) error {
	for i, rig := range rigs {
		hasSameName := func(other Rig) bool { return other.Name == rig.Name }
		if rig.Name == "" || cameraNamed(cameras, rig.Name) != nil || slices.ContainsFunc(rigs[:i], hasSameName) {
			return fmt.Errorf("each camera and rig needs a name of its own, which %q is not", rig.Name)
		}
		if err := rig.check(cameras, rigs[:i]); err != nil {
			return fmt.Errorf("rig %s: %w", rig.Name, err)
		}
	}
	return nil
}

func (r *Rig) check(cameras []Camera, earlier []Rig) error {
	if len(r.Cameras) < 2 || len(r.Cameras) > MaxRigCameras {
		return fmt.Errorf("it needs 2 to %d cameras, and has %d", MaxRigCameras, len(r.Cameras))
	}
	if r.Tolerance < 0 {
		return fmt.Errorf("its Tolerance cannot be %s", r.Tolerance)
	}
	for i := range r.Cameras {
		if err := r.checkCamera(i, cameras, earlier); err != nil {
			return err
		}
	}

	own := r.asCamera()
	return own.check()
}

// checkCamera checks the rig's camera with the given index, once those before it have been checked.
func (r *Rig) checkCamera(index int, cameras []Camera, earlier []Rig) error {
	name := r.Cameras[index]
	camera := cameraNamed(cameras, name)
	otherRig := rigOf(earlier, name)

	switch {
	case camera == nil:
		return fmt.Errorf("no camera is called %q", name)
	case slices.Contains(r.Cameras[:index], name):
		return fmt.Errorf("camera %s is listed twice", name)
	case otherRig != nil:
		return fmt.Errorf("camera %s is already in rig %s", name, otherRig.Name)
	case camera.HidesPixels():
		return fmt.Errorf("it would show what camera %s hides; move the blur stage to the rig", name)
	case camera.Capture.GPU != cameraNamed(cameras, r.Cameras[0]).Capture.GPU:
		return fmt.Errorf("cameras %s and %s are on different GPUs", r.Cameras[0], name)
	}
	return nil
}

// cameraNamed returns nil if there is no such camera.
func cameraNamed(cameras []Camera, name string) *Camera {
	for i := range cameras {
		if cameras[i].Name == name {
			return &cameras[i]
		}
	}
	return nil
}

// rigOf returns the rig that a camera is in, or nil.
func rigOf(rigs []Rig, camera string) *Rig {
	for i := range rigs {
		if slices.Contains(rigs[i].Cameras, camera) {
			return &rigs[i]
		}
	}
	return nil
}

package program

import (
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/usererr"
)

// This file has what is special to a rig's program, which reads one frame of each of several cameras.
//
// Its first stage's input is the first camera's image. Any stage can read all the frames, through
// [Builder.Cameras].

// MaxRigCameras is the most cameras that a rig can have.
const MaxRigCameras = 8

// RigCamera describes one camera of a rig.
type RigCamera struct {
	Name   string
	Layout pixfmt.Layout
	// Slots holds the buffers of each slot of the camera's ring. Only [New] needs it.
	Slots [][]*framebuf.Buffer
}

// CameraImage is the current frame of one camera.
type CameraImage struct {
	Name  string
	Image Image
}

// Cameras returns the frames of a rig's cameras, in the order of its config. They are the cameras' own
// frames, whatever the stages of the rig or of the cameras have done. For a program that is not a rig's,
// it returns the one camera's frame, without a name.
func (b *Builder) Cameras() []CameraImage {
	var cameras []CameraImage
	for _, in := range b.program.inputs {
		cameras = append(cameras, CameraImage{Name: in.name, Image: in.image})
	}
	return cameras
}

// SetInput replaces what [Builder.Input] returns, such as by one of [Builder.Cameras]. Later stages see that
// image too, unless the stage makes another.
func (b *Builder) SetInput(image Image) {
	b.image = image
}

// SuitedCameraSize is like [SuitedSize], for the camera of a rig that has the given index and name.
func SuitedCameraSize(stages []Stage, index int, name string) [2]int {
	if len(stages) == 0 || stages[0].spec.SuitsCamera == nil {
		return [2]int{}
	}
	return stages[0].spec.SuitsCamera(index, name)
}

// IsRig reports whether the stage belongs to a rig.
func (b *Builder) IsRig() bool {
	return b.program.isRig
}

// IsRig reports whether the program is a rig's.
func (p *Program) IsRig() bool {
	return p.isRig
}

// CheckRig is [Check] for the stages of a rig.
func CheckRig(cameras []RigCamera, stages []Stage) (failedStage int, err error) {
	var names []string
	for _, camera := range cameras {
		names = append(names, camera.Name)
	}

	failedStage, err = CheckCameraNames(names, stages)
	if err != nil {
		return failedStage, err
	}
	return checkStages(cameras[0].Layout, cameras, stages)
}

// CheckCameraNames is the part of [CheckRig] that needs only the names of the rig's cameras. names is nil
// for the stages of a camera.
func CheckCameraNames(names []string, stages []Stage) (failedStage int, err error) {
	for i, stage := range stages {
		if err := stage.checkCameraNames(names); err != nil {
			return i, usererr.Input(err)
		}
	}
	return 0, nil
}

func (s Stage) checkCameraNames(names []string) error {
	needsRig := s.spec.FitRig != nil || s.spec.CheckCameras != nil
	if names == nil && needsRig {
		return fmt.Errorf("%s needs the frames of several cameras; move it to the stages of a rig", s.Name())
	}
	if names == nil || s.spec.CheckCameras == nil {
		return nil
	}
	return s.spec.CheckCameras(names)
}

func discardsImageError(stage string) error {
	const format = "%s reads the cameras' own frames, so it would discard the earlier stages' image; put it first"
	return usererr.Inputf(format, stage)
}

// SetSlot says in which slot one of a rig's cameras has its frame for the next Run. Set uploadStarted if
// that frame is the last one of the camera that was given to [Program.StartUpload], since the last Run.
func (p *Program) SetSlot(camera, slot int, uploadStarted bool) {
	in := p.inputs[camera]
	in.slot = slot
	in.uploadStarted = uploadStarted
	in.useSlotOnGPU()
}

// StartUpload starts to upload one camera's frame, while a rig still waits for the others. It does not wait.
// It ends the use of the last frame, so Read may not follow before another Run.
//
// The frame may be released without being run. Its camera must stay open until the program is closed.
func (p *Program) StartUpload(camera, slot int) error {
	in := p.inputs[camera]
	if p.gpu == nil || len(in.upload) == 0 {
		return nil
	}

	r := p.replay
	return p.gpu.Do(func() error {
		// Each upload records the event again, so it is the last one that is timed.
		r.timed = p.timesNextFrame()
		r.startRecorded = true
		if err := p.recordIfTimed(p.stream, r.start); err != nil {
			return uploadError(err)
		}
		return uploadError(in.upload.queue(p.stream, slot))
	})
}

// followsSlots reports whether a launch takes a frame whose address changes with each Run.
//
// One camera has a graph for each slot. A rig would need one for each combination of slots, so it keeps
// such a launch out of its graphs, and writes the addresses into the arguments each time.
func (p *Program) followsSlots(l launch) bool {
	return p.isRig && slices.ContainsFunc(p.inputs, func(in *input) bool {
		return in.inPlace && in.isArgumentOf(l)
	})
}

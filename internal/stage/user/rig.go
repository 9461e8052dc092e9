package user

import (
	"fmt"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/remap"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Rig is zerocam_rig.
type Rig struct {
	Count   int32                         `c:"count"`
	Cameras [program.MaxRigCameras]Camera `c:"cameras"`
	Inputs  [program.MaxRigCameras]Image  `c:"inputs"`
}

// CheckRigSize returns an error unless a rig has the camera with that index.
func CheckRigSize(index int, names []string) error {
	if index < 0 || index >= len(names) {
		return fmt.Errorf("it reads camera %d, but the rig has only 0 to %d", index, len(names)-1)
	}
	return nil
}

// RigCameras returns the names of the rig's cameras. The stage fails if it is not a rig's.
func (p *Ports) RigCameras() []string {
	if !p.b.IsRig() {
		p.b.Fail(usererr.Inputf("it needs the frames of several cameras; move it to the stages of a rig"))
		return nil
	}

	var names []string
	for _, camera := range p.b.Cameras() {
		names = append(names, camera.Name)
	}
	return names
}

// RigImage returns the own frame of the rig's camera with an index. If there is none, the stage fails, and
// the result is the first camera's.
func (p *Ports) RigImage(index int) program.Image {
	p.readsCamera = true
	if err := CheckRigSize(index, p.RigCameras()); err != nil {
		p.b.Fail(usererr.Input(err))
		return p.b.Camera()
	}
	return p.b.Cameras()[index].Image
}

// RigCamera is like [Ports.Camera], for the rig's camera with an index.
func (p *Ports) RigCamera(index int) Camera {
	return newCamera(p.RigImage(index))
}

// RigInput returns that camera's frame as RGB without padding. It records a conversion if that is needed.
func (p *Ports) RigInput(index int) Image {
	if converted, isDone := p.rigInputs[index]; isDone {
		return converted
	}

	soFar := p.b.Input()
	p.b.SetInput(p.RigImage(index))
	p.rigInputs[index] = newImage(remap.ToRGB(p.b))
	p.b.SetInput(soFar)
	return p.rigInputs[index]
}

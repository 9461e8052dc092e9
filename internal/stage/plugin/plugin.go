// Package plugin runs a user's shared library as a stage. kernels/include/zerocam.h defines the
// interface between the two.
//
// [New] loads the library only to read its description and check the params. [Plugin.Build] loads it
// again for each camera, until that camera closes.
package plugin

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Plugin is a library with its settings. It does not change, so cameras share it.
type Plugin struct {
	path string
	description
	settings []setting
}

// New checks a library, and the params for it.
func New(path string, params user.Params, resolve PathResolver) (*Plugin, error) {
	described, err := readDescription(path)
	if err != nil {
		return nil, err
	}

	settings, err := resolveParams(described.params, params, resolve)
	if err != nil {
		return nil, err
	}
	return &Plugin{path: path, description: described, settings: settings}, nil
}

// Needs says what the plugin's flags ask for.
func (p *Plugin) Needs() user.Needs {
	readsOwnFrames := p.has(readsCamera) || p.readsRig()
	needs := user.Needs{
		Reports:     p.has(reportsDetections),
		ReadsCamera: readsOwnFrames,
		OnlyCamera:  readsOwnFrames && !p.has(readsInput),
	}
	if p.readsRig() {
		needs.RigCameras = 1
	}
	switch {
	case p.has(writesGrey):
		needs.Output = pixfmt.GREY
	case p.has(writesRGB):
		needs.Output = pixfmt.RGB24
	case p.has(writesRGBX):
		needs.Output = pixfmt.RGBX32
	}
	return needs
}

func (p *Plugin) readsRig() bool {
	return p.has(readsRigCameras) || p.has(readsRigInputs)
}

// Build opens the plugin for a camera, and records its call.
func (p *Plugin) Build(b *program.Builder, ports *user.Ports) error {
	if b.OnGPU() && !p.hasGPU {
		return usererr.Inputf("%s has no run_gpu; add one, or set the backend to cpu", p.path)
	}
	if !b.OnGPU() && !p.hasCPU {
		return usererr.Inputf("%s has no run_cpu, and the backend is cpu", p.path)
	}

	f := rigFrame{frame: p.connect(ports), rig: p.connectRig(ports)}
	i := &instance{gpu: b.GPU()}
	if p.has(readsTensors) {
		for _, tensor := range ports.Tensors(1) {
			i.tensors = append(i.tensors, user.NewTensor(tensor))
		}
	}
	if err := b.Err(); err != nil {
		return err
	}

	b.OnClose(i.close)
	if err := i.open(p, f, b.Stream()); err != nil {
		return err
	}

	if !b.OnGPU() {
		b.CallForeign(f, false, i.runOnCPU)
		return nil
	}

	capture := p.has(capturable) && b.UsesGraphs()
	if capture {
		b.Log().Info(p.path + " joins the camera's CUDA graph")
		b.CallForeign(f, true, i.captureOnGPU)
	} else {
		b.CallForeign(f, false, i.runOnGPU)
	}
	return nil
}

func (p *Plugin) connect(ports *user.Ports) frame {
	var f frame
	if p.has(readsInput) {
		f.input = ports.Input()
	}
	if p.has(readsCamera) {
		f.camera = ports.Camera()
	}
	if p.has(readsDetections) {
		f.earlier = ports.Earlier()
	}
	if p.has(reportsDetections) {
		f.found = ports.Found()
	}
	if format := p.Needs().Output; format != 0 {
		f.output = ports.Output(format)
	}
	if len(p.values) > 0 {
		f.values = ports.Values(p.values)
	}
	return f
}

func (p *Plugin) connectRig(ports *user.Ports) user.Rig {
	var rig user.Rig
	if !p.readsRig() {
		return rig
	}

	for i := range ports.RigCameras() {
		rig.Count++
		if p.has(readsRigCameras) {
			rig.Cameras[i] = ports.RigCamera(i)
		}
		if p.has(readsRigInputs) {
			rig.Inputs[i] = ports.RigInput(i)
		}
	}
	return rig
}

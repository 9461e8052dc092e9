package kernel

import (
	"fmt"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Kernel is a user's kernel with its settings. It does not change, so cameras share it.
type Kernel struct {
	code       *Code
	entry      entry
	parameters []parameter
	shape      Shape
	// params holds the bytes of the variables that the config sets.
	params map[string][]byte
	values []variable
}

// EntryError is a failure to find the kernel that the user has named.
type EntryError struct{ error }

// New checks a kernel of some code, and the params for it. The name may be empty if the code has only
// one kernel.
func New(code *Code, name string, shape Shape, params user.Params) (*Kernel, error) {
	e, err := code.findEntry(name)
	if err != nil {
		return nil, EntryError{err}
	}
	parameters, err := readSignature(e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", code.name, err)
	}

	declared, values, err := code.readVariables()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", code.name, err)
	}
	encoded, err := encodeParams(declared, params)
	if err != nil {
		return nil, err
	}

	return &Kernel{
		code:       code,
		entry:      e,
		parameters: parameters,
		shape:      shape,
		params:     encoded,
		values:     values,
	}, nil
}

// Name returns the kernel's name in its source.
func (k *Kernel) Name() string {
	return k.entry.name
}

// Needs says what the kernel's parameters ask for.
func (k *Kernel) Needs() user.Needs {
	readsCamera := k.takes(cameraPort) || k.takes(rigInputPort) || k.takes(rigCameraPort)
	needs := user.Needs{
		Reports:     k.takes(reportPort),
		HasState:    k.takes(statePort),
		ReadsCamera: readsCamera,
		OnlyCamera:  readsCamera && !k.takes(inputPort),
	}
	if output := findPort(k.parameters, outputPort); output != nil {
		needs.Output = output.format
	}
	for _, p := range k.parameters {
		if p.port == rigInputPort || p.port == rigCameraPort {
			needs.RigCameras = max(needs.RigCameras, p.cameraIndex+1)
		}
	}
	return needs
}

func (k *Kernel) takes(p port) bool {
	return findPort(k.parameters, p) != nil
}

// Build records the kernel for a camera.
func (k *Kernel) Build(b *program.Builder, ports *user.Ports) error {
	module, err := k.code.Open(b)
	if err != nil {
		return err
	}
	if err := k.checkCameraFormats(b); err != nil {
		return err
	}
	if err := k.connectVariables(module, ports); err != nil {
		return err
	}

	args := k.connectParameters(ports)
	return module.Launch(k.entry.symbol, k.shape, k.area(b), args...)
}

func (k *Kernel) checkCameraFormats(b *program.Builder) error {
	for _, p := range k.parameters {
		if p.port != cameraPort && p.port != rigCameraPort {
			continue
		}
		camera := b.Cameras()[p.cameraIndex]
		actual := camera.Image.Layout.Format
		if p.format == 0 || p.format == actual {
			continue
		}

		if p.port == rigCameraPort {
			const format = "the kernel reads %s, but the frames of camera %s arrive as %s; set that camera's format, " +
				"or take zerocam::RigInput"
			return usererr.Inputf(format, p.format, camera.Name, actual)
		}
		const format = "the kernel reads %s, but the camera's frames arrive as %s; set the camera's format, " +
			"or take zerocam::Input"
		return usererr.Inputf(format, p.format, actual)
	}
	return nil
}

func (k *Kernel) connectVariables(module *Module, ports *user.Ports) error {
	for name, data := range k.params {
		if err := module.set(name, data); err != nil {
			return err
		}
	}

	const valueBytes = 4
	for _, value := range k.values {
		place, err := module.variable(value.name, valueBytes)
		if err != nil {
			return err
		}
		if value.typeName == "int" {
			ports.IntValue(value.name, place)
		} else {
			ports.FloatValue(value.name, place)
		}
	}
	return nil
}

// connectParameters returns the kernel's arguments.
func (k *Kernel) connectParameters(ports *user.Ports) []any {
	// The input comes first, because the output replaces it.
	var input user.Image
	if k.takes(inputPort) {
		input = ports.Input()
	}

	var args []any
	for _, p := range k.parameters {
		switch p.port {
		case inputPort:
			args = append(args, input)
		case outputPort:
			args = append(args, ports.Output(p.format))
		case statePort:
			args = append(args, ports.State(p.stateBytes))
		case cameraPort:
			args = append(args, ports.Camera())
		case rigInputPort:
			args = append(args, ports.RigInput(p.cameraIndex))
		case rigCameraPort:
			args = append(args, ports.RigCamera(p.cameraIndex))
		case detectionsPort:
			args = append(args, ports.Earlier())
		case tensorPort:
			args = append(args, ports.Tensor(p.tensorIndex))
		case reportPort:
			args = append(args, ports.Found())
		}
	}
	return args
}

// area returns the size of the image that the default grid covers. That is the image that the stage
// leaves, unless the kernel has only the camera's frame to work on.
func (k *Kernel) area(b *program.Builder) [2]int {
	layout := b.Input().Layout
	if k.Needs().OnlyCamera && !k.takes(outputPort) {
		layout = b.Camera().Layout
	}
	return [2]int{layout.Width, layout.Height}
}

// Package user gives users' code its access to a frame. The stages kernel and plugin, and the public
// kernels.Builder, all rest on it.
//
// A stage's Build function makes [Ports], asks it for the images and lists that the code needs,
// records the code's work, and calls [Ports.Finish]. The types of this package have the layout of
// those in kernels/include/zerocam.h.
package user

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/remap"
)

// ABIVersion is ZEROCAM_ABI_VERSION.
const ABIVersion = 1

// Needs says what some code reads and writes.
type Needs struct {
	// Output is the format of the image that the code writes, or 0 if it writes none.
	Output pixfmt.Format
	// Reports is set if the code reports detections.
	Reports bool
	// HasState is set if the code keeps state for each pixel of the input.
	HasState bool
	// ReadsCamera is set if the code reads the camera's own frame, or those of a rig's cameras.
	ReadsCamera bool
	// RigCameras is how many cameras the code needs its rig to have, or 0 if it needs no rig.
	RigCameras int
	// OnlyCamera is set if the code reads the camera's own frame, and not the input.
	OnlyCamera bool
}

// CameraPixels reports whether the code finds the places in its output, boxes or state from the
// camera's frame alone. Those are wrong once an earlier stage has resized or undistorted the image.
func (n Needs) CameraPixels() bool {
	return n.OnlyCamera && (n.Output != 0 || n.Reports || n.HasState)
}

// Setup holds what the config decides about a stage.
type Setup struct {
	// OutputSize returns the size of the output, given that of the input.
	OutputSize func(width, height int) (int, int)
	// MovesPixels is set if a pixel of the output does not show what the input shows at its place.
	MovesPixels bool

	// Kind, Labels and MaxDetections are for the detections that the stage reports.
	Kind          string
	Labels        []string
	MaxDetections int
}

// Ports connects one stage to the frame. It is valid only during the stage's Build function.
type Ports struct {
	b     *program.Builder
	setup Setup
	// before is the image that the earlier stages left.
	before   program.Image
	counters counters
	// rigInputs holds the results of RigInput, by their index.
	rigInputs map[int]Image

	readsCamera bool
	hasOutput   bool
}

// NewPorts returns the ports of the stage that is being built.
func NewPorts(b *program.Builder, setup Setup) *Ports {
	return &Ports{b: b, setup: setup, before: b.Input(), rigInputs: map[int]Image{}}
}

// Finish records the work that has to follow the user's code.
func (p *Ports) Finish() {
	if p.readsCamera && p.hasOutput {
		p.b.DrawsFromCamera()
	}
	p.counters.recordCollection(p.b)
}

// Image is zerocam_image.
type Image struct {
	Pixels *program.Buffer `c:"pixels"`
	Width  int32           `c:"width"`
	Height int32           `c:"height"`
	Stride int32           `c:"stride"`
}

func newImage(image program.Image) Image {
	return Image{
		Pixels: image.Buffers[0],
		Width:  int32(image.Layout.Width),
		Height: int32(image.Layout.Height),
		Stride: int32(image.Layout.Planes[0].Stride),
	}
}

// Input returns the image so far as RGB without padding. It records a conversion if that is needed.
// Call it before [Ports.Output].
func (p *Ports) Input() Image {
	return newImage(remap.ToRGB(p.b))
}

// Output allocates the image that later stages and sinks see.
func (p *Ports) Output(format pixfmt.Format) Image {
	p.hasOutput = true
	width, height := p.setup.OutputSize(p.before.Layout.Width, p.before.Layout.Height)
	output := p.b.OutputAs(format, width, height)
	if !p.setup.MovesPixels {
		p.b.SetIntrinsics(p.before.Intrinsics)
	}
	return newImage(output)
}

// State allocates zeroed memory with so many bytes for each pixel of the input.
func (p *Ports) State(bytesPerPixel int) Image {
	layout := p.before.Layout
	stride := bytesPerPixel * layout.Width
	return Image{
		Pixels: p.b.Alloc(stride * layout.Height),
		Width:  int32(layout.Width),
		Height: int32(layout.Height),
		Stride: int32(stride),
	}
}

// Camera is zerocam_camera.
type Camera struct {
	Planes    [pixfmt.MaxPlanes]*program.Buffer `c:"planes"`
	Strides   [pixfmt.MaxPlanes]int32           `c:"strides"`
	Width     int32                             `c:"width"`
	Height    int32                             `c:"height"`
	Format    uint32                            `c:"format"`
	FullRange int32                             `c:"full_range"`
}

// Camera returns the camera's own planes.
func (p *Ports) Camera() Camera {
	p.readsCamera = true
	return newCamera(p.b.Camera())
}

func newCamera(image program.Image) Camera {
	camera := Camera{
		Width:  int32(image.Layout.Width),
		Height: int32(image.Layout.Height),
		Format: uint32(image.Layout.Format),
	}
	if image.Layout.Range == pixfmt.Full {
		camera.FullRange = 1
	}

	for i, plane := range image.Layout.Planes {
		if plane.Stride > 0 {
			camera.Planes[i] = image.Buffers[plane.Buffer].From(plane.Offset)
			camera.Strides[i] = int32(plane.Stride)
		}
	}
	return camera
}

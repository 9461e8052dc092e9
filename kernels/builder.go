package kernels

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/kernel"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// Builder allocates a stage's memory and records its work. It is valid only during the call to
// build. Its methods return no errors: if one of them fails, the whole stage fails. The pipeline owns
// all the memory, and frees it when the camera closes.
type Builder struct {
	inner *program.Builder
	ports *user.Ports

	outputFormat pixfmt.Format
	hasInput     bool
	hasOutput    bool
	// modules holds the code that LaunchCode has loaded.
	modules map[*Code]*kernel.Module
}

// Buffer is a block of a stage's memory. As a kernel's argument, it stands for its address on the GPU.
type Buffer program.Buffer

// Bytes returns the memory as the CPU sees it. That works for any buffer on the CPU backend, but
// only for a shared buffer on the GPU. Call it again for each frame, because the address may change.
func (b *Buffer) Bytes() []byte {
	return (*program.Buffer)(b).Bytes()
}

// Image is a picture with three bytes for each pixel: red, green and blue. An output can have another
// format; see [Definition].
type Image struct {
	Pix           *Buffer
	Width, Height int
	// Stride is the number of bytes from one row to the next.
	Stride int
}

func newImage(image user.Image) Image {
	return Image{
		Pix:    (*Buffer)(image.Pixels),
		Width:  int(image.Width),
		Height: int(image.Height),
		Stride: int(image.Stride),
	}
}

// OnGPU reports whether the stage must record its work with Launch. Otherwise it must use Run.
func (b *Builder) OnGPU() bool {
	return b.inner.OnGPU()
}

// Input returns the frame as the earlier stages left it. If none of them has converted it to RGB,
// Input records that conversion. The stage must not write to the image.
func (b *Builder) Input() Image {
	if b.hasOutput && !b.hasInput {
		b.inner.Fail(usererr.Inputf("it calls Input after Output, which has replaced the input; swap the calls"))
	}
	b.hasInput = true
	return newImage(b.ports.Input())
}

// Output allocates an image, which later stages and sinks see in place of the input. It is RGB of the
// input's size, unless the stage's [Definition] says otherwise. Call Input first, and write every pixel
// for each frame.
func (b *Builder) Output() Image {
	b.hasOutput = true
	return newImage(b.ports.Output(b.outputFormat))
}

// Camera returns the frame as the camera wrote it: its layout, and a buffer for each of its planes.
// Each buffer begins at its plane's first row. The stage must not write to them.
func (b *Builder) Camera() (vision.Layout, []*Buffer) {
	return b.inner.Camera().Layout.Public(), planesOf(b.ports.Camera())
}

func planesOf(camera user.Camera) []*Buffer {
	var planes []*Buffer
	for _, plane := range camera.Planes {
		if plane != nil {
			planes = append(planes, (*Buffer)(plane))
		}
	}
	return planes
}

// Alloc returns zeroed memory on the backend. It keeps its content from frame to frame.
func (b *Builder) Alloc(size int) *Buffer {
	return (*Buffer)(b.inner.Alloc(size))
}

// Constant returns memory on the backend that holds a copy of data.
func (b *Builder) Constant(data []byte) *Buffer {
	buffer := b.inner.Constant(len(data), func(dst []byte) {
		copy(dst, data)
	})
	return (*Buffer)(buffer)
}

// Shared returns zeroed host memory for small results. Kernels write it, and the function that is
// given to Report reads it.
func (b *Builder) Shared(size int) *Buffer {
	return (*Buffer)(b.inner.Shared(size))
}

// Launch records a kernel, which is an entry point of the PTX code. It gets as many blocks as it
// takes to cover threads in x and y. The arguments are buffers, numbers of a fixed size such as int32
// or float32, and structs and arrays of these.
func (b *Builder) Launch(ptx, entry string, threads, block [2]int, args ...any) {
	b.inner.Launch(ptx, entry, threads, block, args...)
}

// LaunchCode is like Launch, for code from [NewCode] and any shape of launch. By default, the grid covers
// the image that the stage has left so far. Each camera has its own copy of the code's global variables,
// which all of the stage's launches share.
func (b *Builder) LaunchCode(code *Code, entry string, shape Shape, args ...any) {
	b.inner.Fail(shape.check())
	if b.inner.Err() != nil {
		return
	}

	module, err := b.moduleOf(code)
	if err != nil {
		b.inner.Fail(err)
		return
	}
	layout := b.inner.Input().Layout
	b.inner.Fail(module.Launch(entry, kernel.Shape(shape), [2]int{layout.Width, layout.Height}, args...))
}

func (b *Builder) moduleOf(code *Code) (*kernel.Module, error) {
	if module, isOpen := b.modules[code]; isOpen {
		return module, nil
	}

	module, err := code.inner.Open(b.inner)
	if err != nil {
		return nil, err
	}
	b.modules[code] = module
	return module, nil
}

// Run records work for the CPU backend. An error or a panic in it stops the camera.
func (b *Builder) Run(work func() error) {
	b.inner.Run(func() error { return usererr.CatchPanic(work) })
}

// Report records a function that appends the frame's detections to found. It runs on the host, after
// all stages have finished. A panic in it stops the camera.
func (b *Builder) Report(report func(found []vision.Detection) []vision.Detection) {
	b.inner.ReportOrFail(func(found []vision.Detection) ([]vision.Detection, error) {
		err := usererr.CatchPanic(func() error {
			found = report(found)
			return nil
		})
		return found, err
	})
}

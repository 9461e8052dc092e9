package program

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/vision"
)

// Builder allocates one stage's memory and records its work. It is valid only during the stage's
// Build function. It keeps the first error and does nothing after that, so a stage need not check
// each call.
type Builder struct {
	program *Program
	step    *step
	image   Image
	err     error
}

// OnGPU reports whether the stage must record its work with Launch. If not, it must use Run.
func (b *Builder) OnGPU() bool {
	return b.program.gpu != nil
}

// Input returns the image that the work recorded so far leaves. The stage must not write to it.
func (b *Builder) Input() Image {
	return b.image
}

// Camera returns the camera's own image, whatever the earlier stages have done. For a rig, it is that of
// the first camera.
func (b *Builder) Camera() Image {
	return b.program.Input()
}

// Log returns the camera's logger.
func (b *Builder) Log() *zap.Logger {
	return b.program.log
}

// Output allocates the image that later stages see. It is RGB24 with no padding between rows.
// The stage must write all of it for each frame.
func (b *Builder) Output(width, height int) Image {
	return b.OutputAs(pixfmt.RGB24, width, height)
}

// OutputAs is like Output, for any format that has one plane.
func (b *Builder) OutputAs(format pixfmt.Format, width, height int) Image {
	layout, err := pixfmt.NewLayout(format, width, height)
	b.Fail(err)

	buffer := b.Alloc(layout.Planes[0].Stride * height)
	b.image = Image{Layout: layout, Buffers: []*Buffer{buffer}}
	return b.image
}

// Tune sets [Image.Tuning] of one of [Builder.Cameras], for later stages and for readbacks. No earlier stage
// may have read that image.
func (b *Builder) Tune(camera int, tuning *Buffer) {
	in := b.program.inputs[camera]
	in.image.Tuning = tuning
	if b.program.inputOf(b.image) == in {
		b.image.Tuning = tuning
	}
}

// Alloc returns zeroed memory that keeps its content from frame to frame.
func (b *Builder) Alloc(size int) *Buffer {
	return b.allocate(size, func(buffer *Buffer) error {
		return b.allocateOnGPU(buffer, size, func(s cuda.Stream) error {
			return s.Zero(buffer.device, size)
		})
	})
}

// Constant returns memory that fill writes once.
func (b *Builder) Constant(size int, fill func([]byte)) *Buffer {
	buffer := b.allocate(size, func(buffer *Buffer) error {
		data, err := hostBytes(size)
		if err != nil {
			return err
		}
		fill(data)
		return b.allocateOnGPU(buffer, size, func(s cuda.Stream) error {
			return s.Upload(buffer.device, data)
		})
	})
	if buffer.host != nil {
		fill(buffer.host)
	}
	return buffer
}

// ConstantStruct returns memory that holds a struct as a kernel would get it for an argument.
func (b *Builder) ConstantStruct(value any) *Buffer {
	packed, err := packArgs([]any{value})
	b.Fail(err)
	return b.Constant(len(packed), func(data []byte) { copy(data, packed) })
}

// Shared returns zeroed host memory that kernels can write. It is meant for small results.
func (b *Builder) Shared(size int) *Buffer {
	return b.allocate(size, func(buffer *Buffer) error {
		var err error
		buffer.host, buffer.device, err = b.program.gpu.AllocHost(size)
		return err
	})
}

// allocate returns Go memory on the CPU backend, and calls onGPU on the CUDA backend.
// After an error it returns an empty buffer.
func (b *Builder) allocate(size int, onGPU func(*Buffer) error) *Buffer {
	buffer := new(Buffer)
	if b.err != nil {
		return buffer
	}

	switch {
	case size < 1:
		b.Fail(fmt.Errorf("a buffer cannot have %d bytes", size))
	case b.OnGPU():
		b.Fail(onGPU(buffer))
	default:
		var err error
		buffer.host, err = hostBytes(size)
		b.Fail(err)
	}
	return buffer
}

func (b *Builder) allocateOnGPU(buffer *Buffer, size int, initialize func(cuda.Stream) error) error {
	address, err := b.program.gpu.Alloc(size)
	if err != nil {
		return err
	}

	buffer.device = address
	return b.program.queueAndWait(initialize)
}

// Launch records a kernel that runs for each frame, with enough blocks to cover threads.
// See [packArgs] for the types that args may have.
func (b *Builder) Launch(ptx, entry string, threads, block [2]int, args ...any) {
	if b.err != nil {
		return
	}
	if !b.OnGPU() {
		b.Fail(errors.New("the stage launches a CUDA kernel, but the backend is cpu"))
		return
	}

	kernel, err := b.program.gpu.Kernel(ptx, entry)
	b.Fail(err)
	b.record(launch{
		entry:   entry,
		kernel:  kernel,
		threads: threads,
		block:   block,
		args:    args,
	})
}

// Run records a function that runs for each frame on the CPU backend.
func (b *Builder) Run(work func() error) {
	if b.OnGPU() {
		b.Fail(errors.New("the stage has only CPU code, but the backend is cuda"))
	}
	b.step.runs = append(b.step.runs, work)
}

// RunRows is like Run, for work that several threads can share by rows. Each call of work handles
// the rows from first up to, but not including, end.
func (b *Builder) RunRows(rows int, work func(first, end int)) {
	b.Run(func() error {
		b.program.workers.run(rows, work)
		return nil
	})
}

// Report records a function that appends the stage's detections. It is called for each frame, after
// the stage's work has finished.
func (b *Builder) Report(report func([]vision.Detection) []vision.Detection) {
	b.step.reports = append(b.step.reports, report)
}

// ReportBounded is like Report, for a stage whose buffers can fill up. The function also returns
// whether they did, in which case detections may be missing.
func (b *Builder) ReportBounded(report func([]vision.Detection) (found []vision.Detection, overflow bool)) {
	s := b.step
	b.Report(func(found []vision.Detection) []vision.Detection {
		found, s.overflowed = report(found)
		return found
	})
}

// ReportOrFail is like Report, for a function that can fail. [Program.ReportError] returns its error.
func (b *Builder) ReportOrFail(report func([]vision.Detection) ([]vision.Detection, error)) {
	p := b.program
	name := b.step.name
	b.Report(func(found []vision.Detection) []vision.Detection {
		found, err := report(found)
		if p.reportErr == nil {
			p.reportErr = stageError(name, err)
		}
		return found
	})
}

// Include records another stage's work as part of this one.
func (b *Builder) Include(stage Stage) {
	if b.err != nil {
		return
	}
	if stage.spec.FitRig != nil && b.program.inputOf(b.image) == nil {
		// That an earlier stage writes an image may show only when it is built.
		b.Fail(discardsImageError(stage.Name()))
		return
	}
	if stage.spec.Custom {
		b.step.custom = true
	}
	if stage.spec.CheckLabel != nil {
		b.step.checkLabel = stage.spec.CheckLabel
	}
	b.Fail(stage.spec.Build(b))
}

// Fail keeps err as the error of the stage, unless it is nil or there is an earlier one.
func (b *Builder) Fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

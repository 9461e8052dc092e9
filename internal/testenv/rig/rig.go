// Package rig runs stages on frames that a test supplies, with no camera. Start with [New].
package rig

import (
	"testing"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/develop"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

const slotCount = 2

// Rig is a program with a ring of two slots, which it uses in turn. It is closed when its test ends.
type Rig struct {
	t        *testing.T
	program  *program.Program
	rings    [][][]*framebuf.Buffer // the slots of each camera
	lastSlot int                    // the slot of the last frame

	// The first call of Picture creates these two.
	pictureReadback *program.Readback
	picture         *program.Pixels
}

// Route returns the usual route of a backend.
func Route(onGPU bool) dmabuf.Route {
	if onGPU {
		return dmabuf.Mapped
	}
	return dmabuf.CPU
}

// New builds the stages for frames of a layout.
func New(t *testing.T, route dmabuf.Route, layout pixfmt.Layout, stages ...kernels.Stage) *Rig {
	t.Helper()
	meter := develop.NewMeter(layout, false, zap.NewNop())
	return NewMetered(t, route, layout, meter, stages...)
}

// NewMetered is [New] with an exposure meter that the test can read.
func NewMetered(t *testing.T, route dmabuf.Route, layout pixfmt.Layout, meter *develop.Meter,
	stages ...kernels.Stage,
) *Rig {
	t.Helper()
	r, err := build(t, route, layout, meter.Before(stages))
	testenv.Must(t, err)
	return r
}

// Try is like [New], for stages that may fail to build. It measures no exposure.
func Try(t *testing.T, route dmabuf.Route, layout pixfmt.Layout, stages ...kernels.Stage) (*Rig, error) {
	t.Helper()
	return build(t, route, layout, stages)
}

func build(t *testing.T, route dmabuf.Route, layout pixfmt.Layout, stages []kernels.Stage) (*Rig, error) {
	t.Helper()
	r := &Rig{t: t}
	slots := r.addRing(route, layout)
	return r.build(route, program.Options{Layout: layout, Slots: slots, Stages: stages})
}

func (r *Rig) build(route dmabuf.Route, options program.Options) (*Rig, error) {
	options.GPU = route != dmabuf.CPU
	options.Log = zap.NewNop()

	var err error
	r.program, err = program.New(options)
	if err != nil {
		return nil, err
	}
	r.closeAtEnd(r.program.Close)
	return r, nil
}

// addRing allocates the slots of one more camera.
func (r *Rig) addRing(route dmabuf.Route, layout pixfmt.Layout) [][]*framebuf.Buffer {
	r.t.Helper()
	pool, err := framebuf.NewPool(route, 0)
	testenv.Must(r.t, err)
	r.closeAtEnd(pool.Close)

	slots := make([][]*framebuf.Buffer, slotCount)
	for slot := range slots {
		for plane, size := range pixfmt.BufferSizes(layout) {
			var buffer *framebuf.Buffer
			if route == dmabuf.Pinned {
				buffer, err = pool.Allocate(size)
			} else {
				stride := layout.Planes[plane].Stride
				buffer, err = pool.Import(testenv.Memfd(r.t, size+stride), size, stride)
			}
			testenv.Must(r.t, err)
			slots[slot] = append(slots[slot], buffer)
		}
	}
	r.rings = append(r.rings, slots)
	return slots
}

func (r *Rig) closeAtEnd(release func() error) {
	r.t.Cleanup(func() { testenv.Must(r.t, release()) })
}

// Program returns the program that the rig runs.
func (r *Rig) Program() *program.Program {
	return r.program
}

// Detect runs one frame, which is given as the bytes of its buffers, and returns the detections.
func (r *Rig) Detect(frame ...[]byte) []vision.Detection {
	r.t.Helper()
	r.run(frame, nil, nil)
	return r.program.AppendDetections(nil)
}

// Read returns the bytes of the last frame's input or output image.
func (r *Rig) Read(image program.Image) []byte {
	r.t.Helper()
	return r.Reader(image)()
}

// Reader returns a function that reads an image of the last frame, after some stages. Each call of it overwrites
// the bytes.
func (r *Rig) Reader(image program.Image, stages ...kernels.Stage) func() []byte {
	r.t.Helper()
	readback, pixels := r.newReadback(image, stages...)
	return func() []byte {
		r.t.Helper()
		testenv.Must(r.t, r.program.Read(r.lastSlot, readback, pixels))
		return pixels.Bytes
	}
}

// Finish does the work that the last frame has left, as a pipeline does before it releases that frame.
func (r *Rig) Finish() {
	r.t.Helper()
	testenv.Must(r.t, r.program.Finish(r.lastSlot))
}

// Picture runs one frame, and returns the output image as RGB. The next call overwrites the bytes.
func (r *Rig) Picture(frame ...[]byte) []byte {
	r.t.Helper()
	if r.picture == nil {
		r.pictureReadback, r.picture = r.newReadback(r.program.Output(), r.conversionToRGB()...)
	}

	// The pattern shows any byte that the program leaves unwritten.
	for i := range r.picture.Bytes {
		r.picture.Bytes[i] = 0x5A
	}
	r.run(frame, r.pictureReadback, r.picture)
	return r.picture.Bytes
}

// conversionToRGB returns a remap if the program's output is still the camera's frame, or is not RGB.
func (r *Rig) conversionToRGB() []kernels.Stage {
	output := r.program.Output()
	if output.Buffers[0] != r.program.Input().Buffers[0] && output.Layout.Format == pixfmt.RGB24 {
		return nil
	}
	remap, err := kernels.Remap(kernels.RemapOptions{})
	testenv.Must(r.t, err)
	return []kernels.Stage{remap}
}

func (r *Rig) newReadback(image program.Image, stages ...kernels.Stage) (*program.Readback, *program.Pixels) {
	r.t.Helper()
	readback, err := r.program.NewReadback(image, stages...)
	testenv.Must(r.t, err)
	pixels, err := r.program.NewPixels(readback.Size(), false)
	testenv.Must(r.t, err)
	r.closeAtEnd(pixels.Close)
	return readback, pixels
}

func (r *Rig) run(frame [][]byte, readback *program.Readback, pixels *program.Pixels) {
	r.t.Helper()
	r.lastSlot = (r.lastSlot + 1) % slotCount
	for camera, ring := range r.rings {
		// Neighbouring cameras use different slots, as they may in a real rig.
		slot := (r.lastSlot + camera) % slotCount
		for _, buffer := range ring[slot] {
			copy(buffer.Bytes(), frame[0])
			frame = frame[1:]
			_, err := buffer.Acquire()
			testenv.Must(r.t, err)
		}
		r.program.SetSlot(camera, slot, false)
	}
	testenv.Must(r.t, r.program.Run(r.lastSlot, readback, pixels))
}

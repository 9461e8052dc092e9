package view

import (
	"errors"
	"slices"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/program"
)

// Renderer makes the views of one open camera. It has a [Pool] for each view.
//
// The camera's goroutine owns it. For each frame, [Pool.Request] is called for every sink that
// wants an image. The owner then fills the requested images, with [Renderer.RunProgram] and
// [Renderer.FillRest], and calls [Renderer.EndFrame] whether that worked or not. It closes the
// renderer before the program.
type Renderer struct {
	program *program.Program
	info    camera.Info
	onGPU   bool
	log     *zap.Logger
	pools   []*Pool
	// gpuReadback makes the images for each [GPUPool]. It is nil until the first is requested.
	gpuReadback *program.Readback
}

// NewRenderer returns a renderer for the frames that a program runs on.
func NewRenderer(p *program.Program, info camera.Info, onGPU bool, log *zap.Logger) *Renderer {
	return &Renderer{
		program: p,
		info:    info,
		onGPU:   onGPU,
		log:     log,
	}
}

// Pool returns the pool of a view. It stays the same while it is in use. It is nil if the view would show
// what the camera hides, and for the native view of a rig, which has no bytes of its own.
func (r *Renderer) Pool(spec Spec) *Pool {
	if r.withholds(spec) || (spec.Kind == Native && r.program.IsRig()) {
		return nil
	}

	// The policy does not change the images, so sinks that differ only in that share them.
	spec.Blurred = RefuseBlurred
	if !r.onGPU {
		// The CPU backend leaves that work to the sink, so that it does not hold up the camera.
		spec.Video = Video{}
	}
	spec = spec.within(r.program)

	pool := r.findPool(spec)
	if pool == nil {
		pool = &Pool{renderer: r, spec: spec}
		r.pools = append(r.pools, pool)
	}
	pool.markUsed()
	return pool
}

// findPool returns nil if no pool can make the view. An encoder's memory on the GPU lasts as long as the program, so
// an unused one is given another bit rate. Otherwise each reload that changes that rate would take more memory.
func (r *Renderer) findPool(spec Spec) *Pool {
	for _, pool := range r.pools {
		if pool.spec == spec {
			return pool
		}
	}
	for _, pool := range r.pools {
		if pool.unused && pool.spec.withBitRate(spec.Video.Kbps) == spec {
			pool.setBitRate(spec.Video.Kbps)
			return pool
		}
	}
	return nil
}

// KeepOnly says which pools are in use. The others free their images, those that sinks still hold
// as they come back.
func (r *Renderer) KeepOnly(inUse []*Pool) error {
	var errs []error
	for _, pool := range r.pools {
		errs = append(errs, pool.setInUse(slices.Contains(inUse, pool)))
	}
	return errors.Join(errs...)
}

// RunProgram runs the stages on a frame. If images have been requested by now, it fills the first
// of them in the same run, which lets the transfer overlap the work.
func (r *Renderer) RunProgram(frame *camera.Frame) error {
	image := r.nextUnfilled()
	if image != nil || r.gpuReadback != nil {
		if err := frame.CompleteChroma(); err != nil {
			return err
		}
	}
	if image == nil {
		return r.program.Run(frame.Slot, nil, nil)
	}

	if err := image.pool.allocate(image); err != nil {
		return err
	}
	if err := r.program.Run(frame.Slot, image.pool.readback, image.pixels); err != nil {
		return err
	}
	image.markFilled()
	return nil
}

// HasUnfilled reports whether FillRest has anything to do, and so still needs the frame.
func (r *Renderer) HasUnfilled() bool {
	return r.nextUnfilled() != nil || r.program.HasDueWork()
}

// FillRest fills the requested images that RunProgram has not. It then does the work that later frames depend on.
func (r *Renderer) FillRest(frame *camera.Frame) error {
	for image := r.nextUnfilled(); image != nil; image = r.nextUnfilled() {
		if err := r.fill(image, frame); err != nil {
			return err
		}
		image.markFilled()
	}

	if !r.program.HasDueWork() {
		return nil
	}
	if err := frame.CompleteChroma(); err != nil {
		return err
	}
	return r.program.Finish(frame.Slot)
}

func (r *Renderer) fill(image *Image, frame *camera.Frame) error {
	pool := image.pool
	if err := pool.allocate(image); err != nil {
		return err
	}
	if pool.holdsCodedFrames() {
		image.Buffers[0] = append(image.Buffers[0][:0], frame.Coded...)
		return nil
	}
	if err := frame.CompleteChroma(); err != nil {
		return err
	}
	if pool.spec.Video.Step != LeftAsRGB {
		r.yieldToOtherCameras(frame)
	}
	return r.program.Read(frame.Slot, pool.readback, image.pixels)
}

func (r *Renderer) nextUnfilled() *Image {
	for _, pool := range r.pools {
		if pool.current != nil && !pool.current.filled {
			return pool.current
		}
	}
	return nil
}

// EndFrame leaves the frame's images to the sinks. A sink that waits for one which was never filled
// learns that it will not be.
func (r *Renderer) EndFrame() {
	for _, pool := range r.pools {
		image := pool.current
		if image == nil {
			continue
		}
		if !image.filled {
			image.filling.Done()
		}
		pool.current = nil
		image.Release()
	}
	r.program.EndFrame()
}

// Close frees the images. Those that sinks still hold are freed as they come back.
func (r *Renderer) Close() error {
	return r.KeepOnly(nil)
}

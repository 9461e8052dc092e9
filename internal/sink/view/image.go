package view

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/vision"
)

// Image is one view of one frame, in host memory.
//
// A sink can receive it before it is filled, because a frame's results do not wait for its images.
// So each holder calls Wait before it reads the image, and Release once when it is done. After the
// last release the image goes back to its pool.
type Image struct {
	Layout vision.Layout
	// Buffers hold the pixels. An RGB image has one buffer, with no gaps between its rows.
	Buffers [][]byte
	// Tensors lie in the same memory, behind the pixels.
	Tensors []vision.Tensor

	pool       *Pool
	pixels     *program.Pixels // the memory of Buffers; nil for a compressed frame
	references atomic.Int32
	retired    atomic.Bool

	filling sync.WaitGroup // done once the image is filled, or never will be
	filled  bool
}

// Wait blocks until the image is filled. It returns false if the camera failed before that.
func (i *Image) Wait() bool {
	i.filling.Wait()
	return i.filled
}

// IsRGB reports whether a filled image of any view but the native one is RGB; see [Spec.Video].
func (i *Image) IsRGB() bool {
	return i.pool.readback.Layout.Format == pixfmt.RGB24
}

// File returns a read-only descriptor of the pixels, if the view is in shared memory.
func (i *Image) File() *os.File {
	return i.pixels.File
}

// Retire keeps the image's memory from ever being written again.
func (i *Image) Retire() {
	i.retired.Store(true)
}

// Release ends one holder's use of the image.
func (i *Image) Release() {
	if i.references.Add(-1) == 0 {
		i.pool.put(i)
	}
}

func (i *Image) markFilled() {
	i.filled = true
	i.filling.Done()
}

func (i *Image) free() error {
	if i.pixels == nil {
		return nil
	}
	return i.pixels.Close()
}

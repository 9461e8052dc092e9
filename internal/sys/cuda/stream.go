package cuda

import (
	"runtime"
	"unsafe"

	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// Stream is a CUstream. Its methods queue work and do not allocate. Call them inside [Context.Do].
type Stream uintptr

// NewStream returns a stream that does not wait for the default stream.
func (c *Context) NewStream() (Stream, error) {
	handle, err := c.create(cuStreamCreate, cuStreamDestroy, streamNonBlocking)
	return Stream(handle), err
}

// NewUrgentStream is like NewStream, but the GPU starts the stream's blocks before those of other streams. It is
// for short work that must not wait for long kernels.
func (c *Context) NewUrgentStream() (Stream, error) {
	// A lower number is more urgent, and the driver raises it to the lowest that the GPU has.
	priority := -10
	handle, err := c.create(cuStreamCreateWithPriority, cuStreamDestroy, streamNonBlocking, uintptr(priority))
	return Stream(handle), err
}

// QueueAndWait puts work on a stream and waits for it. It waits even if queue fails, because what was
// queued before the failure may still use the caller's memory.
func (c *Context) QueueAndWait(s Stream, queue func(Stream) error) error {
	return c.Do(func() error {
		queueErr := queue(s)
		waitErr := s.Wait()
		if queueErr != nil {
			return queueErr
		}
		return waitErr
	})
}

// Wait blocks until the queued work is done.
func (s Stream) Wait() error {
	return cuStreamSynchronize.call(uintptr(s))
}

// Upload queues a copy to the GPU. src must not lie on a Go stack.
func (s Stream) Upload(dst uint64, src []byte) error {
	defer runtime.KeepAlive(src)

	return cuMemcpyHtoDAsync.call(uintptr(dst), ffi.Address(src), uintptr(len(src)), uintptr(s))
}

// RowCopy is a prepared copy of evenly spaced rows, which lie equally far apart on both sides.
type RowCopy struct {
	rows memcpy2D
}

// NewRowCopy prepares a copy to device memory, from any memory that the GPU has an address for.
func NewRowCopy(dst, src uint64, rowBytes, pitch, rows int) *RowCopy {
	return &RowCopy{rows: memcpy2D{
		src:      memcpySide{memoryType: memoryTypeUnified, device: src, pitch: uintptr(pitch)},
		dst:      memcpySide{memoryType: memoryTypeDevice, device: dst, pitch: uintptr(pitch)},
		rowBytes: uintptr(rowBytes),
		height:   uintptr(rows),
	}}
}

// CopyRows queues a copy of rows. c must not lie on a Go stack.
func (s Stream) CopyRows(c *RowCopy) error {
	defer runtime.KeepAlive(c)

	return cuMemcpy2DAsync.call(uintptr(unsafe.Pointer(&c.rows)), uintptr(s))
}

// Download queues a copy from the GPU to pinned memory.
func (s Stream) Download(dst []byte, src uint64) error {
	return cuMemcpyDtoHAsync.call(ffi.Address(dst), uintptr(src), uintptr(len(dst)), uintptr(s))
}

// Copy queues a copy within device memory.
func (s Stream) Copy(dst, src uint64, size int) error {
	return cuMemcpyDtoDAsync.call(uintptr(dst), uintptr(src), uintptr(size), uintptr(s))
}

// Zero queues the clearing of device memory.
func (s Stream) Zero(dst uint64, size int) error {
	return cuMemsetD8Async.call(uintptr(dst), 0, uintptr(size), uintptr(s))
}

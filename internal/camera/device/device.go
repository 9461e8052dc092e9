// Package device defines the interface between the buffer ring and the source that fills it, which
// is either a V4L2 driver or a virtual camera.
//
// Start with [Device]. Package devicetest checks an implementation against its contract.
package device

import (
	"errors"
	"time"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/vision"
)

var (
	// ErrNotReady is returned by Dequeue when no slot is filled.
	ErrNotReady = errors.New("no frame is ready")
	// ErrGone is wrapped by errors that mean that the device is absent or unplugged.
	ErrGone = errors.New("no such device")
	// ErrUnsupported is wrapped when the device lacks a memory mode or a control, or cannot export
	// its buffers.
	ErrUnsupported = errors.New("not supported by the device")
)

// Memory says who allocates the buffers. It corresponds to V4L2's enum v4l2_memory.
type Memory int

const (
	// MMAP means that the device allocates the buffers. The caller reaches them with Export or Map.
	MMAP Memory = iota + 1
	// UserPtr means that the caller queues its own memory.
	UserPtr
	// DMABuf means that the caller queues dmabuf file descriptors.
	DMABuf
	// GPUMemory means that the caller queues addresses in a GPU's memory. It is only for a mode that has OnGPU
	// set, and V4L2 has nothing like it.
	GPUMemory
)

// Request is the mode that the caller asks for. A zero field leaves that choice to the device.
type Request struct {
	Width  int
	Height int
	FPS    float64
	Format pixfmt.Format

	// StrideAlign asks for rows that start at multiples of this many bytes.
	StrideAlign int
	// Stride asks for exactly this many bytes from one row to the next in the first plane. It
	// overrides StrideAlign.
	Stride int
	// Preferred is the width and height to choose if several modes meet the other fields.
	Preferred [2]int

	GPUDecoding GPUDecoding
}

// GPUDecoding says whether a source of H.264 or HEVC may have a GPU decode it. The zero value forbids that.
type GPUDecoding struct {
	Allowed bool
	// Required refuses such a source if the CPU would have to decode it.
	Required bool
	// GPU is the index of the GPU.
	GPU int
	// Block makes the thread sleep, and not spin, while it waits for the GPU.
	Block bool
}

// Mode is what the device granted. Its strides and frame rate may differ from the request.
type Mode struct {
	Layout pixfmt.Layout
	// Sizes holds the number of bytes in each buffer of a frame. Unless the format is compressed,
	// they are at least what [pixfmt.BufferSizes] returns.
	Sizes []int
	// Codec names the compression that the source has already decoded, such as "H.264". It is empty if there is none.
	Codec string
	// FPS is the frame rate, or 0 if it is unknown.
	FPS float64
	// Live means that frames come at their own pace, and are lost if they are not taken in time.
	Live bool
	// Frames is the number of frames that will come, or 0 if it is unknown or there is no end.
	Frames int64
	// OnGPU means that a GPU decodes the frames, so the slots must be of [GPUMemory].
	OnGPU bool
}

// Plane is one buffer of a frame that the caller has allocated.
type Plane struct {
	// Data is the buffer in UserPtr mode. It must be page-aligned, and lie outside the Go heap.
	Data []byte
	// FD is the buffer in DMABuf mode.
	FD int
	// Size is the length of FD's buffer in bytes.
	Size int
	// Address is the buffer in GPUMemory mode.
	Address uint64
}

// Filled describes a slot that was dequeued.
type Filled struct {
	// Index identifies the slot.
	Index int
	// Sequence is the device's frame counter. A gap means that frames were lost.
	Sequence uint32
	// Damaged says how many of the frames in that gap came, and could not be decoded.
	Damaged uint64
	// Timestamp is in nanoseconds of CLOCK_MONOTONIC. It is 0 if the device's clock is unknown.
	Timestamp int64
	// Corrupt means that the driver flagged an error, or delivered less than a whole frame.
	Corrupt bool
	// Used is the number of bytes that were written to the first buffer, or 0 if it is unknown.
	Used int
	// Playback says where the frame lies in its file.
	Playback vision.Playback
}

// Backlog counts the frames of a device that no [Filled] has reported yet.
type Backlog struct {
	// Waiting counts those that have come, and are not decoded yet.
	Waiting uint64
	// Lost counts those that never came, or for which there was no room.
	Lost uint64
	// Damaged counts those that cannot be decoded.
	Damaged uint64
}

// Device is a source of frames. It fills slots, each of which has the one or more buffers that a
// frame needs. A slot belongs to the device from Queue until Dequeue or Stop, and to the caller
// otherwise.
//
// The owner of a Device calls its methods in this order:
//
//  1. Configure, and then Reserve.
//  2. In MMAP mode, Export or Map for each buffer.
//  3. Queue for each slot, and then Start.
//  4. Wait, Dequeue and Queue for each frame.
//  5. Stop, and then Close.
//
// After Stop the owner may start again from step 3. To use other slots, it first frees the old ones
// by calling Reserve with a count of 0.
//
// Wake may be called from any goroutine at any time before Close. Wait may run at the same time as
// Queue and Dequeue. No other calls may overlap. Queue, Dequeue and Wait do not allocate.
type Device interface {
	// Configure negotiates the mode.
	Configure(Request) (Mode, error)

	// Reserve asks for count slots and returns how many were granted. A count of 0 frees the slots.
	// All their exports and mappings must be closed before that.
	Reserve(memory Memory, count int) (int, error)

	// Export returns a read-write dmabuf for one buffer of an MMAP slot. A virtual camera returns a
	// memfd. The caller closes it.
	Export(index, plane int) (fd int, err error)

	// Map maps one buffer of an MMAP slot for reading and writing. It serves drivers that cannot
	// export. The caller unmaps it with unix.Munmap.
	Map(index, plane int) ([]byte, error)

	// Queue gives a slot to the device. In MMAP mode planes is nil.
	Queue(index int, planes []Plane) error

	// Dequeue takes the oldest filled slot, which is always one that was queued. It never blocks,
	// and returns ErrNotReady if no slot is filled. After a file's last frame it returns io.EOF,
	// and sets Sequence to the number that the next frame would have had.
	Dequeue(*Filled) error

	// Wait blocks until Dequeue has something to report, Wake is called, or the timeout passes. It
	// may also return early. None of these is an error.
	Wait(timeout time.Duration) error

	// BeforeFrame has Wait call a function shortly before each frame is due, as far as earlier frames
	// tell that. Nothing is called while frames come back to back.
	BeforeFrame(prepare func())

	// Wake ends the Wait that is in progress. If there is none, it ends the next one.
	Wake()

	// Start begins streaming. A virtual camera starts at its first frame.
	Start() error

	// Stop ends streaming. When it returns, the device owns no slot and writes to none.
	Stop() error

	// Close stops the device and frees everything that it holds, even if a step fails.
	Close() error
}

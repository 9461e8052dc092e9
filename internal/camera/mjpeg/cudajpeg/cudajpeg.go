// Package cudajpeg decodes baseline JPEGs entirely on the GPU, the Huffman codes included. Its planes equal
// those of libjpeg-turbo. It is made for the latency of a single frame.
//
// The CPU reads the headers, and copies the coded bytes into pinned memory. One upload and one graph then
// do the rest. Start with [Decoder.Decode], and with decode.cu for the kernels.
package cudajpeg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

var (
	// ErrDamaged is wrapped by the error for a frame that breaks the rules of JPEG.
	ErrDamaged = errors.New("the frame is damaged")
	// ErrUnsupported is wrapped by the error for a frame that only another decoder might take.
	ErrUnsupported = errors.New("zerocam's CUDA decoder cannot take the frame")

	errNoFrame = errors.New("the last frame was not decoded")
)

const (
	frameSize  = int(unsafe.Sizeof(frame{}))
	statusSize = int(unsafe.Sizeof(status{}))
)

// Tuning sets how the coded bits are shared among threads. It changes only the speed. A field that is 0 has
// its default.
type Tuning struct {
	// BlocksPerSubsequence is the length of a subsequence, in blocks of the frame's average length.
	BlocksPerSubsequence int
	// MinSubsequenceBits is its least length. It must be 64 or more.
	MinSubsequenceBits int
}

const (
	defaultBlocksPerSubsequence = 8
	defaultMinSubsequenceBits   = 128
)

// Options says how a decoder uses its GPU.
type Options struct {
	// GPU is the index of the GPU.
	GPU int
	// Block makes the thread sleep, and not spin, while it waits for the GPU.
	Block bool
	// PlainLaunches launches the kernels one by one, and not as a CUDA graph.
	PlainLaunches bool
	Tuning        Tuning
	// AdmitSurplus decides on each frame that has all its blocks and its end marker. It gets the number of
	// bytes between those that are not padding, and the length of the coded bytes. If it is nil, any
	// surplus is damage.
	AdmitSurplus func(surplusBytes, codedBytes int) bool
}

// Target is where a frame's planes go, in the GPU's memory. The addresses and strides must be multiples of
// 8, and each plane must have room for whole blocks of 8x8 samples.
type Target struct {
	Planes  [pixfmt.MaxPlanes]uint64
	Strides [pixfmt.MaxPlanes]int
	// LumaOnly leaves the chroma planes to [Decoder.DecodeChroma].
	LumaOnly bool
}

// Decoder decodes frames of one size and format.
//
// The caller of [New] owns it, calls Decode for each frame, and then Close. Only one goroutine at a time
// may use it.
type Decoder struct {
	width    int
	height   int
	format   pixfmt.Format
	tuning   Tuning
	capacity capacity

	admitSurplus func(surplusBytes, codedBytes int) bool

	gpu          *cuda.Context
	stream       cuda.Stream
	waiter       cuda.Waiter
	deviceFrame  uint64
	allPlanes    sequence
	lumaPlane    sequence
	chromaPlanes sequence

	// staging is pinned memory. It holds frame, and after that the coded bytes.
	staging []byte
	frame   *frame
	// status is in pinned memory too, and a kernel writes it.
	status *status

	// hasFrame is set while the GPU holds a frame that was decoded without error.
	hasFrame bool
	headers  imagefile.Baseline
	tables   tableCache
	// completed is the buffer in which a frame gets the end marker that it lacks.
	completed []byte
	// events are made by the first call of TimeKernels.
	events []*cuda.Event
}

// New returns a decoder for frames like the first, which it does not decode yet.
func New(first []byte, options Options) (*Decoder, error) {
	d := &Decoder{
		tuning: Tuning{
			BlocksPerSubsequence: cmp.Or(options.Tuning.BlocksPerSubsequence, defaultBlocksPerSubsequence),
			MinSubsequenceBits:   cmp.Or(options.Tuning.MinSubsequenceBits, defaultMinSubsequenceBits),
		},
		admitSurplus: options.AdmitSurplus,
	}
	if d.admitSurplus == nil {
		d.admitSurplus = func(surplusBytes, _ int) bool { return surplusBytes == 0 }
	}
	if err := d.readHeaders(first); err != nil {
		return nil, err
	}
	d.width = d.headers.Width
	d.height = d.headers.Height
	d.format = d.headers.Format
	d.capacity = newCapacity(&d.headers, len(first), d.tuning)

	var err error
	d.gpu, err = cuda.Open(options.GPU)
	if err != nil {
		return nil, err
	}
	if err := d.setUp(options); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := d.frame.setComponents(&d.headers, &d.tables); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Decoder) setUp(options Options) error {
	var err error
	d.stream, err = d.gpu.NewStream()
	if err != nil {
		return err
	}
	d.waiter, err = d.gpu.NewWaiter(d.stream, options.Block)
	if err != nil {
		return err
	}

	b, err := d.allocate()
	if err != nil {
		return err
	}
	k, err := loadKernels(d.gpu, b, d.capacity)
	if err != nil {
		return err
	}
	d.allPlanes.steps = slices.Concat(k.index, []step{k.allPlanes})
	d.lumaPlane.steps = slices.Concat(k.index, []step{k.lumaPlane})
	d.chromaPlanes.steps = []step{k.chromaPlanes}

	if options.PlainLaunches || !cuda.HasGraphs() {
		return nil
	}
	if err := d.allPlanes.capture(d.gpu, d.stream); err != nil {
		return err
	}
	return d.lumaPlane.capture(d.gpu, d.stream)
}

func (d *Decoder) allocate() (buffers, error) {
	b, err := allocateBuffers(d.gpu, d.capacity)
	if err != nil {
		return buffers{}, err
	}
	d.deviceFrame = b.Frame

	d.staging, _, err = d.gpu.AllocHost(frameSize + d.capacity.codedBytes)
	if err != nil {
		return buffers{}, err
	}
	d.frame = &ffi.View[frame](d.staging)[0]

	statusBytes, statusAddress, err := d.gpu.AllocHost(statusSize)
	if err != nil {
		return buffers{}, err
	}
	d.status = &ffi.View[status](statusBytes)[0]
	b.HostStatus = statusAddress
	return b, nil
}

func (d *Decoder) readHeaders(data []byte) error {
	if !d.headers.Read(data) {
		return fmt.Errorf("%w: it is not a baseline JPEG with a single scan", ErrUnsupported)
	}
	if !d.headers.Planar {
		return fmt.Errorf("%w: it is not YUV 4:2:0, 4:2:2, 4:4:4 or grey", ErrUnsupported)
	}
	return nil
}

// Upload copies an image that the CPU has decoded to a device address, and waits for the copy.
func (d *Decoder) Upload(to uint64, from []byte) error {
	return d.gpu.QueueAndWait(d.stream, func(s cuda.Stream) error {
		return s.Upload(to, from)
	})
}

// Close frees what the decoder holds on the GPU.
func (d *Decoder) Close() error {
	return d.gpu.Close()
}

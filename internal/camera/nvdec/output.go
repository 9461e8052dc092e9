package nvdec

import (
	_ "embed"
	"encoding/binary"
	"errors"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
)

//go:generate ../../../scripts/ptx.sh turn.cu
//go:embed turn.ptx
var turnPTX string

// output copies frames within the GPU. The stages are bound to the addresses of the camera's ring, and NVDEC
// cannot be told where to write.
type output struct {
	layout      pixfmt.Layout
	orientation imagefile.Orientation
	stream      cuda.Stream
	waiter      cuda.Waiter

	// rows copies a frame that is upright already. Any other takes the kernel.
	rows       *cuda.RowCopy
	turnKernel cuda.Kernel
	// turns keeps the launch for each slot of the ring, and the frame that it reads.
	turns map[uint64]preparedTurn
}

type preparedTurn struct {
	frame  nvcuvid.Frame
	launch *cuda.Launch
}

// turnArgs has the layout of Turn in turn.cu.
type turnArgs struct {
	Luma          uint64
	Chroma        uint64
	UprightLuma   uint64
	UprightChroma uint64
	Pitch         int32
	Width         int32
	Height        int32
	// Each of these is an int, whose first byte is the flag.
	Transpose [4]bool
	FlipX     [4]bool
	FlipY     [4]bool
}

func newOutput(gpu *cuda.Context, picture coded.Picture, options Options) (*output, error) {
	width := picture.Width
	height := picture.Height
	if options.Orientation.Transpose {
		width, height = height, width
	}
	layout, err := pixfmt.NewLayout(Format, width, height)
	if err != nil {
		return nil, err
	}
	layout.Matrix = picture.Matrix
	layout.Range = picture.Range

	o := &output{
		layout:      layout,
		orientation: options.Orientation,
		rows:        new(cuda.RowCopy),
		turns:       map[uint64]preparedTurn{},
	}
	// The next frame cannot be decoded until this one is copied, so the copy must not wait for other cameras' stages.
	o.stream, err = gpu.NewUrgentStream()
	if err != nil {
		return nil, err
	}
	o.waiter, err = gpu.NewWaiter(o.stream, options.Block)
	if err != nil {
		return nil, err
	}
	if o.needsTurn() {
		o.turnKernel, err = gpu.Kernel(turnPTX, "turn_nv12")
	}
	return o, err
}

func (o *output) needsTurn() bool {
	return o.orientation != imagefile.Orientation{}
}

// copy writes a frame to an address, and waits for that. Call it inside [cuda.Context.Do].
func (o *output) copy(address uint64, frame nvcuvid.Frame) error {
	// Even after an error, what was queued must finish before the frame is unmapped.
	if o.needsTurn() {
		return errors.Join(o.queueTurn(address, frame), o.wait())
	}
	return errors.Join(o.queueCopy(address, frame), o.wait())
}

func (o *output) wait() error {
	return o.waiter.Wait()
}

func (o *output) queueCopy(address uint64, frame nvcuvid.Frame) error {
	rows := [...]int{o.layout.Height, o.layout.Height / 2}
	for i, source := range [...]uint64{frame.Luma, frame.Chroma} {
		plane := o.layout.Planes[i]
		to := cuda.Plane{Address: address + uint64(plane.Offset), Pitch: plane.Stride}
		from := cuda.Plane{Address: source, Pitch: frame.Pitch}
		o.rows.SetPlanes(to, from, o.layout.Width, rows[i])
		if err := o.stream.CopyRows(o.rows); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) queueTurn(address uint64, frame nvcuvid.Frame) error {
	if o.turns[address].frame != frame {
		launch, err := o.newTurn(address, frame)
		if err != nil {
			return err
		}
		o.turns[address] = preparedTurn{frame: frame, launch: launch}
	}
	return o.stream.Launch(o.turns[address].launch)
}

func (o *output) newTurn(address uint64, frame nvcuvid.Frame) (*cuda.Launch, error) {
	args, err := binary.Append(nil, binary.LittleEndian, turnArgs{
		Luma:          frame.Luma,
		Chroma:        frame.Chroma,
		UprightLuma:   address,
		UprightChroma: address + uint64(o.layout.Planes[1].Offset),
		Pitch:         int32(frame.Pitch),
		Width:         int32(o.layout.Width),
		Height:        int32(o.layout.Height),
		Transpose:     [4]bool{o.orientation.Transpose},
		FlipX:         [4]bool{o.orientation.FlipX},
		FlipY:         [4]bool{o.orientation.FlipY},
	})
	if err != nil {
		return nil, err
	}

	// A square block reads few rows of the stored frame, whichever way that is turned.
	const side = 16
	grid := [3]int{
		intmath.DivideUp(o.layout.Width/2, side),
		intmath.DivideUp(o.layout.Height/2, side),
		1,
	}
	return cuda.NewLaunch(o.turnKernel, grid, [3]int{side, side, 1}, args), nil
}

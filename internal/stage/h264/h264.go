// Package h264 is the GPU's half of zerocam's own H.264 encoder. Package format/h264enc is the host's half, and
// gives an overview.
//
// The encoder needs no video hardware, which datacentre GPUs and the Orin Nano lack. It has no CPU version, as
// libx264 serves that backend. Start reading at [Encoder.Stage], and then at h264.cu.
package h264

import (
	_ "embed"
	"reflect"

	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

//go:generate ../../../scripts/ptx.sh h264.cu
//go:embed h264.ptx
var ptx string

// threadsPerMacroblock is block_count in frame.cuh.
const threadsPerMacroblock = 24

// control is what the host uploads for each frame. It mirrors Control in frame.cuh. The macroblocks follow it, so
// that its header begins the frame that is downloaded.
type control struct {
	luma   quantiser
	chroma quantiser
	// motionPenalty is by how much a motion must lower a macroblock's difference from its prediction.
	motionPenalty int32
	// stillDifference is the difference up to which no motion is searched for.
	stillDifference int32
	// The kernels add the number of levels that are not zero to levelCount.
	levelCount int32
	_          int32
	header     h264enc.Header
}

var controlBytes = int(reflect.TypeFor[control]().Size())

// params is the kernels' argument. It mirrors Encoder in frame.cuh.
type params struct {
	// source has pixfmt.NewEncoderLayout.
	source *program.Buffer
	// These hold what a decoder makes of the last frames with an even and an odd number.
	evenPicture *program.Buffer
	oddPicture  *program.Buffer
	control     *program.Buffer
	macroblocks *program.Buffer

	width  int32
	height int32
	// columns and rows count macroblocks.
	columns int32
	rows    int32
}

// Encoder makes one video. Each frame that its stage runs on becomes part of that. The camera's goroutine owns it.
type Encoder struct {
	// kbps is the bit rate that the user wants, or 0.
	kbps int
	keys keySchedule
	rate *rateControl
	// header is that of the last frame.
	header h264enc.Header
	frame  *program.Frame

	params params
	// hostControl holds the next control, and after a frame the one that the kernels have left.
	hostControl *program.Buffer
	// These are the kernels for each kind of frame.
	keyLaunches       []*cuda.Launch
	predictedLaunches []*cuda.Launch
}

// NewEncoder returns an encoder that aims at a bit rate. With 0, it keeps a constant quality.
func NewEncoder(kbps int) *Encoder {
	return &Encoder{kbps: kbps}
}

// SetBitRate replaces the bit rate, from the next frame on.
func (e *Encoder) SetBitRate(kbps int) {
	e.kbps = kbps
	e.rate = newRateControl(kbps, int(e.header.Width)*int(e.header.Height))
}

// Restart makes the next frame a key frame.
func (e *Encoder) Restart() {
	e.keys.restart()
}

// Stagger keeps the key frames apart from those of other cameras. The video then differs from run to run.
func (e *Encoder) Stagger() {
	e.keys.stagger()
}

// Stage returns the last stage of a readback on the GPU. Its input has pixfmt.NewEncoderLayout, and its output is an
// [h264enc.Frame]. It may be built only once.
func (e *Encoder) Stage() program.Stage {
	return program.NewStage(program.Spec{Name: "h264", Build: e.build})
}

func (e *Encoder) build(b *program.Builder) error {
	input := b.Input()
	e.frame = b.Frame()
	e.header = h264enc.Header{Width: int32(input.Layout.Width), Height: int32(input.Layout.Height)}
	e.SetBitRate(e.kbps)
	e.hostControl = typed.Shared[control](b, 1)

	columns := e.header.Columns()
	rows := e.header.Rows()
	pictureBytes := columns * rows * h264enc.MacroblockSide * h264enc.MacroblockSide * 3 / 2
	headerOffset := controlBytes - h264enc.HeaderBytes
	output := b.Alloc(headerOffset + e.header.FrameBytes())
	e.params = params{
		source:      input.Buffers[0],
		evenPicture: b.Alloc(pictureBytes),
		oddPicture:  b.Alloc(pictureBytes),
		control:     output,
		macroblocks: output.From(controlBytes),
		width:       e.header.Width,
		height:      e.header.Height,
		columns:     int32(columns),
		rows:        int32(rows),
	}

	e.keyLaunches = []*cuda.Launch{e.prepare(b, "h264_key_column", 1, 1), e.prepare(b, "h264_key_rows", 1, rows)}
	e.predictedLaunches = []*cuda.Launch{e.prepare(b, "h264_predicted", columns, rows)}
	b.Call(e.queueFrame)
	b.SetInput(program.Image{
		Layout:       input.Layout,
		Buffers:      []*program.Buffer{output.From(headerOffset)},
		EncodedBytes: e.header.FrameBytes(),
	})
	return nil
}

// prepare returns the launch of a kernel with so many blocks of threads, or nil if the builder has failed.
func (e *Encoder) prepare(b *program.Builder, entry string, across, down int) *cuda.Launch {
	kernel, err := b.GPU().Kernel(ptx, entry)
	b.Fail(err)
	if b.Err() != nil {
		return nil
	}

	launch, err := program.NewGridLaunch(kernel, [3]int{across, down, 1}, [3]int{threadsPerMacroblock, 1, 1}, e.params)
	b.Fail(err)
	return launch
}

func (e *Encoder) queueFrame(stream cuda.Stream) error {
	c := &typed.View[control](e.hostControl)[0]
	e.rate.count(int(c.levelCount), e.frame.Seconds)
	e.advanceHeader()
	*c = newControl(e.header)
	if err := stream.Upload(e.params.control.Device(), e.hostControl.Bytes()); err != nil {
		return err
	}

	launches := e.predictedLaunches
	if e.header.IsKey() {
		launches = e.keyLaunches
	}
	for _, launch := range launches {
		if err := stream.Launch(launch); err != nil {
			return err
		}
	}
	return stream.Download(e.hostControl.Bytes(), e.params.control.Device())
}

func (e *Encoder) advanceHeader() {
	e.header.Number++
	e.header.SinceKey++
	if e.keys.isDue(e.frame.Seconds) {
		e.header.SinceKey = 0
	}
	e.header.QP = int32(e.rate.qp(e.header.IsKey()))
}

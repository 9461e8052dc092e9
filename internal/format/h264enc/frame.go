// Package h264enc is the host's half of zerocam's own H.264 encoder. Package stage/h264 is the GPU's half.
//
// The GPU predicts each macroblock, and quantises what differs from the prediction. That gives a [Frame], whose
// numbers are called levels. Most levels are zero. A [Writer] then codes the others with CAVLC, which is H.264's
// variable-length code. So the host's work grows with the bit rate, and hardly with the size of the picture.
//
// The stream has the Constrained Baseline profile, which every decoder plays. Each frame is one slice, and depends
// at most on the frame before it. Names with underscores in the comments are those of the standard, ITU-T H.264.
//
// Start reading at [Writer.Write].
package h264enc

import (
	"reflect"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

const (
	// MacroblockSide is in pixels.
	MacroblockSide = 16
	// BlockLevels is the number of levels in a block, which has 4x4 samples.
	BlockLevels = 16
)

// A macroblock has 16 blocks of luma, then 4 of blue chroma, and then 4 of red. Each four in a row make a square.
const (
	lumaBlocks   = 16
	squareBlocks = 4
	chromaPlanes = 2
	blockCount   = lumaBlocks + chromaPlanes*squareBlocks
)

// Header describes a [Frame].
type Header struct {
	// Number counts the encoder's frames.
	Number uint32
	// SinceKey counts the frames since the last key frame. It is 0 for a key frame.
	SinceKey uint32
	// QP is the quantisation parameter. The step between two levels doubles when it rises by 6.
	QP int32
	// Width and Height are in pixels, and even.
	Width  int32
	Height int32
	// The size of a header is a multiple of 16, which keeps the macroblocks aligned.
	_ [3]int32
}

// IsKey reports whether the frame depends on no other.
func (h *Header) IsKey() bool {
	return h.SinceKey == 0
}

// Columns returns the number of macroblocks across.
func (h *Header) Columns() int {
	return intmath.DivideUp(int(h.Width), MacroblockSide)
}

// Rows returns the number of macroblocks down.
func (h *Header) Rows() int {
	return intmath.DivideUp(int(h.Height), MacroblockSide)
}

// FrameBytes returns the size of the header together with its macroblocks.
func (h *Header) FrameBytes() int {
	return HeaderBytes + h.Columns()*h.Rows()*int(reflect.TypeFor[Macroblock]().Size())
}

// HeaderBytes is the size of a [Header].
const HeaderBytes = 32

// Motion says from how far to the right and below a macroblock is predicted, in quarters of a pixel.
type Motion [2]int16

// Macroblock holds the levels of 16x16 pixels. It mirrors Macroblock in stage/h264/frame.cuh.
//
// In a key frame, the first macroblock is predicted as grey, the others of the first column from the pixels above
// them, and all the rest from the pixels to their left. In any other frame, each is predicted from the frame before.
//
// A block's first level, called DC, stands for its mean. Chroma blocks keep theirs apart from their other levels, and
// so do the luma blocks of a key frame. All levels are in the standard's zigzag order, from coarse to fine.
type Macroblock struct {
	// Counts holds the number of levels in each of Blocks that are not zero.
	Counts   [blockCount]uint8
	Motion   Motion
	_        [4]byte
	ChromaDC [chromaPlanes][squareBlocks]int16
	LumaDC   [lumaBlocks]int16
	// A block may hold anything if its count is 0.
	Blocks [blockCount][BlockLevels]int8
}

// Frame is a quantised frame.
type Frame struct {
	*Header
	// Macroblocks are in raster order.
	Macroblocks []Macroblock
}

// FrameIn returns the frame that the GPU has left in some memory, without copying it.
func FrameIn(memory []byte) Frame {
	return Frame{
		Header:      &ffi.View[Header](memory[:HeaderBytes])[0],
		Macroblocks: ffi.View[Macroblock](memory[HeaderBytes:]),
	}
}

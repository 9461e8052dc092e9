package sampler

import (
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/develop"
)

// RunLength is the number of pixels that a Reader processes at once. The working memory for that
// many fits in the L1 cache.
const RunLength = 256

// Reader samples a frame at the points of a grid, on the CPU. It does not change after it is made,
// so goroutines can share it. Each of them needs a [Scratch] of its own.
type Reader struct {
	frame Frame
	grid  Grid
	// If window is set, it gives the points in place of the grid.
	window *Window
	warp   *Warp
	// A plan is nil if the vector code cannot read the frame.
	rgb  *vectorPlan
	luma *vectorPlan
	// raw takes their place for a raw frame.
	raw *develop.VectorReader
}

// Scratch is one goroutine's working memory for a [Reader]. The zero value is ready to use.
type Scratch struct {
	points [2][RunLength]int32 // the x and the y coordinates of the current run
	vectorScratch
	patchScratch
	raw develop.Scratch
	// rawColours holds the colours from which a raw frame's luma is computed.
	rawColours [3 * RunLength]byte
}

// NewReader returns a reader of a frame through a grid.
func NewReader(frame Frame, grid Grid) *Reader {
	r := &Reader{
		frame: frame,
		grid:  grid,
		rgb:   newVectorPlan(&frame, len(frame.channels), frame.toRGB),
		luma:  newVectorPlan(&frame, frame.lumaChannels(), [3][3]int32{frame.toLuma}),
	}
	if r.rgb != nil {
		r.rgb.patches = newPatchPlan(&frame, r.rgb.planes)
	}
	if hasVectors && frame.Raw() {
		r.raw = develop.NewVectorReader(&r.frame.raw)
	}
	return r
}

// NewAxisReader returns a reader for the axes that [Frame.LumaAxes] returns.
func NewAxisReader(frame Frame, columns, rows *program.Buffer) *Reader {
	return NewReader(frame, Grid{columns: columns, rows: rows})
}

// RGB fills dst with the colours of row y. It starts at x, which must be a multiple of StartMultiple.
func (r *Reader) RGB(scratch *Scratch, dst []byte, x, y int) {
	for len(dst) > 0 {
		count := min(len(dst)/3, RunLength)
		r.loadPoints(scratch, x, y, count)
		switch {
		case r.rgb != nil:
			r.rgb.rgb(scratch, dst[:3*count])
		case r.raw != nil:
			r.raw.RGB(&scratch.raw, dst[:3*count], &scratch.points)
		default:
			r.frame.rgbRun(dst, scratch.points[0][:count], scratch.points[1][:count])
		}
		dst = dst[3*count:]
		x += RunLength
	}
}

// Luma fills dst with the full-range luma of row y. It starts at x, which must be a multiple of
// StartMultiple.
func (r *Reader) Luma(scratch *Scratch, dst []byte, x, y int) {
	for len(dst) > 0 {
		count := min(len(dst), RunLength)
		r.loadPoints(scratch, x, y, count)
		switch {
		case r.luma != nil:
			r.luma.luma(scratch, dst[:count])
		case r.raw != nil:
			r.raw.RGB(&scratch.raw, scratch.rawColours[:3*count], &scratch.points)
			r.frame.lumaOfColours(dst[:count], &scratch.rawColours)
		default:
			r.frame.lumaRun(dst, scratch.points[0][:count], scratch.points[1][:count])
		}
		dst = dst[count:]
		x += RunLength
	}
}

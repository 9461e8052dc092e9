package sampler

import (
	"image"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// Grid holds the position in a frame of each pixel of an output. It mirrors Grid in grid.cuh. The
// program owns its buffers.
type Grid struct {
	// table holds the compressed positions: quads on the GPU (quads.go), and segments on the CPU
	// (segments.go). exceptions holds those that could not be compressed.
	table      *program.Buffer
	exceptions *program.Buffer
	// A plain resize has no table, but an x for each column and a y for each row.
	columns *program.Buffer
	rows    *program.Buffer

	Width, Height int32
}

// NewGrid returns the grid that resizes a part of an image to the given size.
//
// The image has the size whole, and is the result of remapping origin. The grid's positions lie in
// the origin's frame, so the image itself is never read. The stage must read the origin through this
// grid alone, because only the rows that the grid touches are sent to the GPU.
func NewGrid(
	b *program.Builder, origin *program.Origin, whole image.Point, part image.Rectangle, size image.Point,
) (Grid, *RowUsage) {
	frame := origin.Image.Layout
	g := Grid{Width: int32(size.X), Height: int32(size.Y)}
	usage := newRowUsage(frame, size.Y)
	across := newSpan(part.Min.X, part.Max.X, size.X)
	down := newSpan(part.Min.Y, part.Max.Y, size.Y)

	switch {
	case origin.Map == nil:
		columns := across.rescaled(whole.X, frame.Width).coordinates(frame.Width, origin.Nearest)
		rows := down.rescaled(whole.Y, frame.Height).coordinates(frame.Height, origin.Nearest)
		g.columns = typed.Copy(b, columns)
		g.rows = typed.Copy(b, rows)
		usage.addAxis(rows)

	case b.OnGPU():
		reader := newMapReader(origin, whole.X, across, down)
		g.packQuads(b, func(row []Point, y int) {
			reader.fillRow(row, y)
			usage.addPoints(y, row, frame.Width)
		})

	default:
		g.packSegments(b, func() rowFiller {
			return newMapReader(origin, whole.X, across, down).fillRow
		})
	}

	const allChannels = 3
	b.Reads(origin.Image, usage.used, allChannels)
	return g, usage
}

// rowFiller writes the points of row y of an output.
type rowFiller func(row []Point, y int)

// LumaAxes returns the coordinates of the columns and rows that resize the stage's input to width
// by height. As in OpenCV's resize, the outer edges of the two images coincide.
//
// The stage must read only the frame's luma, and only at these coordinates, because nothing else is
// sent to the GPU.
func (f *Frame) LumaAxes(b *program.Builder, width, height int) (columns, rows *program.Buffer) {
	xs := newSpan(0, int(f.width), width).coordinates(int(f.width), false)
	ys := newSpan(0, int(f.height), height).coordinates(int(f.height), false)

	usage := newRowUsage(b.Input().Layout, height)
	usage.addAxis(ys)
	b.Reads(b.Input(), usage.used, f.lumaChannels())

	return typed.Copy(b, xs), typed.Copy(b, ys)
}

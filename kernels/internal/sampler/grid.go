package sampler

import (
	"image"

	"github.com/zerocam/zerocam/internal/ffi"
	"github.com/zerocam/zerocam/internal/program"
)

// Grid holds the place in a frame of each pixel of an output: in table, or for a
// plain resize in columns and rows. It mirrors Grid in grid.cuh. On the GPU, the
// table holds quads.
type Grid struct {
	table, exceptions, columns, rows *program.Buffer
	Width, Height                    int32
}

// NewGrid returns the grid that resizes a part of an image to size. The image has
// the size whole, and the grid leads past it into its origin. The stage must read
// the origin through this grid alone.
func NewGrid(b *program.Builder, origin *program.Origin, whole image.Point, part image.Rectangle, size image.Point) (Grid, *Reach) {
	g, frame := Grid{Width: int32(size.X), Height: int32(size.Y)}, origin.Image.Layout
	reach := newReach(frame.Height, size.Y)
	defer func() { b.Reads(origin.Image, reach.rows, 3) }()
	if origin.Map == nil {
		rows := scaledSpan(part.Min.Y, part.Max.Y, size.Y, frame.Height, whole.Y).coordinates(frame.Height, origin.Nearest)
		g.columns = constant(b, scaledSpan(part.Min.X, part.Max.X, size.X, frame.Width, whole.X).coordinates(frame.Width, origin.Nearest))
		g.rows = constant(b, rows)
		for y, row := range rows {
			reach.add(y, row)
		}
		return g, reach
	}
	across, down := scaledSpan(part.Min.X, part.Max.X, size.X, 1, 1), scaledSpan(part.Min.Y, part.Max.Y, size.Y, 1, 1)
	between := newBetween(origin, whole.X)
	fill := func(row []Point, y int) {
		between.seek(down.at(y))
		for x := range row {
			u, v := between.at(across.at(x))
			row[x] = Point{Coordinate(u, frame.Width, origin.Nearest), Coordinate(v, frame.Height, origin.Nearest)}
		}
	}
	if b.OnGPU() {
		g.packQuads(b, func(row []Point, y int) {
			fill(row, y)
			reach.addRow(y, row, frame.Width)
		})
		return g, reach
	}
	g.table = b.Constant(8*size.X*size.Y, func(data []byte) {
		for y := range size.Y {
			fill(ffi.View[Point](data)[y*size.X:][:size.X], y)
		}
	})
	return g, reach
}

// scaledSpan returns the span from first up to end, times to over from.
func scaledSpan(first, end, count, to, from int) span {
	return span{float64(first*to) / float64(from), float64((end-first)*to) / float64(from), count}
}

// Points returns, on the CPU, the places of row y from x on. It returns at least
// one, and may keep them in room.
func (g *Grid) Points(room []Point, x, y int) []Point {
	width := int(g.Width)
	count := min(len(room), width-x)
	if g.table != nil {
		return ffi.View[Point](g.table.Bytes())[y*width+x:][:count]
	}
	row := ffi.View[int32](g.rows.Bytes())[y]
	for i, column := range ffi.View[int32](g.columns.Bytes())[x:][:count] {
		room[i] = Point{column, row}
	}
	return room[:count]
}

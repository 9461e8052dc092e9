package sampler

import (
	"image"

	"github.com/zerocam/zerocam/internal/ffi"
	"github.com/zerocam/zerocam/internal/program"
)

// Grid holds the place in a frame of each pixel of an output: in table, or for a
// plain resize in columns and rows. It mirrors Grid in sampler.cuh.
type Grid struct {
	table, columns, rows *program.Buffer
	Width, Height        int32
}

// NewGrid returns the grid that resizes a part of an image to size. The image has
// the size whole, and the grid leads past it into its origin.
func NewGrid(b *program.Builder, origin *program.Origin, whole image.Point, part image.Rectangle, size image.Point) Grid {
	g, frame := Grid{Width: int32(size.X), Height: int32(size.Y)}, origin.Image.Layout
	if origin.Map == nil {
		g.columns = scaledSpan(part.Min.X, part.Max.X, size.X, frame.Width, whole.X).axis(b, frame.Width, origin.Nearest)
		g.rows = scaledSpan(part.Min.Y, part.Max.Y, size.Y, frame.Height, whole.Y).axis(b, frame.Height, origin.Nearest)
		return g
	}
	across, down := scaledSpan(part.Min.X, part.Max.X, size.X, 1, 1), scaledSpan(part.Min.Y, part.Max.Y, size.Y, 1, 1)
	g.table = b.Constant(8*size.X*size.Y, func(data []byte) {
		table, between := ffi.View[Point](data), newBetween(origin, whole.X)
		for y := range size.Y {
			between.seek(down.at(y))
			for x := range size.X {
				u, v := between.at(across.at(x))
				table[y*size.X+x] = Point{Coordinate(u, frame.Width, origin.Nearest), Coordinate(v, frame.Height, origin.Nearest)}
			}
		}
	})
	return g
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

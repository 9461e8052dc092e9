// Package paint draws a map of classes or of depth over the pictures that sinks get. It runs on the backend,
// as part of a readback, and so only for the frames that a sink wants.
package paint

import (
	_ "embed"
	"image"
	"math"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

//go:generate ../../../scripts/ptx.sh paint.cu
//go:embed paint.ptx
var ptx string

// Map is a tensor that has one value for each of its pixels, row by row.
type Map struct {
	program.Tensor
	Size image.Point
	// Region is the part of the stage's image to draw on. The tensor's Box may be larger.
	Region image.Rectangle
}

// Classes draws each class in its colour. It leaves out a class that is the background.
func Classes(b *program.Builder, m Map, labels []string) {
	addPainter(b, m, classColours(labels), valueRange{scale: 1})
}

// Depth draws the values in colours that run from blue for each frame's lowest to red for its highest.
func Depth(b *program.Builder, m Map) {
	addPainter(b, m, depthColours(), valueRange{})
}

// Scale is like [Depth], with colours that always run from 0 to a value that the map stays below.
func Scale(b *program.Builder, m Map, limit float32) {
	colours := depthColours()
	addPainter(b, m, colours, valueRange{scale: float32(len(colours)) / limit})
}

// valueRange mirrors Range in paint.cu.
type valueRange struct {
	low, scale float32
}

// params mirrors Paint in paint.cu.
type params struct {
	picture *program.Buffer
	values  *program.Buffer
	// The value for a pixel of the picture has the index columns[x] + rows[y]. Either is negative outside the
	// region.
	columns *program.Buffer
	rows    *program.Buffer
	colours *program.Buffer
	// valueRange leads from a value to the index of its colour.
	valueRange *program.Buffer

	width, height int32
	stride        int32
	colourCount   int32
	valueCount    int32
	_             int32
}

// addPainter finds each frame's range if fixed is zero.
func addPainter(stage *program.Builder, m Map, colours []colour, fixed valueRange) {
	findsRange := fixed == valueRange{}
	full := stage.Input().Layout
	x := side{length: full.Width, first: m.Region.Min.X, end: m.Region.Max.X, boxStart: m.Box[0], boxSize: m.Box[2]}
	y := side{length: full.Height, first: m.Region.Min.Y, end: m.Region.Max.Y, boxStart: m.Box[1], boxSize: m.Box[3]}

	stage.AddPainter(func(b *program.Builder) error {
		picture := b.Input()
		layout := picture.Layout
		p := &params{
			picture:     picture.Buffers[0],
			values:      m.Buffer,
			columns:     typed.Copy(b, x.indices(layout.Width, m.Size.X, 1)),
			rows:        typed.Copy(b, y.indices(layout.Height, m.Size.Y, m.Size.X)),
			colours:     typed.Copy(b, colours),
			valueRange:  typed.Copy(b, []valueRange{fixed}),
			width:       int32(layout.Width),
			height:      int32(layout.Height),
			stride:      int32(layout.Planes[0].Stride),
			colourCount: int32(len(colours)),
			valueCount:  int32(m.Size.X * m.Size.Y),
		}
		p.record(b, findsRange)
		return nil
	})
}

// side describes one axis of the stage's image: its length, the region, and the tensor's box.
type side struct {
	length            int
	first, end        int
	boxStart, boxSize float32
}

// indices returns the index of the map's pixel, times stride, for each pixel of a scaled picture.
func (s side) indices(pictureLength, mapLength, stride int) []int32 {
	indices := make([]int32, pictureLength)
	for i := range indices {
		position := (float64(i) + 0.5) * float64(s.length) / float64(pictureLength)
		if position < float64(s.first) || position >= float64(s.end) {
			indices[i] = -1
			continue
		}
		index := int((position - float64(s.boxStart)) / float64(s.boxSize) * float64(mapLength))
		indices[i] = int32(stride * min(max(index, 0), mapLength-1))
	}
	return indices
}

func (p *params) record(b *program.Builder, findsRange bool) {
	if !b.OnGPU() {
		if findsRange {
			b.Run(p.findRange)
		}
		b.RunRows(int(p.height), p.paintRows)
		return
	}

	if findsRange {
		oneBlock := [2]int{1024, 1}
		b.Launch(ptx, "paint_find_range", oneBlock, oneBlock, *p)
	}
	b.Launch(ptx, "paint_map", [2]int{int(p.width), int(p.height)}, [2]int{64, 4}, *p)
}

// findRange is the CPU version of paint_find_range.
func (p *params) findRange() error {
	low := float32(math.MaxFloat32)
	high := float32(-math.MaxFloat32)
	for _, value := range typed.View[float32](p.values)[:p.valueCount] {
		if value >= -math.MaxFloat32 && value <= math.MaxFloat32 {
			low = min(low, value)
			high = max(high, value)
		}
	}

	found := valueRange{low: low}
	if high > low {
		found.scale = (float32(p.colourCount) - 0.5) / (high - low)
	}
	typed.View[valueRange](p.valueRange)[0] = found
	return nil
}

// paintRows is the CPU version of paint_map.
func (p *params) paintRows(first, end int) {
	r := typed.View[valueRange](p.valueRange)[0]
	values := typed.View[float32](p.values)
	colours := typed.View[colour](p.colours)
	columns := typed.View[int32](p.columns)

	for y := first; y < end; y++ {
		row := typed.View[int32](p.rows)[y]
		if row < 0 || r.scale == 0 {
			continue
		}
		pixels := p.picture.Bytes()[y*int(p.stride):]
		for x, column := range columns {
			if column < 0 {
				continue
			}
			if index := (values[row+column] - r.low) * r.scale; index >= 0 && index < float32(p.colourCount) {
				colours[int(index)].blendInto(pixels[3*x:])
			}
		}
	}
}

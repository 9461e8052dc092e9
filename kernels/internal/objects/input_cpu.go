package objects

import (
	"github.com/x448/float16"

	"github.com/zerocam/zerocam/internal/ffi"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels/internal/sampler"
)

func (in *input) recordTwin(b *program.Builder) {
	switch in.elementSize {
	case 4:
		recordWriter(b, in, func(_ byte, x float32) float32 { return x })
	case 2:
		recordWriter(b, in, func(_ byte, x float32) float16.Float16 { return float16.Fromfloat32(x) })
	default:
		recordWriter(b, in, func(value byte, _ float32) byte { return value })
	}
}

// writer is the twin of write_pixel. It looks up the element for each value of a channel.
type writer[T any] struct {
	*input
	elements [3][256]T
}

func recordWriter[T any](b *program.Builder, in *input, element func(value byte, normalised float32) T) {
	w := &writer[T]{input: in}
	for channel := range w.elements {
		for value := range 256 {
			w.elements[channel][value] = element(byte(value), (float32(value)-in.mean[channel])*in.scale[channel])
		}
	}
	b.RunRows(int(in.height), w.writeRows)
}

func (w *writer[T]) writeRows(first, end int) {
	left, right := int(w.left), int(w.left+w.grid.Width)
	for y := first; y < end; y++ {
		if y < int(w.top) || y >= int(w.top+w.grid.Height) {
			w.fill(y, 0, int(w.width))
			continue
		}
		w.fill(y, 0, left)
		w.sample(y)
		w.fill(y, right, int(w.width))
	}
}

func (w *writer[T]) fill(y, first, end int) {
	data := ffi.View[T](w.data.Bytes())
	for channel, offset := range w.offsets[:w.channels] {
		row, pad := int(offset)+y*int(w.yStride), w.elements[channel][w.pad]
		for x := first; x < end; x++ {
			data[row+x*int(w.xStride)] = pad
		}
	}
}

func (w *writer[T]) sample(y int) {
	var room [256]sampler.Point
	var values [3 * len(room)]byte
	data, step := ffi.View[T](w.data.Bytes()), int(w.xStride)
	for x := 0; x < int(w.grid.Width); x += len(room) {
		points := w.grid.Points(room[:], x, y-int(w.top))
		if w.channels == 3 {
			w.source.RGB(values[:], points)
		} else {
			for i, p := range points {
				values[3*i] = w.source.Luma(p)
			}
		}
		for channel, offset := range w.offsets[:w.channels] {
			start, elements := int(offset)+y*int(w.yStride)+(int(w.left)+x)*step, &w.elements[channel]
			for i := range points {
				data[start+i*step] = elements[values[3*i+channel]]
			}
		}
	}
}

package remap

import "github.com/zerocam/zerocam/kernels/internal/sampler"

// remapRows is the twin of remap_pixel.
func (p *params) remapRows(first, end int) {
	var room [256]sampler.Point
	width := int(p.grid.Width)
	for y := first; y < end; y++ {
		for x := 0; x < width; x += len(room) {
			p.source.RGB(p.rgb.Bytes()[3*(y*width+x):], p.grid.Points(room[:], x, y))
		}
	}
}

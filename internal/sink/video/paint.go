package video

import (
	"image"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sink/overlay"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	bytesPerPixel = 3
	// minLineThickness keeps the overlay's lines from losing their colour to 4:2:0 subsampling.
	minLineThickness = 2
)

// painter converts a result's RGB image to a frame of a stream.
type painter struct {
	overlay  bool
	renderer overlay.Renderer
	// canvas is a copy of the image to scale and draw on, because other sinks share the original.
	canvas pipeline.Image
}

// paint fits the result's image into the size of format f, and converts it into frame. The layout
// may have one more column and one more row than f. Those repeat their neighbours.
func (p *painter) paint(layout pixfmt.Layout, frame []byte, f format, r *pipeline.Result) {
	src := r.Image
	drawOverlay := p.overlay && !overlay.IsBlank(r)

	sameSize := src.Width == layout.Width && src.Height == layout.Height
	packed := src.Stride == bytesPerPixel*src.Width
	if sameSize && packed && !drawOverlay {
		pixfmt.Encode(layout, [][]byte{frame}, src.Pix)
		return
	}

	p.resetCanvas(layout.Width, layout.Height)
	area := letterbox(src.Width, src.Height, f)
	p.scaleInto(area, src)

	if drawOverlay {
		canvas := overlay.Canvas{
			Pix:           p.canvas.Pix,
			Stride:        p.canvas.Stride,
			BytesPerPixel: bytesPerPixel,
			Area:          area,
			MinThickness:  minLineThickness,
		}
		p.renderer.Draw(canvas, r)
	}

	p.repeatEdges(f)
	pixfmt.Encode(layout, [][]byte{frame}, p.canvas.Pix)
}

// resetCanvas makes the canvas a black image of the given size, and reuses its memory.
func (p *painter) resetCanvas(width, height int) {
	size := bytesPerPixel * width * height
	pix := slices.Grow(p.canvas.Pix[:0], size)[:size]
	clear(pix)
	p.canvas = pipeline.Image{
		Pix:    pix,
		Width:  width,
		Height: height,
		Stride: bytesPerPixel * width,
	}
}

// letterbox returns the largest centred area of the format's frame that has an image's aspect ratio.
func letterbox(imageWidth, imageHeight int, f format) image.Rectangle {
	width := f.width
	height := max(imageHeight*f.width/imageWidth, 1)
	if height > f.height {
		width = max(imageWidth*f.height/imageHeight, 1)
		height = f.height
	}

	left := (f.width - width) / 2
	top := (f.height - height) / 2
	return image.Rect(left, top, left+width, top+height)
}

// pixels returns the bytes of n neighbouring pixels of the canvas, starting at x and y.
func (p *painter) pixels(x, y, n int) []byte {
	offset := y*p.canvas.Stride + x*bytesPerPixel
	return p.canvas.Pix[offset : offset+n*bytesPerPixel]
}

// scaleInto copies an image into an area of the canvas, with nearest-neighbour scaling.
func (p *painter) scaleInto(area image.Rectangle, src pipeline.Image) {
	width := area.Dx()
	height := area.Dy()

	for y := range height {
		srcRow := src.Pix[nearest(y, height, src.Height)*src.Stride:]
		dstRow := p.pixels(area.Min.X, area.Min.Y+y, width)
		if width == src.Width {
			copy(dstRow, srcRow)
			continue
		}

		for x := range width {
			srcOffset := nearest(x, width, src.Width) * bytesPerPixel
			copy(dstRow[x*bytesPerPixel:], srcRow[srcOffset:srcOffset+bytesPerPixel])
		}
	}
}

// nearest returns the index of the source pixel that lies under the centre of destination pixel i.
func nearest(i, dstSize, srcSize int) int {
	return (2*i + 1) * srcSize / (2 * dstSize)
}

// repeatEdges fills the canvas's extra column and row, if it has them, from their neighbours.
func (p *painter) repeatEdges(f format) {
	if p.canvas.Width > f.width {
		for y := range f.height {
			copy(p.pixels(f.width, y, 1), p.pixels(f.width-1, y, 1))
		}
	}
	if p.canvas.Height > f.height {
		copy(p.pixels(0, f.height, p.canvas.Width), p.pixels(0, f.height-1, p.canvas.Width))
	}
}

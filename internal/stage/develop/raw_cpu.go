package develop

import "github.com/zerocam/zerocam/internal/stage/typed"

// This file is the CPU version of raw.cuh, for one position at a time. It defines the result, which
// the kernels and the vector code reproduce exactly.

// onePixel is the length of a pixel in the unit of positions.
const onePixel = 256

// window holds the levels of the 4x4 pixels around a position, by row and then by column. The
// position lies between the inner four.
type window [4][4]int32

// At returns the colour at a position that is given in 1/256 of a pixel.
func (r *Raw) At(x, y int32) (red, green, blue byte) {
	// Whatever lies outside the frame is black, so the picture fades out over one pixel.
	coverage := coverageOf(x, r.width) * coverageOf(y, r.height)
	if coverage == 0 {
		return 0, 0, 0
	}

	t := r.currentTuning()
	across := tapsOf(x, r.width)
	down := tapsOf(y, r.height)
	var w window

	if r.isBayer == 0 {
		r.readWindow(&w, t.shift, across, down)
		level := blendSquare(w[1][1], w[1][2], w[2][1], w[2][2], 2*across.fraction, 2*down.fraction)
		grey := r.toByte(level, coverage, unitGain)
		return grey, grey, grey
	}

	// A window that is read upside down if need be always has its green samples in the same places.
	if r.colourOf(across.pixel, down.pixel) == colourGreen {
		down = down.reversed()
	}
	r.readWindow(&w, t.shift, across, down)
	redLevel, greenLevel, blueLevel := w.demosaic(across.fraction, down.fraction)
	if r.colourOf(across.pixel, down.pixel) == colourBlue {
		redLevel, blueLevel = blueLevel, redLevel
	}

	red = r.toByte(redLevel, coverage, t.gains[colourRed])
	green = r.toByte(greenLevel, coverage, t.gains[colourGreen])
	blue = r.toByte(blueLevel, coverage, t.gains[colourBlue])
	return red, green, blue
}

func (r *Raw) currentTuning() *tuning {
	return &typed.View[tuning](r.tuning)[0]
}

// nearestInside returns the nearest position between the first and the last of size pixels.
func nearestInside(position, size int32) int32 {
	return min(max(position, 0), (size-1)*onePixel)
}

// coverageOf returns how much of a pixel at a position lies within the frame, out of 256.
func coverageOf(position, size int32) int32 {
	beyond := position - nearestInside(position, size)
	return max(onePixel-max(beyond, -beyond), 0)
}

// taps locates a window on one axis.
type taps struct {
	pixel    int32 // the window's second pixel
	step     int32 // from each pixel to the next: 1 or -1
	fraction int32 // how far the position lies from the second pixel towards the third, out of 256
}

func tapsOf(position, size int32) taps {
	position = nearestInside(position, size)
	return taps{pixel: position >> 8, step: 1, fraction: position & (onePixel - 1)}
}

// reversed returns the same four pixels in the opposite order.
func (t taps) reversed() taps {
	return taps{pixel: t.pixel + t.step, step: -t.step, fraction: onePixel - t.fraction}
}

// at returns where the window's pixel i is read, on a side of size pixels.
func (t taps) at(i int, size int32) int32 {
	return mirror(t.pixel+int32(i-1)*t.step, size)
}

// mirror reflects a coordinate into the frame. The reflected pixel has the same colour in the
// mosaic, so the border gets no colour fringe.
func mirror(v, size int32) int32 {
	if v >= size {
		v = 2*size - 2 - v
	} else if v < 0 {
		v = -v
	}
	return min(max(v, 0), size-1)
}

func (r *Raw) readWindow(w *window, shift int32, across, down taps) {
	var columns [4]int32
	for i := range columns {
		columns[i] = across.at(i, r.width)
	}

	for j := range w {
		row := r.row(down.at(j, r.height))
		for i, x := range &columns {
			w[j][i] = r.levelOf(r.word(row, x), shift)
		}
	}
}

func (r *Raw) row(y int32) []byte {
	return r.data.Bytes()[r.offset+y*r.stride:]
}

// word returns the stored value of pixel x, before it is shifted and masked.
func (r *Raw) word(row []byte, x int32) int32 {
	switch r.packing {
	case rawBytes:
		return int32(row[x])
	case rawPacked:
		// Four bytes hold the high bits of four samples, and the fifth holds two low bits of each.
		group := (x >> 2) * 5
		return int32(row[group+x&3])<<2 | int32(row[group+4])>>(x&3*2)&3
	}
	return int32(row[2*x]) | int32(row[2*x+1])<<8
}

// levelOf takes the sample out of a stored value, and converts it to a level.
func (r *Raw) levelOf(word, shift int32) int32 {
	// Masking the shifts spares the compiler's check for shifts that are negative or too large.
	sample := (word >> (shift & 15)) & r.mask
	stretch := r.stretch & 15
	inRange := min(max(sample-r.lowestSample, 0), 0xFFFF>>stretch)
	return (inRange << stretch) >> 1
}

// colourOf returns the colour of a pixel in the mosaic.
func (r *Raw) colourOf(x, y int32) int32 {
	return r.mosaic >> ((y&1)*4 + (x&1)*2) & 3
}

// demosaic returns the levels at a position, which is measured from the pixel [1][1]. That pixel
// must not be green. Its colour is the first, and the second is that of the pixel [2][2].
//
// The result is a bilinear demosaic of the inner four pixels, which are then blended. For red and
// blue, the two steps come to a single blend between four samples that are two pixels apart.
func (w *window) demosaic(x, y int32) (first, green, second int32) {
	first = blendSquare(w[1][1], w[1][3], w[3][1], w[3][3], x, y)
	second = blendSquare(w[0][0], w[0][2], w[2][0], w[2][2], onePixel+x, onePixel+y)

	inner := average(w[1][2], w[2][1])
	topLeft := average(inner, average(w[0][1], w[1][0]))
	bottomRight := average(inner, average(w[2][3], w[3][2]))
	green = blendSquare(topLeft, w[1][2], w[2][1], bottomRight, 2*x, 2*y)
	return first, green, second
}

func average(a, b int32) int32 {
	return (a + b + 1) >> 1
}

// blend interpolates between two levels. The weight of b is given out of 512.
func blend(a, b, weight int32) int32 {
	return a + ((b-a)*weight+256)>>9
}

func blendSquare(topLeft, topRight, bottomLeft, bottomRight, rightWeight, bottomWeight int32) int32 {
	top := blend(topLeft, topRight, rightWeight)
	bottom := blend(bottomLeft, bottomRight, rightWeight)
	return blend(top, bottom, bottomWeight)
}

// lightOf converts a level's height above black to linear light.
func (r *Raw) lightOf(height int32) uint32 {
	height = min(max(height, 0), r.span)
	return uint32(height*r.scale+unitScale/2) / unitScale
}

// toByte applies the levels, a gain and the tone curve. The coverage is given out of 65536.
func (r *Raw) toByte(level, coverage, gain int32) byte {
	light := r.lightOf(((level - r.black) * coverage) >> 16)
	balanced := (light*uint32(gain) + unitGain/2) / unitGain
	return r.curve.Bytes()[min(balanced, maxLight)]
}

package sampler

// This file is the CPU version of sampler.cuh, for one point at a time.

const (
	// A bilinear sum has the fractional bits of two coordinates. blendShift reduces it to a blended
	// channel.
	blendShift    = 2*subpixelBits - blendedBits
	blendRounding = 1 << (blendShift - 1)
	// convertShift reduces a weighted sum of blended channels to a byte.
	convertShift    = blendedBits + weightBits
	convertRounding = 1 << (convertShift - 1)
)

// neighbourhood holds the four pixels around a point, and their weights along each axis. A pixel
// outside the frame is black: it gets no weight, and is read from some place inside.
type neighbourhood struct {
	x0, x1      int32
	y0, y1      int32
	left, right int32
	top, bottom int32
}

// neighbours returns the two pixels around a coordinate on a side of size pixels, and their weights.
func neighbours(coordinate, size int32) (first, second, firstWeight, secondWeight int32) {
	first = coordinate >> subpixelBits
	second = first + 1
	secondWeight = coordinate & subpixelMask
	firstWeight = onePixel - secondWeight

	// As an unsigned number, a negative pixel is too large as well.
	if uint32(first) >= uint32(size) {
		first = 0
		firstWeight = 0
	}
	if uint32(second) >= uint32(size) {
		second = first
		secondWeight = 0
	}
	return first, second, firstWeight, secondWeight
}

func (f *Frame) locate(n *neighbourhood, p Point) {
	n.x0, n.x1, n.left, n.right = neighbours(p.X, f.width)
	n.y0, n.y1, n.top, n.bottom = neighbours(p.Y, f.height)
}

// blend interpolates the channel, and subtracts its zero level.
func (c *channel) blend(n *neighbourhood) int32 {
	data := c.data.Bytes()

	// A shift is 0 or 1. Masking it spares the compiler's check for shifts that are too large.
	xShift := uint(c.xShift) & 1
	yShift := uint(c.yShift) & 1
	upperRow := c.offset + (n.y0>>yShift)*c.stride
	lowerRow := c.offset + (n.y1>>yShift)*c.stride
	x0 := (n.x0 >> xShift) * c.step
	x1 := (n.x1 >> xShift) * c.step

	upper := int32(data[upperRow+x0])*n.left + int32(data[upperRow+x1])*n.right
	lower := int32(data[lowerRow+x0])*n.left + int32(data[lowerRow+x1])*n.right
	sum := upper*n.top + lower*n.bottom
	zero := c.zero * (n.left + n.right) * (n.top + n.bottom)
	return (sum - zero + blendRounding) >> blendShift
}

// convert returns the weighted sum of three blended channels as a byte.
func convert(weights *[3]int32, a, b, c int32) byte {
	sum := weights[0]*a + weights[1]*b + weights[2]*c
	return byte(min(max((sum+convertRounding)>>convertShift, 0), 255))
}

// rgbAt writes the colour at p to the first three bytes of dst. The frame must not be raw.
func (f *Frame) rgbAt(dst []byte, p Point) {
	var n neighbourhood
	f.locate(&n, p)
	a := f.channels[0].blend(&n)
	b := f.channels[1].blend(&n)
	c := f.channels[2].blend(&n)

	dst = dst[:3]
	dst[0] = convert(&f.toRGB[0], a, b, c)
	dst[1] = convert(&f.toRGB[1], a, b, c)
	dst[2] = convert(&f.toRGB[2], a, b, c)
}

// lumaOf returns the luma of a raw frame's developed colour.
func (f *Frame) lumaOf(r, g, b byte) byte {
	return convert(&f.toLuma, int32(r)<<blendedBits, int32(g)<<blendedBits, int32(b)<<blendedBits)
}

// lumaAt returns the full-range luma at p.
func (f *Frame) lumaAt(p Point) byte {
	if f.Raw() {
		return f.lumaOf(f.raw.At(p.X, p.Y))
	}

	var n neighbourhood
	f.locate(&n, p)
	first := f.channels[0].blend(&n)
	if f.lumaChannels() == 1 {
		return convert(&f.toLuma, first, 0, 0)
	}
	return convert(&f.toLuma, first, f.channels[1].blend(&n), f.channels[2].blend(&n))
}

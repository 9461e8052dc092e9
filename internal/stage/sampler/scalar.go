package sampler

import "encoding/binary"

// This file reads a run of points in plain Go, where the vector code does not apply.

// lumaRun writes the luma at each point to dst.
func (f *Frame) lumaRun(dst []byte, xs, ys []int32) {
	for i, x := range xs {
		dst[i] = f.lumaAt(Point{X: x, Y: ys[i]})
	}
}

// lumaOfColours writes the luma of a raw frame's developed colours to dst.
func (f *Frame) lumaOfColours(dst []byte, rgb *[3 * RunLength]byte) {
	for i := range dst {
		dst[i] = f.lumaOf(rgb[3*i], rgb[3*i+1], rgb[3*i+2])
	}
}

// rgbRun writes the colour at each point to dst.
func (f *Frame) rgbRun(dst []byte, xs, ys []int32) {
	switch {
	case f.Raw():
		for i, x := range xs {
			dst[3*i], dst[3*i+1], dst[3*i+2] = f.raw.At(x, ys[i])
		}
	case f.isPacked422():
		f.rgbRunPacked422(dst, xs, ys)
	default:
		for i, x := range xs {
			f.rgbAt(dst[3*i:], Point{X: x, Y: ys[i]})
		}
	}
}

// rgbRunPacked422 gives the same results as rgbAt, faster. It loads two pairs of pixels as one
// 64-bit number, and blends all three channels of a row at once, in 16-bit lanes.
func (f *Frame) rgbRunPacked422(dst []byte, xs, ys []int32) {
	const (
		chromaLanes = 0xFF00FF // U and V lie in the two lowest lanes, in the frame's own order
		lumaLane    = 32       // the bit at which luma's lane starts
	)

	luma := &f.channels[0]
	data := luma.data.Bytes()
	stride := int(luma.stride)
	black := luma.zero

	// These shifts bring the first luma byte and the first chroma byte of a pair to bit 0.
	lumaShift := (8 * uint(luma.offset)) & 8
	chromaShift := (8 * uint(f.channels[1].offset)) & 8
	uLane := (8 * uint(f.channels[1].offset)) & 16
	vLane := (8 * uint(f.channels[2].offset)) & 16

	// The eight bytes that are loaded must lie within the row, and there must be a row below.
	endX := uint32(max(f.width-3, 0))
	endY := uint32(f.height - 1)

	for i := range xs {
		p := Point{X: xs[i], Y: ys[i]}
		out := dst[3*i : 3*i+3]
		x := p.X >> subpixelBits
		y := p.Y >> subpixelBits
		if uint32(x) >= endX || uint32(y) >= endY {
			f.rgbAt(out, p)
			continue
		}

		odd := uint(x & 1)
		rightWeight := uint64(p.X & subpixelMask)
		blendRow := func(pairs uint64) uint64 {
			lumas := pairs >> (lumaShift + 16*odd)
			chromas := pairs >> chromaShift
			left := chromas&chromaLanes | (lumas&0xFF)<<lumaLane
			right := (chromas>>(32*odd))&chromaLanes | ((lumas>>16)&0xFF)<<lumaLane
			return left*(onePixel-rightWeight) + right*rightWeight
		}
		offset := int(y)*stride + int(x>>1)*4
		upper := blendRow(binary.LittleEndian.Uint64(data[offset:]))
		lower := blendRow(binary.LittleEndian.Uint64(data[offset+stride:]))

		bottomWeight := p.Y & subpixelMask
		blendLane := func(lane uint, zero int32) int32 {
			sum := int32(upper>>lane&0xFFFF)*(onePixel-bottomWeight) + int32(lower>>lane&0xFFFF)*bottomWeight
			return (sum - zero<<(2*subpixelBits) + blendRounding) >> blendShift
		}
		a := blendLane(lumaLane, black)
		b := blendLane(uLane, chromaZero)
		c := blendLane(vLane, chromaZero)

		out[0] = convert(&f.toRGB[0], a, b, c)
		out[1] = convert(&f.toRGB[1], a, b, c)
		out[2] = convert(&f.toRGB[2], a, b, c)
	}
}

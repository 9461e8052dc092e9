package develop

import "github.com/zerocam/zerocam/internal/geometry/intmath"

// VectorReader develops runs of positions with AVX2 or NEON. It holds the tables for one frame layout,
// and does not change after it is made. So goroutines can share it, each with a [Scratch] of its own.
type VectorReader struct {
	raw      *Raw
	geometry geometry
	shuffles shuffles
	mosaic   mosaic
}

// geometry says that a window whose first pixel is (x, y) begins in row y, at the byte
// (x>>groupShift)*groupBytes. Its first pixel lies at most at (lastX, lastY).
type geometry struct {
	lastX      int32
	lastY      int32
	groupShift int32
	groupBytes int32
	stride     int32
}

// shuffles has an entry for each first pixel (x, y) of a window, at the index 2*(x%4) + y%2.
type shuffles [8]shuffle

// shuffle takes four stored values out of the bytes that are loaded from a row.
type shuffle struct {
	// bytes holds the indices of each value's low and high byte.
	bytes [4][2]byte
	// A packed sample shares its low byte with others. Its multiplier moves its own two bits to the top
	// of that byte.
	multipliers [4]uint16
}

// shuffleZero is the index for which a shuffle instruction writes a zero.
const shuffleZero = 0x80

// levelRule is [Raw.levelOf] for a sample that is left where it is in its word. A word's level is
// (min(max(word&mask - lowest, 0), limit) * multiplier) >> 1.
type levelRule struct {
	mask       uint16
	lowest     uint16
	limit      uint16
	multiplier uint16
}

// mosaic describes a Bayer pattern. Each field is onePixel for yes, and 0 for no.
type mosaic struct {
	greenFirst uint16 // whether the frame begins with a green pixel
	blueFirst  uint16 // whether its first row has blue pixels
}

// lightRule turns one colour's levels into balanced light.
type lightRule struct {
	black uint16
	scale factor
	gain  factor
}

// factor is a multiplier in fixed point, split into parts that fit 16 bits. It multiplies values up to
// limit, and takes larger ones for limit.
type factor struct {
	limit    uint16
	whole    uint16
	fraction uint16 // out of unitScale
}

// NewVectorReader returns nil for a frame that is too small for the vector code. The caller must have
// checked that the processor has AVX2 or NEON.
func NewVectorReader(r *Raw) *VectorReader {
	// A load can reach into the next row, but no further. So no window may include the last row.
	g := geometry{lastX: r.width - 4, lastY: r.height - 5, groupBytes: 2, stride: r.stride}
	if r.width < loadBytes || g.lastY < 0 {
		return nil
	}

	switch r.packing {
	case rawBytes:
		g.groupBytes = 1
	case rawPacked:
		g.groupShift = 2
		g.groupBytes = 5
	}

	v := &VectorReader{raw: r, geometry: g, mosaic: r.newMosaic()}
	for i := range int32(len(v.shuffles)) {
		v.shuffles[i] = r.newShuffle(i/2, i%2)
	}
	return v
}

// newShuffle returns the shuffle for a window whose first pixel is (x, y), with x below 4.
func (r *Raw) newShuffle(x, y int32) shuffle {
	reversed := r.isBayer != 0 && r.colourOf(x+1, y+1) == colourGreen

	var s shuffle
	for i := range s.bytes {
		column := byte(i)
		if reversed {
			column = 3 - column
		}

		switch r.packing {
		case rawBytes:
			s.bytes[i] = [2]byte{column, shuffleZero}
		case rawPacked:
			pixel := byte(x) + column
			group := pixel / 4 * 5
			s.bytes[i] = [2]byte{group + 4, group + pixel%4}
			s.multipliers[i] = 1 << (6 - 2*(pixel%4))
		default:
			s.bytes[i] = [2]byte{2 * column, 2*column + 1}
		}
	}
	return s
}

func (r *Raw) newLevelRule(shift int32) levelRule {
	return levelRule{
		mask:       uint16(r.mask << shift),
		lowest:     uint16(r.lowestSample << shift),
		limit:      uint16(int32(0xFFFF) >> r.stretch << shift),
		multiplier: 1 << (r.stretch - shift),
	}
}

func (r *Raw) newMosaic() mosaic {
	var m mosaic
	if r.colourOf(0, 0) == colourGreen {
		m.greenFirst = onePixel
	}
	if r.colourOf(0, 0) == colourBlue || r.colourOf(1, 0) == colourBlue {
		m.blueFirst = onePixel
	}
	return m
}

func newFactor(scale, limit int32) factor {
	return factor{limit: uint16(limit), whole: uint16(scale / unitScale), fraction: uint16(scale % unitScale)}
}

func (r *Raw) newLightRule(gain int32) lightRule {
	// This is the least light that the gain makes white.
	limit := intmath.DivideUp(maxLight*unitGain, int(gain))
	return lightRule{
		black: uint16(r.black),
		scale: newFactor(r.scale, r.span),
		gain:  newFactor(gain*(unitScale/unitGain), int32(limit)),
	}
}

// firstByte returns the frame's address for the assembly. It panics if the buffer is too short,
// which the assembly would not notice.
func (v *VectorReader) firstByte() *byte {
	r := v.raw
	_ = r.word(r.row(r.height-1), r.width-1)
	return &r.row(0)[0]
}

package sampler

// This file is for a stage that reads only some parts of a grid, or single points, on the CPU.

// StartMultiple divides each x at which [Reader.RGB] and [Reader.Luma] may start.
const StartMultiple = segmentLength

// ColourAt returns the red, green and blue at a point.
func (f *Frame) ColourAt(p Point) (colour [3]byte) {
	if f.Raw() {
		colour[0], colour[1], colour[2] = f.raw.At(p.X, p.Y)
		return colour
	}
	f.rgbAt(colour[:], p)
	return colour
}

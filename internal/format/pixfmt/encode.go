package pixfmt

import "math"

// rgbBytes is the size of a pixel of RGB24.
const rgbBytes = 3

// Encode converts a whole image of RGB24 rows without padding to the layout's format, matrix and
// range, and writes it to a frame's buffers. A chroma sample gets the mean of the pixels that share
// it. Bytes that hold no sample stay as they are. For a raw format, see [Expose].
func Encode(l Layout, buffers [][]byte, rgb []byte) {
	EncodeRows(l, buffers, 0, rgb[:rgbBytes*l.Width*l.Height])
}

// NewEncoderLayout returns the layout in which zerocam gives frames to a video encoder. Encoders accept only even
// sides, so an odd one is rounded up.
func NewEncoderLayout(width, height int) (Layout, error) {
	layout, err := NewLayout(YUV420, width+width%2, height+height%2)
	layout.Matrix = BT709
	return layout, err
}

// EncodeRows is [Encode] for as many rows as rgb holds, from the row top on, so that the caller needs
// no whole RGB image. Pairs of rows may share their chroma. So top must be even, and so must the
// number of rows unless they end the image. It does not allocate.
func EncodeRows(l Layout, buffers [][]byte, top int, rgb []byte) {
	if IsRaw(l.Format) {
		Expose(l, buffers[0], top, rgb, 1)
		return
	}

	channels := Channels(l)
	weights := WeightsOf(l)
	count := len(channels)
	if ModelOf(l.Format) == Grey {
		count = 1
	}
	for i, channel := range channels[:count] {
		out := buffers[channel.Buffer][channel.Index(0, top):]
		encodeChannel(channel, out, weights[i], rgb, rgbBytes*l.Width)
	}
}

// fractionBits is the precision of ChannelWeights.
const fractionBits = 16

// ChannelWeights makes one channel from red, green and blue, in fixed point. yuv.cu has the same struct.
type ChannelWeights struct {
	r      int32
	g      int32
	b      int32
	offset int32
}

func newChannelWeights(r, g, b, gain, offset float64) ChannelWeights {
	return ChannelWeights{
		r: toFixedPoint(r * gain),
		g: toFixedPoint(g * gain),
		b: toFixedPoint(b * gain),
		// The half makes the final shift round to the nearest value.
		offset: toFixedPoint(offset + 0.5),
	}
}

func toFixedPoint(value float64) int32 {
	return int32(math.Round(value * (1 << fractionBits)))
}

// WeightsOf returns the weights of a layout's three channels.
func WeightsOf(l Layout) [3]ChannelWeights {
	const (
		one           = 1 << fractionBits
		neutralChroma = 128
	)
	if ModelOf(l.Format) == RGB {
		return [3]ChannelWeights{{r: one}, {g: one}, {b: one}}
	}

	kr, kb := Weights(l.Matrix)
	kg := 1 - kr - kb
	black, luma, chroma := Levels(l.Range)
	return [3]ChannelWeights{
		newChannelWeights(kr, kg, kb, luma/255, black),
		newChannelWeights(-kr, -kg, 1-kb, chroma/255/(2-2*kb), neutralChroma),
		newChannelWeights(1-kr, -kg, -kb, chroma/255/(2-2*kr), neutralChroma),
	}
}

// apply returns the channel's value for the first pixel of rgb, in fixed point.
func (w ChannelWeights) apply(rgb []byte) int32 {
	// Reading blue first leaves the compiler one bounds check in place of three.
	return w.b*int32(rgb[2]) + w.g*int32(rgb[1]) + w.r*int32(rgb[0]) + w.offset
}

// encodeChannel writes the channel's samples for the rows in rgb, from out[0] on.
func encodeChannel(c Channel, out []byte, weights ChannelWeights, rgb []byte, rowBytes int) {
	rows := len(rgb) / rowBytes
	for y := 0; y < rows; y += 1 << c.YShift {
		outRow := out[(y>>c.YShift)*c.Stride:]
		upper := rgb[y*rowBytes:][:rowBytes]
		if c.XShift == 0 {
			weights.encodeRow(outRow, c.Step, upper)
			continue
		}

		lowerY := min(y+c.YShift, rows-1)
		lower := rgb[lowerY*rowBytes:][:rowBytes]
		weights.encodeSubsampledRow(outRow, c.Step, upper, lower)
	}
}

// encodeRow writes one sample for each pixel, step bytes apart.
func (w ChannelWeights) encodeRow(out []byte, step int, rgb []byte) {
	at := 0
	for x := 0; x < len(rgb); x += rgbBytes {
		// Full-range chroma can round up to 256.
		out[at] = byte(min(w.apply(rgb[x:])>>fractionBits, 255))
		at += step
	}
}

// encodeSubsampledRow writes one sample for each two columns of two rows, which may be the same row.
// An odd last column counts twice.
func (w ChannelWeights) encodeSubsampledRow(out []byte, step int, upper, lower []byte) {
	at := 0
	for left := 0; left < len(upper); left += 2 * rgbBytes {
		right := min(left+rgbBytes, len(upper)-rgbBytes)
		sum := w.apply(upper[left:]) + w.apply(upper[right:]) + w.apply(lower[left:]) + w.apply(lower[right:])
		mean := sum >> (fractionBits + 2)
		out[at] = byte(min(mean, 255))
		at += step
	}
}

// Package develop turns a raw sensor's samples into colours: it subtracts the black level,
// demosaics, and applies the white balance and the tone curve. All arithmetic on frames is on
// integers, so the kernels and their CPU versions agree exactly.
//
// A pixel's value takes four forms. The sensor's sample is stretched to a level of 15 bits, so that
// vector code can blend it in 16-bit lanes. The blended level becomes linear light, which runs from
// black to white, and the tone curve turns that into a byte.
//
// Developing is not a pass of its own. It runs inside each kernel that reads a frame, through
// [Raw] and raw.cuh. A [Meter] measures each frame first, and tunes the alignment and white balance.
package develop

import (
	"math"
	"math/bits"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// These are the ways in which samples are stored. raw.cuh has the same numbers.
const (
	rawBytes          = iota
	rawWords          // 16-bit words at even addresses
	rawUnalignedWords // 16-bit words that may lie at odd addresses
	rawPacked         // four 10-bit samples in five bytes
)

// These are the colours of a Bayer mosaic, as [pixfmt.Samples.Mosaic] numbers them.
const (
	colourRed = iota
	colourGreen
	colourBlue
)

const (
	// maxLight is white, on the scale of linear light.
	maxLight = 1<<14 - 1
	// unitGain is a gain of 1 in fixed point.
	unitGain = 1 << 12
	// unitScale is a scale of 1 in fixed point.
	unitScale = 1 << 15
)

// tuning holds the settings that may change from frame to frame. It mirrors Tuning in raw.cuh.
type tuning struct {
	// shift is the right shift that takes a 16-bit word to its sample.
	shift int32
	// gains holds a gain for each colour. The smallest is unitGain, so that clipped pixels stay white.
	gains [3]int32
}

// Raw describes a grey or Bayer frame to the kernels. It mirrors Raw in raw.cuh. The program owns
// its buffers.
type Raw struct {
	data   *program.Buffer
	tuning *program.Buffer
	curve  *program.Buffer // the output byte for each level of linear light

	offset, stride int32
	width, height  int32
	packing        int32
	mask           int32 // the bits of a sample
	mosaic         int32 // two bits for each entry of [pixfmt.Samples.Mosaic]
	isBayer        int32

	lowestSample int32 // the sample that has level 0
	stretch      int32 // the left shift that takes the samples above that one to 16 bits
	black        int32 // the level of black
	span         int32 // how far the level of white lies above it
	scale        int32 // from levels to linear light
}

// NewRaw describes an image, whose format must be raw.
func NewRaw(b *program.Builder, image program.Image) Raw {
	r := describeSamples(b, image)
	r.curve = b.Constant(maxLight+1, func(curve []byte) {
		for light := range curve {
			level := applyGamma(float64(light)/maxLight, image.Layout.Sensor.Gamma)
			curve[light] = byte(255*level + 0.5)
		}
	})
	return r
}

// IsSet reports whether r comes from [NewRaw].
func (r *Raw) IsSet() bool {
	return r.curve != nil
}

// describeSamples fills in everything but the tone curve, which the meter does not need.
func describeSamples(b *program.Builder, image program.Image) Raw {
	layout := image.Layout
	samples := pixfmt.SamplesOf(layout)
	plane := layout.Planes[0]

	r := Raw{
		data:    image.Buffers[0],
		tuning:  image.Tuning,
		offset:  int32(plane.Offset),
		stride:  int32(plane.Stride),
		width:   int32(layout.Width),
		height:  int32(layout.Height),
		packing: packingOf(layout),
		mask:    1<<samples.Bits - 1,
	}
	r.setLevels(samples)
	for i, colour := range samples.Mosaic {
		r.mosaic |= int32(colour) << (2 * i)
	}
	if pixfmt.ModelOf(layout.Format) == pixfmt.Bayer {
		r.isBayer = 1
	}
	if r.tuning == nil {
		r.tuning = typed.Copy(b, []tuning{initialTuning(layout)})
	}
	return r
}

// setLevels chooses the range of samples that the levels cover. Up to 12 bits, that is all of them.
// Samples of 16 bits would lose their lowest bit, which matters if black and white lie close together,
// as in a thermal camera. So there the range is narrowed around those two, with a margin for noise.
func (r *Raw) setLevels(samples pixfmt.Samples) {
	const minRangeBits = 12

	span := samples.White - samples.Black
	rangeBits := min(max(bits.Len(uint(2*span)), minRangeBits), samples.Bits)
	margin := (1<<rangeBits - span) / 2
	lastStart := 1<<samples.Bits - 1<<rangeBits
	r.lowestSample = int32(min(max(samples.Black-margin, 0), lastStart))
	r.stretch = int32(16 - rangeBits)

	r.black = r.levelOf(int32(samples.Black), 0)
	r.span = r.levelOf(int32(samples.White), 0) - r.black
	r.scale = int32(math.Round(maxLight * unitScale / float64(r.span)))
}

func packingOf(layout pixfmt.Layout) int32 {
	samples := pixfmt.SamplesOf(layout)
	plane := layout.Planes[0]

	switch {
	case samples.Packed:
		return rawPacked
	case samples.Bits <= 8:
		return rawBytes
	case plane.Offset%2 != 0 || plane.Stride%2 != 0:
		return rawUnalignedWords
	default:
		return rawWords
	}
}

func initialTuning(layout pixfmt.Layout) tuning {
	t := tuning{gains: [3]int32{unitGain, unitGain, unitGain}}
	if layout.Sensor.Alignment == pixfmt.MSB {
		t.shift = int32(pixfmt.SamplesOf(layout).Spare)
	}
	if pixfmt.ModelOf(layout.Format) == pixfmt.Bayer {
		red := int32(math.Round(layout.Sensor.Red * unitGain))
		blue := int32(math.Round(layout.Sensor.Blue * unitGain))
		t.setWhiteBalance(red, blue)
	}
	return t
}

// setWhiteBalance takes gains relative to green, and scales all three so that the smallest is 1.
func (t *tuning) setWhiteBalance(red, blue int32) {
	smallest := min(red, unitGain, blue)
	t.gains[colourRed] = red * unitGain / smallest
	t.gains[colourGreen] = unitGain * unitGain / smallest
	t.gains[colourBlue] = blue * unitGain / smallest
}

// applyGamma encodes linear light from 0 to 1.
func applyGamma(light, gamma float64) float64 {
	if gamma != pixfmt.SRGB {
		return math.Pow(light, 1/gamma)
	}

	// This is the sRGB transfer function.
	if light <= 0.0031308 {
		return 12.92 * light
	}
	return 1.055*math.Pow(light, 1/2.4) - 0.055
}

package develop

import (
	"math"
	"math/bits"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
)

// The vector code gives the same results as raw_cpu.go. It makes these passes over a run of positions:
//
//   - locate finds each position's window in the frame.
//   - One of the fetch functions loads the window's rows, and converts their samples to levels.
//   - mixBayer or mixGrey blends the levels, and converts the result to balanced light.
//   - applyCurve or applyGreyCurve looks up the bytes.
//
// Windows that touch the frame's border are moved inside, so no load leaves the frame, and a run can
// be rounded up to whole groups. [Raw.At] then corrects those positions.
//
// Where raw_cpu.go reverses the rows of a window, the vector code reverses the columns. That gives the
// same window turned by half a turn, and the demosaic is symmetric.
const (
	// RunLength is the most positions that a [VectorReader] takes at once.
	RunLength = 256
	// groupSize is the number of positions that a pass takes at once.
	groupSize = 16
	// loadBytes is how many bytes are loaded for a row of a window.
	loadBytes = 16
)

// Positions holds the x and the y coordinates of a run, in 1/256 of a pixel.
type Positions = [2][RunLength]int32

// Scratch is one goroutine's working memory for a [VectorReader]. The zero value is ready to use.
type Scratch struct {
	locations locations
	windows   windows
	light     [3][RunLength]uint16
	// padded takes the results of a run that ends within a group, as they would overrun the output.
	padded [3 * RunLength]byte
}

// locations says where the windows of a run are.
//
//nolint:unused // Only the assembly uses the first two fields.
type locations struct {
	// These are byte offsets: of each window in the frame, and of its entry in the shuffles.
	offsets  [RunLength]int32
	shuffles [RunLength]int32
	// inner has a bit for each window that did not have to be moved.
	inner [RunLength / groupSize]uint16
}

// windows holds the levels of each row of a run's windows. Their order within a group depends on the
// instruction set.
type windows [4][RunLength * 4]int16

// RGB fills dst with the colours at the first positions.
func (v *VectorReader) RGB(scratch *Scratch, dst []byte, at *Positions) {
	count := intmath.DivideUp(len(dst)/3, groupSize) * groupSize
	locate(&scratch.locations, at, &v.geometry, count)
	v.fetch(scratch, count)
	v.mix(scratch, at, count)

	if 3*count == len(dst) {
		v.toBytes(dst, scratch, count)
	} else {
		v.toBytes(scratch.padded[:], scratch, count)
		copy(dst, scratch.padded[:])
	}
	v.correctBorder(dst, at, &scratch.locations)
}

func (v *VectorReader) fetch(scratch *Scratch, count int) {
	r := v.raw
	shift := r.currentTuning().shift
	rule := r.newLevelRule(shift)
	data := v.firstByte()
	stride := int(r.stride)

	switch {
	case r.packing == rawPacked:
		fetchPacked(&scratch.windows, data, &scratch.locations, &v.shuffles, stride, count)
	case shift == 0 && r.mask < math.MaxUint16:
		fetchLowSamples(&scratch.windows, data, &scratch.locations, &v.shuffles, stride, count, &rule)
	default:
		fetchSamples(&scratch.windows, data, &scratch.locations, &v.shuffles, stride, count, &rule)
	}
}

func (v *VectorReader) mix(scratch *Scratch, at *Positions, count int) {
	mixing := v.mixing
	for colour, gain := range v.raw.currentTuning().gains {
		mixing.gains[colour] = newGainFactor(gain)
	}

	if v.raw.isBayer != 0 {
		mixBayer(&scratch.light, &scratch.windows, at, &mixing, count)
	} else {
		mixGrey(&scratch.light, &scratch.windows, at, &mixing, count)
	}
}

// toBytes writes the colours of count positions, which are whole groups.
func (v *VectorReader) toBytes(dst []byte, scratch *Scratch, count int) {
	curve := (*[maxLight + 1]byte)(v.raw.curve.Bytes())
	if v.raw.isBayer != 0 {
		applyCurve(&dst[0], &scratch.light, curve, count)
	} else {
		applyGreyCurve(&dst[0], &scratch.light, curve, count)
	}
}

// correctBorder repeats the positions whose windows were moved.
func (v *VectorReader) correctBorder(dst []byte, at *Positions, l *locations) {
	count := len(dst) / 3
	for first := 0; first < count; first += groupSize {
		for moved := ^l.inner[first/groupSize]; moved != 0; moved &= moved - 1 {
			i := first + bits.TrailingZeros16(moved)
			if i >= count {
				return
			}
			dst[3*i], dst[3*i+1], dst[3*i+2] = v.raw.At(at[0][i], at[1][i])
		}
	}
}

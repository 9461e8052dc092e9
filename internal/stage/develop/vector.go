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
//   - mixBayer or mixGrey blends the levels.
//   - toLight converts the result to balanced light, and applyCurve or applyGreyCurve looks up the bytes.
//
// Windows that touch the frame's border are moved inside, so no load leaves the frame, and a run can
// be rounded up to whole groups. [Raw.At] then corrects those positions.
//
// With AVX2, patch_amd64.go has a faster way to the levels for positions that are close together.
//
// Where raw_cpu.go reverses the rows of a window, the vector code reverses the columns. That gives the
// same window turned by half a turn, and the demosaic is symmetric.
const (
	// RunLength is the most positions that a [VectorReader] takes at once.
	RunLength = 256
	// groupSize is the number of positions that a pass takes at once.
	groupSize    = 16
	groupsPerRun = RunLength / groupSize
	// loadBytes is how many bytes are loaded for a row of a window.
	loadBytes = 16
)

// Positions holds the x and the y coordinates of a run, in 1/256 of a pixel.
type Positions = [2][RunLength]int32

// Scratch is one goroutine's working memory for a [VectorReader]. The zero value is ready to use.
type Scratch struct {
	locations locations
	windows   windows
	patches   patchScratch
	// light holds the levels of each colour, and later its light.
	light [3][RunLength]uint16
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
	inner [groupsPerRun]uint16
}

// windows holds the levels of each row of a run's windows. Their order within a group depends on the
// instruction set.
type windows [4][RunLength * 4]int16

// groupSet has a bit for each group of a run.
type groupSet uint32

// takeRange removes the first range of neighbouring groups, and returns its positions.
func (s *groupSet) takeRange() (first, count int) {
	firstGroup := bits.TrailingZeros32(uint32(*s))
	groups := bits.TrailingZeros32(^uint32(*s >> firstGroup))
	*s &^= 1<<(firstGroup+groups) - 1
	return firstGroup * groupSize, groups * groupSize
}

// firstGroups returns the set of the first count groups.
func firstGroups(count int) groupSet {
	return 1<<count - 1
}

// run holds what the passes share for one run.
type run struct {
	*Scratch
	at   *Positions
	data *byte
	rule levelRule
	// hasLowSamples is set for samples of less than 16 bits, in the low bits of a byte or a word.
	hasLowSamples bool
	// moved has a bit for each position whose window had to be moved.
	moved [groupsPerRun]uint16
}

// RGB fills dst with the colours at the first positions.
func (v *VectorReader) RGB(scratch *Scratch, dst []byte, at *Positions) {
	t := v.raw.currentTuning()
	r := run{
		Scratch:       scratch,
		at:            at,
		data:          v.firstByte(),
		rule:          v.raw.newLevelRule(t.shift),
		hasLowSamples: t.shift == 0 && v.raw.mask < math.MaxUint16 && v.raw.packing != rawPacked,
	}

	groups := intmath.DivideUp(len(dst)/3, groupSize)
	for remaining := v.levelsFromPatches(&r, groups); remaining != 0; {
		first, count := remaining.takeRange()
		v.levelsFromWindows(&r, first, count)
	}

	if count := groups * groupSize; 3*count == len(dst) {
		v.toBytes(dst, scratch, count)
	} else {
		v.toBytes(scratch.padded[:], scratch, count)
		copy(dst, scratch.padded[:])
	}
	v.correctBorder(dst, &r)
}

// levelsFromWindows fills in the levels of count positions from first on.
func (v *VectorReader) levelsFromWindows(r *run, first, count int) {
	at := &r.at[0][first]
	locate(&r.locations, at, &v.geometry, count)
	for i, inner := range r.locations.inner[:count/groupSize] {
		r.moved[first/groupSize+i] = ^inner
	}

	stride := int(v.raw.stride)
	switch {
	case v.raw.packing == rawPacked:
		fetchPacked(&r.windows, r.data, &r.locations, &v.shuffles, stride, count)
	case r.hasLowSamples:
		fetchLowSamples(&r.windows, r.data, &r.locations, &v.shuffles, stride, count, &r.rule)
	default:
		fetchSamples(&r.windows, r.data, &r.locations, &v.shuffles, stride, count, &r.rule)
	}

	if v.raw.isBayer != 0 {
		mixBayer(&r.light[0][first], &r.windows, at, &v.mosaic, count)
	} else {
		mixGrey(&r.light[0][first], &r.windows, at, count)
	}
}

// toBytes writes the colours of count positions, which are whole groups.
func (v *VectorReader) toBytes(dst []byte, scratch *Scratch, count int) {
	curve := (*[maxLight + 1]byte)(v.raw.curve.Bytes())
	if v.raw.isBayer == 0 {
		rule := v.raw.newLightRule(unitGain)
		toLight(&scratch.light[0], &rule, count)
		applyGreyCurve(&dst[0], &scratch.light, curve, count)
		return
	}

	for colour, gain := range v.raw.currentTuning().gains {
		rule := v.raw.newLightRule(gain)
		toLight(&scratch.light[colour], &rule, count)
	}
	applyCurve(&dst[0], &scratch.light, curve, count)
}

// correctBorder repeats the positions whose windows were moved.
func (v *VectorReader) correctBorder(dst []byte, r *run) {
	for group, moved := range &r.moved {
		for ; moved != 0; moved &= moved - 1 {
			i := group*groupSize + bits.TrailingZeros16(moved)
			if 3*i >= len(dst) {
				return
			}
			dst[3*i], dst[3*i+1], dst[3*i+2] = v.raw.At(r.at[0][i], r.at[1][i])
		}
	}
}

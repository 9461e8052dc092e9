package coded

import (
	"cmp"
	"errors"
	"math/bits"

	mediabits "github.com/bluenviron/mediacommon/v2/pkg/bits"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"
)

// This file reads an HEVC slice header up to its short-term references. The syntax is in ITU-T H.265, sections
// 7.3.6.1 and 7.3.7.

const (
	// hevcSliceHeaderBytes is more than that part of a header takes.
	hevcSliceHeaderBytes = 96
	// maxReferences is the standard's limit.
	maxReferences = 16
)

var errOutOfRange = errors.New("a number is out of range")

// reference is an earlier frame that a decoder has to keep.
type reference struct {
	// distance is its order count minus that of the current frame.
	distance int
	// isUsed is false if only later frames depend on it.
	isUsed bool
}

// fieldReader reads the fields of a header. After an error it returns zeros.
type fieldReader struct {
	data     []byte
	position int
	err      error
}

// fixed reads a field with that many bits, which must be below a limit.
func (r *fieldReader) fixed(width, limit int) int {
	if r.err != nil || width == 0 {
		return 0
	}
	value, err := mediabits.ReadBits(r.data, &r.position, width)
	return r.check(int(value), limit, err)
}

func (r *fieldReader) flag() bool {
	return r.fixed(1, 2) == 1
}

func (r *fieldReader) skip(width int) {
	r.position += width
}

// golomb reads an Exp-Golomb code, which must be below a limit.
func (r *fieldReader) golomb(limit int) int {
	if r.err != nil {
		return 0
	}
	value, err := mediabits.ReadGolombUnsigned(r.data, &r.position)
	return r.check(int(value), limit, err)
}

func (r *fieldReader) check(value, limit int, err error) int {
	if err != nil || value >= limit {
		r.err = cmp.Or(err, errOutOfRange)
		return 0
	}
	return value
}

// readSliceHeader takes the first slice of a frame that is no IDR picture. It returns the low bits of the
// frame's order count, and its short-term references.
func (s *hevcSyntax) readSliceHeader(nal []byte) (order int, references []reference, err error) {
	const sliceTypes = 3
	const colourPlaneBits = 2

	header := nal[hevcHeaderBytes:min(len(nal), hevcSliceHeaderBytes)]
	r := &fieldReader{data: h264.EmulationPreventionRemove(header)}
	r.skip(1) // first_slice_segment_in_pic_flag
	if hevcTypeOf(nal) >= h265.NALUType_BLA_W_LP {
		r.skip(1) // no_output_of_prior_pics_flag
	}
	set := s.pictureSets[r.golomb(maxParameterSets)]
	r.skip(int(set.NumExtraSliceHeaderBits))
	r.golomb(sliceTypes)
	if set.OutputFlagPresentFlag {
		r.skip(1)
	}
	if s.sequence.SeparateColourPlaneFlag {
		r.skip(colourPlaneBits)
	}

	order = r.fixed(s.orderBits(), 1<<s.orderBits())
	references = readReferences(r, s.sequence.ShortTermRefPicSets)
	return order, references, r.err
}

// readReferences reads a set that is one of the sequence's, is predicted from one of those, or stands alone.
func readReferences(r *fieldReader, sets []*h265.SPS_ShortTermRefPicSet) []reference {
	isInSequence := r.flag()
	switch {
	case isInSequence && len(sets) == 0:
		r.err = errOutOfRange
		return nil
	case isInSequence:
		indexBits := bits.Len(uint(len(sets) - 1))
		return referencesOf(sets[r.fixed(indexBits, len(sets))])
	case len(sets) > 0 && r.flag():
		base := sets[len(sets)-1-r.golomb(len(sets))]
		return readPredictedReferences(r, referencesOf(base))
	default:
		return readListedReferences(r)
	}
}

// maxDistance is the standard's limit for the step from one reference to the next.
const maxDistance = 1 << 15

func readListedReferences(r *fieldReader) []reference {
	before := r.golomb(maxReferences + 1)
	after := r.golomb(maxReferences + 1)

	var references []reference
	for _, side := range []struct{ count, sign int }{{before, -1}, {after, 1}} {
		distance := 0
		for range side.count {
			distance += side.sign * (r.golomb(maxDistance) + 1)
			references = append(references, reference{distance: distance, isUsed: r.flag()})
		}
	}
	return references
}

// readPredictedReferences picks from the references of another frame, and from that frame itself.
func readPredictedReferences(r *fieldReader, base []reference) []reference {
	isBefore := r.flag()
	shift := r.golomb(maxDistance) + 1
	if isBefore {
		shift = -shift
	}

	var references []reference
	for _, candidate := range append(base, reference{distance: 0}) {
		distance := candidate.distance + shift
		isUsed := r.flag()
		isKept := isUsed || r.flag()
		if isKept && distance != 0 {
			references = append(references, reference{distance: distance, isUsed: isUsed})
		}
	}
	return references
}

func referencesOf(set *h265.SPS_ShortTermRefPicSet) []reference {
	var references []reference
	for i, distance := range set.DeltaPocS0 {
		references = append(references, reference{distance: int(distance), isUsed: set.UsedByCurrPicS0Flag[i]})
	}
	for i, distance := range set.DeltaPocS1 {
		references = append(references, reference{distance: int(distance), isUsed: set.UsedByCurrPicS1Flag[i]})
	}
	return references
}

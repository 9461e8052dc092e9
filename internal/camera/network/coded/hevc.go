package coded

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"
)

const (
	// hevcHeaderBytes is the length of a NAL unit's header.
	hevcHeaderBytes = 2
	// maxLog2OrdersMinus4 is the standard's limit.
	maxLog2OrdersMinus4 = 12
)

// hevcSyntax implements [syntax].
type hevcSyntax struct {
	sequence h265.SPS
	// pictureSets holds the picture parameter sets by their ids.
	pictureSets [maxParameterSets]h265.PPS
	// kept holds the low bits of the order counts of the frames on which later ones can depend.
	kept []int
}

func hevcTypeOf(nal []byte) h265.NALUType {
	return h265.NALUType(nal[0] >> 1 & 0x3f)
}

// isInBaseLayer is false for a second view, and for an alpha channel.
func isInBaseLayer(nal []byte) bool {
	return nal[0]&1 == 0 && nal[1]>>3 == 0
}

func (*hevcSyntax) kindOf(nal []byte) nalKind {
	if len(nal) <= hevcHeaderBytes || !isInBaseLayer(nal) {
		return unneeded
	}
	switch nalType := hevcTypeOf(nal); {
	case nalType == h265.NALUType_VPS_NUT:
		return videoParameters
	case nalType == h265.NALUType_SPS_NUT:
		return sequenceParameters
	case nalType == h265.NALUType_PPS_NUT:
		return pictureParameters
	case nalType <= h265.NALUType_CRA_NUT:
		return slice
	default:
		return unneeded
	}
}

func (s *hevcSyntax) readSequence(nal []byte) (sequenceInfo, error) {
	var sequence h265.SPS
	if err := sequence.Unmarshal(nal); err != nil {
		return sequenceInfo{}, err
	}
	if sequence.Log2MaxPicOrderCntLsbMinus4 > maxLog2OrdersMinus4 {
		return sequenceInfo{}, errors.New("its order counts are too long")
	}
	s.sequence = sequence

	info := sequenceInfo{
		picture:       newPicture(sequence.Width(), sequence.Height()),
		fps:           sequence.FPS(),
		reorderFrames: int(sequence.MaxNumReorderPics[sequence.MaxSubLayersMinus1]),
	}
	if sequence.VUI != nil {
		info.picture.setColors(sequence.VUI.MatrixCoefficients, sequence.VUI.VideoFullRangeFlag)
	}
	return info, nil
}

// readPictureSet leaves it to the decoder to complain of an unusable set.
func (s *hevcSyntax) readPictureSet(nal []byte) {
	var set h265.PPS
	if set.Unmarshal(nal) == nil && set.ID < maxParameterSets {
		s.pictureSets[set.ID] = set
	}
}

func (s *hevcSyntax) readFrame(unit *Unit, firstSlice, _ []byte) error {
	// The first bit after the header is first_slice_segment_in_pic_flag.
	if firstSlice[hevcHeaderBytes]&0x80 == 0 {
		return errNoFirstSlice
	}
	nalType := hevcTypeOf(firstSlice)
	unit.IsKey = nalType >= h265.NALUType_BLA_W_LP
	unit.IsIDR = nalType == h265.NALUType_IDR_W_RADL || nalType == h265.NALUType_IDR_N_LP
	if unit.IsIDR {
		s.kept = append(s.kept[:0], 0)
		return nil
	}

	order, references, err := s.readSliceHeader(firstSlice)
	if err != nil {
		return fmt.Errorf("a slice header is unusable: %w", err)
	}
	unit.AfterGap = !s.keep(order, references, unit.IsKey)
	return nil
}

// keep applies a frame's reference picture set, and reports whether all that it needs has come. NVDEC puts
// another frame in the place of a missing one, without a word.
//
// A key frame needs nothing itself, but lists what the frames that lead it need. A decoder that begins there
// leaves those frames out, so they report no second gap.
func (s *hevcSyntax) keep(order int, references []reference, isKey bool) (isComplete bool) {
	mask := 1<<s.orderBits() - 1
	kept := []int{order}
	isComplete = true

	for _, r := range references {
		wanted := (order + r.distance) & mask
		isPresent := slices.Contains(s.kept, wanted)
		if isPresent || isKey {
			kept = append(kept, wanted)
		}
		if !isPresent && (r.isUsed || isKey) {
			isComplete = false
		}
	}
	s.kept = kept
	return isComplete
}

func (s *hevcSyntax) orderBits() int {
	return int(s.sequence.Log2MaxPicOrderCntLsbMinus4) + 4
}

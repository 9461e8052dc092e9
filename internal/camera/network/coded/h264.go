package coded

import (
	"errors"
	"fmt"

	"github.com/bluenviron/mediacommon/v2/pkg/bits"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
)

const (
	// These select the fields of a NAL unit's first byte.
	h264TypeMask      = 0x1f
	h264ReferenceMask = 0x60

	// sliceHeaderBytes is more than a slice header takes up to its frame number.
	sliceHeaderBytes = 24
	// maxLog2FrameNumbersMinus4 is the standard's limit.
	maxLog2FrameNumbersMinus4 = 12

	// recoveryPointMessage is the payload type of that SEI message.
	recoveryPointMessage = 6
	// maxRefreshFrames is the longest intra refresh that is waited for.
	maxRefreshFrames = 1024
)

// h264Syntax implements [syntax].
type h264Syntax struct {
	sequence h264.SPS
	// lastReference is the frame number of the latest frame on which others can depend.
	lastReference uint64
}

func (*h264Syntax) kindOf(nal []byte) nalKind {
	if len(nal) < 2 {
		return unneeded
	}
	switch h264.NALUType(nal[0] & h264TypeMask) {
	case h264.NALUTypeSPS:
		return sequenceParameters
	case h264.NALUTypePPS:
		return pictureParameters
	case h264.NALUTypeIDR, h264.NALUTypeNonIDR:
		return slice
	case h264.NALUTypeSEI:
		if _, found := findRecoveryPoint(nal); found {
			return recoveryPoint
		}
	}
	return unneeded
}

func (s *h264Syntax) readSequence(nal []byte) (sequenceInfo, error) {
	var sequence h264.SPS
	if err := sequence.Unmarshal(nal); err != nil {
		return sequenceInfo{}, err
	}
	if sequence.Log2MaxFrameNumMinus4 > maxLog2FrameNumbersMinus4 {
		return sequenceInfo{}, errors.New("its frame numbers are too long")
	}
	s.sequence = sequence

	info := sequenceInfo{
		picture:       newPicture(sequence.Width(), sequence.Height()),
		fps:           sequence.FPS(),
		reorderFrames: reorderFramesOf(&sequence),
	}
	if sequence.VUI != nil {
		info.picture.setColors(sequence.VUI.MatrixCoefficients, sequence.VUI.VideoFullRangeFlag)
	}
	return info, nil
}

func reorderFramesOf(sequence *h264.SPS) int {
	// With this type of order count, frames are shown in the order of decoding.
	const orderOfDecoding = 2

	switch {
	case sequence.PicOrderCntType == orderOfDecoding:
		return 0
	case sequence.VUI != nil && sequence.VUI.BitstreamRestriction != nil:
		return int(sequence.VUI.BitstreamRestriction.MaxNumReorderFrames)
	default:
		return UnknownReorder
	}
}

// readPictureSet needs nothing from the set.
func (*h264Syntax) readPictureSet([]byte) {}

func (s *h264Syntax) readFrame(unit *Unit, firstSlice, recovery []byte) error {
	firstBlock, frameNumber, err := s.readSliceHeader(firstSlice)
	if err != nil {
		return fmt.Errorf("a slice header is unusable: %w", err)
	}
	if firstBlock != 0 {
		return errNoFirstSlice
	}

	isIDR := h264.NALUType(firstSlice[0]&h264TypeMask) == h264.NALUTypeIDR
	unit.IsIDR = isIDR
	unit.IsKey = isIDR
	if !isIDR && recovery != nil {
		unit.RefreshFrames, unit.IsKey = findRecoveryPoint(recovery)
	}

	// A relay that has lost a frame can number its packets anew. Only the frame numbers show that loss, and
	// decoders hide it without a word.
	step := (frameNumber - s.lastReference) % (1 << s.frameNumberBits())
	unit.AfterGap = !isIDR && step > 1 && !s.sequence.GapsInFrameNumValueAllowedFlag
	if firstSlice[0]&h264ReferenceMask != 0 {
		s.lastReference = frameNumber
	}
	return nil
}

func (s *h264Syntax) frameNumberBits() int {
	return int(s.sequence.Log2MaxFrameNumMinus4) + 4
}

// readSliceHeader returns the fields first_mb_in_slice and frame_num.
func (s *h264Syntax) readSliceHeader(nal []byte) (firstBlock uint32, frameNumber uint64, err error) {
	header := h264.EmulationPreventionRemove(nal[1:min(len(nal), sliceHeaderBytes)])
	position := 0

	// The other two fields are the slice's type and the id of its picture parameter set.
	var fields [3]uint32
	for i := range fields {
		fields[i], err = bits.ReadGolombUnsigned(header, &position)
		if err != nil {
			return 0, 0, err
		}
	}
	if s.sequence.SeparateColourPlaneFlag {
		const colourPlaneBits = 2
		position += colourPlaneBits
	}
	frameNumber, err = bits.ReadBits(header, &position, s.frameNumberBits())
	return fields[0], frameNumber, err
}

// findRecoveryPoint looks through the messages of an SEI NAL unit. It returns recovery_frame_cnt.
func findRecoveryPoint(nal []byte) (refreshFrames int, found bool) {
	rest := h264.EmulationPreventionRemove(nal[1:])
	for len(rest) > 0 {
		var messageType, size int
		messageType, rest = cutSEINumber(rest)
		size, rest = cutSEINumber(rest)
		if size > len(rest) {
			return 0, false
		}

		if messageType == recoveryPointMessage {
			position := 0
			frames, err := bits.ReadGolombUnsigned(rest[:size], &position)
			return int(frames), err == nil && frames <= maxRefreshFrames
		}
		rest = rest[size:]
	}
	return 0, false
}

// cutSEINumber reads a message's type or size, which is the sum of the bytes up to the first that is not 255.
func cutSEINumber(data []byte) (number int, rest []byte) {
	for i, b := range data {
		number += int(b)
		if b != 0xff {
			return number, data[i+1:]
		}
	}
	return number, nil
}

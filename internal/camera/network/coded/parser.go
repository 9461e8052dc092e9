package coded

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
)

// nalKind sorts the NAL units of both codecs. The parameter sets are in the order in which a decoder needs them.
type nalKind int

const (
	videoParameters nalKind = iota
	sequenceParameters
	pictureParameters
	slice
	// recoveryPoint is H.264's mark of a key frame that is no IDR picture.
	recoveryPoint
	// unneeded is all that has no effect on the pixels. It is left out, because cameras put malformed private
	// data there, which a decoder would report as an error.
	unneeded
)

// maxParameterSets is how many of each kind are remembered. HEVC allows no more.
const maxParameterSets = 64

// A frame rate outside these bounds is only the unit of the timestamps.
const (
	minStatedFPS = 1
	maxStatedFPS = 240
)

var startCode = []byte{0, 0, 0, 1}

// ErrNoSlice is the damage of a unit that has no pixels at all.
var ErrNoSlice = errors.New("a frame has no slice")

var (
	errNoParameters = errors.New("the stream has not sent its parameter sets")
	errNoFirstSlice = errors.New("the first part of a frame is missing")
)

// sequenceInfo is what a sequence parameter set says. [Unit] describes the fields.
type sequenceInfo struct {
	picture       Picture
	fps           float64
	reorderFrames int
}

// syntax is what differs between H.264 and HEVC.
type syntax interface {
	kindOf(nal []byte) nalKind
	// readSequence takes a new sequence parameter set.
	readSequence(nal []byte) (sequenceInfo, error)
	// readPictureSet takes a new picture parameter set.
	readPictureSet(nal []byte)
	// readFrame sets what a frame's first slice says. recovery is the frame's recovery point, or nil.
	readFrame(unit *Unit, firstSlice, recovery []byte) error
}

// Parser makes units of the NAL units of one H.264 or HEVC stream. It reads only their headers.
type Parser struct {
	syntax syntax
	// sets holds the latest parameter sets by their kind, the oldest first.
	sets [slice][][]byte

	// These describe the latest sequence parameter set.
	sequence    sequenceInfo
	sequenceErr error
}

// NewParser returns a parser for H264 or HEVC. It takes the parameter sets that the stream's description has.
// Those may be empty, and sets in the stream replace them.
func NewParser(codec Codec, parameterSets ...[]byte) *Parser {
	p := &Parser{syntax: &h264Syntax{}, sequenceErr: errNoParameters}
	if codec == HEVC {
		p.syntax = &hevcSyntax{}
	}
	p.remember(p.sort(parameterSets))
	return p
}

// IsSlice reports whether a NAL unit holds a part of a frame's pixels.
func (p *Parser) IsSlice(nal []byte) bool {
	return p.syntax.kindOf(nal) == slice
}

// Parse returns the unit of one frame's NAL units. The caller sets its times.
func (p *Parser) Parse(nals [][]byte) *Unit {
	byKind := p.sort(nals)
	p.remember(byKind)

	unit := &Unit{
		Picture:       p.sequence.picture,
		FPS:           p.sequence.fps,
		ReorderFrames: p.sequence.reorderFrames,
	}
	unit.Damage = p.readFrame(unit, byKind)
	if unit.Damage != nil {
		return unit
	}

	if unit.IsKey {
		copy(byKind[:], p.sets[:])
	}
	// The empty first item puts a start code at the beginning.
	ordered := slices.Concat([][]byte{nil},
		byKind[videoParameters], byKind[sequenceParameters], byKind[pictureParameters],
		byKind[recoveryPoint], byKind[slice])
	unit.Data = bytes.Join(ordered, startCode)
	return unit
}

// ParseBytes is [Parser.Parse] for NAL units that each follow a start code.
func (p *Parser) ParseBytes(frame []byte) *Unit {
	nals := bytes.Split(frame, startCode[1:])
	for i, nal := range nals {
		// No NAL unit ends in a zero, so those belong to the next start code.
		nals[i] = bytes.TrimRight(nal, "\x00")
	}
	return p.Parse(nals)
}

// sortedNALs holds NAL units by their kind.
type sortedNALs [unneeded + 1][][]byte

func (p *Parser) sort(nals [][]byte) sortedNALs {
	var byKind sortedNALs
	for _, nal := range nals {
		kind := p.syntax.kindOf(nal)
		byKind[kind] = append(byKind[kind], nal)
	}
	return byKind
}

// remember keeps the parameter sets among the NAL units.
func (p *Parser) remember(byKind sortedNALs) {
	sequences := byKind[sequenceParameters]
	for kind := range slice {
		if len(sequences) > 0 && len(byKind[kind]) > 0 {
			// The old sets may not fit the new sequence.
			p.sets[kind] = nil
		}
		for _, nal := range byKind[kind] {
			others := slices.DeleteFunc(p.sets[kind], func(old []byte) bool { return bytes.Equal(old, nal) })
			others = others[max(len(others)-maxParameterSets+1, 0):]
			p.sets[kind] = append(others, nal)
		}
	}
	if len(sequences) > 0 {
		p.sequenceErr = p.readSequence(sequences[len(sequences)-1])
	}
	for _, nal := range byKind[pictureParameters] {
		p.syntax.readPictureSet(nal)
	}
}

func (p *Parser) readSequence(nal []byte) error {
	sequence, err := p.syntax.readSequence(nal)
	if err == nil {
		err = pixfmt.CheckSize(sequence.picture.Width, sequence.picture.Height)
	}
	if err != nil {
		return fmt.Errorf("the stream's sequence parameter set is unusable: %w", err)
	}

	if sequence.fps < minStatedFPS || sequence.fps > maxStatedFPS || math.IsNaN(sequence.fps) {
		sequence.fps = 0
	}
	sequence.reorderFrames = min(sequence.reorderFrames, MaxReorderFrames)
	p.sequence = sequence
	return nil
}

func (p *Parser) readFrame(unit *Unit, byKind sortedNALs) error {
	switch {
	case p.sequenceErr != nil:
		return p.sequenceErr
	case len(p.sets[pictureParameters]) == 0:
		return errNoParameters
	case len(byKind[slice]) == 0:
		return ErrNoSlice
	}

	var recovery []byte
	if len(byKind[recoveryPoint]) > 0 {
		recovery = byKind[recoveryPoint][0]
	}
	return p.syntax.readFrame(unit, byKind[slice][0], recovery)
}

// newPicture returns a picture in the colours that a stream has unless it states others.
func newPicture(width, height int) Picture {
	return Picture{
		Width:  width,
		Height: height,
		Matrix: pixfmt.BT601,
		Range:  pixfmt.Limited,
	}
}

// matrices maps the values of matrix_coefficients, which ITU-T H.273 defines for both codecs.
var matrices = map[uint8]pixfmt.Matrix{
	1:  pixfmt.BT709,
	7:  pixfmt.SMPTE240M,
	9:  pixfmt.BT2020,
	10: pixfmt.BT2020,
}

// setColors applies what a sequence parameter set says of the colours.
func (p *Picture) setColors(matrixCoefficients uint8, fullRange bool) {
	if matrix, known := matrices[matrixCoefficients]; known {
		p.Matrix = matrix
	}
	if fullRange {
		p.Range = pixfmt.Full
	}
}

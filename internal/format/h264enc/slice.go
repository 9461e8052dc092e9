package h264enc

// slice writes the macroblocks of one frame, by sections 7.3.4 and 7.3.5.
type slice struct {
	bits        *bitWriter
	macroblocks []Macroblock
	columns     int

	// current is the macroblock that is being written. Its neighbours are nil outside the picture.
	current    *Macroblock
	left       *Macroblock
	above      *Macroblock
	aboveLeft  *Macroblock
	aboveRight *Macroblock
}

func (s *slice) moveTo(index int) {
	column := index % s.columns
	row := index / s.columns
	s.current = &s.macroblocks[index]
	s.left = s.at(column-1, row)
	s.above = s.at(column, row-1)
	s.aboveLeft = s.at(column-1, row-1)
	s.aboveRight = s.at(column+1, row-1)
}

func (s *slice) at(column, row int) *Macroblock {
	if column < 0 || column >= s.columns || row < 0 {
		return nil
	}
	return &s.macroblocks[row*s.columns+column]
}

// intraMode is a way to predict a macroblock of a key frame. The standard numbers it differently for luma and chroma.
type intraMode struct {
	luma   int
	chroma int
}

var (
	fromAbove = intraMode{luma: 0, chroma: 2}
	fromLeft  = intraMode{luma: 1, chroma: 1}
	fromGrey  = intraMode{luma: 2, chroma: 0}
)

func (s *slice) intraMode() intraMode {
	switch {
	case s.left != nil:
		return fromLeft
	case s.above != nil:
		return fromAbove
	}
	return fromGrey
}

func (s *slice) writeKeyMacroblocks() {
	for index := range s.macroblocks {
		s.moveTo(index)
		mode := s.intraMode()
		coded := patternOf(s.current)

		// Table 7-11 packs these three into mb_type. It can only say that all luma blocks are written, or none.
		macroblockType := 1 + mode.luma + 4*coded.chroma
		if coded.luma != 0 {
			coded.luma = allSquares
			macroblockType += 12
		}
		s.bits.unsigned(macroblockType)
		s.bits.unsigned(mode.chroma)
		s.bits.signed(0) // mb_qp_delta

		s.writeLumaDC()
		s.writeLuma(coded, withoutDC)
		s.writeChroma(coded)
	}
}

func (s *slice) writePredictedMacroblocks() {
	const oneMotionForAll = 0

	skipped := 0
	for index := range s.macroblocks {
		s.moveTo(index)
		coded := patternOf(s.current)
		if coded.isEmpty() && s.current.Motion == s.skipMotion() {
			skipped++
			continue
		}
		s.bits.unsigned(skipped)
		skipped = 0

		s.bits.unsigned(oneMotionForAll)
		for axis, expected := range s.expectedMotion() {
			s.bits.signed(int(s.current.Motion[axis] - expected))
		}
		s.bits.unsigned(patternNumbers[coded.chroma][coded.luma])
		if coded.isEmpty() {
			continue
		}

		s.bits.signed(0) // mb_qp_delta
		s.writeLuma(coded, withDC)
		s.writeChroma(coded)
	}

	if skipped > 0 {
		s.bits.unsigned(skipped)
	}
}

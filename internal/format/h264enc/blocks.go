package h264enc

// pattern says which parts of a macroblock have levels. It is the standard's coded_block_pattern.
type pattern struct {
	// luma has a bit for each square of four blocks.
	luma int
	// chroma is noChroma, chromaDC or allChroma.
	chroma int
}

const allSquares = 0b1111

const (
	noChroma = iota
	chromaDC
	allChroma
)

// These are the index of the first level that a block writes.
const (
	withDC    = 0
	withoutDC = 1
)

func patternOf(m *Macroblock) pattern {
	var p pattern
	if m.ChromaDC != [chromaPlanes][squareBlocks]int16{} {
		p.chroma = chromaDC
	}
	if m.Counts == [blockCount]uint8{} {
		return p
	}

	for block, count := range m.Counts {
		switch {
		case count == 0:
		case block < lumaBlocks:
			p.luma |= 1 << (block / squareBlocks)
		default:
			p.chroma = allChroma
		}
	}
	return p
}

func (p pattern) isEmpty() bool {
	return p == pattern{}
}

func (s *slice) writeLumaDC() {
	writeLevels(s.bits, s.current.LumaDC[:], s.tokensFor(0), zeroCounts)
}

func (s *slice) writeLuma(coded pattern, first int) {
	for block := range lumaBlocks {
		if coded.luma&(1<<(block/squareBlocks)) != 0 {
			s.writeBlock(block, first)
		}
	}
}

func (s *slice) writeChroma(coded pattern) {
	if coded.chroma >= chromaDC {
		for plane := range chromaPlanes {
			writeLevels(s.bits, s.current.ChromaDC[plane][:], chromaDCTokens, chromaDCZeroCounts)
		}
	}
	if coded.chroma == allChroma {
		for block := lumaBlocks; block < blockCount; block++ {
			s.writeBlock(block, withoutDC)
		}
	}
}

func (s *slice) writeBlock(block, first int) {
	tokens := s.tokensFor(block)
	if s.current.Counts[block] == 0 {
		s.bits.code(tokens[0][0])
		return
	}
	writeLevels(s.bits, s.current.Blocks[block][first:], tokens, zeroCounts)
}

// neighbour names the block beside or above another one. It can be in the macroblock on that side.
type neighbour struct {
	block     int
	isOutside bool
}

var leftNeighbours, upperNeighbours = findNeighbours()

func findNeighbours() (left, upper [blockCount]neighbour) {
	planes := [][][]int{
		{{0, 1, 4, 5}, {2, 3, 6, 7}, {8, 9, 12, 13}, {10, 11, 14, 15}},
		{{16, 17}, {18, 19}},
		{{20, 21}, {22, 23}},
	}
	for _, rows := range planes {
		side := len(rows)
		for y, row := range rows {
			for x, block := range row {
				left[block] = neighbour{block: row[(x+side-1)%side], isOutside: x == 0}
				upper[block] = neighbour{block: rows[(y+side-1)%side][x], isOutside: y == 0}
			}
		}
	}
	return left, upper
}

// tokensFor chooses a block's table by the number of levels that its neighbours have, by section 9.2.1.
func (s *slice) tokensFor(block int) [][]code {
	left, hasLeft := s.countOf(leftNeighbours[block], s.left)
	upper, hasUpper := s.countOf(upperNeighbours[block], s.above)
	expected := left + upper
	if hasLeft && hasUpper {
		expected = (expected + 1) / 2
	}

	switch {
	case expected < 2:
		return tokensBelow2
	case expected < 4:
		return tokensBelow4
	case expected < 8:
		return tokensBelow8
	}
	return tokensFrom8
}

// countOf returns a neighbouring block's number of levels. outer is the macroblock on that side, or nil.
func (s *slice) countOf(n neighbour, outer *Macroblock) (count int, exists bool) {
	switch {
	case !n.isOutside:
		return int(s.current.Counts[n.block]), true
	case outer != nil:
		return int(outer.Counts[n.block]), true
	}
	return 0, false
}

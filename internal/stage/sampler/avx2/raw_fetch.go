package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The files raw_*.go generate the functions of package develop. Its vector.go explains them.

const (
	// rawGroupSize is the number of 16-bit lanes in a vector.
	rawGroupSize = 16
	// windowRowBytes is the size of one row of all the windows of a run.
	windowRowBytes = 2 * arrayBytes
)

// These are the offsets of the fields of the type locations.
const (
	rawOffsetsField  = 0
	rawShufflesField = arrayBytes
	rawInnerField    = 2 * arrayBytes
)

func locateRaw() {
	beginFunction("locate", "func(dst, at, from *byte, count int)")
	dst := pointer("dst")
	at := pointer("at")
	geometry := pointer("from")
	innerBits := GP64()
	LEAQ(dst.Offset(rawInnerField), innerBits)

	lastX := broadcastField(geometry, 0)
	lastY := broadcastField(geometry, 1)
	groupShift := broadcastField(geometry, 2)
	groupBytes := broadcastField(geometry, 3)
	stride := broadcastField(geometry, 4)
	one := load(constant("ones", 1))
	three := load(constant("threes", 3))

	eachGroup(func(i Register) {
		Comment("As an unsigned number, a negative pixel is too large as well.")
		wantedX := op(VPSUBD, one, op(VPSRAD, U8(8), load(at.Idx(i, 4))))
		wantedY := op(VPSUBD, one, op(VPSRAD, U8(8), load(at.Offset(arrayBytes).Idx(i, 4))))
		x := op(VPMINUD, lastX, wantedX)
		y := op(VPMINUD, lastY, wantedY)

		isInner := op3(VPAND, op(VPCMPEQD, x, wantedX), op(VPCMPEQD, y, wantedY))
		bits := GP32()
		VMOVMSKPS(isInner, bits)
		MOVB(bits.As8(), Mem{Base: innerBits})
		INCQ(innerBits)

		column := op(VPMADDWD, groupBytes, op(VPSRLVD, groupShift, x))
		offset := op(VPADDD, column, op(VPMULLD, stride, y))
		VMOVDQU(offset, dst.Offset(rawOffsetsField).Idx(i, 4))

		phase := op3(VPAND, three, x)
		shuffleIndex := op(VPADDD, op(VPADDD, phase, phase), op3(VPAND, one, y))
		VMOVDQU(op(VPSLLD, U8(4), shuffleIndex), dst.Offset(rawShufflesField).Idx(i, 4))
	})
	endFunction()
}

// toLevels converts a vector of stored values. multipliers has those of the values' shuffles.
type toLevels func(words, multipliers VecVirtual) VecVirtual

func fetchSamples() {
	beginFunction("fetchSamples", "func(dst, data, l, s *byte, stride, count int, rule *byte)")
	rule := pointer("rule")
	mask := broadcastShort(rule, 0)
	lowest := broadcastShort(rule, 1)
	limit := broadcastShort(rule, 2)
	multiplier := broadcastShort(rule, 3)

	fetchWindows(false, func(words, _ VecVirtual) VecVirtual {
		inRange := op(VPMINUW, limit, op(VPSUBUSW, lowest, op3(VPAND, mask, words)))
		return op(VPSRLW, U8(1), op(VPMULLW, multiplier, inRange))
	})
	endFunction()
}

func fetchLowSamples() {
	beginFunction("fetchLowSamples", "func(dst, data, l, s *byte, stride, count int, rule *byte)")
	rule := pointer("rule")
	mask := broadcastShort(rule, 0)
	halfMultiplier := op(VPSRLW, U8(1), broadcastShort(rule, 3))

	fetchWindows(false, func(words, _ VecVirtual) VecVirtual {
		return op(VPMULLW, halfMultiplier, op3(VPAND, mask, words))
	})
	endFunction()
}

func fetchPacked() {
	beginFunction("fetchPacked", "func(dst, data, l, s *byte, stride, count int)")
	highMask := load(shortConstant("highByte", 0xFF00))
	lowMask := load(shortConstant("topOfLowByte", 0x00C0))

	fetchWindows(true, func(words, multipliers VecVirtual) VecVirtual {
		highBits := op3(VPAND, highMask, words)
		lowBits := op3(VPAND, lowMask, op(VPMULLW, multipliers, words))
		return op(VPSRLW, U8(1), op3(VPOR, highBits, lowBits))
	})
	endFunction()
}

// fetchWindows emits the loop of a fetch. It writes four vectors for each row of a group. The low half
// of vector i has the levels of the positions 2*i and 2*i+1 in turn, and the high half those of the
// positions that are 8 further on.
func fetchWindows(needsMultipliers bool, convert toLevels) {
	dst := pointer("dst")
	locations := pointer("l")
	shuffles := pointer("s")
	rows := rowPointers(4 + 1) // the last is the one to prefetch

	eachGroupOf(rawGroupSize, func(i Register) {
		// offsetsOf loads a field of two positions that share a vector.
		offsetsOf := func(field, position int) (offsets [2]Register) {
			for half := range offsets {
				offset := GP64()
				MOVL(locations.Offset(field+4*(position+8*half)).Idx(i, 4), offset.As32())
				offsets[half] = offset
			}
			return offsets
		}

		for vector := range 4 {
			evenShuffle := loadHalves(shuffles, offsetsOf(rawShufflesField, 2*vector))
			oddShuffle := loadHalves(shuffles, offsetsOf(rawShufflesField, 2*vector+1))
			var multipliers VecVirtual
			if needsMultipliers {
				multipliers = op(VPUNPCKHWD, oddShuffle, evenShuffle)
			}

			evenOffsets := offsetsOf(rawOffsetsField, 2*vector)
			oddOffsets := offsetsOf(rawOffsetsField, 2*vector+1)
			if vector == 0 {
				PREFETCHT0(rows[4].Idx(evenOffsets[0], 1))
			}
			for row := range 4 {
				even := op(VPSHUFB, evenShuffle, loadHalves(rows[row], evenOffsets))
				odd := op(VPSHUFB, oddShuffle, loadHalves(rows[row], oddOffsets))
				levels := convert(op(VPUNPCKLWD, odd, even), multipliers)
				VMOVDQU(levels, dst.Offset(row*windowRowBytes+32*vector).Idx(i, 8))
			}
		}
	})
}

// rowPointers returns the frame's first rows, given the parameters data and stride.
func rowPointers(count int) []Mem {
	rows := []Mem{pointer("data")}
	stride := Load(Param("stride"), GP64())
	for row := range count - 1 {
		next := GP64()
		LEAQ(rows[row].Idx(stride, 1), next)
		rows = append(rows, Mem{Base: next})
	}
	return rows
}

// broadcastShort loads field i of a struct of 16-bit numbers into all lanes.
func broadcastShort(structure Mem, i int) VecVirtual {
	return op(VPBROADCASTW, structure.Offset(2*i))
}

// shortConstant returns a vector in read-only memory that has the value in all its 16-bit lanes.
func shortConstant(name string, value int) Mem {
	lane := uint32(uint16(value))
	return constant(name, lane<<16|lane)
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A group has four patches. One vector holds a row of the patches 0 and 1, and another that of 2 and 3.
// Where a vector has a 16-bit lane for each position, the patches are in the order 0, 2, 1, 3.

// These are the offsets of the fields of the type patchGroup.
const (
	patchOriginsField = 0
	patchOffsetsField = 32
	patchXField       = 64
	patchYField       = 96
)

func locateRawPatches() {
	beginFunction("locatePatches", "func(dst, at, from *byte, count int) (missed uint32)")
	dst := pointer("dst")
	at := pointer("at")
	geometry := pointer("from")

	lastCorner := loadTwice(geometry)
	steps := loadTwice(geometry.Offset(16))
	missed := GP32()
	groupBit := GP32()
	XORL(missed, missed)
	MOVL(U32(1), groupBit)

	eachGroupOf(rawGroupSize, func(i Register) {
		var coordinates [2][2]VecVirtual // by axis, and by pair of patches
		var ends [2]VecVirtual
		for axis := range coordinates {
			for pair := range 2 {
				coordinates[axis][pair] = load(at.Offset(axis*arrayBytes+32*pair).Idx(i, 4))
			}
			ends[axis] = op(VSHUFPS, U8(0b11_00_11_00), coordinates[axis][1], coordinates[axis][0])
		}

		Comment("The corner comes from the first and the last position. Each half has two x, and then two y.")
		first := op(VSHUFPS, U8(0b10_00_10_00), ends[1], ends[0])
		last := op(VSHUFPS, U8(0b11_01_11_01), ends[1], ends[0])
		pixel := op(VPSRAD, U8(8), op(VPMINSD, first, last))
		corner := op(VPMINUD, lastCorner, op(VPSUBD, constant("ones", 1), pixel))
		origin := op(VPSLLD, U8(8), op(VPADDD, constant("ones", 1), corner))
		VMOVDQU(origin, dst.Offset(patchOriginsField).Idx(i, 8))

		offsets := op(VPMULLD, steps, corner)
		offsets = op(VPADDD, offsets, op(VPSHUFD, U8(0b01_00_11_10), offsets))
		VMOVDQU(offsets, dst.Offset(patchOffsetsField).Idx(i, 8))

		var within [2]VecVirtual
		for axis := range within {
			var distances [2]VecVirtual
			for pair := range distances {
				ownOrigin := op(VPSHUFD, U8(0b01_01_01_01*(2*axis+pair)), origin)
				distances[pair] = op(VPSUBD, ownOrigin, coordinates[axis][pair])
			}
			within[axis] = op(VPACKSSDW, distances[1], distances[0])
			VMOVDQU(within[axis], dst.Offset(patchXField+32*axis).Idx(i, 8))
		}

		excessX := op(VPSUBUSW, shortConstant("belowFivePixels", 5*256-1), within[0])
		excessY := op(VPSUBUSW, shortConstant("shortBelowTwoPixels", 2*256-1), within[1])
		noteMissedGroup(op3(VPOR, excessX, excessY), missed, groupBit)
	})
	Store(missed, ReturnIndex(0))
	endFunction()
}

// mixPatches emits a function for samples of one or two bytes.
func mixPatches(name string, sampleBytes int) {
	beginFunction(name, "func(dst, data, p, m, rule *byte, stride, count int)")
	dst := pointer("dst")
	groups := pointer("p")
	mosaic := storeMosaic(pointer("m"))
	toLevels := loadLevelRule(pointer("rule"), sampleBytes)
	rows := rowPointers(5 + 1) // the last is the one to prefetch

	eachGroupOf(rawGroupSize, func(i Register) {
		group := groups.Idx(i, 8)
		origins := load(group.Offset(patchOriginsField))
		originX := op(VPSHUFB, constant("xOfPatch", 0x01000100, 0x01000100, 0x05040504, 0x05040504), origins)
		originY := op(VPSHUFB, constant("yOfPatch", 0x09080908, 0x09080908, 0x0d0c0d0c, 0x0d0c0d0c), origins)
		oddRow := op3(VPAND, wholePixels(), originY)

		x := load(group.Offset(patchXField))
		withinTwoPixels := op3(VPAND, shortConstant("shortBelowTwoPixels", 511), op3(VPXOR, originX, x))
		turned := mosaic.turn(withinTwoPixels, oddRow)
		belowMiddle := op(VPSUBW, wholePixels(), load(group.Offset(patchYField)))
		y := op(VPSUBW, op(VPABSW, belowMiddle), load(wholePixels()))
		position := storePosition(turned, y, oddRow)

		shuffles := columnShuffles(x, turned)
		offsets := loadPatchOffsets(group)
		PREFETCHT0(rows[5].Idx(offsets[0][0], 1))
		patches := newWindow(func(row int) (columns columnPairs) {
			for pair := range offsets {
				levels := toLevels(loadHalves(rows[row], offsets[pair]))
				for side := range columns {
					columns[side][pair] = op(VPSHUFB, shuffles[side][pair], levels)
				}
			}
			return columns
		})

		isUpper := op(VPSRAW, U8(15), belowMiddle)
		for colour, level := range mosaic.colours(windowInPatch(patches, isUpper), position) {
			inOrder := op(VPERMQ, U8(0b11_01_10_00), level)
			VMOVDQU(inOrder, dst.Offset(colour*lightBytes).Idx(i, 2))
		}
	})
	endFunction()
}

// loadLevelRule returns a function that converts the first eight samples in each half of a vector.
func loadLevelRule(rule Mem, sampleBytes int) (toLevels func(VecVirtual) VecVirtual) {
	halfMultiplier := op(VPSRLW, U8(1), broadcastShort(rule, 3))
	if sampleBytes == 1 {
		return func(bytes VecVirtual) VecVirtual {
			return op(VPMULLW, halfMultiplier, op(VPUNPCKLBW, zeroes(), bytes))
		}
	}

	mask := onStack(broadcastShort(rule, 0))
	return func(words VecVirtual) VecVirtual {
		return op(VPMULLW, halfMultiplier, op3(VPAND, mask, words))
	}
}

// loadPatchOffsets returns the offsets by pair of patches, and then by half of the vector.
func loadPatchOffsets(group Mem) (offsets [2][2]Register) {
	for pair := range offsets {
		for half := range offsets[pair] {
			offset := GP64()
			MOVL(group.Offset(patchOffsetsField+4*pair+16*half), offset.As32())
			offsets[pair][half] = offset
		}
	}
	return offsets
}

// columnShuffles returns the shuffles that pick each position's columns out of a row of its patch.
func columnShuffles(x, turned VecVirtual) (shuffles columnPairs) {
	// Column c has the bytes 2*c and 2*c+1. Flipping two bits turns c into 3-c, for a reversed window.
	firstColumn := op(VPMULLW, shortConstant("bytesOfColumn", 0x0202), op(VPSRLW, U8(8), x))
	flip := op(VPMULLW, shortConstant("bytesOfThree", 0x0606), op(VPSRLW, U8(8), turned))
	sides := [2]Mem{
		constant("leftColumns", 0x01000100, 0x01000100, 0x03020302, 0x03020302),
		constant("rightColumns", 0x05040504, 0x05040504, 0x07060706, 0x07060706),
	}

	for pair, unpack := range []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ} {
		ownFirstColumn := op(unpack, firstColumn, firstColumn)
		ownFlip := op(unpack, flip, flip)
		for side, columns := range sides {
			shuffles[side][pair] = op(VPADDW, ownFirstColumn, op3(VPXOR, columns, ownFlip))
		}
	}
	return shuffles
}

// windowInPatch takes the rows 0 to 3 of a patch for a position in its upper half, and else 4 to 1.
func windowInPatch(patches window, isUpper VecVirtual) window {
	return func(row, column int) VecVirtual {
		if row == 2 {
			return patches(row, column)
		}
		chosen := YMM()
		VPBLENDVB(isUpper, patches(row, column), patches(4-row, column), chosen)
		return chosen
	}
}

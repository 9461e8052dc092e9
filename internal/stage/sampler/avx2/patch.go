package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// In this file, each half of a vector holds one patch.

// These are the offsets of the fields of the type patchScratch.
const (
	cornersField = 0
	withinField  = arrayBytes
	offsetsField = 2 * arrayBytes
)

func locatePatches() {
	beginFunction("locatePatches", "func(dst, at, b *byte, count int) (missed uint32)")
	dst := pointer("dst")
	at := pointer("at")
	limits := pointer("b")

	cornerMask := loadTwice(limits)
	maxCorner := loadTwice(limits.Offset(16))
	maxWithin := loadTwice(limits.Offset(32))
	zero := zeroes()
	missed := GP32()
	groupBit := GP32()
	XORL(missed, missed)
	MOVL(U32(1), groupBit)

	eachGroup(func(i Register) {
		x := load(at.Idx(i, 4))
		y := load(at.Offset(arrayBytes).Idx(i, 4))

		Comment("The corner comes from the first and the last point.")
		ends := op(VSHUFPS, U8(0b11_00_11_00), y, x)
		firstPoint := op(VPSHUFD, U8(0b10_10_10_00), ends)
		lastPoint := op(VPSHUFD, U8(0b11_11_11_01), ends)
		rounded := op3(VPAND, cornerMask, op(VPMINSD, firstPoint, lastPoint))
		corner := op(VPMINSD, maxCorner, op(VPMAXSD, zero, rounded))
		rows := op(VPADDD, constant("rowsOfPatch", 0, 0, 256, 512), corner)
		VMOVDQU(rows, dst.Offset(cornersField).Idx(i, 4))

		withinY := op(VPSUBD, op(VPSHUFD, U8(0b01_01_01_01), corner), y)
		withinX := op(VPSUBD, op(VPSHUFD, U8(0), corner), x)
		within := op(VPACKSSDW, withinY, withinX)
		VMOVDQU(within, dst.Offset(withinField).Idx(i, 4))

		noteMissedGroup(op(VPSUBUSW, maxWithin, within), missed, groupBit)
	})
	Store(missed, ReturnIndex(0))
	endFunction()
}

// noteMissedGroup sets the group's bit, without a branch, if any point lies outside its patch by some
// excess. It then moves groupBit on to the next group.
func noteMissedGroup(excess VecVirtual, missed, groupBit GPVirtual) {
	withGroupBit := GP32()
	LEAL(Mem{Base: missed.As64()}.Idx(groupBit.As64(), 1), withGroupBit)
	VPTEST(excess, excess)
	CMOVLNE(withGroupBit, missed)
	ADDL(groupBit, groupBit)
}

func addressPatches() {
	beginFunction("addressPatches", "func(dst, corners, from *byte, count int)")
	dst := pointer("dst")
	corners := pointer("corners")
	geometry := loadTwice(pointer("from"))

	// The first lane gets the shift and the step for x, and the other three those for y.
	shifts := op(VPADDD, constant("fractionBits", 8), op(VPSHUFD, U8(0b01_01_01_00), geometry))
	steps := op(VPSHUFD, U8(0b11_11_11_10), geometry)

	eachGroup(func(i Register) {
		pixels := op(VPSRLVD, shifts, load(corners.Idx(i, 4)))
		offsets := op(VPMULLD, steps, pixels)
		column := op(VPSHUFD, U8(0), offsets)
		VMOVDQU(op(VPADDD, column, offsets), dst.Idx(i, 4))
	})
	endFunction()
}

// blendPatches reads each channel from the plane with the same index, or else from the last plane.
func blendPatches(name string, planes int, loadRow rowLoader) {
	beginFunction(name, "func(dst, data, r, c, m *byte, stride, count int)")
	dst := pointer("dst")
	planePointers := pointer("data")
	scratch := pointer("r")
	columns := pointer("c")
	stride := Load(Param("stride"), GP64())

	data := make([]Mem, planes)
	for i := range data {
		data[i].Base = GP64()
		MOVQ(planePointers.Offset(8*i), data[i].Base)
	}

	conversion := pointer("m")
	channels := AllocLocal(2 * arrayBytes)
	biases := storeBiases(conversion, func(bias VecVirtual) VecVirtual {
		return op(VPADDD, blendRounding(), op(VPSLLD, U8(16), bias))
	})

	eachGroup(func(i Register) {
		w := newPatchWeights(load(scratch.Offset(withinField).Idx(i, 4)))
		var rows [3]VecVirtual
		var sums [3]VecVirtual
		for c := range sums {
			if c < planes {
				offsets := scratch.Offset(offsetsField+min(c, 1)*arrayBytes).Idx(i, 4)
				rows = loadPatches(data[c], offsets, stride, loadRow)
			}

			// Each point takes two values from the middle row, and two from the first or the third.
			shuffle := op(VPSHUFB, w.pixels, loadTwice(columns.Offset(16*c)))
			values := YMM()
			VBLENDVPS(w.usesFirstRow, op(VPSHUFB, shuffle, rows[0]), op(VPSHUFB, shuffle, rows[2]), values)
			VPBLENDW(U8(0xAA), op(VPSHUFB, shuffle, rows[1]), values, values)

			blendedRows := op(VPMADDUBSW, values, w.across)
			sums[c] = op(VPADDD, biases[c], op(VPMADDWD, w.down, blendedRows))
		}
		storeChannels(channels.Idx(i, 8), sums)
	})
	convert(dst, channels, conversion, 3)
	endFunction()
}

// patchWeights says how to blend each point within its patch.
type patchWeights struct {
	pixels       VecVirtual // the left and the right pixel, as bytes and twice over
	across       VecVirtual // the weights of those pixels, in the same form
	down         VecVirtual // the weights of the outer row and of the middle row
	usesFirstRow VecVirtual // negative if the outer row is the first, and not the third
}

func newPatchWeights(within VecVirtual) patchWeights {
	var w patchWeights
	x := op(VPUNPCKLWD, within, within)
	y := op(VPUNPCKHWD, within, within)

	Comment("A weight of 256 does not fit a byte, so a point on a pixel takes it twice, with 255 and 1.")
	highBytesTwice := constant("highBytesTwice", 0x03010301, 0x07050705, 0x0b090b09, 0x0f0d0f0d)
	w.pixels = op(VPSHUFB, highBytesTwice, op(VPADDW, constant("roundUp", 255<<16), x))
	rightWeight := op(VPMAXUB, constant("byteOnes", 0x01010101), op(VPSHUFB, lowBytesTwice(), x))
	w.across = op3(VPSIGNB, constant("leftAndRight", 0x01ff01ff), rightWeight)

	w.usesFirstRow = op(VPSUBW, wholePixels(), y)
	fromMiddleRow := op(VPABSW, w.usesFirstRow)
	w.down = op(VPABSW, op(VPSUBW, secondPixel(), fromMiddleRow))
	return w
}

// rowLoader loads one row of two patches.
type rowLoader func(data Mem, offsets [2]Register) VecVirtual

// loadPaddedHalves is loadHalves for five pixels of four bytes, of which it keeps the first three.
func loadPaddedHalves(data Mem, offsets [2]Register) VecVirtual {
	withoutPadding := constant("withoutPadding", 0x04020100, 0x09080605, 0x0e0d0c0a, 0)
	firstFour := op(VPSHUFB, withoutPadding, loadHalves(data, offsets))
	lastFour := loadHalves(data.Offset(4), offsets)
	VPBLENDD(U8(0b1000_1000), lastFour, firstFour, firstFour)
	return firstFour
}

// loadPatches returns the rows of two patches, minus 128. It also prefetches the row below them.
func loadPatches(data, offsets Mem, stride Register, loadRow rowLoader) (rows [3]VecVirtual) {
	first := GP64()
	second := GP64()
	for i := range rows {
		MOVL(offsets.Offset(4+4*i), first.As32())
		MOVL(offsets.Offset(20+4*i), second.As32())
		rows[i] = op3(VPXOR, signBits(), loadRow(data, [2]Register{first, second}))
	}
	ADDQ(stride, second)
	PREFETCHT0(data.Idx(second, 1))
	return rows
}

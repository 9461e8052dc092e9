package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These are the indices of the 16-bit fields of the type mixing. A factor has three fields.
const (
	greenFirstField = 0
	blueFirstField  = 1
	blackField      = 2
	scaleField      = 3
	gainsField      = 6
)

// lightBytes is the size of one colour's light in a run.
const lightBytes = arrayBytes / 2

func mixBayer() {
	beginFunction("mixBayer", "func(dst, w, at, m *byte, count int)")
	dst := pointer("dst")
	windows := pointer("w")
	at := pointer("at")
	mixing := pointer("m")
	greenFirst := storeShort(mixing, greenFirstField)
	blueFirst := storeShort(mixing, blueFirstField)

	eachGroupOf(rawGroupSize, func(i Register) {
		x := loadWithinTwoPixels(at.Idx(i, 4))
		y := loadWithinTwoPixels(at.Offset(arrayBytes).Idx(i, 4))

		Comment("A reversed window's position comes to lie in the second pixel, and is reflected from there.")
		oddRow := op3(VPAND, wholePixels(), y)
		x = op3(VPXOR, greenFirst, op3(VPXOR, oddRow, x))
		x = op(VPMINUW, x, op(VPSUBW, x, load(shortConstant("twoPixels", 512))))
		y = op3(VPXOR, oddRow, y)
		first, green, second := demosaic(windows.Idx(i, 8), weightOf(x), weightOf(y))

		firstIsBlue := op(VPCMPEQW, wholePixels(), op3(VPXOR, blueFirst, oddRow))
		swap := op3(VPAND, firstIsBlue, op3(VPXOR, first, second))
		VMOVDQU(op3(VPXOR, swap, first), dst.Idx(i, 2))
		VMOVDQU(green, dst.Offset(lightBytes).Idx(i, 2))
		VMOVDQU(op3(VPXOR, swap, second), dst.Offset(2*lightBytes).Idx(i, 2))
	})

	for colour := range 3 {
		toBalancedLight(dst.Offset(colour*lightBytes), mixing, colour)
	}
	endFunction()
}

func mixGrey() {
	beginFunction("mixGrey", "func(dst, w, at, m *byte, count int)")
	dst := pointer("dst")
	windows := pointer("w")
	at := pointer("at")

	eachGroupOf(rawGroupSize, func(i Register) {
		fraction := shortConstant("lowByte", 255)
		x := op3(VPAND, fraction, loadWithinTwoPixels(at.Idx(i, 4)))
		y := op3(VPAND, fraction, loadWithinTwoPixels(at.Offset(arrayBytes).Idx(i, 4)))
		across := twice(weightOf(x))

		upper := loadWindowRow(windows.Idx(i, 8), 1)
		top := blendLevels(upper(1), upper(2), across)
		lower := loadWindowRow(windows.Idx(i, 8), 2)
		bottom := blendLevels(lower(1), lower(2), across)
		VMOVDQU(blendLevels(top, bottom, twice(weightOf(y))), dst.Idx(i, 2))
	})

	toBalancedLight(dst, pointer("m"), 0)
	endFunction()
}

// storeShort is broadcastShort for a vector on the stack.
func storeShort(structure Mem, i int) Mem {
	local := AllocLocal(32)
	VMOVDQU(broadcastShort(structure, i), local)
	return local
}

// loadWithinTwoPixels returns a group's coordinates modulo two pixels, in 16-bit lanes.
func loadWithinTwoPixels(coordinates Mem) VecVirtual {
	mask := constant("belowTwoPixels", 511)
	low := op3(VPAND, mask, load(coordinates))
	high := op3(VPAND, mask, load(coordinates.Offset(32)))
	return op(VPERMQ, U8(0b11_01_10_00), op(VPACKUSDW, high, low))
}

// weightOf converts a weight out of 512 to the form that blendLevels takes: negated, and out of
// 32768. A positive weight of 32768 would not fit.
func weightOf(weight VecVirtual) VecVirtual {
	return op(VPMULLW, shortConstant("toWeight", -64), weight)
}

func twice(v VecVirtual) VecVirtual {
	return op(VPADDW, v, v)
}

func blendLevels(a, b, weight VecVirtual) VecVirtual {
	return op(VPADDW, a, op(VPMULHRSW, weight, op(VPSUBW, b, a)))
}

// loadWindowRow loads one row of a group's windows. The result returns the levels of a column.
func loadWindowRow(windows Mem, row int) (column func(int) VecVirtual) {
	windows = windows.Offset(row * windowRowBytes)
	var leftColumns, rightColumns [2]VecVirtual
	for i := range 2 {
		first := load(windows.Offset(64 * i))
		second := load(windows.Offset(64*i + 32))
		leftColumns[i] = op(VPUNPCKLDQ, second, first)
		rightColumns[i] = op(VPUNPCKHDQ, second, first)
	}

	return func(i int) VecVirtual {
		pair := leftColumns
		if i >= 2 {
			pair = rightColumns
		}
		if i%2 == 0 {
			return op(VPUNPCKLQDQ, pair[1], pair[0])
		}
		return op(VPUNPCKHQDQ, pair[1], pair[0])
	}
}

// demosaic is the function of that name in develop's raw_cpu.go. It takes a row at a time, so that it
// needs few registers. A name such as w01 is the level in row 0 and column 1.
func demosaic(windows Mem, across, down VecVirtual) (first, green, second VecVirtual) {
	onePixelMore := func(weight VecVirtual) VecVirtual {
		return op(VPADDW, shortConstant("halfWeight", -16384), weight)
	}
	secondAcross := onePixelMore(across)

	row := loadWindowRow(windows, 0)
	secondTop := blendLevels(row(0), row(2), secondAcross)
	w01 := row(1)

	row = loadWindowRow(windows, 1)
	aboveAndLeft := op(VPAVGW, w01, row(0))
	firstTop := blendLevels(row(1), row(3), across)
	w12 := row(2)

	row = loadWindowRow(windows, 2)
	second = blendLevels(secondTop, blendLevels(row(0), row(2), secondAcross), onePixelMore(down))
	w21 := row(1)
	w23 := row(3)
	inner := op(VPAVGW, w12, w21)
	greenTop := blendLevels(op(VPAVGW, inner, aboveAndLeft), w12, twice(across))

	row = loadWindowRow(windows, 3)
	first = blendLevels(firstTop, blendLevels(row(1), row(3), across), down)
	belowAndRight := op(VPAVGW, w23, row(2))
	greenBottom := blendLevels(w21, op(VPAVGW, inner, belowAndRight), twice(across))
	green = blendLevels(greenTop, greenBottom, twice(down))
	return first, green, second
}

// toBalancedLight emits a loop that converts one colour's levels in place.
func toBalancedLight(levels, mixing Mem, colour int) {
	black := broadcastShort(mixing, blackField)
	scale := loadFactor(mixing, scaleField)
	gain := loadFactor(mixing, gainsField+3*colour)
	maxLight := load(shortConstant("maxLight", 1<<14-1))

	eachGroupOf(rawGroupSize, func(i Register) {
		light := scale(op(VPSUBUSW, black, load(levels.Idx(i, 2))))
		VMOVDQU(op(VPMINUW, maxLight, gain(light)), levels.Idx(i, 2))
	})
}

// loadFactor loads the factor that begins at a field. The result multiplies by it.
func loadFactor(mixing Mem, field int) (multiply func(VecVirtual) VecVirtual) {
	limit := broadcastShort(mixing, field)
	whole := broadcastShort(mixing, field+1)
	fraction := broadcastShort(mixing, field+2)

	return func(v VecVirtual) VecVirtual {
		limited := op(VPMINUW, limit, v)
		return op(VPADDW, op(VPMULLW, whole, limited), op(VPMULHRSW, fraction, limited))
	}
}

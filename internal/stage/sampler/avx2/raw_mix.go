package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lightBytes is the size of one colour's light in a run.
const lightBytes = arrayBytes / 2

func mixBayer() {
	beginFunction("mixBayer", "func(dst, w, at, m *byte, count int)")
	dst := pointer("dst")
	windows := pointer("w")
	at := pointer("at")
	mosaic := storeMosaic(pointer("m"))

	eachGroupOf(rawGroupSize, func(i Register) {
		x := loadWithinTwoPixels(at.Idx(i, 4))
		y := loadWithinTwoPixels(at.Offset(arrayBytes).Idx(i, 4))
		oddRow := op3(VPAND, wholePixels(), y)
		position := storePosition(mosaic.turn(x, oddRow), op3(VPXOR, oddRow, y), oddRow)

		for colour, level := range mosaic.colours(fetchedWindow(windows.Idx(i, 8)), position) {
			VMOVDQU(level, dst.Offset(colour*lightBytes).Idx(i, 2))
		}
	})
	endFunction()
}

func mixGrey() {
	beginFunction("mixGrey", "func(dst, w, at *byte, count int)")
	dst := pointer("dst")
	windows := pointer("w")
	at := pointer("at")

	eachGroupOf(rawGroupSize, func(i Register) {
		fraction := shortConstant("lowByte", 255)
		x := op3(VPAND, fraction, loadWithinTwoPixels(at.Idx(i, 4)))
		y := op3(VPAND, fraction, loadWithinTwoPixels(at.Offset(arrayBytes).Idx(i, 4)))
		across := twice(weightOf(x))

		w := fetchedWindow(windows.Idx(i, 8))
		top := blendLevels(w(1, 1), w(1, 2), across)
		bottom := blendLevels(w(2, 1), w(2, 2), across)
		level := blendLevels(top, bottom, twice(weightOf(y)))
		VMOVDQU(level, dst.Idx(i, 2))
	})
	endFunction()
}

// loadWithinTwoPixels returns a group's coordinates modulo two pixels, in 16-bit lanes.
func loadWithinTwoPixels(coordinates Mem) VecVirtual {
	mask := constant("belowTwoPixels", 511)
	low := op3(VPAND, mask, load(coordinates))
	high := op3(VPAND, mask, load(coordinates.Offset(32)))
	return op(VPERMQ, U8(0b11_01_10_00), op(VPACKUSDW, high, low))
}

// fetchedWindow reads a group's windows as a fetch function has left them.
func fetchedWindow(windows Mem) window {
	return newWindow(func(row int) (columns columnPairs) {
		for i := range 2 {
			first := load(windows.Offset(row*windowRowBytes + 64*i))
			second := load(windows.Offset(row*windowRowBytes + 64*i + 32))
			columns[0][i] = op(VPUNPCKLDQ, second, first)
			columns[1][i] = op(VPUNPCKHDQ, second, first)
		}
		return columns
	})
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// This file emits the demosaic of develop's raw_cpu.go, for a group of positions.

// window returns the levels in one row and column of a group's windows.
type window func(row, column int) VecVirtual

// columnPairs holds one row of a group's windows. The first index selects the columns 0 and 1, or 2
// and 3. The second selects the positions of the first four lanes in each half of a vector, or of the
// last four. Each half has four levels of one column, and then four of the other.
type columnPairs [2][2]VecVirtual

// newWindow loads each row only when it is first needed, so that few registers are in use at a time.
func newWindow(loadRow func(row int) columnPairs) window {
	rows := map[int]columnPairs{}
	levels := map[[2]int]VecVirtual{}

	return func(row, column int) VecVirtual {
		if _, loaded := rows[row]; !loaded {
			rows[row] = loadRow(row)
		}

		place := [2]int{row, column}
		if levels[place] == nil {
			pair := rows[row][column/2]
			unpack := []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ}[column%2]
			levels[place] = op(unpack, pair[1], pair[0])
		}
		return levels[place]
	}
}

// mosaic is develop's type of that name, with each field as a vector on the stack.
type mosaic struct {
	greenFirst Mem
	blueFirst  Mem
}

func storeMosaic(from Mem) mosaic {
	return mosaic{greenFirst: onStack(broadcastShort(from, 0)), blueFirst: onStack(broadcastShort(from, 1))}
}

func onStack(v VecVirtual) Mem {
	local := AllocLocal(32)
	VMOVDQU(v, local)
	return local
}

// turn takes x modulo two pixels. The result lies in the second pixel if the window is reversed, and
// else in the first. oddRow is the length of a pixel if the window's row 1 is odd, and else 0.
func (m mosaic) turn(x, oddRow VecVirtual) VecVirtual {
	return op3(VPXOR, m.greenFirst, op3(VPXOR, oddRow, x))
}

// position says where a group's positions lie in their windows.
type position struct {
	across Mem
	down   Mem
	oddRow Mem
}

// storePosition takes an x that has been turned, and a y that is measured from row 1.
func storePosition(turned, y, oddRow VecVirtual) position {
	reflected := op(VPSUBW, turned, load(shortConstant("twoPixels", 512)))
	x := op(VPMINUW, turned, reflected)
	return position{across: onStack(weightOf(x)), down: onStack(weightOf(y)), oddRow: onStack(oddRow)}
}

// weightOf converts a weight out of 512 to the form that blendLevels takes: negated, and out of
// 32768. A positive weight of 32768 would not fit.
func weightOf(weight VecVirtual) VecVirtual {
	return op(VPMULLW, shortConstant("toWeight", -64), weight)
}

func twice(v VecVirtual) VecVirtual {
	return op(VPADDW, v, v)
}

func blendLevels(a, b VecVirtual, weight Op) VecVirtual {
	return op(VPADDW, a, op(VPMULHRSW, weight, op(VPSUBW, b, a)))
}

// colours returns the levels of red, green and blue.
func (m mosaic) colours(w window, at position) [3]VecVirtual {
	first, green, second := demosaic(w, at)
	firstIsRed := op(VPCMPEQW, m.blueFirst, load(at.oddRow))
	swap := op3(VPANDN, op3(VPXOR, second, first), firstIsRed)
	return [3]VecVirtual{op3(VPXOR, swap, first), green, op3(VPXOR, second, swap)}
}

// demosaic takes the even rows first, and keeps on the stack what it needs of them later. That leaves
// just enough registers for patches. A name such as w01 is the level in row 0 and column 1.
func demosaic(w window, at position) (first, green VecVirtual, second Mem) {
	onePixel := shortConstant("halfWeight", -16384)
	w01 := onStack(w(0, 1))
	w00 := w(0, 0)
	w02 := w(0, 2)
	secondAcross := op(VPADDW, onePixel, load(at.across))
	secondTop := blendLevels(w00, w02, secondAcross)
	secondBottom := blendLevels(w(2, 0), w(2, 2), secondAcross)
	second = onStack(blendLevels(secondTop, secondBottom, op(VPADDW, onePixel, load(at.down))))
	w21 := onStack(w(2, 1))
	w23 := onStack(w(2, 3))

	aboveAndLeft := op(VPAVGW, w01, w(1, 0))
	belowAndRight := op(VPAVGW, w23, w(3, 2))
	topRight := w(1, 2)
	firstTop := blendLevels(w(1, 1), w(1, 3), at.across)
	firstBottom := blendLevels(w(3, 1), w(3, 3), at.across)
	first = blendLevels(firstTop, firstBottom, at.down)

	bottomLeft := load(w21)
	inner := op(VPAVGW, topRight, bottomLeft)
	greenAcross := twice(load(at.across))
	greenTop := blendLevels(op(VPAVGW, inner, aboveAndLeft), topRight, greenAcross)
	greenBottom := blendLevels(bottomLeft, op(VPAVGW, inner, belowAndRight), greenAcross)
	green = blendLevels(greenTop, greenBottom, twice(load(at.down)))
	return first, green, second
}

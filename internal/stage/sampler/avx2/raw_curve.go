package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const halfVectorBytes = 16

func toLight() {
	beginFunction("toLight", "func(levels, rule *byte, count int)")
	levels := pointer("levels")
	rule := pointer("rule")
	black := broadcastShort(rule, 0)
	scale := loadFactor(rule, 1)
	gain := loadFactor(rule, 4)
	maxLight := load(shortConstant("maxLight", 1<<14-1))

	eachGroupOf(rawGroupSize, func(i Register) {
		light := scale(op(VPSUBUSW, black, load(levels.Idx(i, 2))))
		VMOVDQU(op(VPMINUW, maxLight, gain(light)), levels.Idx(i, 2))
	})
	endFunction()
}

// loadFactor loads the factor that begins at a 16-bit field. The result multiplies by it.
func loadFactor(rule Mem, field int) (multiply func(VecVirtual) VecVirtual) {
	limit := broadcastShort(rule, field)
	whole := broadcastShort(rule, field+1)
	fraction := broadcastShort(rule, field+2)

	return func(v VecVirtual) VecVirtual {
		limited := op(VPMINUW, limit, v)
		return op(VPADDW, op(VPMULLW, whole, limited), op(VPMULHRSW, fraction, limited))
	}
}

// applyCurve uses plain loads, because the gather instructions are slow on many processors.
func applyCurve() {
	beginFunction("applyCurve", "func(dst, light, curve *byte, count int)")
	dst := pointer("dst")
	light := pointer("light")
	curve := pointer("curve")

	eachGroupOf(rawGroupSize, func(i Register) {
		// A group's bytes fill the low halves of three vectors, which grow side by side.
		var vectors [3]VecVirtual
		for v := range vectors {
			vectors[v] = zeroes()
		}
		for lane := range halfVectorBytes {
			for v, vector := range vectors {
				position := (v*halfVectorBytes + lane) / 3
				colour := (v*halfVectorBytes + lane) % 3
				lookUp(vector, lane, curve, light.Offset(colour*lightBytes+2*position).Idx(i, 2))
			}
		}
		storeGroup(dst, vectors)
	})
	endFunction()
}

func applyGreyCurve() {
	beginFunction("applyGreyCurve", "func(dst, light, curve *byte, count int)")
	dst := pointer("dst")
	light := pointer("light")
	curve := pointer("curve")

	// These shuffles repeat each of 16 bytes three times.
	thrice := [3]Mem{
		constant("thrice0", 0x01000000, 0x02020101, 0x03030302, 0x05040404),
		constant("thrice1", 0x06060505, 0x07070706, 0x09080808, 0x0a0a0909),
		constant("thrice2", 0x0b0b0b0a, 0x0d0c0c0c, 0x0e0e0d0d, 0x0f0f0f0e),
	}

	eachGroupOf(rawGroupSize, func(i Register) {
		greys := zeroes()
		for position := range rawGroupSize {
			lookUp(greys, position, curve, light.Offset(2*position).Idx(i, 2))
		}

		var vectors [3]VecVirtual
		for v, shuffle := range thrice {
			vectors[v] = op(VPSHUFB, shuffle, greys)
		}
		storeGroup(dst, vectors)
	})
	endFunction()
}

// lookUp puts the curve's byte for some light into a lane of a vector.
func lookUp(vector VecVirtual, lane int, curve, light Mem) {
	index := GP64()
	MOVWLZX(light, index.As32())
	VPINSRB(U8(lane), curve.Idx(index, 1), vector.AsX(), vector.AsX())
}

// storeGroup stores the low halves of the vectors, and moves dst past them.
func storeGroup(dst Mem, vectors [3]VecVirtual) {
	for v, vector := range vectors {
		VMOVDQU(vector.AsX(), dst.Offset(v*halfVectorBytes))
	}
	PREFETCHT0(dst.Offset(1024))
	ADDQ(U8(3*halfVectorBytes), dst.Base)
}

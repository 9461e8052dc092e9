package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// applyCurve uses plain loads, because the gather instructions are slow on many processors.
func applyCurve() {
	const vectorBytes = 16

	beginFunction("applyCurve", "func(dst, light, curve *byte, count int)")
	dst := pointer("dst")
	light := pointer("light")
	curve := pointer("curve")

	eachGroupOf(rawGroupSize, func(i Register) {
		// A group's bytes fill three vectors, which grow side by side.
		var vectors [3]VecVirtual
		for v := range vectors {
			vectors[v] = zeroes()
		}
		for lane := range vectorBytes {
			for v, vector := range vectors {
				position := (v*vectorBytes + lane) / 3
				colour := (v*vectorBytes + lane) % 3
				index := GP64()
				MOVWLZX(light.Offset(colour*lightBytes+2*position).Idx(i, 2), index.As32())
				VPINSRB(U8(lane), curve.Idx(index, 1), vector.AsX(), vector.AsX())
			}
		}

		for v, vector := range vectors {
			VMOVDQU(vector.AsX(), dst.Offset(v*vectorBytes))
		}
		PREFETCHT0(dst.Offset(1024))
		ADDQ(U8(3*rawGroupSize), dst.Base)
	})
	endFunction()
}

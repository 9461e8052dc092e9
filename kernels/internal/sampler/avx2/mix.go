package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func mix(name string, results int) {
	function(name, "dst s weights m", ", count int")
	dst, squares, weights := pointer("dst"), pointer("s"), pointer("weights")
	biases, pairs := spreadMixer(pointer("m"), results)
	eachGroup(func(i Register) {
		channels := transpose(squares)
		blend(&channels, weights.Idx(i, 4), biases)
		Comment("Convert.")
		first, second := halves(channels[0], channels[1]), halves(channels[2], channels[1])
		var values []VecVirtual
		for _, pair := range pairs {
			sum := op(VPADDD, op(VPMADDWD, pair[0], first), op(VPMADDWD, pair[1], second))
			values = append(values, op(VPSRAD, U8(20), op(VPADDD, lanes("halfResult", 1<<19), sum)))
		}
		store(dst, values)
		if results == 3 {
			PREFETCHT0(dst.Offset(2 * 3 * 256))
		}
		ADDQ(U32(16*group), squares.Base)
		ADDQ(U8(results*group), dst.Base)
	})
}

// spreadMixer puts vectors on the stack: what each channel's black lacks to 128, and each
// result's weights as two pairs of 16 bits. The second channel's weight can be too large
// for that, so each pair has half of it.
func spreadMixer(m Mem, results int) (biases [3]Mem, pairs [][2]Mem) {
	keep := func(v VecVirtual) Mem {
		local := AllocLocal(32)
		VMOVDQU(v, local)
		return local
	}
	field := func(i int) VecVirtual { return op(VPBROADCASTD, m.Offset(4*i)) }
	for i := range biases {
		biases[i] = keep(op(VPSUBD, field(i), op(VPBROADCASTD, lanes("middle", 128))))
	}
	for i := 1; i <= results; i++ {
		shared := field(3*i + 1)
		half := op(VPSRAD, U8(1), shared)
		pairs = append(pairs, [2]Mem{keep(halves(field(3*i), half)), keep(halves(field(3*i+2), op(VPSUBD, half, shared)))})
	}
	return biases, pairs
}

// transpose loads a group's squares, and returns a vector for each channel.
func transpose(squares Mem) [3]VecVirtual {
	var points [4]VecVirtual
	for i := range points {
		points[i] = YMM()
		VMOVDQU(squares.Offset(16*i), points[i].AsX())
		VINSERTI128(U8(1), squares.Offset(16*(i+4)), points[i], points[i])
	}
	low01, low23 := op(VPUNPCKLDQ, points[1], points[0]), op(VPUNPCKLDQ, points[3], points[2])
	high01, high23 := op(VPUNPCKHDQ, points[1], points[0]), op(VPUNPCKHDQ, points[3], points[2])
	return [3]VecVirtual{op(VPUNPCKLQDQ, low23, low01), op(VPUNPCKHQDQ, low23, low01), op(VPUNPCKLQDQ, high23, high01)}
}

// blend works on values less 128, whose sum along a row fits 16 bits with a sign.
func blend(channels *[3]VecVirtual, weights Mem, biases [3]Mem) {
	across, down := YMM(), YMM()
	VMOVDQU(weights, across)
	VMOVDQU(weights.Offset(array), down)
	Comment("The weight of what lies within the frame.")
	ones := lanes("shortOnes", 1<<16|1)
	inside := op(VPMADDWD, op(VPMADDWD, ones, across), op(VPMADDWD, ones, down))
	Comment("A weight of 256 does not fit a byte, so each is applied in two halves.")
	half := op(VPSRLW, U8(1), across)
	forBothRows := lanes("lowBytesTwice", 0x02000200, 0x06040604, 0x0a080a08, 0x0e0c0e0c)
	smaller, larger := op(VPSHUFB, forBothRows, half), op(VPSHUFB, forBothRows, op(VPSUBW, half, across))
	for i, square := range channels {
		signed := op3(VPXOR, lanes("signs", 0x80808080), square)
		rows := op(VPADDW, op(VPMADDUBSW, signed, smaller), op(VPMADDUBSW, signed, larger))
		bias := op(VPADDD, lanes("halfChannel", 512), op(VPMULLD, biases[i], inside))
		channels[i] = op(VPSRAD, U8(10), op(VPADDD, bias, op(VPMADDWD, down, rows)))
	}
}

// store saturates one or three results to bytes, and interleaves them.
func store(dst Mem, values []VecVirtual) {
	if len(values) == 1 {
		upper := XMM()
		VEXTRACTI128(U8(1), values[0], upper)
		VPACKSSDW(upper, values[0].AsX(), upper)
		VPACKUSWB(upper, upper, upper)
		VMOVQ(upper, dst)
		return
	}
	planar := op(VPACKUSWB, op(VPACKSSDW, values[2], values[2]), op(VPACKSSDW, values[1], values[0]))
	order, upper := YMM(), XMM()
	VMOVDQU(lanes("withoutGap", 0, 1, 2, 4, 5, 6, 7, 7), order)
	rgb := op(VPERMD, op(VPSHUFB, lanes("interleave", 0x01080400, 0x06020905, 0x0b07030a, 0), planar), order)
	VMOVDQU(rgb.AsX(), dst)
	VEXTRACTI128(U8(1), rgb, upper)
	VMOVQ(upper, dst.Offset(16))
}

package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// beginFunction starts a function. Its signature gives each pointer as *byte, because this module
// cannot see the sampler's types.
func beginFunction(name, signature string) {
	TEXT(name, 0, signature)
}

func endFunction() {
	VZEROUPPER()
	RET()
}

// pointer loads a pointer parameter, and returns the memory that it points to.
func pointer(name string) Mem {
	return Mem{Base: Load(Param(name), GP64())}
}

// loopCount numbers the loops, so that their labels differ.
var loopCount int

// eachGroup emits a loop over the parameter count. body gets the index of a group's first point.
func eachGroup(body func(i Register)) {
	eachGroupOf(groupSize, body)
}

// eachGroupOf is eachGroup for groups of any size.
func eachGroupOf(size uint8, body func(i Register)) {
	count := Load(Param("count"), GP64())
	i := GP64()
	XORQ(i, i)

	loopCount++
	label := fmt.Sprint("loop", loopCount)
	Label(label)
	body(i)
	ADDQ(U8(size), i)
	CMPQ(i, count)
	JLT(LabelRef(label))
}

// op emits an instruction, and returns the new register that holds its result.
func op(instruction func(...Op), operands ...Op) VecVirtual {
	result := YMM()
	instruction(append(operands, result)...)
	return result
}

// op3 is op for the instructions that avo declares with exactly three operands.
func op3(instruction func(a, b, result Op), a, b Op) VecVirtual {
	result := YMM()
	instruction(a, b, result)
	return result
}

func load(from Mem) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

// loadTwice loads 16 bytes into both halves of a vector.
func loadTwice(from Mem) VecVirtual {
	v := YMM()
	VBROADCASTI128(from, v)
	return v
}

// loadHalves loads each half of a vector from an offset of its own.
func loadHalves(base Mem, offsets [2]Register) VecVirtual {
	v := loadTwice(base.Idx(offsets[0], 1))
	VINSERTI128(U8(1), base.Idx(offsets[1], 1), v, v)
	return v
}

// broadcastField loads field i of a struct of 32-bit numbers into all lanes.
func broadcastField(structure Mem, i int) VecVirtual {
	return op(VPBROADCASTD, structure.Offset(4*i))
}

func zeroes() VecVirtual {
	zero := YMM()
	VPXOR(zero, zero, zero)
	return zero
}

// joinHalves makes each lane from the low 16 bits of the same lane in two vectors.
func joinHalves(low, high Op) VecVirtual {
	joined := op(VPSLLD, U8(16), high)
	VPBLENDW(U8(0x55), low, joined, joined)
	return joined
}

// constants holds the vectors that have been declared, by their values.
var constants = map[[groupSize]uint32]Mem{}

// constant returns a vector in read-only memory, whose 32-bit lanes repeat the values.
func constant(name string, values ...uint32) Mem {
	var lanes [groupSize]uint32
	for i := range lanes {
		lanes[i] = values[i%len(values)]
	}
	if declared, ok := constants[lanes]; ok {
		return declared
	}

	constants[lanes] = GLOBL(name, RODATA|NOPTR)
	for i, value := range lanes {
		DATA(4*i, U32(value))
	}
	return constants[lanes]
}

// lowBytesTwice is a shuffle that takes the low byte of both halves of each lane, twice over.
func lowBytesTwice() Mem {
	return constant("lowBytesTwice", 0x02000200, 0x06040604, 0x0a080a08, 0x0e0c0e0c)
}

// wholePixels has the length of a pixel in both halves of each lane.
func wholePixels() Mem {
	return constant("wholePixels", 256<<16|256)
}

// secondPixel has the length of a pixel in the high half of each lane.
func secondPixel() Mem {
	return constant("secondPixel", 256<<16)
}

// signBits has the highest bit of each byte. Flipping that bit subtracts 128.
func signBits() Mem {
	return constant("signs", 0x80808080)
}

// blendRounding is half of the last place of a blended channel.
func blendRounding() Mem {
	return constant("halfChannel", 512)
}

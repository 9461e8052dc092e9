// This is the vector code for NEON. vector.go explains the passes and their data, and vector_asm.go
// declares the functions. A row of the windows has the four levels of each position in turn.

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these instructions, or macros need them with numbers for registers. As in
// Go's own, the result comes last. The suffix gives the lanes.
#define OP3(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))

#define ADD_H8(m, n, d)      OP3(0x4e608400, m, n, d)
#define SUB_H8(m, n, d)      OP3(0x6e608400, m, n, d)
#define MUL_H8(m, n, d)      OP3(0x4e609c00, m, n, d)
#define MLA_H8(m, n, d)      OP3(0x4e609400, m, n, d)
#define UQSUB_H8(m, n, d)    OP3(0x6e602c00, m, n, d)
#define UMIN_H8(m, n, d)     OP3(0x6e606c00, m, n, d)
#define URHADD_H8(m, n, d)   OP3(0x6e601400, m, n, d)
#define SQRDMULH_H8(m, n, d) OP3(0x6e60b400, m, n, d)
#define MUL_S4(m, n, d)      OP3(0x4ea09c00, m, n, d)
#define MLA_S4(m, n, d)      OP3(0x4ea09400, m, n, d)
#define SSHL_S4(m, n, d)     OP3(0x4ea04400, m, n, d)

// These are the sizes in bytes of one axis of a run's positions, of one row of its windows, and of
// its light in one colour.
#define AXIS_BYTES  (4*const_RunLength)
#define ROW_BYTES   (8*const_RunLength)
#define LIGHT_BYTES (2*const_RunLength)

// FILL puts a constant into all lanes of a vector.
#define FILL(value, LANES) \
	MOVD $value, R15; \
	VDUP R15, LANES

// FIRST_PIXELS loads four coordinates from R, and leaves the first pixels of their windows in V,
// at most LAST. KEPT shows which did not have to be moved. As an unsigned number, a negative pixel is
// too large as well.
#define FIRST_PIXELS(R, LAST, V, KEPT) \
	VLD1.P 16(R), [KEPT.S4];         \
	VUSHR  $8, KEPT.S4, KEPT.S4;     \
	VSUB   V21.S4, KEPT.S4, KEPT.S4; \
	VUMIN  LAST.S4, KEPT.S4, V.S4;   \
	VCMEQ  V.S4, KEPT.S4, KEPT.S4

// LOCATE_FOUR stores the offsets of the next four windows. INNER shows which were not moved.
#define LOCATE_FOUR(INNER) \
	FIRST_PIXELS(R1, V16, V0, V2);    \
	FIRST_PIXELS(R6, V17, V1, V3);    \
	VAND   V2.B16, V3.B16, INNER.B16; \
	SSHL_S4(18, 0, 2);                \
	MUL_S4(19, 2, 2);                 \
	MLA_S4(20, 1, 2);                 \
	VST1.P [V2.S4], 16(R0);           \
	VAND   V22.B16, V0.B16, V0.B16;   \
	VSLI   $1, V0.S4, V1.S4;          \
	VSHL   $4, V1.S4, V1.S4;          \
	VST1.P [V1.S4], 16(R4)

// func locate(dst *locations, at *int32, from *geometry, count int)
TEXT ·locate(SB), NOSPLIT, $0-32
	MOVD    dst+0(FP), R0
	MOVD    at+8(FP), R1
	MOVD    from+16(FP), R2
	MOVD    count+24(FP), R3
	ADD     $locations_shuffles, R0, R4
	ADD     $locations_inner, R0, R5
	ADD     $AXIS_BYTES, R1, R6
	VLD4R.P 16(R2), [V16.S4, V17.S4, V18.S4, V19.S4] // lastX, lastY, groupShift, groupBytes
	VLD1R   (R2), [V20.S4]                           // stride
	FILL(1, V21.S4)
	FILL(3, V22.S4)
	VMOVQ   $0x0008000400020001, $0x0080004000200010, V23 // a bit for each lane

	// A negative shift goes to the right.
	VEOR V0.B16, V0.B16, V0.B16
	VSUB V18.S4, V0.S4, V18.S4

next:
	LOCATE_FOUR(V4)
	LOCATE_FOUR(V5)
	VUZP1  V5.H8, V4.H8, V4.H8
	VAND   V23.B16, V4.B16, V4.B16
	VADDV  V4.H8, V4
	VST1.P V4.B[0], 1(R5)
	SUBS   $8, R3
	BGT    next
	RET

// FETCH_ROW loads a row of the two windows at R6 and R7 with the shuffle V2, stores their levels, and
// moves on to the next row.
#define FETCH_ROW(row, TO_LEVELS) \
	VLD1.P (R6)(R4), [V4.B16];               \
	VLD1.P (R7)(R4), [V5.B16];               \
	VTBL   V2.B16, [V4.B16, V5.B16], V6.B16; \
	TO_LEVELS;                               \
	FMOVQ  F6, (row*ROW_BYTES)(R0)

// FETCH is the loop of a fetch function, which takes two positions at a time. TO_LEVELS converts the
// stored values in V6. Their multipliers are in V3.
#define FETCH(TO_LEVELS) \
	FILL(const_loadBytes, V20.B16);        \
next:                                      \
	MOVWU  locations_shuffles(R2), R6;     \
	MOVWU  (locations_shuffles+4)(R2), R7; \
	ADD    R3, R6;                         \
	ADD    R3, R7;                         \
	VLD1   (R6), [V0.B16];                 \
	VLD1   (R7), [V1.B16];                 \
	VZIP2  V1.D2, V0.D2, V3.D2;            \
	VADD   V20.B16, V1.B16, V1.B16;        \
	VZIP1  V1.D2, V0.D2, V2.D2;            \
	LDPW.P 8(R2), (R6, R7);                \
	ADD    R1, R6;                         \
	ADD    R1, R7;                         \
	FETCH_ROW(0, TO_LEVELS);               \
	FETCH_ROW(1, TO_LEVELS);               \
	FETCH_ROW(2, TO_LEVELS);               \
	FETCH_ROW(3, TO_LEVELS);               \
	PRFM   (R6), PLDL1KEEP;                \
	ADD    $16, R0;                        \
	SUBS   $2, R5;                         \
	BGT    next

#define ANY_LEVELS \
	VAND  V16.B16, V6.B16, V6.B16; \
	UQSUB_H8(17, 6, 6);            \
	UMIN_H8(18, 6, 6);             \
	MUL_H8(19, 6, 6);              \
	VUSHR $1, V6.H8, V6.H8

// func fetchSamples(dst *windows, data *byte, l *locations, s *shuffles, stride, count int, rule *levelRule)
TEXT ·fetchSamples(SB), NOSPLIT, $0-56
	MOVD  dst+0(FP), R0
	MOVD  data+8(FP), R1
	MOVD  l+16(FP), R2
	MOVD  s+24(FP), R3
	MOVD  stride+32(FP), R4
	MOVD  count+40(FP), R5
	MOVD  rule+48(FP), R6
	VLD4R (R6), [V16.H8, V17.H8, V18.H8, V19.H8] // mask, lowest, limit, multiplier
	FETCH(ANY_LEVELS)
	RET

#define LOW_LEVELS \
	VAND V16.B16, V6.B16, V6.B16; \
	MUL_H8(19, 6, 6)

// func fetchLowSamples(dst *windows, data *byte, l *locations, s *shuffles, stride, count int, rule *levelRule)
TEXT ·fetchLowSamples(SB), NOSPLIT, $0-56
	MOVD  dst+0(FP), R0
	MOVD  data+8(FP), R1
	MOVD  l+16(FP), R2
	MOVD  s+24(FP), R3
	MOVD  stride+32(FP), R4
	MOVD  count+40(FP), R5
	MOVD  rule+48(FP), R6
	VLD4R (R6), [V16.H8, V17.H8, V18.H8, V19.H8] // mask, lowest, limit, multiplier
	VUSHR $1, V19.H8, V19.H8
	FETCH(LOW_LEVELS)
	RET

#define PACKED_LEVELS \
	MUL_H8(3, 6, 7);               \
	VAND  V16.B16, V6.B16, V6.B16; \
	VBIT  V17.B16, V7.B16, V6.B16; \
	VUSHR $1, V6.H8, V6.H8

// func fetchPacked(dst *windows, data *byte, l *locations, s *shuffles, stride, count int)
TEXT ·fetchPacked(SB), NOSPLIT, $0-48
	MOVD  dst+0(FP), R0
	MOVD  data+8(FP), R1
	MOVD  l+16(FP), R2
	MOVD  s+24(FP), R3
	MOVD  stride+32(FP), R4
	MOVD  count+40(FP), R5
	FILL(0xFF00, V16.H8) // the high bits
	FILL(0x00C0, V17.H8) // the low bits
	FETCH(PACKED_LEVELS)
	RET

// BEGIN_MIX points R5 to the y coordinates, and R6 to R8 to the other rows of the windows.
#define BEGIN_MIX \
	ADD  $AXIS_BYTES, R2, R5; \
	ADD  $ROW_BYTES, R1, R6;  \
	ADD  $ROW_BYTES, R6, R7;  \
	ADD  $ROW_BYTES, R7, R8

// COORDINATES loads eight coordinates from R, and keeps the bits of MASK in the 16-bit lanes of V.
#define COORDINATES(R, MASK, V) \
	VLD1.P 32(R), [V0.S4, V1.S4]; \
	VUZP1  V1.H8, V0.H8, V.H8;    \
	VAND   MASK.B16, V.B16, V.B16

// BLEND moves the levels in a towards those in b. The weight is negated, and out of 32768, because a
// positive weight of 32768 would not fit.
#define BLEND(a, b, weight) \
	SUB_H8(b, a, 31);            \
	SQRDMULH_H8(weight, 31, 31); \
	ADD_H8(31, a, a)

// BLEND_SQUARE leaves its result in the top left register.
#define BLEND_SQUARE(topLeft, topRight, bottomLeft, bottomRight, across, down) \
	BLEND(topLeft, topRight, across);       \
	BLEND(bottomLeft, bottomRight, across); \
	BLEND(topLeft, bottomLeft, down)

// func mixBayer(dst *uint16, w *windows, at *int32, m *mosaic, count int)
TEXT ·mixBayer(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD w+8(FP), R1
	MOVD at+16(FP), R2
	MOVD m+24(FP), R3
	MOVD count+32(FP), R4
	BEGIN_MIX
	VLD2R (R3), [V20.H8, V21.H8] // greenFirst, blueFirst
	FILL(256, V22.H8)
	FILL(511, V23.H8)
	FILL(512, V24.H8)
	FILL(-64, V25.H8)            // turns a weight out of 512 into one for BLEND
	FILL(-16384, V26.H8)         // one pixel, as such a weight

next:
	COORDINATES(R2, V23, V16)
	COORDINATES(R5, V23, V17)

	// A reversed window's position comes to lie in the second pixel, and is reflected from there.
	VAND V22.B16, V17.B16, V27.B16 // whether the row is odd
	VEOR V27.B16, V17.B16, V17.B16
	VEOR V27.B16, V16.B16, V16.B16
	VEOR V20.B16, V16.B16, V16.B16
	SUB_H8(16, 24, 18)
	UMIN_H8(18, 16, 16)
	MUL_H8(25, 16, 16)
	MUL_H8(25, 17, 17)

	// The level in row j and column i is in the register 4*j + i.
	VLD4.P 64(R1), [V0.H8, V1.H8, V2.H8, V3.H8]
	VLD4.P 64(R6), [V4.H8, V5.H8, V6.H8, V7.H8]
	VLD4.P 64(R7), [V8.H8, V9.H8, V10.H8, V11.H8]
	VLD4.P 64(R8), [V12.H8, V13.H8, V14.H8, V15.H8]

	// The first colour goes to V5, and the second to V0.
	BLEND_SQUARE(5, 7, 13, 15, 16, 17)
	ADD_H8(26, 16, 18)
	ADD_H8(26, 17, 19)
	BLEND_SQUARE(0, 2, 8, 10, 18, 19)

	// Green goes to V1.
	URHADD_H8(6, 9, 3)
	URHADD_H8(4, 1, 1)
	URHADD_H8(3, 1, 1)
	URHADD_H8(14, 11, 11)
	URHADD_H8(3, 11, 11)
	ADD_H8(16, 16, 18)
	ADD_H8(17, 17, 19)
	BLEND_SQUARE(1, 6, 9, 11, 18, 19)

	// Red goes to V2, and blue to V0.
	VCMEQ V21.H8, V27.H8, V27.H8 // whether the first colour is red
	VMOV  V0.B16, V2.B16
	VBIT  V27.B16, V5.B16, V2.B16
	VBIF  V27.B16, V5.B16, V0.B16
	FMOVQ F2, (R0)
	FMOVQ F1, LIGHT_BYTES(R0)
	FMOVQ F0, (2*LIGHT_BYTES)(R0)
	ADD   $16, R0
	SUBS  $8, R4
	BGT   next
	RET

// func mixGrey(dst *uint16, w *windows, at *int32, count int)
TEXT ·mixGrey(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD w+8(FP), R1
	MOVD at+16(FP), R2
	MOVD count+24(FP), R4
	BEGIN_MIX
	FILL(255, V23.H8)
	FILL(-128, V25.H8) // turns a weight out of 256 into one for BLEND

next:
	COORDINATES(R2, V23, V16)
	COORDINATES(R5, V23, V17)
	MUL_H8(25, 16, 16)
	MUL_H8(25, 17, 17)
	VLD4.P 64(R6), [V4.H8, V5.H8, V6.H8, V7.H8]
	VLD4.P 64(R7), [V8.H8, V9.H8, V10.H8, V11.H8]
	BLEND_SQUARE(5, 6, 9, 10, 16, 17)
	VST1.P [V5.H8], 16(R0)
	SUBS   $8, R4
	BGT    next
	RET

// MULTIPLY applies the factor in three registers from limit on to V0.
#define MULTIPLY(limit) \
	UMIN_H8(limit, 0, 1);       \
	SQRDMULH_H8(limit+2, 1, 0); \
	MLA_H8(limit+1, 1, 0)

// func toLight(levels *[RunLength]uint16, rule *lightRule, count int)
TEXT ·toLight(SB), NOSPLIT, $0-24
	MOVD    levels+0(FP), R0
	MOVD    rule+8(FP), R1
	MOVD    count+16(FP), R2
	VLD4R.P 8(R1), [V16.H8, V17.H8, V18.H8, V19.H8] // black, scale
	VLD3R   (R1), [V20.H8, V21.H8, V22.H8]          // gain
	FILL(const_maxLight, V23.H8)

next:
	VLD1   (R0), [V0.H8]
	UQSUB_H8(16, 0, 0)
	MULTIPLY(17)
	MULTIPLY(20)
	UMIN_H8(23, 0, 0)
	VST1.P [V0.H8], 16(R0)
	SUBS   $8, R2
	BGT    next
	RET

// func applyCurve(dst *byte, light *[3][RunLength]uint16, curve *[maxLight + 1]byte, count int)
TEXT ·applyCurve(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD light+8(FP), R1
	MOVD curve+16(FP), R2
	MOVD count+24(FP), R3

next:
	MOVHU   LIGHT_BYTES(R1), R5
	MOVHU   (2*LIGHT_BYTES)(R1), R6
	MOVHU.P 2(R1), R4
	MOVBU   (R2)(R4), R4
	MOVBU   (R2)(R5), R5
	MOVBU   (R2)(R6), R6
	MOVB    R5, 1(R0)
	MOVB    R6, 2(R0)
	MOVB.P  R4, 3(R0)
	SUBS    $1, R3
	BGT     next
	RET

// func applyGreyCurve(dst *byte, light *[3][RunLength]uint16, curve *[maxLight + 1]byte, count int)
TEXT ·applyGreyCurve(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD light+8(FP), R1
	MOVD curve+16(FP), R2
	MOVD count+24(FP), R3

next:
	MOVHU.P 2(R1), R4
	MOVBU   (R2)(R4), R4
	ORR     R4<<8, R4
	MOVB    R4, 2(R0)
	MOVH.P  R4, 3(R0)
	SUBS    $1, R3
	BGT     next
	RET

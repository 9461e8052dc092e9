// This is the sampler's vector code for NEON. vector.go and patch.go explain the passes and
// their data, and vector_asm.go declares the functions.

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these instructions. As in its own, the result comes last.
// The operands are numbers of registers, and the suffix gives the result's lanes.
#define OP3(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define OP2(code, n, d)    WORD $(code | (n)<<5 | (d))

#define MUL_H8(m, n, d)     OP3(0x4e609c00, m, n, d)
#define MUL_S4(m, n, d)     OP3(0x4ea09c00, m, n, d)
#define MLA_H8(m, n, d)     OP3(0x4e609400, m, n, d)
#define MLA_S4(m, n, d)     OP3(0x4ea09400, m, n, d)
#define MLS_S4(m, n, d)     OP3(0x6ea09400, m, n, d)
#define UMULL_S4(m, n, d)   OP3(0x2e60c000, m, n, d)
#define UMULL2_S4(m, n, d)  OP3(0x6e60c000, m, n, d)
#define SMAX_S4(m, n, d)    OP3(0x4ea06400, m, n, d)
#define SMIN_S4(m, n, d)    OP3(0x4ea06c00, m, n, d)
#define SABD_H8(m, n, d)    OP3(0x4e607400, m, n, d)
#define UQSUB_H8(m, n, d)   OP3(0x6e602c00, m, n, d)
#define SSHL_S4(m, n, d)    OP3(0x4ea04400, m, n, d)
#define SSHR_S4(by, n, d)   OP3(0x4f000400, 64-(by), n, d)
#define SRSHR_S4(by, n, d)  OP3(0x4f002400, 64-(by), n, d)
#define SXTL_H8(n, d)       OP2(0x0f08a400, n, d)
#define SADDW_S4(m, n, d)   OP3(0x0e601000, m, n, d)
#define SADDW2_S4(m, n, d)  OP3(0x4e601000, m, n, d)
#define UADDLP_S4(n, d)     OP2(0x6e602800, n, d)
#define SQXTN_H4(n, d)      OP2(0x0e614800, n, d)
#define SQXTN2_H8(n, d)     OP2(0x4e614800, n, d)
#define SMINV_S(n, d)       OP2(0x4eb1a800, n, d)
#define UMAXV_H(n, d)       OP2(0x6e70a800, n, d)
#define SQXTUN_B8(n, d)     OP2(0x2e212800, n, d)

// ARRAY is the size in bytes of an array with a 32-bit number for each point of a run.
#define ARRAY (4*const_RunLength)

// RESIDUALS unpacks eight coordinates to R.
#define RESIDUALS(R) \
	VLD1.P 8(R1), [V3.B8];      \
	SXTL_H8(3, 3);              \
	SADDW_S4(3, 0, 4);          \
	VADD   V1.S4, V0.S4, V0.S4; \
	SADDW2_S4(3, 0, 5);         \
	VADD   V1.S4, V0.S4, V0.S4; \
	SSHL_S4(2, 4, 4);           \
	SSHL_S4(2, 5, 5);           \
	VST1.P [V4.S4, V5.S4], 32(R)

// SEGMENT unpacks the segment at R1 to R.
#define SEGMENT(R) \
	MOVH    segment_step(R1), R3;   \
	MOVH    segment_shift(R1), R4;  \
	VLD1R   (R1), [V0.S4];          \
	ADD     $segment_residuals, R1; \
	VDUP    R3, V1.S4;              \
	VDUP    R4, V2.S4;              \
	MLA_S4(16, 1, 0);               \
	VSHL    $2, V1.S4, V1.S4;       \
	RESIDUALS(R);                   \
	RESIDUALS(R);                   \
	RESIDUALS(R);                   \
	RESIDUALS(R)

// func unpack(at *[2][RunLength]int32, table *segment, count int)
TEXT ·unpack(SB), NOSPLIT, $0-24
	MOVD  at+0(FP), R0
	MOVD  table+8(FP), R1
	MOVD  count+16(FP), R2
	ADD   $ARRAY, R0, R5
	VMOVQ $0x0000000100000000, $0x0000000300000002, V16

next:
	SEGMENT(R0)
	SEGMENT(R5)
	SUBS $const_segmentLength, R2
	BGT  next
	RET

// PIXEL turns the coordinates in at into distances from the pixels that it finds.
#define PIXEL(at, AT, pixel, PIXELS) \
	SSHR_S4(8, at, pixel);     \
	SMAX_S4(16, pixel, pixel); \
	SMIN_S4(17, pixel, pixel); \
	VSHL $8, PIXELS.S4, V6.S4; \
	VSUB V6.S4, AT.S4, AT.S4

// func locate(pixels *[RunLength]int32, weights *[RunLength][2]uint16, at *int32, last int32, count int)
TEXT ·locate(SB), NOSPLIT, $0-40
	MOVD pixels+0(FP), R0
	MOVD weights+8(FP), R1
	MOVD at+16(FP), R2
	MOVW last+24(FP), R3
	MOVD count+32(FP), R4
	VEOR V16.B16, V16.B16, V16.B16
	VDUP R3, V17.S4
	MOVD $256, R3
	VDUP R3, V18.H8

next:
	VLD1.P 32(R2), [V0.S4, V1.S4]
	PIXEL(0, V0, 2, V2)
	PIXEL(1, V1, 3, V3)
	VST1.P [V2.S4, V3.S4], 32(R0)
	SQXTN_H4(0, 0)
	SQXTN2_H8(1, 0)
	SABD_H8(16, 0, 4)
	SABD_H8(18, 0, 5)
	UQSUB_H8(4, 18, 4)
	UQSUB_H8(5, 18, 5)
	VST2.P [V4.H8, V5.H8], 32(R1)
	SUBS   $8, R4
	BGT    next
	RET

// func address(dst *windows, pixels *[2][RunLength]int32, from *geometry, count int)
TEXT ·address(SB), NOSPLIT, $0-32
	MOVD    dst+0(FP), R0
	MOVD    pixels+8(FP), R1
	MOVD    from+16(FP), R2
	MOVD    count+24(FP), R3
	ADD     $windows_lower, R0, R4
	ADD     $windows_shuffle, R0, R5
	ADD     $ARRAY, R1, R6
	VLD4R.P 16(R2), [V16.S4, V17.S4, V18.S4, V19.S4] // xShift, yShift, step, stride
	VLD1R   (R2), [V20.S4]                           // lastStart
	MOVD    $1, R2
	VDUP    R2, V21.S4

	// A negative shift goes to the right.
	VEOR V0.B16, V0.B16, V0.B16
	VSUB V16.S4, V0.S4, V16.S4
	VSUB V17.S4, V0.S4, V17.S4

next:
	VLD1.P 16(R1), [V0.S4]
	VLD1.P 16(R6), [V1.S4]
	SSHL_S4(16, 0, 2)
	MUL_S4(18, 2, 2)
	SMIN_S4(20, 2, 3)
	VSUB   V3.S4, V2.S4, V2.S4
	VAND   V21.B16, V0.B16, V0.B16
	VSLI   $1, V2.S4, V0.S4
	VSHL   $4, V0.S4, V0.S4
	VST1.P [V0.S4], 16(R5)
	VADD   V21.S4, V1.S4, V2.S4
	SSHL_S4(17, 1, 1)
	SSHL_S4(17, 2, 2)
	VMOV   V3.B16, V4.B16
	MLA_S4(19, 1, 3)
	MLA_S4(19, 2, 4)
	VST1.P [V3.S4], 16(R0)
	VST1.P [V4.S4], 16(R4)
	SUBS   $4, R3
	BGT    next
	RET

// SQUARE fetches the square of the next point.
#define SQUARE(F, V) \
	MOVWU   windows_lower(R2), R6;   \
	MOVWU   windows_shuffle(R2), R7; \
	MOVWU.P 4(R2), R5;               \
	FMOVD   (R1)(R5), F;             \
	ADD     R1, R6;                  \
	ADD     R3, R7;                  \
	VLD1    (R6), V.D[1];            \
	VLD1    (R7), [V16.B16];         \
	VTBL    V16.B16, [V.B16], V.B16

#define FOUR_SQUARES \
	SQUARE(F0, V0); \
	SQUARE(F1, V1); \
	SQUARE(F2, V2); \
	SQUARE(F3, V3); \
	ADD  R8, R6;    \
	PRFM (R6), PLDL1KEEP

// func fetch(dst *squares, data *byte, w *windows, p *shuffles, stride, count int)
TEXT ·fetch(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD w+16(FP), R2
	MOVD p+24(FP), R3
	MOVD stride+32(FP), R8
	MOVD count+40(FP), R4

next:
	FOUR_SQUARES
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	SUBS   $4, R4
	BGT    next
	RET

// func fetchMore(dst *squares, data *byte, w *windows, p *shuffles, stride, count int)
TEXT ·fetchMore(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD w+16(FP), R2
	MOVD p+24(FP), R3
	MOVD stride+32(FP), R8
	MOVD count+40(FP), R4

next:
	FOUR_SQUARES
	VLD1   (R0), [V4.B16, V5.B16, V6.B16, V7.B16]
	VORR   V4.B16, V0.B16, V0.B16
	VORR   V5.B16, V1.B16, V1.B16
	VORR   V6.B16, V2.B16, V2.B16
	VORR   V7.B16, V3.B16, V3.B16
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	SUBS   $4, R4
	BGT    next
	RET

// CONVERSION loads the conversion at R3: the zeros into V16 to V18, and the weights into V19 to
// V27. V28 masks the low byte of 16 bits, and R5 points to the weights of the rows.
#define CONVERSION \
	VLD4R.P 16(R3), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD4R.P 16(R3), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	VLD4R   (R3), [V24.S4, V25.S4, V26.S4, V27.S4];   \
	MOVD    $255, R3;                                 \
	VDUP    R3, V28.H8;                               \
	ADD     $ARRAY, R2, R5

// SUM blends a channel's squares in place, first along both rows.
#define SUM(c, C) \
	VAND  V28.B16, C.B16, V8.B16; \
	VUSHR $8, C.H8, C.H8;         \
	MUL_H8(6, 8, 8);              \
	MLA_H8(7, c, 8);              \
	UMULL_S4(5, 8, c);            \
	UMULL2_S4(5, 8, 8);           \
	VADDP V8.S4, C.S4, C.S4

#define CHANNEL(c, C, zero) \
	SUM(c, C);          \
	MLS_S4(zero, 4, c); \
	SRSHR_S4(10, c, c)

// BLEND leaves the channels of the next four points in V0 to V2. V6 and V7 weigh left and
// right, V5 the rows, and V4 is the weight of what lies within the frame.
#define BLEND \
	VLD4.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	VLD1.P 16(R2), [V4.H8];                      \
	VLD1.P 16(R5), [V5.H8];                      \
	VTRN1  V4.H8, V4.H8, V6.H8;                  \
	VTRN2  V4.H8, V4.H8, V7.H8;                  \
	UADDLP_S4(4, 4);                             \
	UADDLP_S4(5, 3);                             \
	MUL_S4(3, 4, 4);                             \
	CHANNEL(0, V0, 16);                          \
	CHANNEL(1, V1, 17);                          \
	CHANNEL(2, V2, 18)

// CONVERT leaves in V3 the result whose weights start at the given register.
#define CONVERT(weights) \
	MUL_S4(weights, 0, 3);   \
	MLA_S4(weights+1, 1, 3); \
	MLA_S4(weights+2, 2, 3); \
	SRSHR_S4(20, 3, 3)

// EIGHT_RGB stores a group at R0, given a macro that blends four points.
#define EIGHT_RGB(FOUR) \
	FOUR;              \
	CONVERT(19);       \
	SQXTN_H4(3, 10);   \
	CONVERT(22);       \
	SQXTN_H4(3, 11);   \
	CONVERT(25);       \
	SQXTN_H4(3, 12);   \
	FOUR;              \
	CONVERT(19);       \
	SQXTN2_H8(3, 10);  \
	SQXTUN_B8(10, 10); \
	CONVERT(22);       \
	SQXTN2_H8(3, 11);  \
	SQXTUN_B8(11, 11); \
	CONVERT(25);       \
	SQXTN2_H8(3, 12);  \
	SQXTUN_B8(12, 12); \
	VST3.P [V10.B8, V11.B8, V12.B8], 24(R0)

// func mixRGB(dst *byte, s *squares, weights *[2][RunLength][2]uint16, m *conversion, count int)
TEXT ·mixRGB(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD s+8(FP), R1
	MOVD weights+16(FP), R2
	MOVD m+24(FP), R3
	MOVD count+32(FP), R4
	CONVERSION

next:
	EIGHT_RGB(BLEND)
	SUBS   $8, R4
	BGT    next
	RET

// func mixLuma(dst *byte, s *squares, weights *[2][RunLength][2]uint16, m *conversion, count int)
TEXT ·mixLuma(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD s+8(FP), R1
	MOVD weights+16(FP), R2
	MOVD m+24(FP), R3
	MOVD count+32(FP), R4
	CONVERSION

next:
	BLEND
	CONVERT(19)
	SQXTN_H4(3, 10)
	BLEND
	CONVERT(19)
	SQXTN2_H8(3, 10)
	SQXTUN_B8(10, 10)
	VST1.P [V10.B8], 8(R0)
	SUBS   $8, R4
	BGT    next
	RET

// PATCH stores a patch's corner, and the positions of its points. The register excess gets how
// far those points lie outside the patch.
#define PATCH(excess) \
	VLD1.P 16(R1), [V0.S4];         \
	VLD1.P 16(R5), [V1.S4];         \
	SMINV_S(0, 2);                  \
	SMINV_S(1, 3);                  \
	VDUP   V3.S[0], V3.S4;          \
	VMOV   V2.S[0], V3.S[0];        \
	VAND   V16.B16, V3.B16, V3.B16; \
	SMAX_S4(19, 3, 3);              \
	SMIN_S4(17, 3, 3);              \
	VADD   V20.S4, V3.S4, V3.S4;    \
	VST1.P [V3.S4], 16(R0);         \
	VDUP   V3.S[0], V2.S4;          \
	VDUP   V3.S[1], V3.S4;          \
	VSUB   V2.S4, V0.S4, V0.S4;     \
	VSUB   V3.S4, V1.S4, V1.S4;     \
	SQXTN_H4(0, 0);                 \
	SQXTN2_H8(1, 0);                \
	VST1.P [V0.H8], 16(R4);         \
	UQSUB_H8(18, 0, excess)

// func locatePatches(dst *patchScratch, at *[2][RunLength]int32, b *patchLimits, count int) (missed uint32)
TEXT ·locatePatches(SB), NOSPLIT, $0-36
	MOVD  dst+0(FP), R0
	MOVD  at+8(FP), R1
	MOVD  b+16(FP), R2
	MOVD  count+24(FP), R3
	ADD   $patchScratch_within, R0, R4
	ADD   $ARRAY, R1, R5
	VLD1  (R2), [V16.S4, V17.S4, V18.S4] // cornerMask, maxCorner, maxWithin
	VEOR  V19.B16, V19.B16, V19.B16
	VMOVQ $0, $0x0000020000000100, V20   // the rows of a patch
	MOVD  $0, R6
	MOVD  $1, R7

next:
	PATCH(4)
	PATCH(5)
	VORR V4.B16, V5.B16, V4.B16
	UMAXV_H(4, 4)
	VMOV V4.H[0], R8
	ORR  R7, R6, R9
	CMP  $0, R8
	CSEL NE, R9, R6, R6
	LSL  $1, R7
	SUBS $8, R3
	BGT  next
	MOVW R6, missed+32(FP)
	RET

// func addressPatches(dst, corners *[patchesPerRun][4]int32, from *geometry, count int)
TEXT ·addressPatches(SB), NOSPLIT, $0-32
	MOVD  dst+0(FP), R0
	MOVD  corners+8(FP), R1
	MOVD  from+16(FP), R2
	MOVD  count+24(FP), R3
	VLD4R (R2), [V16.S4, V17.S4, V18.S4, V19.S4] // xShift, yShift, step, stride
	VMOV  V16.S[0], V17.S[0]
	VMOV  V18.S[0], V19.S[0]
	MOVD  $-8, R2
	VDUP  R2, V16.S4
	VSUB  V17.S4, V16.S4, V16.S4

next:
	VLD1.P 16(R1), [V0.S4]
	SSHL_S4(16, 0, 0)
	MUL_S4(19, 0, 0)
	VDUP   V0.S[0], V1.S4
	VADD   V1.S4, V0.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R3
	BGT    next
	RET

// PATCH_SETUP loads what blendPatches needs beside the conversion: the planes into R10 to R12, and the
// columns into V29 to V31. R2 walks through the places. The zeros get 16 fractional bits.
#define PATCH_SETUP \
	CONVERSION;                             \
	LDP  (R1), (R10, R11);                  \
	MOVD 16(R1), R12;                       \
	ADD  $patchScratch_within, R2;          \
	VLD1 (R6), [V29.B16, V30.B16, V31.B16]; \
	VSHL $16, V16.S4, V16.S4;               \
	VSHL $16, V17.S4, V17.S4;               \
	VSHL $16, V18.S4, V18.S4

// PLACES reads the next patch's places. For each point, V4 gets its left and right pixel
// and V9 the offsets of its upper and lower row, as the bytes of a square. V5 to V7 get the
// weights, as in BLEND. A pixel or row beyond the patch has no weight.
#define PLACES \
	VLD1.P 16(R2), [V0.H8];         \
	VMOVI  $1, V1.B16;              \
	VUSHR  $8, V0.H8, V2.H8;        \
	VSLI   $8, V2.H8, V2.H8;        \
	VZIP1  V2.H8, V2.H8, V4.H8;     \
	VZIP2  V2.H8, V2.H8, V9.H8;     \
	VSHL   $8, V1.H8, V2.H8;        \
	VADD   V2.B16, V4.B16, V4.B16;  \
	VSHL   $16, V1.S4, V1.S4;       \
	VADD   V1.B16, V9.B16, V9.B16;  \
	VSHL   $4, V9.B16, V9.B16;      \
	VAND   V28.B16, V0.B16, V0.B16; \
	VSUB   V0.H8, V2.H8, V2.H8;     \
	VZIP2  V0.H8, V2.H8, V5.H8;     \
	VZIP1  V2.H8, V2.H8, V6.H8;     \
	VZIP1  V0.H8, V0.H8, V7.H8

// ROWS loads a patch of a plane into V13 to V15. R2 is already past the patch's places.
#define ROWS(plane, DATA) \
	MOVWU ((1+plane)*ARRAY-12)(R2), R6; \
	MOVWU ((1+plane)*ARRAY-8)(R2), R7;  \
	MOVWU ((1+plane)*ARRAY-4)(R2), R9;  \
	ADD   DATA, R6;                     \
	ADD   DATA, R7;                     \
	ADD   DATA, R9;                     \
	VLD1  (R6), [V13.B16];              \
	VLD1  (R7), [V14.B16];              \
	VLD1  (R9), [V15.B16];              \
	ADD   R8, R9;                       \
	PRFM  (R9), PLDL1KEEP

// PICK blends a channel of the patch.
#define PICK(c, C, COLUMNS, ZERO) \
	VTBL V4.B16, [COLUMNS.B16], C.B16;              \
	VADD V9.B16, C.B16, C.B16;                      \
	VTBL C.B16, [V13.B16, V14.B16, V15.B16], C.B16; \
	SUM(c, C);                                      \
	VSUB ZERO.S4, C.S4, C.S4;                       \
	SRSHR_S4(10, c, c)

#define FIRST \
	PLACES;       \
	ROWS(0, R10); \
	PICK(0, V0, V29, V16)

#define SECOND PICK(1, V1, V30, V17)
#define THIRD  PICK(2, V2, V31, V18)

#define PATCHES1 \
	FIRST;  \
	SECOND; \
	THIRD

#define PATCHES2 \
	FIRST;        \
	ROWS(1, R11); \
	SECOND;       \
	THIRD

#define PATCHES3 \
	FIRST;        \
	ROWS(1, R11); \
	SECOND;       \
	ROWS(1, R12); \
	THIRD

// DROP_PADDING turns a row that ROWS has loaded from R into five pixels of three bytes.
#define DROP_PADDING(R, V) \
	VTBL  V0.B16, [V.B16], V.B16; \
	MOVWU 16(R), R13;             \
	VMOV  R13, V.S[3]

#define PADDED_PATCHES \
	PLACES;                                             \
	ROWS(0, R10);                                       \
	SUB   R8, R9;                                       \
	VMOVQ $0x0908060504020100, $0x000000000e0d0c0a, V0; \
	DROP_PADDING(R6, V13);                              \
	DROP_PADDING(R7, V14);                              \
	DROP_PADDING(R9, V15);                              \
	PICK(0, V0, V29, V16);                              \
	SECOND;                                             \
	THIRD

// func blendPatches1(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)
TEXT ·blendPatches1(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD r+16(FP), R2
	MOVD c+24(FP), R6
	MOVD m+32(FP), R3
	MOVD stride+40(FP), R8
	MOVD count+48(FP), R4
	PATCH_SETUP

next:
	EIGHT_RGB(PATCHES1)
	SUBS $8, R4
	BGT  next
	RET

// func blendPaddedPatches(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)
TEXT ·blendPaddedPatches(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD r+16(FP), R2
	MOVD c+24(FP), R6
	MOVD m+32(FP), R3
	MOVD stride+40(FP), R8
	MOVD count+48(FP), R4
	PATCH_SETUP

next:
	EIGHT_RGB(PADDED_PATCHES)
	SUBS $8, R4
	BGT  next
	RET

// func blendPatches2(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)
TEXT ·blendPatches2(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD r+16(FP), R2
	MOVD c+24(FP), R6
	MOVD m+32(FP), R3
	MOVD stride+40(FP), R8
	MOVD count+48(FP), R4
	PATCH_SETUP

next:
	EIGHT_RGB(PATCHES2)
	SUBS $8, R4
	BGT  next
	RET

// func blendPatches3(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)
TEXT ·blendPatches3(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD r+16(FP), R2
	MOVD c+24(FP), R6
	MOVD m+32(FP), R3
	MOVD stride+40(FP), R8
	MOVD count+48(FP), R4
	PATCH_SETUP

next:
	EIGHT_RGB(PATCHES3)
	SUBS $8, R4
	BGT  next
	RET

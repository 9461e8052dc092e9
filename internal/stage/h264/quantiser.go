package h264

import "github.com/zerocam/zerocam/internal/format/h264enc"

// quantiser converts between a block's coefficients and their levels. It mirrors Quantiser in frame.cuh.
type quantiser struct {
	// These have an element for the coefficients with no, one and two odd coordinates.
	multipliers [3]int32
	scales      [3]int32
	// A level is its coefficient times the multiplier, plus rounding, shifted right.
	shift    int32
	rounding int32
}

// qpPerDoubling is by how much the QP rises when the step between two levels doubles.
const qpPerDoubling = 6

// baseScales is the matrix v of equation 8-315 in ITU-T H.264, with its columns in the order of quantiser.scales.
var baseScales = [qpPerDoubling][3]int32{
	{10, 13, 16},
	{11, 14, 18},
	{13, 16, 20},
	{14, 18, 23},
	{16, 20, 25},
	{18, 23, 29},
}

// transformGains is what a multiplier times its base scale must be, so that the two transforms cancel out.
var transformGains = [3]int32{1 << 17, 1 << 17 * 4 / 5, 1 << 17 * 16 / 25}

// highChromaTable gives the chroma's QP for each of the luma's from firstHighQP on. It is the standard's Table 8-15.
var highChromaTable = []int32{29, 30, 31, 32, 32, 33, 34, 34, 35, 35, 36, 36, 37, 37, 37, 38, 38, 38, 39, 39, 39, 39}

const firstHighQP = 30

func newQuantiser(qp int32, isKey bool) quantiser {
	doublings := qp / qpPerDoubling
	q := quantiser{shift: 15 + doublings}
	for i, scale := range baseScales[qp%qpPerDoubling] {
		q.scales[i] = scale << doublings
		q.multipliers[i] = (transformGains[i] + scale/2) / scale
	}

	// Rounding towards zero saves more bits than it loses quality, above all in a predicted frame.
	q.rounding = 1 << q.shift / 6
	if isKey {
		q.rounding = 1 << q.shift / 3
	}
	return q
}

func newControl(header h264enc.Header) control {
	// These are in steps between two levels, for the 128 pixels that a search compares.
	const (
		motionPenalty   = 2
		stillDifference = 12
	)

	chromaQP := header.QP
	if header.QP >= firstHighQP {
		chromaQP = highChromaTable[header.QP-firstHighQP]
	}

	luma := newQuantiser(header.QP, header.IsKey())
	step := luma.scales[0] / 16
	return control{
		luma:            luma,
		chroma:          newQuantiser(chromaQP, header.IsKey()),
		motionPenalty:   motionPenalty * step,
		stillDifference: stillDifference * step,
		header:          header,
	}
}

package h264enc

import "github.com/zerocam/zerocam/internal/geometry/intmath"

const (
	// frameNumberBits is the length of frame_num, which wraps around.
	frameNumberBits = 8
	// initialQP is the value from which a slice gives its difference.
	initialQP = 26
)

// levelLimits lists some levels of the standard's Table A-1. They tell a player how much work a stream is, and
// have nothing to do with a block's levels.
var levelLimits = []struct {
	number               uint32
	macroblocks          int
	macroblocksPerSecond float64
}{
	{number: 42, macroblocks: 8_704, macroblocksPerSecond: 522_240},
	{number: 51, macroblocks: 36_864, macroblocksPerSecond: 983_040},
	{number: 52, macroblocks: 36_864, macroblocksPerSecond: 2_073_600},
}

const highestLevel = 62

func levelOf(h *Header, fps float64) uint32 {
	macroblocks := h.Columns() * h.Rows()

	// By section A.3.1, a narrow picture counts as an eighth of the square over its longer side.
	longerSide := max(h.Columns(), h.Rows())
	size := max(macroblocks, intmath.DivideUp(longerSide*longerSide, 8))

	for _, limit := range levelLimits {
		if size <= limit.macroblocks && float64(macroblocks)*fps <= limit.macroblocksPerSecond {
			return limit.number
		}
	}
	return highestLevel
}

// sequenceParameters writes the SPS, by section 7.3.2.1.1.
func (w *bitWriter) sequenceParameters(h *Header, fps float64) {
	const (
		baselineProfile = 66
		isConstrained   = 0b1100_0000
		shownAsDecoded  = 2
	)

	w.beginUnit(nalSPS)
	w.fixed(baselineProfile, 8)
	w.fixed(isConstrained, 8)
	w.fixed(levelOf(h, fps), 8)
	w.unsigned(0)                   // seq_parameter_set_id
	w.unsigned(frameNumberBits - 4) // log2_max_frame_num_minus4
	w.unsigned(shownAsDecoded)      // pic_order_cnt_type
	w.unsigned(1)                   // max_num_ref_frames
	w.flag(false)                   // gaps_in_frame_num_value_allowed_flag
	w.unsigned(h.Columns() - 1)
	w.unsigned(h.Rows() - 1)
	w.flag(true) // frame_mbs_only_flag
	w.flag(true) // direct_8x8_inference_flag

	// The macroblocks can reach past the picture. These are the pairs of pixels to cut off at each side.
	w.flag(true)
	w.unsigned(0)
	w.unsigned((h.Columns()*MacroblockSide - int(h.Width)) / 2)
	w.unsigned(0)
	w.unsigned((h.Rows()*MacroblockSide - int(h.Height)) / 2)

	w.flag(true) // vui_parameters_present_flag
	w.usabilityInformation()
	w.endUnit()
}

// usabilityInformation writes the VUI, by section E.1.1. It gives the colours of pixfmt.NewEncoderLayout.
func (w *bitWriter) usabilityInformation() {
	const (
		unspecifiedFormat = 5
		bt709             = 1
		chromaInCentre    = 1
		longestMotionBits = 9
	)

	w.flag(false) // aspect_ratio_info_present_flag
	w.flag(false) // overscan_info_present_flag

	w.flag(true) // video_signal_type_present_flag
	w.fixed(unspecifiedFormat, 3)
	w.flag(false)     // video_full_range_flag
	w.flag(true)      // colour_description_present_flag
	w.fixed(bt709, 8) // colour_primaries
	w.fixed(bt709, 8) // transfer_characteristics
	w.fixed(bt709, 8) // matrix_coefficients

	w.flag(true) // chroma_loc_info_present_flag
	w.unsigned(chromaInCentre)
	w.unsigned(chromaInCentre)

	w.flag(false) // timing_info_present_flag
	w.flag(false) // nal_hrd_parameters_present_flag
	w.flag(false) // vcl_hrd_parameters_present_flag
	w.flag(false) // pic_struct_present_flag

	// These let a decoder show each frame at once.
	w.flag(true)                  // bitstream_restriction_flag
	w.flag(true)                  // motion_vectors_over_pic_boundaries_flag
	w.unsigned(0)                 // max_bytes_per_pic_denom
	w.unsigned(0)                 // max_bits_per_mb_denom
	w.unsigned(longestMotionBits) // log2_max_mv_length_horizontal
	w.unsigned(longestMotionBits) // log2_max_mv_length_vertical
	w.unsigned(0)                 // max_num_reorder_frames
	w.unsigned(1)                 // max_dec_frame_buffering
}

// pictureParameters writes the PPS, by section 7.3.2.2.
func (w *bitWriter) pictureParameters() {
	w.beginUnit(nalPPS)
	w.unsigned(0) // pic_parameter_set_id
	w.unsigned(0) // seq_parameter_set_id
	w.flag(false) // entropy_coding_mode_flag
	w.flag(false) // bottom_field_pic_order_in_frame_present_flag
	w.unsigned(0) // num_slice_groups_minus1
	w.unsigned(0) // num_ref_idx_l0_default_active_minus1
	w.unsigned(0) // num_ref_idx_l1_default_active_minus1
	w.flag(false) // weighted_pred_flag
	w.fixed(0, 2) // weighted_bipred_idc
	w.signed(0)   // pic_init_qp_minus26
	w.signed(0)   // pic_init_qs_minus26
	w.signed(0)   // chroma_qp_index_offset
	w.flag(true)  // deblocking_filter_control_present_flag
	w.flag(false) // constrained_intra_pred_flag
	w.flag(false) // redundant_pic_cnt_present_flag
	w.endUnit()
}

// beginKeySlice writes the header of a key frame's slice, by section 7.3.3. Two key frames in a row must differ in
// their id.
func (w *bitWriter) beginKeySlice(h *Header, id int) {
	const onlyIntraSlices = 7

	w.beginSlice(h, nalKeySlice, onlyIntraSlices)
	w.unsigned(id) // idr_pic_id
	w.flag(false)  // no_output_of_prior_pics_flag
	w.flag(false)  // long_term_reference_flag
	w.endSliceHeader(h)
}

// beginPredictedSlice writes the header of any other frame's slice.
func (w *bitWriter) beginPredictedSlice(h *Header) {
	const onlyPredictedSlices = 5

	w.beginSlice(h, nalSlice, onlyPredictedSlices)
	w.flag(false) // num_ref_idx_active_override_flag
	w.flag(false) // ref_pic_list_modification_flag_l0
	w.flag(false) // adaptive_ref_pic_marking_mode_flag
	w.endSliceHeader(h)
}

func (w *bitWriter) beginSlice(h *Header, kind byte, sliceType int) {
	w.beginUnit(kind)
	w.unsigned(0) // first_mb_in_slice
	w.unsigned(sliceType)
	w.unsigned(0) // pic_parameter_set_id
	w.fixed(h.SinceKey%(1<<frameNumberBits), frameNumberBits)
}

func (w *bitWriter) endSliceHeader(h *Header) {
	// The deblocking filter would make each macroblock wait for those above it and to its left.
	const noDeblocking = 1

	w.signed(int(h.QP) - initialQP)
	w.unsigned(noDeblocking)
}

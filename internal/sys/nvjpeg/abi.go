package nvjpeg

import "structs"

// Constants of nvjpeg.h.
const (
	subsampling420      = 2
	inputInterleavedRGB = 5
)

// statusNames holds the name of each nvjpegStatus_t, indexed by its value.
var statusNames = []string{
	"NVJPEG_STATUS_SUCCESS",
	"NVJPEG_STATUS_NOT_INITIALIZED",
	"NVJPEG_STATUS_INVALID_PARAMETER",
	"NVJPEG_STATUS_BAD_JPEG",
	"NVJPEG_STATUS_JPEG_NOT_SUPPORTED",
	"NVJPEG_STATUS_ALLOCATOR_FAILURE",
	"NVJPEG_STATUS_EXECUTION_FAILED",
	"NVJPEG_STATUS_ARCH_MISMATCH",
	"NVJPEG_STATUS_INTERNAL_ERROR",
	"NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED",
	"NVJPEG_STATUS_INCOMPLETE_BITSTREAM",
}

// image is nvjpegImage_t. Each c tag names the C member, so that a test can compare the offsets
// with the header.
type image struct {
	_        structs.HostLayout
	channels [4]uint64  `c:"channel"`
	pitches  [4]uintptr `c:"pitch"`
}

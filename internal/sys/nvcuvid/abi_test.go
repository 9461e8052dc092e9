package nvcuvid

import (
	"testing"

	"github.com/zerocam/zerocam/internal/testenv/cabi"
)

// The headers are those of Debian's libffmpeg-nvenc-dev.
func TestABI(t *testing.T) {
	cabi.Complete(t, "abi.go")
	abi := cabi.ABI{
		// A cross compiler does not look there by itself.
		Flags:   []string{"-idirafter", "/usr/include"},
		Headers: []string{"ffnvcodec/dynlink_cuda.h", "ffnvcodec/dynlink_nvcuvid.h"},
		Constants: map[string]uint64{
			"cudaVideoCodec_H264":               codecH264,
			"cudaVideoCodec_HEVC":               codecHEVC,
			"cudaVideoChromaFormat_420":         chroma420,
			"cudaVideoSurfaceFormat_NV12":       surfaceNV12,
			"cudaVideoCreate_PreferCUVID":       preferVideoUnit,
			"CUVID_PKT_ENDOFPICTURE":            packetEndOfPicture,
			"cuvidDecodeStatus_InProgress":      statusInProgress,
			"cuvidDecodeStatus_Error":           statusError,
			"cuvidDecodeStatus_Error_Concealed": statusConcealed,
		},
		Structs: map[string]any{
			"CUVIDPARSERPARAMS":      parserParams{},
			"CUVIDSOURCEDATAPACKET":  packet{},
			"CUVIDEOFORMAT":          videoFormat{},
			"CUVIDPICPARAMS":         h264PictureParams{},
			"struct _CUVIDPICPARAMS": hevcPictureParams{},
			"CUVIDPARSERDISPINFO":    displayInfo{},
			"CUVIDDECODECAPS":        capabilities{},
			"CUVIDDECODECREATEINFO":  decoderParams{},
			"CUVIDPROCPARAMS":        mapParams{},
			"CUVIDGETDECODESTATUS":   decodeStatus{},
		},
	}
	// These headers declare a type for each function, and not the function itself.
	for _, f := range functions {
		abi.Constants["sizeof(t"+f.Name+" *)"] = 8
	}
	abi.Check(t)
}

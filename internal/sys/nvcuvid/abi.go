package nvcuvid

import "structs"

// Constants of cuviddec.h and nvcuvid.h.
const (
	codecH264 = 4
	codecHEVC = 8

	chroma420       = 1
	surfaceNV12     = 0
	preferVideoUnit = 4

	packetEndOfPicture = 8

	statusInProgress = 1
	statusError      = 8
	statusConcealed  = 9
)

// Each c tag names the C member, so that a test can compare the offsets with the headers.

// parserParams is CUVIDPARSERPARAMS.
type parserParams struct {
	_              structs.HostLayout
	codec          uint32 `c:"CodecType"`
	surfaces       uint32 `c:"ulMaxNumDecodeSurfaces"`
	_              uint32 // the clock rate
	errorThreshold uint32 `c:"ulErrorThreshold"`
	displayDelay   uint32 `c:"ulMaxDisplayDelay"`
	_              [5]uint32
	userData       uintptr `c:"pUserData"`
	onSequence     uintptr `c:"pfnSequenceCallback"`
	onPicture      uintptr `c:"pfnDecodePicture"`
	onDisplay      uintptr `c:"pfnDisplayPicture"`
	_              [8]uintptr
}

// packet is CUVIDSOURCEDATAPACKET.
type packet struct {
	_       structs.HostLayout
	flags   uint64 `c:"flags"`
	size    uint64 `c:"payload_size"`
	payload *byte  `c:"payload"`
	_       int64  // the timestamp
}

// videoFormat is CUVIDEOFORMAT.
type videoFormat struct {
	_                 structs.HostLayout
	codec             uint32    `c:"codec"`
	_                 [2]uint32 // the frame rate
	progressive       uint8     `c:"progressive_sequence"`
	lumaDepthMinus8   uint8     `c:"bit_depth_luma_minus8"`
	chromaDepthMinus8 uint8     `c:"bit_depth_chroma_minus8"`
	minSurfaces       uint8     `c:"min_num_decode_surfaces"`
	codedWidth        uint32    `c:"coded_width"`
	codedHeight       uint32    `c:"coded_height"`
	left              int32     `c:"display_area.left"`
	top               int32     `c:"display_area.top"`
	right             int32     `c:"display_area.right"`
	bottom            int32     `c:"display_area.bottom"`
	chroma            uint32    `c:"chroma_format"`
	_                 [5]uint32
}

// h264PictureParams is CUVIDPICPARAMS, as it is for H.264.
type h264PictureParams struct {
	_       structs.HostLayout
	_       [2]int32
	surface int32 `c:"CurrPicIdx"`
	_       [67]int32
	order   [2]int32 `c:"CodecSpecific.h264.CurrFieldOrderCnt"`
	_       [998]int32
}

// hevcPictureParams is CUVIDPICPARAMS, as it is for HEVC.
type hevcPictureParams struct {
	_       structs.HostLayout
	_       [2]int32
	surface int32 `c:"CurrPicIdx"`
	_       [105]int32
	order   int32 `c:"CodecSpecific.hevc.CurrPicOrderCntVal"`
	_       [961]int32
}

// displayInfo is CUVIDPARSERDISPINFO.
type displayInfo struct {
	_       structs.HostLayout
	surface int32 `c:"picture_index"`
	_       [3]int32
	_       int64 // the timestamp
}

// capabilities is CUVIDDECODECAPS.
type capabilities struct {
	_             structs.HostLayout
	codec         uint32 `c:"eCodecType"`
	chroma        uint32 `c:"eChromaFormat"`
	depthMinus8   uint32 `c:"nBitDepthMinus8"`
	_             [3]uint32
	isSupported   uint8  `c:"bIsSupported"`
	_             uint8  // the number of engines
	outputFormats uint16 `c:"nOutputFormatMask"`
	maxWidth      uint32 `c:"nMaxWidth"`
	maxHeight     uint32 `c:"nMaxHeight"`
	maxBlocks     uint32 `c:"nMaxMBCount"`
	minWidth      uint16 `c:"nMinWidth"`
	minHeight     uint16 `c:"nMinHeight"`
	_             [11]uint32
}

// decoderParams is CUVIDDECODECREATEINFO.
type decoderParams struct {
	_              structs.HostLayout
	width          uint64 `c:"ulWidth"`
	height         uint64 `c:"ulHeight"`
	surfaces       uint64 `c:"ulNumDecodeSurfaces"`
	codec          uint32 `c:"CodecType"`
	chroma         uint32 `c:"ChromaFormat"`
	flags          uint64 `c:"ulCreationFlags"`
	depthMinus8    uint64 `c:"bitDepthMinus8"`
	_              [4]uint64
	_              [2]int16 // the left and the top of the area to show
	right          int16    `c:"display_area.right"`
	bottom         int16    `c:"display_area.bottom"`
	outputFormat   uint32   `c:"OutputFormat"`
	_              uint32   // the way to deinterlace
	targetWidth    uint64   `c:"ulTargetWidth"`
	targetHeight   uint64   `c:"ulTargetHeight"`
	outputSurfaces uint64   `c:"ulNumOutputSurfaces"`
	_              [7]uint64
}

// mapParams is CUVIDPROCPARAMS.
type mapParams struct {
	_           structs.HostLayout
	progressive int32 `c:"progressive_frame"`
	_           [13]uint32
	stream      uintptr `c:"output_stream"`
	_           [25]uint64
}

// decodeStatus is CUVIDGETDECODESTATUS.
type decodeStatus struct {
	_      structs.HostLayout
	status uint32 `c:"decodeStatus"`
	_      [31]uint32
	_      [8]uintptr
}

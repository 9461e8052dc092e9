package plugin

import (
	"structs"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// This file mirrors the part of kernels/include/zerocam.h that is for plugins. The c tags name the C
// members for a test.

const describeFunction = "zerocam_describe_plugin"

// These are the values of zerocam_flag.
const (
	readsInput = 1 << iota
	readsCamera
	readsDetections
	reportsDetections
	writesGrey
	writesRGB
	writesRGBX
	capturable
	readsTensors
	readsRigCameras
	readsRigInputs

	allFlags = 1<<iota - 1
)

// These are the values of zerocam_param_type.
const (
	integerParam = iota
	numberParam
	boolParam
	textParam
	pathParam
)

// frame is zerocam_frame.
type frame struct {
	input   user.Image      `c:"input"`
	output  user.Image      `c:"output"`
	camera  user.Camera     `c:"camera"`
	earlier user.Boxes      `c:"earlier"`
	found   user.Boxes      `c:"found"`
	values  *program.Buffer `c:"values"`
}

// rigFrame is zerocam_rig_frame.
type rigFrame struct {
	frame frame    `c:"frame"`
	rig   user.Rig `c:"rig"`
}

// setup is zerocam_setup.
type setup struct {
	frame       frame    `c:"frame"`
	settings    uint64   `c:"settings"`
	stream      uint64   `c:"stream"`
	gpu         int32    `c:"gpu"`
	tensorCount int32    `c:"tensor_count"`
	tensors     uint64   `c:"tensors"`
	rig         user.Rig `c:"rig"`
}

// cSetting is zerocam_setting.
type cSetting struct {
	_      structs.HostLayout
	text   uintptr `c:"text"`
	number float64 `c:"number"`
}

// cParam is zerocam_param.
type cParam struct {
	_           structs.HostLayout
	name        uintptr `c:"name"`
	paramType   int32   `c:"type"`
	defaultText uintptr `c:"default_text"`
}

// cPlugin is zerocam_plugin.
type cPlugin struct {
	_       structs.HostLayout
	version int32    `c:"abi_version"`
	flags   uint32   `c:"flags"`
	params  uintptr  `c:"params"`
	values  uintptr  `c:"values"`
	open    ffi.Func `c:"open"`
	runGPU  ffi.Func `c:"run_gpu"`
	runCPU  ffi.Func `c:"run_cpu"`
	close   ffi.Func `c:"close"`
}

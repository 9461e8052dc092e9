package plugin

import (
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/cabi"
)

func TestABI(t *testing.T) {
	testenv.NeedSource(t)
	cabi.ABI{
		Flags:     []string{"-std=c11", "-Wall", "-Werror", "-I", filepath.Join(testenv.Root(), "kernels/include")},
		Headers:   []string{"zerocam.h"},
		Functions: []string{describeFunction},
		Constants: map[string]uint64{
			"ZEROCAM_ABI_VERSION":        user.ABIVersion,
			"ZEROCAM_YUYV":               uint64(pixfmt.YUYV),
			"ZEROCAM_UYVY":               uint64(pixfmt.UYVY),
			"ZEROCAM_NV12":               uint64(pixfmt.NV12),
			"ZEROCAM_GREY":               uint64(pixfmt.GREY),
			"ZEROCAM_READS_INPUT":        readsInput,
			"ZEROCAM_READS_CAMERA":       readsCamera,
			"ZEROCAM_READS_DETECTIONS":   readsDetections,
			"ZEROCAM_REPORTS_DETECTIONS": reportsDetections,
			"ZEROCAM_WRITES_GREY":        writesGrey,
			"ZEROCAM_WRITES_RGB":         writesRGB,
			"ZEROCAM_WRITES_RGBX":        writesRGBX,
			"ZEROCAM_CAPTURABLE":         capturable,
			"ZEROCAM_READS_TENSORS":      readsTensors,
			"ZEROCAM_READS_RIG_CAMERAS":  readsRigCameras,
			"ZEROCAM_READS_RIG_INPUTS":   readsRigInputs,
			"ZEROCAM_INTEGER":            integerParam,
			"ZEROCAM_NUMBER":             numberParam,
			"ZEROCAM_BOOL":               boolParam,
			"ZEROCAM_TEXT":               textParam,
			"ZEROCAM_PATH":               pathParam,
		},
		Structs: map[string]any{
			"zerocam_image":     user.Image{},
			"zerocam_camera":    user.Camera{},
			"zerocam_box":       user.Box{},
			"zerocam_boxes":     user.Boxes{},
			"zerocam_tensor":    user.Tensor{},
			"zerocam_frame":     frame{},
			"zerocam_rig":       user.Rig{},
			"zerocam_rig_frame": rigFrame{},
			"zerocam_setup":     setup{},
			"zerocam_setting":   cSetting{},
			"zerocam_param":     cParam{},
			"zerocam_plugin":    cPlugin{},
		},
	}.Check(t)
}

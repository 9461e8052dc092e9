package calib

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/testenv"
)

// pairMotion leads from the left camera to the right one. The constants write it, and its inverse, in other forms.
var pairMotion = rigid.Motion{
	Rotation: optics.Mat3{0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96},
	Shift:    r3.Vec{X: -0.1, Y: 0.02, Z: 0.01},
}

const (
	pairRT     = "R: [0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96]\nT: [-0.1, 0.02, 0.01]\n"
	toRight    = "[[0.96, 0, 0.28, -0.1], [0, 1, 0, 0.02], [-0.28, 0, 0.96, 0.01], [0, 0, 0, 1]]\n"
	toLeft     = "[[0.96, 0, -0.28, 0.0988], [0, 1, 0, -0.02], [0.28, 0, 0.96, 0.0184], [0, 0, 0, 1]]\n"
	sameAxes   = "[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n"
	pairAngle  = "0.283794109"
	openCVPair = "M1: [500, 0, 320, 0, 510, 240, 0, 0, 1]\nD1: []\nM2: [600, 0, 320, 0, 510, 240, 0, 0, 1]\nD2: []\n"
)

// The left camera has an fx of 500, and the right one of 600.
const (
	leftFX  = "500"
	rightFX = "600"
)

func listedCamera(fx string) string {
	return "intrinsics: [" + fx + ", 510, 320, 240]\ndistortion_model: none\n"
}

func rosCamera(fx, baseline string) string {
	return "camera_matrix: [" + fx + ", 0, 320, 0, 510, 240, 0, 0, 1]\nD: []\n" +
		"projection_matrix: [400, 0, 320, " + baseline + ", 0, 400, 240, 0, 0, 0, 1, 0]\n"
}

func mrcalCamera(fx, extrinsics string) string {
	return "{'lensmodel': 'LENSMODEL_PINHOLE', 'intrinsics': [" + fx + ", 510, 320, 240,],\n" +
		"'extrinsics': [" + extrinsics + ",], 'imagersize': [640, 480]}\n"
}

func basaltCamera(fx string) string {
	return `{"camera_type": "pinhole", "intrinsics": {"fx": ` + fx + `, "fy": 510, "cx": 320, "cy": 240}}`
}

func zedCamera(heading, fx string) string {
	return "[" + heading + "]\nfx=" + fx + "\nfy=510\ncx=640\ncy=360\nk1=0\nk2=0\n"
}

var pairFormats = map[string]struct {
	files   []string
	cameras [2]string
}{
	"OpenCV":             {files: []string{openCVPair + pairRT}},
	"OpenCV's two files": {files: []string{openCVPair, pairRT}},
	"a rotation vector":  {files: []string{openCVPair + "om: [0, " + pairAngle + ", 0]\nT: [[-0.1], [0.02], [0.01]]\n"}},
	"the right one first": {files: []string{
		"right:\n" + indent(listedCamera(rightFX)) + "left:\n" + indent(listedCamera(leftFX)) + "stereo:\n" + indent(pairRT),
	}},
	"Kalibr": {files: []string{
		"cam0:\n" + indent(listedCamera(leftFX)) + "cam1:\n" + indent(listedCamera(rightFX)+"T_cn_cnm1: "+toRight),
	}},
	"Kalibr's later cameras, against their order": {
		files: []string{
			"cam0:\n" + indent(listedCamera("700")) +
				"cam1:\n" + indent(listedCamera(rightFX)+"T_cn_cnm1: [0, 1, 0, 1, -1, 0, 0, 2, 0, 0, 1, 3]\n") +
				"cam2:\n" + indent(listedCamera(leftFX)+"T_cn_cnm1: "+toLeft),
		},
		cameras: [2]string{"cam2", "cam1"},
	},
	"Kalibr with an IMU": {files: []string{
		"cam0:\n" + indent(listedCamera(leftFX)+"T_cam_imu: "+toLeft) +
			"cam1:\n" + indent(listedCamera(rightFX)+"T_cam_imu: "+sameAxes),
	}},
	"EuRoC": {files: []string{listedCamera(leftFX) + "T_BS: " + sameAxes, listedCamera(rightFX) + "T_BS: " + toLeft}},
	"Basalt": {files: []string{`{"value0": {"T_imu_cam": [
		{"px": 0, "py": 0, "pz": 0, "qx": 0, "qy": 0, "qz": 0, "qw": 1},
		{"px": 0.0988, "py": -0.02, "pz": 0.0184, "qx": 0, "qy": -0.141421356, "qz": 0, "qw": 0.989949494}],
		"intrinsics": [` + basaltCamera(leftFX) + ", " + basaltCamera(rightFX) + "]}}"}},
	"ORB-SLAM 3": {files: []string{
		"Camera.type: PinHole\n" + orbCamera("Camera1") + strings.Replace(orbCamera("Camera2"), leftFX, rightFX, 1) +
			"Stereo.T_c1_c2: " + toLeft,
	}},
	"VINS": {files: []string{
		listedCamera(leftFX), listedCamera(rightFX), "body_T_cam0: " + toRight + "body_T_cam1: " + sameAxes,
	}},
	"mrcal": {files: []string{
		mrcalCamera(leftFX, "0, 0, 0, 0, 0, 0"), mrcalCamera(rightFX, "0, "+pairAngle+", 0, -0.1, 0.02, 0.01"),
	}},
	"ZED": {files: []string{
		zedCamera("LEFT_CAM_2K", "1400") + zedCamera("RIGHT_CAM_2K", "1400") +
			zedCamera("LEFT_CAM_HD", leftFX) + zedCamera("RIGHT_CAM_HD", rightFX) +
			"[STEREO]\nBaseline=100\nTY=-20\nTZ=-10\nCV_2K=0.5\nCV_HD=" + pairAngle + "\n",
	}},
}

func loadPair(t *testing.T, options PairOptions, files ...string) (*Pair, error) {
	t.Helper()
	for _, text := range files {
		options.Paths = append(options.Paths, lenstest.WriteFile(t, text))
	}
	return LoadPair(options)
}

func TestPairFormats(t *testing.T) {
	hd := Size{Width: 1280, Height: 720}
	for name, c := range pairFormats {
		pair, err := loadPair(t, PairOptions{Cameras: c.cameras}, c.files...)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}

		left := lenstest.Must(pair.Cameras[0].ForSize(hd))
		right := lenstest.Must(pair.Cameras[1].ForSize(hd))
		if left.Camera[optics.FX] != 500 || right.Camera[optics.FX] != 600 {
			t.Errorf("%s: the cameras are %v and %v", name, left.Camera, right.Camera)
		}
		if diff := cmp.Diff(pairMotion, right.FromFirst(), cmpopts.EquateApprox(0, 1e-8)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBaselineOfRectifiedFiles(t *testing.T) {
	pair, err := loadPair(t, PairOptions{}, rosCamera(leftFX, "0"), rosCamera(rightFX, "-48"))
	testenv.Must(t, err)
	if !pair.IsRectified || r3.Norm(r3.Sub(pair.Shift(), r3.Vec{X: -0.12})) > 1e-12 {
		t.Errorf("the shift is %v, want -0.12 along x", pair.Shift())
	}
}

func TestOneCameraOfAPairKnowsIt(t *testing.T) {
	c := lenstest.Must(Load(lenstest.WriteFile(t, openCVPair+pairRT), "", "2"))
	if c.Pair == nil || c.Side != 1 {
		t.Errorf("the second camera has the pair %v and the side %d", c.Pair, c.Side)
	}

	// A mistake in the pose does not matter to one camera.
	c = lenstest.Must(Load(lenstest.WriteFile(t, openCVPair+"R: [1, 2]\nT: [1, 2, 3]\n"), "", "2"))
	if c.Pair != nil {
		t.Error("a file without a valid pose has a pair")
	}
}

func TestPairRefusals(t *testing.T) {
	const identity = "R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n"
	left := listedCamera(leftFX)
	for want, files := range map[string][]string{
		"1 to 3 files, not 0":          nil,
		"holds no calibration":         {pairRT},
		"describes only one camera":    {left},
		"each has a camera":            {left, left, left},
		"set `cameras:`":               {"a:\n" + indent(left) + "b:\n" + indent(left) + "c:\n" + indent(left)},
		"does not say where":           {left + pairRT, left + pairRT},
		"in the same place":            {openCVPair + identity + "T: [0, 0, 0]\n"},
		"line 6: T: a translation has": {openCVPair + identity + "T: [1, 2]\n"},
		"is not a rotation":            {openCVPair + "R: [1, 0, 0, 0, 1, 0, 0, 0, -1]\nT: [1, 2, 3]\n"},
		"several R and T":              {openCVPair + pairRT, pairRT},
		"the last row of a pose":       {left + "T_BS: " + sameAxes, left + "T_BS: [1,0,0,0, 0,1,0,0, 0,0,1,0, 2,0,0,1]"},
	} {
		_, err := loadPair(t, PairOptions{}, files...)
		lenstest.CheckInputError(t, err, want)
	}
}

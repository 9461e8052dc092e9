package calib

import (
	"image"
	"math"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

func basalt(model, parameters string) string {
	return `{"value0": {"intrinsics": [
{"camera_type": "pinhole", "intrinsics": {"fx": 9, "fy": 9, "cx": 4, "cy": 4}},
{"camera_type": "` + model + `", "intrinsics": {"fx": 500, "fy": 510, "cx": 320, "cy": 240` + parameters + `}}],
"resolution": [[8, 8], [640, 480]]}}`
}

func kalibr(model, shape, distortion string) string {
	return "cam0: {camera_model: pinhole, intrinsics: [9, 9, 4, 4], distortion_model: none, resolution: [8, 8]}\ncam1:\n" +
		indent(lineSize+"rostopic: /eye/image_raw\ncamera_model: "+model+"\nintrinsics: ["+shape+"500, 510, 320, 240]\ndistortion_model: "+distortion)
}

var (
	four        = []float64{-0.2, 0.1, 1e-5, 0}
	ordinary    = optics.Spec{Model: optics.BrownConrady, Coefficients: four}
	fisheye     = optics.Spec{Model: optics.Equidistant, Coefficients: four}
	omni        = optics.Spec{Model: optics.Omnidirectional, Coefficients: four, Xi: 1.2}
	twoSpheres  = optics.Spec{Model: optics.DoubleSphere, Xi: -0.2, Alpha: 0.6}
	eucm        = optics.Spec{Model: optics.ExtendedUnified, Alpha: 0.6, Beta: 1.1}
	otherCamera = "M1: [9, 0, 4, 0, 9, 4, 0, 0, 1]\nD1: []\n"
)

// formats all have the same camera matrix and size for the camera that is named.
var formats = map[string]struct {
	text, camera string
	want         optics.Spec
}{
	"Kalibr equi":    {kalibr("pinhole", "", "equidistant\n"+fourD), "cam1", fisheye},
	"Kalibr omni":    {kalibr("omni", "1.2, ", "radtan\n"+fourD), "1", omni},
	"Kalibr ds":      {kalibr("ds", "-0.2, 0.6, ", "none\ndistortion_coeffs: []"), "/eye/image_raw", twoSpheres},
	"Kalibr eucm":    {kalibr("eucm", "0.6, 1.1, ", "none"), "CAM1", eucm},
	"Basalt pinhole": {basalt("pinhole", ""), "1", optics.Spec{}},
	"Basalt kb4":     {basalt("kb4", `, "k1": -0.2, "k2": 0.1, "k3": 1e-5, "k4": 0`), "1", fisheye},
	"Basalt ds":      {basalt("ds", `, "xi": -0.2, "alpha": 0.6`), "1", twoSpheres},
	"Basalt eucm":    {basalt("eucm", `, "alpha": 0.6, "beta": 1.1`), "1", eucm},
	"Basalt ucm":     {basalt("ucm", `, "alpha": 0.6`), "1", optics.Spec{Model: "ucm", Alpha: 0.6, Beta: 1}},
	"Basalt radtan8": {
		basalt("pinhole-radtan8", `, "k1": 1, "k2": 2, "k3": 5, "k4": 6, "k5": 7, "k6": 8, "p1": 3, "p2": 4, "rpmax": 2.7`), "1",
		optics.Spec{Coefficients: []float64{1, 2, 3, 4, 5, 6, 7, 8}},
	},
	"ORB-SLAM3": {
		"Camera.type: \"KannalaBrandt8\"\nCamera1.fx: 9\nCamera1.cx: 4\nCamera.width: 640\nCamera.height: 480\n" +
			strings.NewReplacer("p1", "k3", "p2", "k4").Replace(orbCamera("Camera2")), "Camera2", fisheye,
	},
	"ORB-SLAM2 stereo": {
		orbCamera("Camera") + "Camera.width: 8\nCamera.height: 8\nLEFT.width: 640\nLEFT.height: 480\nLEFT." + lineK + "LEFT." + lineD, "left", ordinary,
	},
	"VINS MEI": {
		lineSize + "model_type: MEI\nmirror_parameters: {xi: 1.2}\ndistortion_parameters: {k1: -0.2, k2: 0.1, p1: 1e-5, p2: 0}\n" +
			"projection_parameters: {gamma1: 500, gamma2: 510, u0: 320, v0: 240}", "", omni,
	},
	"VINS fisheye": {
		lineSize + "model_type: KANNALA_BRANDT\nfisheye: 0\nprojection_parameters: {k2: -0.2, k3: 0.1, k4: 1e-5, k5: 0, mu: 500, mv: 510, u0: 320, v0: 240}", "", fisheye,
	},
	"omnidir":        {lineSize + lineK + fourD + "xi: {rows: 1, cols: 1, data: [1.2]}", "0", omni},
	"omnidir stereo": {lineSize + otherCamera + "camera_matrix_2" + lineK[1:] + "distortion_coefficients_2" + fourD[1:] + "xi_2: 1.2", "2", omni},
	"other labels":   {lineSize + otherCamera + "rgb_camera_matrix" + lineK[1:] + "rgb_dist_coeffs" + lineD[1:], "rgb", ordinary},
	"PhotonVision":   {`{"calibrations": [` + photonCamera(320, 240) + "," + photonCamera(640, 480) + "]}", "640x480", ordinary},
	"two topics":     {strings.NewReplacer("eye", "ear", "500", "9").Replace(ros2Message) + ros2Message + ros2Message, "eye", ordinary},
}

func TestFormats(t *testing.T) {
	for name, c := range formats {
		got, err := Load(lenstest.WriteFile(t, c.text), "", c.camera)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := numbersDiff(lenstest.Must(New(c.want, vga, 500, 510, 320, 240)), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestChoosingACamera(t *testing.T) {
	path := lenstest.WriteFile(t, formats["Kalibr omni"].text)
	if c := lenstest.Must(Load(path, "", "")); c.Camera[0] != 9 || !strings.Contains(strings.Join(c.Warnings, ""), "the first is used") {
		t.Errorf("the default has fx %g, and warnings %q", c.Camera[0], c.Warnings)
	}
	if c := lenstest.Must(Load(path, "", "1")); c.Choice != `using camera 1 ("cam1"), on line 6` || c.Warnings != nil {
		t.Errorf("the choice is %q, with warnings %q", c.Choice, c.Warnings)
	}
	for _, wanted := range []string{"cam2", "2", "-1"} {
		_, err := Load(path, "", wanted)
		lenstest.CheckInputError(t, err, `has no camera "`+wanted, `0 ("cam0"), 1 ("cam1")`)
	}
	_, err := Load(lenstest.WriteFile(t, "["+photonCamera(8, 8)+","+photonCamera(8, 8)+"]"), "", "8x8")
	lenstest.CheckInputError(t, err, "several cameras go by")
}

func TestStellaRectifierTakesTheProjectionOfCamera(t *testing.T) {
	text := "Camera: {model: perspective, fx: 60, fy: 61, cx: 32, cy: 24, k1: 0, cols: 640, rows: 480}\nStereoRectifier:\n" +
		indent("model: fisheye\nK_right"+lineK[1:]+"D_right"+fourD[1:]+"R_right: [0, 1, 0, -1, 0, 0, 0, 0, 1]")
	want := lenstest.Must(New(fisheye, vga, 500, 510, 320, 240))
	want.Rectification, want.Projection = optics.Mat3{0, 1, 0, -1, 0, 0, 0, 0, 1}, optics.Mat3(pinhole(60, 61, 32, 24))
	if diff := numbersDiff(want, lenstest.Must(Load(lenstest.WriteFile(t, text), "", "right"))); diff != "" {
		t.Error(diff)
	}
}

func TestWindow(t *testing.T) {
	text := rosFile + "binning_x: 2\nbinning_y: 4\nroi: {x_offset: 50, y_offset: 70, width: 201, height: 300}"
	want := Window{image.Rect(50, 70, 250, 370), Size{100, 75}}
	if got := lenstest.Must(Load(lenstest.WriteFile(t, text), "", "")).Window; got == nil || *got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHugeTreeIsRefused(t *testing.T) {
	_, err := parse("huge", []byte("["+strings.Repeat("1,", maxSeparators)+"]"), "", "")
	if err == nil || !strings.Contains(err.Error(), "over 2000000 values") {
		t.Errorf("got %v", err)
	}
}

func TestNewRefuses(t *testing.T) {
	for want, spec := range map[string]optics.Spec{
		"set `model: equidistant`":  {Coefficients: make([]float64, 4)},
		"4 to 14":                   {Coefficients: make([]float64, 15)},
		"not 3":                     {Coefficients: make([]float64, 3)},
		"equidistant takes 4":       {Model: "fisheye", Coefficients: []float64{0, 0, 0, 0, 1}},
		"coefficients [0 0 0 0 NaN": {Coefficients: []float64{0, 0, 0, 0, math.NaN()}},
		`"fov" is not supported`:    {Model: "fov"},
		"brown_conrady has no xi":   {Xi: 1},
		"takes 4 or 5":              {Model: "omni", Coefficients: make([]float64, 8)},
		"above -1, not NaN":         {Model: "omni", Xi: math.NaN()},
		"not 0.6 and -0.2":          {Model: "ds", Xi: 0.6, Alpha: -0.2},
		"has no distortion coeff":   {Model: "ds", Coefficients: four},
		"a beta above 0":            {Model: "eucm", Alpha: 0.5},
	} {
		_, err := New(spec, Size{}, 1, 1, 0, 0)
		lenstest.CheckInputError(t, err, want)
	}
	_, err := New(ordinary, Size{}, 1, 1, math.Inf(1), 0)
	lenstest.CheckInputError(t, err, "cy must be finite")
	_, err = New(ordinary, Size{}, -1, 1, 0, 0)
	lenstest.CheckInputError(t, err, "must be positive")
	_, err = New(ordinary, Size{Width: 640}, 1, 1, 0, 0)
	lenstest.CheckInputError(t, err, "both width and height")
}

func FuzzParse(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.text, "")
	}
	for _, c := range formats {
		f.Add(c.text, c.camera)
	}
	for _, text := range refusals {
		f.Add(text, "")
	}
	for _, c := range toolFiles {
		f.Add(c.content, c.camera)
	}
	for _, content := range toolRefusals {
		f.Add(content, "")
	}
	for _, c := range pairFormats {
		f.Add(strings.Join(c.files, "\n"), "")
	}
	f.Add(zedFile, "right")
	f.Fuzz(func(t *testing.T, text, camera string) {
		c, err := parse("fuzz", []byte(text), "", camera)
		if err == nil {
			c, err = c.ForSize(vga)
		}
		if err != nil {
			return
		}
		_, invertible := c.Projection.Times(c.Rectification).Inverse()
		if !invertible || !optics.AllFinite(c.Camera[:]) || c.Camera[0] <= 0 || c.Lens == nil || (c.Window != nil && c.Window.Area.Empty()) {
			t.Errorf("accepted %+v", c)
		}
	})
}

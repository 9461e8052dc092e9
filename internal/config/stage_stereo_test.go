package config

import (
	"os"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

func TestMistakesInStereo(t *testing.T) {
	enterFixtures(t)
	const eye = "[50, 0, 32, 0, 50, 24, 0, 0, 1]"
	const lenses = "image_size: [64, 48]\nM1: " + eye + "\nD1: []\nM2: " + eye + "\nD2: []\n"
	testenv.Must(t, os.WriteFile("lenses.yaml", []byte(lenses), 0o600))
	testenv.Must(t, os.WriteFile("pose.yaml", []byte("R: [0, 0, 0]\nT: [-60, 0, 0]\n"), 0o600))

	const cameras = "cameras: [{name: l, source: demo, width: 64, height: 48}, {name: r, source: demo, width: 64, height: 48}]"
	const pair = "calibration: [lenses.yaml, pose.yaml], baseline: 0.06"
	for _, c := range []struct{ stages, want string }{
		{"stereo: {" + pair + "}, motion", ""},
		{"stereo: {" + pair + ", cameras: [1, 2]}, apriltag: {size: 0.1}", ""},
		{"stereo: {calibration: lenses.yaml, rectified: true, baseline: 0.06}", ""},
		{"stereo: {" + pair + ", unblurred: true}, motion, blur", ""},
		{"stereo", "[0].stereo.calibration: "},
		{"stereo: {calibration: []}", "[0].stereo.calibration: "},
		{"stereo: {calibration: absent.yaml}", "[0].stereo.calibration"},
		{"stereo: {calibration: lenses.yaml}", "[0].stereo.calibration: lenses.yaml: does not say where"},
		{"stereo: {calibration: [lenses.yaml, pose.yaml]}", "[0].stereo.calibration: lenses.yaml and pose.yaml: the cameras are 60"},
		{"stereo: {" + pair + ", disparities: 100}", "[0].stereo.disparities: disparities is 100"},
		{"stereo: {" + pair + ", side_by_side: true}", "[0].stereo: lenses.yaml: calibrated at 64x48"},
		{"motion, stereo: {" + pair + "}", "[1].stereo: stereo would move the image"},
		{"stereo: {" + pair + "}, remap", "[1].remap: remap would move the image"},
		{"stereo: {" + pair + "}, motion, blur", "[2].blur: stereo comes earlier, and gives out data from the pixels " +
			"that blur is to hide; it cannot come later"},
		{"remap: {width: 32}, stereo: {" + pair + "}", "[1].stereo: stereo reads the cameras' own frames"},
	} {
		_, err := loadText(t, "c.yaml", "{"+cameras+", rigs: [{name: head, cameras: [l, r], stages: ["+c.stages+"]}]}")
		if c.want == "" {
			testenv.Must(t, err)
		} else {
			checkMistakes(t, c.stages, err, "c.yaml:1: rigs[0].stages"+c.want)
		}
	}
}

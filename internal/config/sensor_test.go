package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/vision"
)

func TestSensorKeysReachThePlan(t *testing.T) {
	enterFixtures(t)
	for keys, want := range map[string]vision.Sensor{
		`{alignment: MSB, black_level: "0", white_level: 1e3, gamma: 2.2}`: {Alignment: "msb", BlackLevel: new(0), WhiteLevel: 1000, Gamma: "2.2"},
		`{white_balance: Auto, auto_exposure: yes}`:                        {WhiteBalance: &vision.WhiteBalance{Auto: true}, AutoExposure: &vision.AutoExposure{}},
		`{white_balance: off, auto_exposure: off}`:                         {WhiteBalance: &vision.WhiteBalance{}},
		`{auto_exposure: {}}`:                                              {AutoExposure: &vision.AutoExposure{}},
		`{white_balance: {red: 1.6, blue: 2}, auto_exposure: {target: 0.3, max_exposure: 8000, max_gain: 64, delay: 6}}`: {
			WhiteBalance: &vision.WhiteBalance{Red: 1.6, Blue: 2},
			AutoExposure: &vision.AutoExposure{Target: 0.3, MaxExposure: 8000, MaxGain: 64, Delay: 6},
		},
	} {
		plan, err := loadText(t, "c.yaml", "cameras: [{name: a, source: /dev/absent, sensor: "+keys+"}]")
		testenv.Must(t, err)
		if diff := cmp.Diff(want, plan.Pipeline.Cameras[0].Capture.Sensor); diff != "" {
			t.Errorf("%s: %s", keys, diff)
		}
	}
}

func TestSensorMistakes(t *testing.T) {
	enterFixtures(t)
	const at, source = "c.yaml:1: cameras[0].sensor.", "c.yaml:1: cameras[0].source: sensor."
	for keys, want := range map[string][]string{
		"/dev/absent, format: YUYV, sensor: {gamma: srgb, auto_exposure: true}": {at + "gamma: has no effect on YUYV", at + "auto_exposure: has no effect on YUYV"},
		"/dev/absent, format: MJPEG, sensor: {black_level: 0}":                  {at + "black_level: has no effect on MJPEG"},
		"/dev/absent, format: SRGGB10P, sensor: {alignment: msb}":               {at + "alignment: has no effect on SRGGB10P"},
		"/dev/absent, format: Y10, sensor: {white_balance: auto}":               {at + "white_balance: has no effect on Y10"},
		"/dev/absent, format: RG10, sensor: {black_level: 4096}":                {at + "black_level: black is 4096 and white 1023"},
		"/dev/absent, sensor: {black_level: 64, white_level: 64}":               {at + "black_level: black is 64 and white 64"},
		"/dev/absent, sensor: {gamma: 0}":                                       {at + "gamma: expected srgb, linear or a number"},
		"/dev/absent, sensor: {white_balance: {red: 2}}":                        {at + "white_balance.blue: is missing"},
		"/dev/absent, format: pgAA":                                             {"c.yaml:1: cameras[0].format: unknown value"},
		"demo, format: Y16, sensor: {alignment: lsb}":                           {at + "alignment: has no effect on Y16"},
		"demo, format: GREY, sensor: {auto_exposure: true}":                     {source + "auto_exposure: needs a camera with controls"},
		"still.png, sensor: {gamma: linear}":                                    {source + "gamma: has no effect on GREY"},
		"still.png, format: RGGB, sensor: {auto_exposure: true}":                {source + "auto_exposure: needs a camera with controls"},
	} {
		_, err := loadText(t, "c.yaml", "cameras: [{name: a, source: "+keys+"}]")
		checkMistakes(t, keys, err, want...)
	}
}

package config

import (
	"fmt"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/internal/testenv"
)

const (
	inlineLens = "{width: 64, height: 48, fx: 50, fy: 50, cx: 32, cy: 24, distortion: []}"
	newBlur    = "stage 0 blur [only_polygons: true]: polygons with size []"
)

func setupWithStages(t *testing.T, stages string) web.CameraSetup {
	t.Helper()
	const format = "http: {}\ncameras: [{name: a, source: demo, width: 64, height: 48, stages: [%s]}]"
	plan, err := loadText(t, "c.yaml", fmt.Sprintf(format, stages))
	testenv.Must(t, err)
	return plan.Page["a"]
}

func describeStageKey(key web.ShapeKey) string {
	text := fmt.Sprintf("stage %d %s %v: %s", key.Stage.Number, key.Stage.Name, key.Stage.OtherKeys, key.Key)
	if key.Raw {
		text += " on raw"
	}
	if key.WithSize {
		text += " with size"
	}

	var points [][][2]float64
	for _, shape := range key.Shapes {
		points = append(points, shape.Points)
	}
	return fmt.Sprint(text, " ", points)
}

func TestWhatThePageCanDraw(t *testing.T) {
	enterModels(t)
	for stages, want := range map[string][]string{
		"motion": {"stage 1 motion []: ignore []", newBlur},
		"objects: {region: [1, 2, 30, 40], model: m.onnx}": {
			"stage 1 objects [model: m.onnx]: region [[[1 2] [30 41]]]", newBlur,
		},

		// Only the crop of a first remap without a lens is in pixels that a view shows.
		"remap: {crop: [2, 4, 10, 20], rotate: 90}, remap": {
			"stage 1 remap [rotate: 90]: crop on raw [[[2 4] [11 23]]]", newBlur,
		},
		"remap: {calibration: " + inlineLens + "}": {newBlur},

		"blur: {size: [64, 48], only_polygons: yes, polygons: [[[0, 0], [4, 0], [0, 3]]]}": {
			"stage 1 blur [only_polygons: yes]: polygons with size [[[0 0] [4 0] [0 3]]]",
		},
		// No view shows the input of this blur.
		"blur: {polygons: [[[0, 0], [4, 0], [0, 3]]]}, remap: {width: 32}": {newBlur},
	} {
		var got []string
		for _, key := range setupWithStages(t, stages).Keys {
			if key.Stage != nil {
				got = append(got, describeStageKey(key))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives\n%q, want\n%q", stages, got, want)
		}
	}
}

func TestThePagesNamesForAViewAndAUnit(t *testing.T) {
	t.Chdir(t.TempDir())
	for stages, want := range map[string][2]string{
		"motion":        {"", "m"},
		"remap, motion": {"Remapped", "m"},
		"apriltag: {size: 165.1, calibration: " + inlineLens + "}": {"", "units"},
	} {
		setup := setupWithStages(t, stages)
		if got := [2]string{setup.ViewName, setup.DistanceUnit}; got != want {
			t.Errorf("%s gives %q, want %q", stages, got, want)
		}
	}
}

func TestWhichStagesNeedAShape(t *testing.T) {
	t.Chdir(t.TempDir())
	const polygons = "polygons: [[[0, 0], [4, 0], [0, 3]]]"
	for stages, want := range map[string]bool{
		"blur: {" + polygons + "}":                              true,
		"motion, blur: {" + polygons + "}":                      false,
		"motion, blur: {only_polygons: true, " + polygons + "}": true,
	} {
		keys := setupWithStages(t, stages).Keys
		if got := keys[len(keys)-1].Stage.NeedsShapes; got != want {
			t.Errorf("%s gives %t, want %t", stages, got, want)
		}
	}
}

func TestThePageKnowsOfKeysWithoutItems(t *testing.T) {
	t.Chdir(t.TempDir())
	for keys, want := range map[string]bool{
		"":                                 false,
		"stages: [], zones: [], lines: []": true,
		"stages: null, zones: , lines: ~":  true,
	} {
		plan, err := loadText(t, "c.yaml", "http: {}\ncameras: [{name: a, source: demo, "+keys+"}]")
		testenv.Must(t, err)
		for _, key := range plan.Page["a"].Keys {
			if key.Written != want {
				t.Errorf("with %q, Written is %t for %s", keys, key.Written, key.Key)
			}
		}
	}
}

func TestThePageOffersBlurForARigAndNotForItsCameras(t *testing.T) {
	t.Chdir(t.TempDir())
	plan, err := loadText(t, "c.yaml", `http: {}
cameras: [{name: a, source: demo}, {name: b, source: demo}, {name: alone, source: demo}]
rigs: [{name: head, cameras: [a, b]}]`)
	testenv.Must(t, err)

	for name, want := range map[string]bool{"a": false, "b": false, "alone": true, "head": true} {
		isBlur := func(key web.ShapeKey) bool { return key.Key == "polygons" }
		if got := slices.ContainsFunc(plan.Page[name].Keys, isBlur); got != want {
			t.Errorf("%s has a blur key: %t, want %t", name, got, want)
		}
	}
}

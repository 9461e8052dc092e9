package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// loadCamera takes more keys of a camera, in which OBJECTS stands for a stage with
// COCO's labels, and NAMELESS for one without any.
func loadCamera(t *testing.T, keys string) (*Plan, error) {
	t.Helper()
	if strings.Contains(keys, "OBJECTS") || strings.Contains(keys, "NAMELESS") {
		stage := fmt.Sprintf("objects: {layout: yolox, model: %q", testenv.SharedFile(t, "models/yolox_nano.onnx"))
		keys = strings.NewReplacer("NAMELESS", stage+"}", "OBJECTS", fmt.Sprintf("%s, labels: %q}", stage, testenv.SharedFile(t, "models/coco.names"))).Replace(keys)
	}
	return loadText(t, filepath.Join(t.TempDir(), "c.yaml"), "cameras: [{name: a, source: demo, "+keys+"}]")
}

const triangle, gate = "polygon: [[0, 0], [9, 0], [0, 9]]", "from: [0, 0], to: [9, 9]"

func TestWhatIsTracked(t *testing.T) {
	polygon, bottom := [][2]float64{{0, 0}, {9, 0}, {0, 9}}, vision.Subject{Anchor: "bottom"}
	for keys, want := range map[string]*pipeline.Tracking{
		"stages: [motion]":                                             nil,
		"stages: [OBJECTS], track: false":                              nil,
		"stages: [motion, OBJECTS]":                                    {Kinds: []string{"object"}},
		"stages: [motion], track: true":                                {Kinds: []string{"motion"}},
		"stages: [motion, OBJECTS], track: {kinds: [motion, Objects]}": {Kinds: []string{"object", "motion"}},
		"stages: [motion], track: {score: 0.5, iou: 0.1, keep: 0.3, confirm: 4}": {
			Kinds: []string{"motion"}, Score: 0.5, IoU: 0.1, Keep: 300 * time.Millisecond, Confirm: 4,
		},
		"stages: [motion], zones: [{name: 007, dwell: 1.5, " + triangle + "}]": {
			Kinds: []string{"motion"}, Zones: []vision.Zone{{Name: "007", Polygon: polygon, Dwell: 1500 * time.Millisecond, Subject: bottom}},
		},
		"stages: [NAMELESS, OBJECTS], lines: [{name: no, labels: [person, 3], anchor: top, margin: 5, " + gate + "}]": {
			Kinds: []string{"object"},
			Lines: []vision.Line{{Name: "no", To: [2]float64{9, 9}, Subject: vision.Subject{Labels: []string{"person", "3"}, Anchor: "top", Margin: 5}}},
		},
	} {
		t.Run(keys, func(t *testing.T) {
			plan, err := loadCamera(t, keys)
			testenv.Must(t, err)
			if diff := cmp.Diff(want, plan.Pipeline.Cameras[0].Tracking); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMistakesInTracking(t *testing.T) {
	const motion = "stages: [motion], "
	for keys, want := range map[string]string{
		"track: true": "track: has no detections to work on",
		motion + "track: false, lines: [{name: a, " + gate + "}]":            "lines: cannot work without tracks",
		motion + "track: {kinds: [object]}":                                  `kinds[0]: no stage of this camera finds "object"; use motion`,
		motion + "zones: [{name: a, polygon: [[0, 0], [9, 9]]}]":             "zones[0].polygon: a polygon needs at least 3 points",
		motion + "zones: [{name: a, polygon: [[0, 0], [4, 4], [9, 9]]}]":     "lie on one line",
		motion + "zones: [{name: a, polygon: [[0, 0], [0.5, 0], [0.5, 1]]}]": "not parts of its size",
		motion + "zones: [{name: a, polygon: [[0, 0], [9, 0], [0, 1e9]]}]":   "far outside",
		motion + "zones: [{name: a}]":                                        "polygon",
		motion + "lines: [{name: a, from: [5, 5], to: [5, 5]}]":              "lines[0]: the line begins and ends in the same point",
		motion + "lines: [{name: a, " + gate + "}, {name: a, " + gate + "}]": `lines[1].name: "a" is already the name of`,
		motion + "lines: [{name: a, labels: [cat], " + gate + "}]":           "motion has no labels",

		"stages: [OBJECTS], lines: [{name: a, labels: [dog, Person], " + gate + "}]": `labels[1]: no class is called "Person"; did you mean "person"?`,
		"stages: [NAMELESS], lines: [{name: a, labels: [person], " + gate + "}]":     "the model names none",
	} {
		t.Run(keys, func(t *testing.T) {
			if _, err := loadCamera(t, keys); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "c.yaml:") != 1 {
				t.Errorf("got %v\nwant only %q", err, want)
			}
		})
	}
}

func TestAMovedLineRestartsItsCamera(t *testing.T) {
	before, err := loadCamera(t, "stages: [motion], lines: [{name: a, from: [0, 0], to: [9, 9]}]")
	testenv.Must(t, err)
	after, err := loadCamera(t, "stages: [motion], lines: [{name: a, from: [0, 0], to: [9, 8]}]")
	testenv.Must(t, err)
	if before.Cameras["a"] == after.Cameras["a"] {
		t.Error("a reload would not see the change")
	}
}

package config

import (
	"slices"
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/testenv"
)

// rigCandidates has a line of cameras, so that each mistake in a rig is on line 2.
const rigCandidates = "cameras: [{name: a, source: demo}, {name: b, source: 'serial:absent'}, " +
	"{name: file, source: still.png}, {name: far, source: demo, gpu: 1}, " +
	"{name: hidden, source: demo, stages: [" + blurredCorner + "]}]\n"

func TestARigReachesThePlan(t *testing.T) {
	enterFixtures(t)
	const rig = "rigs: [{name: head, cameras: [b, a], tolerance: 0.002, stages: [motion], " +
		"lines: [{name: gate, from: [0, 0], to: [9, 9]}]}]\n"
	plan, err := loadText(t, "c.yaml", rigCandidates+rig+"http: {}")
	testenv.Must(t, err)

	head := plan.Pipeline.Rigs[0]
	if !slices.Equal(head.Cameras, []string{"b", "a"}) || head.Tolerance != 2*time.Millisecond {
		t.Errorf("the rig is %+v", head)
	}
	if len(head.Stages) != 1 || head.Tracking.Lines[0].Name != "gate" || len(plan.Page["head"].Keys) == 0 {
		t.Errorf("the rig is %+v, and its page %+v", head, plan.Page["head"])
	}

	changed, err := loadText(t, "c.yaml", rigCandidates+"rigs: [{name: head, cameras: [b, a]}]")
	testenv.Must(t, err)
	if changed.Cameras["head"] == plan.Cameras["head"] || changed.Cameras["a"] != plan.Cameras["a"] {
		t.Error("only the rig's fingerprint should change")
	}
}

func TestRigRules(t *testing.T) {
	enterFixtures(t)
	for _, c := range []struct{ rigs, want string }{
		{"{name: r}", "[0].cameras: is missing"},
		{"{name: r, cameras: []}", "[0].cameras: a rig needs at least two cameras"},
		{"{name: r, cameras: [a], stages: [motion]}", "[0].cameras: a rig needs at least two cameras"},
		{"{name: a, cameras: [a, b]}", `[0].name: "a" is already the name of cameras[0]`},
		{"{name: r, cameras: [a, c]}", `[0].cameras[1]: no camera is called "c"`},
		{"{name: r, cameras: [a, r]}", `[0].cameras[1]: "r" is a rig`},
		{"{name: r, cameras: [a, a]}", `[0].cameras[1]: "a" is listed twice`},
		{"{name: r, cameras: [a, far]}", `[0].cameras[1]: camera "far" is on GPU 1`},
		{"{name: r, cameras: [file, a]}", `[0].cameras[1]: camera "a" is live and camera "file" is not`},
		{"{name: r, cameras: [a, hidden]}", `[0].cameras[1]: the rig would show what the blur stage`},
		{"{name: r, cameras: [a, b], tolerance: 0}", "[0].tolerance: "},
		{"{name: r, cameras: [a, b], stages: [motion, remap]}", "[0].stages[1].remap: remap would move the image"},
		{"{name: r, cameras: [a, b], track: true}", "[0].track: has no detections to work on"},
	} {
		_, err := loadText(t, "c.yaml", rigCandidates+"rigs: ["+c.rigs+"]")
		checkMistakes(t, c.rigs, err, "c.yaml:2: rigs"+c.want)
	}

	const twoRigs = "rigs: [{name: r, cameras: [a, b]}, {name: s, cameras: [far, b]}]"
	_, err := loadText(t, "c.yaml", rigCandidates+twoRigs)
	checkMistakes(t, twoRigs, err, `c.yaml:2: rigs[1].cameras[1]: "b" is already in the rig "r"`)
}

func TestSinksKnowARigAsACamera(t *testing.T) {
	enterFixtures(t)
	const cameras = "cameras: [{name: a, source: demo}, {name: b, source: demo}]\n"
	for _, c := range []struct{ stages, sink, want string }{
		{"", "video: {path: x.y4m, camera: r}", ""},
		{"", "jsonl: {cameras: [r]}", ""},
		{"", "jsonl: {cameras: [q]}", `jsonl.cameras[0]: no camera is called "q"`},
		{"", "images: {dir: x, cameras: [r, a]}", ""},
		{"", "images: {dir: x, cameras: []}", "images.cameras: names no camera"},
		{"", "record: {dir: x}", ""},
		{"", "record: {dir: x, cameras: [r]}", `record.cameras[0]: "r" is a rig, which has no frames of its own`},
		{blurredCorner, "video: {path: x.y4m, camera: r}", ""},
		{blurredCorner, "video: {path: x.y4m, camera: r, view: raw}", `video: would show what the blur stage of camera "r"`},
		{blurredCorner, "record: {path: x, cameras: [b]}", `record: would show what the blur stage of camera "b"`},
		{blurredCorner, "record: {dir: x, unblurred: true}", ""},
	} {
		text := cameras + "rigs: [{name: r, cameras: [a, b], stages: [" + c.stages + "]}]\nsinks: [" + c.sink + "]"
		_, err := loadText(t, "c.yaml", text)
		if c.want == "" {
			testenv.Must(t, err)
		} else {
			checkMistakes(t, text, err, "c.yaml:3: sinks[0]."+c.want)
		}
	}
}

package config

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/testenv"
)

const (
	stitchCameraA = "{name: a, " + tagLens + ", mount: {position: [0, 0, 1], pitch: 40}}"
	stitchCameraB = "{name: B, " + tagLens + ", mount: {position: [0, 0, 1], pitch: 40, yaw: 60}}"
	stitchCameras = "cameras: [" + stitchCameraB + ", " + stitchCameraA + "]"
)

func loadRigStages(t *testing.T, stages string) (*Plan, error) {
	t.Helper()
	return loadText(t, filepath.Join(t.TempDir(), "c.yaml"), `
cameras: [{name: a, source: /dev/video98}, {name: B, source: /dev/video99}]
rigs: [{name: r, cameras: [a, B], stages: [`+stages+`]}]`)
}

func TestStitchTakesItsCamerasInAnyOrder(t *testing.T) {
	plan, err := loadRigStages(t, "stitch: {"+stitchCameras+"}, motion")
	testenv.Must(t, err)
	if name := plan.Pipeline.Rigs[0].Stages[0].Name(); name != "stitch" {
		t.Errorf("the rig's first stage is %s", name)
	}
}

func TestMistakesAboutStitch(t *testing.T) {
	with := func(keys string) string { return "stitch: {" + stitchCameras + ", " + keys + "}" }
	withB := func(keys string) string { return "stitch: {cameras: [" + stitchCameraA + ", {name: B, " + keys + "}]}" }
	lensFile := "calibration: " + lenstest.WriteFile(t, "{fx: 800, fy: 800, cx: 640, cy: 360, dist: [0, 0, 0, 0]}")
	const point = "{ground: [1, 0], pixel: [5, 5]}"
	const lens = tagLens + ", "

	for _, c := range []struct{ stages, want string }{
		{"stitch", "stitch needs the lens and the place of a, B"},
		{"stitch: {cameras: [" + stitchCameraA + "]}", "`cameras: [{name: B, calibration: B.yaml"},
		{"stitch: {cameras: [" + stitchCameraA + ", " + stitchCameraA + "]}", "camera a: it is listed twice"},
		{strings.Replace(with("blend: 5"), "name: B", "name: b", 1), `the rig has no camera "b"`},
		{"remap, " + with("blend: 5"), "put it first"},
		{withB("mount: {}"), "calibration"},
		{withB(tagLens), "cameras[1]: camera B: it needs a place"},
		{withB(lens + "mount: {yaw: 90}"), "cameras[1].mount: camera B: it is not above the ground"},
		{withB(lens + "mount: {}, points: [" + point + "]"), "it has several places"},
		{withB(lens + "points: [" + point + "]"), "points: camera B: it needs 4 to 1000 points, not 1"},
		{withB(lens + "points: [{ground: [1, 0]}]"), "pixel"},
		{withB(lens + "surround_view: left"), "reads the place from the calibration's file"},
		{withB(lensFile + ", surround_view: left"), "has no project_matrix"},
		{withB(lensFile + ", surround_view: port"), "surround_view: unknown value"},
		{withB("calibration: absent.yaml, mount: {}"), "absent.yaml"},
		{with("area: {yaw: [-90, 90]}"), "area.yaw: the projection ground takes x and y, not yaw"},
		{with("area: {x: [5, -5]}"), "give the lower end first"},
		{with("projection: cylinder, area: {pitch: [-90, 0]}"), "outside -80 to 80"},
		{with("projection: sphere, area: {yaw: [-200, 200]}"), "more than a full turn"},
		{with("projection: sphere, vehicle: {x: [0, 1], y: [0, 1]}"), "vehicle is for the projection ground"},
		{with("vehicle: {x: [0, 1]}"), "needs both x and y"},
		{with("distance: 5"), "distance is for a panorama"},
		{with("surround_view_size: [800, 900]"), "is for cameras that have surround_view"},
	} {
		_, err := loadRigStages(t, c.stages)
		if mistakes, _ := errors.AsType[Mistakes](err); len(mistakes) != 1 || !strings.Contains(mistakes[0], c.want) {
			t.Errorf("%s: got %v, want only %q", c.stages, err, c.want)
		}
	}

	_, err := loadTagCamera(t, "stages: ["+with("blend: 5")+"]")
	if err == nil || !strings.Contains(err.Error(), "move it to the stages of a rig") {
		t.Errorf("in a camera's stages: got %v", err)
	}
}

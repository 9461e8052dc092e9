package calib

import (
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/testenv"
)

const surroundViewKeys = "project_matrix: [2, 0, 0, 0, 2, 0, 0, 0, 1]\nscale_xy: [0.5, 0.25]\nshift_xy: [-20, 10]\n"

var surroundCamera = optics.CameraMatrix(400, 400, 320, 240)

func TestSurroundViewUndoesTheWarpTheScaleAndTheShift(t *testing.T) {
	toRay, err := parseSurroundView([]byte(surroundViewKeys), surroundCamera)
	testenv.Must(t, err)

	// The ray (1, 2, 1) is at (200+300, 200+250) in the undistorted image.
	x, y, z := toRay.Apply(1000, 900, 1)
	if float32(x/z) != 1 || float32(y/z) != 2 {
		t.Errorf("got the ray (%v, %v, %v)", x, y, z)
	}
}

func TestMistakesInSurroundViews(t *testing.T) {
	for text, want := range map[string]string{
		"scale_xy: [1, 1]":                                   "has no project_matrix",
		"project_matrix: [1, 2, 3]":                          "must have 9 numbers, not 3",
		strings.Replace(surroundViewKeys, "0.25", "0", 1):    "flatten the image to a line",
		strings.Replace(surroundViewKeys, "-20", "west", 1):  "shift_xy",
		strings.Replace(surroundViewKeys, "[2,", "[nan,", 1): "project_matrix",
	} {
		_, err := parseSurroundView([]byte(text), surroundCamera)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzSurroundView(f *testing.F) {
	f.Add(surroundViewKeys)
	f.Fuzz(func(t *testing.T, text string) {
		toRay, err := parseSurroundView([]byte(text), surroundCamera)
		if err == nil && !optics.AllFinite(toRay[:]) {
			t.Errorf("accepted %v", toRay)
		}
	})
}

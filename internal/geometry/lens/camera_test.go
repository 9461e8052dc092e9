package lens

import (
	"math"
	"testing"

	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/lenstest"
	"github.com/zerocam/zerocam/internal/testenv"
)

func TestDistortedCameraTakesTheDistortionOfItsOwnSize(t *testing.T) {
	const twoSizes = `
- {resolution: [1280, 720], camera_matrix: [900, 0, 640, 0, 900, 360, 0, 0, 1], dist_coeffs: [0.3, 0, 0, 0, 0]}
- {resolution: [640, 480], camera_matrix: [500, 0, 320, 0, 500, 240, 0, 0, 1], dist_coeffs: [0.1, 0, 0, 0, 0]}
`
	calibration, err := calib.Load(lenstest.WriteFile(t, twoSizes), "", "")
	testenv.Must(t, err)
	camera, _, err := DistortedCamera(calibration, vga)
	testenv.Must(t, err)

	got, _ := camera.Pixel(0.5, 0, 1)
	want := 320 + 500*0.5*(1+0.1*0.5*0.5)
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("the ray lands at x = %g, want %g", got, want)
	}
}

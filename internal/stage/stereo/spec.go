package stereo

import (
	"errors"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
)

// Spec describes where the stage may stand among others, without a function that builds it. fit gets the layouts of
// the left and the right frame, which are the same frame if the two are side by side.
func Spec(sideBySide, unblurred bool, fit func([2]pixfmt.Layout) (pixfmt.Layout, error)) program.Spec {
	spec := program.Spec{
		Name:         "stereo",
		Moves:        true,
		HasTensors:   true,
		ExportsInput: !unblurred,
		Geometry: func(program.Geometry) (program.Geometry, error) {
			return program.Calibrated, nil
		},
	}

	if sideBySide {
		spec.Fit = func(frame pixfmt.Layout) (pixfmt.Layout, error) {
			return fit([2]pixfmt.Layout{frame, frame})
		}
		return spec
	}

	spec.DrawsFromCamera = true
	spec.CheckCameras = checkCameras
	spec.FitRig = func(cameras []program.RigCamera) (pixfmt.Layout, error) {
		return fit([2]pixfmt.Layout{cameras[0].Layout, cameras[1].Layout})
	}
	return spec
}

func checkCameras(names []string) error {
	if len(names) < 2 {
		return errors.New("stereo needs a rig with a left and a right camera")
	}
	return nil
}

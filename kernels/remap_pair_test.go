package kernels_test

import (
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

func TestRemapWarnsOfAPairThatItDoesNotRectify(t *testing.T) {
	for rectify, want := range map[*bool]int{nil: 1, new(true): 0, new(false): 0} {
		core, logs := observer.New(zap.WarnLevel)
		stage := remapStage(t, kernels.RemapOptions{Calibration: stereoCalibration(t)[0], Camera: "2", Rectify: rectify})
		p, err := program.New(program.Options{
			Layout: stereoCameras(t)[1].Layout,
			Slots:  [][]*framebuf.Buffer{{nil}},
			Stages: []kernels.Stage{stage},
			Log:    zap.New(core),
		})
		testenv.Must(t, err)
		testenv.Must(t, p.Close())

		if got := logs.FilterMessageSnippet("rows do not line up").Len(); got != want {
			t.Errorf("there are %d warnings, want %d", got, want)
		}
	}
}

func TestRemapRectifiesAPair(t *testing.T) {
	stage := remapStage(t, kernels.RemapOptions{Calibration: stereoCalibration(t)[0], Camera: "2", Rectify: new(true)})
	picture := rig.New(t, rig.Route(false), stereoCameras(t)[1].Layout, stage).Picture(stereoFrames()[1])

	// These pixels show the wall, where the roll has moved it by more than two rows.
	unrolled := renderEye(eyeBaseline, 0)
	for pixel := 20*eyeWidth + 4; pixel < 20*eyeWidth+20; pixel++ {
		if difference := int(picture[3*pixel]) - int(unrolled[pixel]); max(difference, -difference) > 12 {
			t.Errorf("pixel %d is %d, and %d in a camera that is not rolled", pixel, picture[3*pixel], unrolled[pixel])
		}
	}

	_, err := kernels.Remap(kernels.RemapOptions{Rectify: new(true)})
	wantInputError(t, err, "rectify needs a calibration file that has two cameras")
}

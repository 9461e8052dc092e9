package program_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/remap"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

const thumbnailWidth, thumbnailHeight = 20, 9

func newLayout(t *testing.T, format pixfmt.Format, width, height int) pixfmt.Layout {
	t.Helper()
	layout, err := pixfmt.NewLayout(format, width, height)
	testenv.Must(t, err)
	return layout
}

// thumbnails returns a stage that shrinks each camera's frame, and appends those images to made.
func thumbnails(made *[]program.Image) program.Stage {
	return program.NewStage(program.Spec{
		Name: "thumbnails",
		FitRig: func([]program.RigCamera) (pixfmt.Layout, error) {
			return pixfmt.NewLayout(pixfmt.RGB24, thumbnailWidth, thumbnailHeight)
		},
		Build: func(b *program.Builder) error {
			for _, camera := range b.Cameras() {
				b.SetInput(camera.Image)
				remap.Build(b, nil, thumbnailWidth, thumbnailHeight, false)
				*made = append(*made, b.Input())
			}
			return nil
		},
	})
}

// checkEachCameraIsRead compares what a rig reads of each camera with what that camera alone gives.
func checkEachCameraIsRead(t *testing.T, route dmabuf.Route) {
	cameras := []rig.Camera{
		{Name: "a", Layout: newLayout(t, pixfmt.YUYV, 128, 60)},
		{Name: "b", Layout: newLayout(t, pixfmt.NV12M, 256, 90)},
		{Name: "c", Layout: newLayout(t, pixfmt.RGB24, 50, 30)},
	}
	var made []program.Image
	group := rig.NewGroup(t, route, cameras, thumbnails(&made))

	shrink, err := kernels.Remap(kernels.RemapOptions{Width: thumbnailWidth, Height: thumbnailHeight})
	testenv.Must(t, err)

	for round := range 3 {
		var frames [][][]byte
		for i, camera := range cameras {
			frames = append(frames, noise(camera.Layout, byte(10*round+i)))
		}
		group.Detect(slices.Concat(frames...)...)

		for i, camera := range cameras {
			want := rig.New(t, dmabuf.CPU, camera.Layout, shrink).Picture(frames[i]...)
			if !bytes.Equal(group.Read(made[i]), want) {
				t.Errorf("round %d: the image of camera %s differs", round, camera.Name)
			}
		}
		if !bytes.Equal(group.Read(group.Program().Input()), frames[0][0]) {
			t.Errorf("round %d: the first camera's own frame is not whole", round)
		}
	}
}

func TestRigReadsEachCamera(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		checkEachCameraIsRead(t, rig.Route(onGPU))
	})
}

func TestRigFollowsSlotsThatAreReadInPlace(t *testing.T) {
	gpu.Double(t, func(t *testing.T) {
		gpu.Quirks(t, "integrated")
		checkEachCameraIsRead(t, dmabuf.Mapped)
	})
}

func TestStageOfARigIsRefusedOnACamera(t *testing.T) {
	_, err := rig.Try(t, dmabuf.CPU, newLayout(t, pixfmt.YUYV, 64, 48), thumbnails(nil))
	if err == nil || !strings.Contains(err.Error(), "move it to the stages of a rig") {
		t.Errorf("the error is %v", err)
	}
}

package stitch_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

func readPicture(t *testing.T, path string) (pixfmt.Layout, []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Must(t, err)
	decoded, err := png.Decode(bytes.NewReader(data))
	testenv.Must(t, err)

	layout, err := pixfmt.NewLayout(pixfmt.RGBX32, decoded.Bounds().Dx(), decoded.Bounds().Dy())
	testenv.Must(t, err)
	return layout, decoded.(*image.RGBA).Pix
}

func TestSurroundViewAgreesWithOpenCV(t *testing.T) {
	const width, height = 1200, 1600
	// Each of these parts of the calibration mat comes from one camera alone.
	parts := map[string]image.Rectangle{
		"front": image.Rect(520, 310, 680, 480),
		"back":  image.Rect(540, 1120, 660, 1290),
		"left":  image.Rect(310, 620, 480, 950),
		"right": image.Rect(720, 620, 890, 950),
	}
	folder := filepath.Dir(testenv.SharedFile(t, "surround/front.yaml"))

	options := kernels.StitchOptions{NoBalance: true}
	var cameras []rig.Camera
	var frames [][]byte
	sides := []string{"left", "back", "front", "right"}
	for _, side := range sides {
		options.Cameras = append(options.Cameras, kernels.StitchCamera{
			Name:         side,
			Calibration:  filepath.Join(folder, side+".yaml"),
			SurroundView: side,
		})
		layout, frame := readPicture(t, filepath.Join(folder, side+".png"))
		cameras = append(cameras, rig.Camera{Name: side, Layout: layout})
		frames = append(frames, frame)
	}
	stage, err := kernels.Stitch(options)
	testenv.Must(t, err)
	got := rig.NewGroup(t, dmabuf.CPU, cameras, stage).Picture(frames...)
	if len(got) != 3*width*height {
		t.Fatalf("the picture has %d bytes, want %dx%d pixels", len(got), width, height)
	}

	canvases := testenv.RunOpenCV(t, nil, "testdata/surround.py", append([]string{folder}, sides...)...)
	for index, side := range sides {
		want := canvases[index*len(got):]
		part := parts[side]
		sum := 0.0
		for y := part.Min.Y; y < part.Max.Y; y++ {
			for i := 3 * (y*width + part.Min.X); i < 3*(y*width+part.Max.X); i++ {
				sum += math.Abs(float64(got[i]) - float64(want[i]))
			}
		}
		mean := sum / float64(3*part.Dx()*part.Dy())
		t.Logf("%s: the mean difference is %.2f levels", side, mean)
		if mean > 0.5 {
			t.Errorf("%s differs from OpenCV's", side)
		}
	}
}

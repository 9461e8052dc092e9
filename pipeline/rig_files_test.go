package pipeline_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/pipeline"
)

// folderCamera returns a camera that plays a folder of black pictures.
func folderCamera(t *testing.T, name string, count int, loop bool) pipeline.Camera {
	var picture bytes.Buffer
	testenv.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))))

	folder := t.TempDir()
	for i := range count {
		testenv.Must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".png")), picture.Bytes(), 0o600))
	}
	return pipeline.Camera{Name: name, Capture: capture.Config{Source: folder, Loop: loop}}
}

func TestRigRefusesFilesThatAreOutOfStep(t *testing.T) {
	for _, c := range []struct {
		left, right int
		loop        bool
		want        string
	}{
		{left: 4, right: 4},
		{left: 4, right: 4, loop: true},
		{left: 4, right: 3, want: "left has 4 pictures and right has 3"},
		{left: 4, right: 3, loop: true, want: "left and right do not start again together"},
	} {
		config := pair(false, folderCamera(t, "left", c.left, c.loop), folderCamera(t, "right", c.right, c.loop))
		config.Frames = 10

		err := attempt(t, config)
		if c.want == "" {
			testenv.Must(t, err)
			continue
		}
		wantError(t, err, c.want)
		if !usererr.IsInput(err) {
			t.Errorf("with %+v, the error does not blame the input", c)
		}
	}
}

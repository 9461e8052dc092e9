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

// rawCamera returns a camera that plays a file of black frames at a rate.
func rawCamera(t *testing.T, name string, count int, fps float64, loop bool) pipeline.Camera {
	const side = 16
	path := filepath.Join(t.TempDir(), "frames.raw")
	testenv.Must(t, os.WriteFile(path, make([]byte, count*side*side), 0o600))

	source := capture.Config{Source: path, Width: side, Height: side, Format: "GREY", FPS: fps, Loop: loop}
	return pipeline.Camera{Name: name, Capture: source}
}

func TestRigRefusesFilesThatAreOutOfStep(t *testing.T) {
	const (
		once    = false
		looping = true
	)
	cases := map[string]struct {
		left, right pipeline.Camera
		// frames is 1 where the first group already has to be refused.
		frames uint64
		want   string
	}{
		"equal folders": {
			left:   folderCamera(t, "left", 4, once),
			right:  folderCamera(t, "right", 4, once),
			frames: 10,
		},
		"equal folders that loop": {
			left:   folderCamera(t, "left", 4, looping),
			right:  folderCamera(t, "right", 4, looping),
			frames: 10,
		},
		"unequal folders": {
			left:   folderCamera(t, "left", 4, once),
			right:  folderCamera(t, "right", 3, once),
			frames: 1,
			want:   "left has 4 pictures and right has 3",
		},
		"unequal folders that loop": {
			left:   folderCamera(t, "left", 4, looping),
			right:  folderCamera(t, "right", 3, looping),
			frames: 1,
			want:   "left has 4 pictures and right has 3",
		},
		"unequal folders of which one loops": {
			left:   folderCamera(t, "left", 4, looping),
			right:  folderCamera(t, "right", 3, once),
			frames: 1,
			want:   "left has 4 pictures and right has 3",
		},
		"unequal files": {
			left:   rawCamera(t, "left", 4, 10, once),
			right:  rawCamera(t, "right", 3, 10, once),
			frames: 10,
		},
		"unequal files that loop": {
			left:   rawCamera(t, "left", 4, 10, looping),
			right:  rawCamera(t, "right", 3, 10, looping),
			frames: 1,
			want:   "left and right do not start again together",
		},
		"equal times at two rates": {
			left:   rawCamera(t, "left", 4, 20, looping),
			right:  rawCamera(t, "right", 2, 10, looping),
			frames: 10,
		},
		"unequal times at two rates": {
			left:   rawCamera(t, "left", 4, 20, looping),
			right:  rawCamera(t, "right", 4, 10, looping),
			frames: 10,
			want:   "left and right do not start again together",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			config := pair(false, c.left, c.right)
			config.Frames = c.frames

			err := attempt(t, config)
			if c.want == "" {
				testenv.Must(t, err)
				return
			}
			wantError(t, err, c.want)
			if !usererr.IsInput(err) {
				t.Error("the error does not blame the input")
			}
		})
	}
}

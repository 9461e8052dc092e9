package plugin_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

func TestAPluginReadsTheCamerasOfARig(t *testing.T) {
	f := newFolder(t)
	f.compile("testdata/rig.c")
	reader, err := kernels.Plugin(kernels.PluginOptions{File: f.library})
	testenv.Must(t, err)

	grey, err := pixfmt.NewLayout(pixfmt.GREY, 4, 2)
	testenv.Must(t, err)
	bgr, err := pixfmt.NewLayout(pixfmt.BGR24, 2, 2)
	testenv.Must(t, err)

	r := rig.NewGroup(t, dmabuf.CPU, []rig.Camera{{Name: "a", Layout: grey}, {Name: "b", Layout: bgr}}, reader)
	for _, blue := range []byte{10, 70} {
		red := blue + 100
		r.Detect(make([]byte, 8), slices.Repeat([]byte{blue, 0, red}, 4))
		values := r.Program().AppendValues(nil)
		if values[0].Number != 2 || values[1].Number != float64(blue) || values[2].Number != float64(red) {
			t.Errorf("for blue %d and red %d, the plugin reports %v", blue, red, values)
		}
	}

	_, err = rig.Try(t, dmabuf.CPU, grey, reader)
	if err == nil || !strings.Contains(err.Error(), "move it to the stages of a rig") {
		t.Errorf("on a camera, the error is %v", err)
	}
}

package images

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

func gradientAt(x, y int) color.RGBA { return color.RGBA{byte(4 * x), byte(4 * y), 200, 0xff} }

// gradient returns a result whose image has padded rows.
func gradient(sequence uint64, width, height int) *pipeline.Result {
	stride := 3*width + 5
	pix := make([]byte, stride*height)
	for y := range height {
		for x := range width {
			c := gradientAt(x, y)
			copy(pix[y*stride+3*x:], []byte{c.R, c.G, c.B})
		}
	}
	return &pipeline.Result{
		Camera: "door", Sequence: sequence, Width: width, Height: height,
		Image:      pipeline.Image{Pix: pix, Width: width, Height: height, Stride: stride},
		Detections: []vision.Detection{{Box: [4]float32{1, 1, 3, 3}}},
	}
}

func open(t *testing.T, options Options) *Sink {
	t.Helper()
	options.Dir = cmp.Or(options.Dir, filepath.Join(t.TempDir(), "out"))
	s, err := Open(sink.NewFiles(nil, nil), options, zap.NewNop())
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, s.Close()) })
	return s
}

func saved(t *testing.T, s *Sink, r *pipeline.Result, name string) image.Image {
	t.Helper()
	if err := s.Write(r); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(s.options.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if want := image.Rect(0, 0, r.Width, r.Height); picture.Bounds() != want {
		t.Fatalf("%s is %v, want %v", name, picture.Bounds(), want)
	}
	return picture
}

// worstError is the largest difference of a channel from the gradient.
func worstError(picture image.Image) (worst int) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			got, want := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA), gradientAt(x, y)
			for _, d := range []int{int(got.R) - int(want.R), int(got.G) - int(want.G), int(got.B) - int(want.B)} {
				worst = max(worst, d, -d)
			}
		}
	}
	return worst
}

func TestPNGIsExactAtEverySize(t *testing.T) {
	s := open(t, Options{Format: PNG})
	reconnected := gradient(3, 40, 33)
	reconnected.Epoch = 2
	for name, r := range map[string]*pipeline.Result{
		"door-000000.png": gradient(0, 17, 9), "door-1234567.png": gradient(1234567, 1, 1), "door-000003-e2.png": reconnected,
	} {
		if worst := worstError(saved(t, s, r, name)); worst != 0 {
			t.Errorf("%s is off by %d", name, worst)
		}
	}
	if files, _ := os.ReadDir(s.options.Dir); len(files) != 3 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestJPEGFollowsQuality(t *testing.T) {
	errorAt := func(quality int) int {
		return worstError(saved(t, open(t, Options{Format: JPEG, Quality: quality}), gradient(0, 32, 32), "door-000000.jpg"))
	}
	if best, worst := errorAt(100), errorAt(1); best > 8 || worst <= best {
		t.Errorf("off by %d at quality 100, and by %d at 1", best, worst)
	}
}

func TestOverlayDrawsOnACopy(t *testing.T) {
	r := gradient(0, 8, 5)
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, box := range [][4]float32{{6, -3, 9, 5}, {nan, 0, 2, 2}, {-1e30, -1e30, inf, inf}, {50, 50, 4, 4}} {
		r.Detections = append(r.Detections, vision.Detection{Box: box})
	}
	picture := saved(t, open(t, Options{Format: PNG, Overlay: true}), r, "door-000000.png")
	for y, row := range []string{
		"......#.",
		".###..##",
		".#.#....",
		".###....",
		"........",
	} {
		for x, mark := range row {
			want := gradientAt(x, y)
			if mark == '#' {
				want = color.RGBA{G: 0xff, A: 0xff}
			}
			if got := picture.At(x, y); got != want {
				t.Errorf("(%d, %d) is %v, want %v", x, y, got, want)
			}
		}
	}
	if !bytes.Equal(r.Image.Pix, gradient(0, 8, 5).Image.Pix) {
		t.Error("the shared image was changed")
	}
}

func TestFailedSaveLeavesNoTemporaryFile(t *testing.T) {
	s := open(t, Options{Format: PNG})
	r := gradient(0, 2, 2)
	r.Camera = strings.Repeat("too long", 40)
	err := s.Write(r)
	if files, _ := os.ReadDir(s.options.Dir); err == nil || len(files) != 0 {
		t.Errorf("error %v, and the folder holds %v", err, files)
	}
}

func TestFileNamesStayInTheFolderAndNameTheirCamera(t *testing.T) {
	names := rapid.OneOf(rapid.StringN(1, -1, -1), rapid.StringMatching(`(\.|/|%|2F|-|e1|r2|000000|\n|\\)+`))
	testenv.Property(t, func(t *rapid.T) {
		camera, other := names.Draw(t, "camera"), names.Draw(t, "other")
		r := pipeline.Result{Camera: camera, Epoch: rapid.IntRange(0, 2).Draw(t, "epoch")}
		run := rapid.Int64Range(1, 3).Draw(t, "run")
		name := fileName(&r, run, PNG)
		if strings.ContainsAny(name, "/\x00\n") || name[0] == '.' {
			t.Fatalf("unsafe name %q", name)
		}
		if back, err := url.PathUnescape(sink.Stem(camera)); err != nil || back != camera {
			t.Fatalf("%q reads back as %q", name, back)
		}
		if _, back, _ := (Options{Format: PNG}).parse(name); back != run {
			t.Fatalf("%q reads back as run %d", name, back)
		}
		mayTouch := func(camera string, format Format) bool {
			return Options{Cameras: []string{camera}, Format: format}.MayTouch(name)
		}
		if !mayTouch(camera, PNG) || mayTouch(camera, JPEG) || mayTouch(other, PNG) != (other == camera) {
			t.Fatalf("%q is not the camera's alone", name)
		}
	})
}

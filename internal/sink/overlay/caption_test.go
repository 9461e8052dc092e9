package overlay

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

var anyText = rapid.OneOf(
	rapid.String(),
	rapid.SampledFrom([]string{"", "\x00\n\r\t", "\xff\xfe", "人", "\u202eabc", "\u0301", strings.Repeat("W", 100_000)}),
)

func canvasOf(picture *image.RGBA) Canvas {
	return Canvas{Pix: picture.Pix, Stride: picture.Stride, BytesPerPixel: 4, Area: picture.Rect}
}

func render(r *pipeline.Result) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, r.Width, r.Height))
	new(Renderer).Draw(canvasOf(picture), r)
	return picture
}

// wantCaption checks a small image for a caption with that bottom left corner.
func wantCaption(t *testing.T, r *pipeline.Result, text string, corner image.Point, background rgb) {
	t.Helper()
	wantCaptionOfSize(t, render(r), 12, text, corner, background)
}

// wantCaptionOfSize compares a caption with the text as x/image's own Drawer draws it.
func wantCaptionOfSize(t *testing.T, got *image.RGBA, size int, text string, corner image.Point, background rgb) {
	t.Helper()
	face, err := newFace(size)
	testenv.Must(t, err)
	padding := size / 4
	baseline := corner.Y - face.Metrics().Descent.Ceil()
	width := font.MeasureString(face, text).Ceil() + 2*padding
	want := image.NewRGBA(image.Rect(corner.X, baseline-face.Metrics().Ascent.Ceil(), corner.X+width, corner.Y))

	plate := color.RGBA{R: background[0], G: background[1], B: background[2], A: 0xff}
	draw.Draw(want, want.Rect, image.NewUniform(plate), image.Point{}, draw.Src)
	drawer := font.Drawer{Dst: want, Src: image.Black, Face: face, Dot: fixed.P(corner.X+padding, baseline)}
	drawer.DrawString(text)

	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 2 }
	for y := want.Rect.Min.Y; y < want.Rect.Max.Y; y++ {
		for x := want.Rect.Min.X; x < want.Rect.Max.X; x++ {
			g := got.RGBAAt(x, y)
			w := want.RGBAAt(x, y)
			if !near(g.R, w.R) || !near(g.G, w.G) || !near(g.B, w.B) {
				t.Fatalf("the caption %q in %v has %v at (%d, %d), want %v", text, want.Rect, g, x, y, w)
			}
		}
	}
}

func withDetections(width, height int, detections ...vision.Detection) *pipeline.Result {
	return &pipeline.Result{Width: width, Height: height, Detections: detections}
}

func TestADetectionShowsItsTrackAndLabel(t *testing.T) {
	for _, c := range []struct {
		track       uint64
		label, want string
	}{
		{12, "person", "#12 person"},
		{0, "Tür, дверь, πόρτα", "Tür, дверь, πόρτα"},
		{3, "a\nb\x00\xff人", "#3 a\ufffdb\ufffd\ufffd\ufffd"},
		{0, strings.Repeat("i", 32), strings.Repeat("i", 32)},
		{0, strings.Repeat("i", 33), strings.Repeat("i", 32) + "…"},
	} {
		r := withDetections(320, 240, vision.Detection{Kind: "any", Track: c.track, Label: c.label, Box: [4]float32{40, 50, 30, 60}})
		wantCaption(t, r, c.want, image.Pt(40, 50), boxColor)
	}
}

func TestZonesAndLinesShowTheirNamesAndCounts(t *testing.T) {
	porch := vision.Zone{Name: "porch", Polygon: [][2]float64{{10, 90}, {20, 40}, {90, 90}}}
	door := vision.Line{Name: "door", From: [2]float64{160, 200}, To: [2]float64{150, 120}}
	away := vision.Line{Name: "away", From: [2]float64{-90, 230}, To: [2]float64{-50, 239}}

	// The detection wants the same place as the zone's caption.
	r := withDetections(320, 240, vision.Detection{Track: 1, Box: [4]float32{20, 40, 30, 30}})
	r.Zones = []vision.ZoneCount{{Zone: porch, Entered: 5, Dwelled: 1, Left: 3}}
	r.Lines = []vision.LineCount{{Line: door, In: 1234, Out: 34}, {Line: away}}
	wantCaption(t, r, "porch: 2 inside", image.Pt(20, 40), zoneColor)
	wantCaption(t, r, "door: 1234 in, 34 out", image.Pt(150, 120), lineColor)
	if got := render(r).RGBAAt(0, 225); got != (color.RGBA{}) {
		t.Errorf("a line outside the image has a caption: %v", got)
	}
}

func TestTextGrowsWithTheImage(t *testing.T) {
	// One renderer serves cameras of several sizes.
	var renderer Renderer
	for _, c := range []struct{ width, fontSize int }{{320, 12}, {3840, 48}, {1920, 24}, {320, 12}} {
		r := withDetections(c.width, 100, vision.Detection{Label: "dog", Box: [4]float32{40, 80, 30, 10}})
		picture := image.NewRGBA(image.Rect(0, 0, r.Width, r.Height))
		renderer.Draw(canvasOf(picture), r)
		wantCaptionOfSize(t, picture, c.fontSize, "dog", image.Pt(40, 80), boxColor)
	}
}

func TestCaptionsAvoidEachOtherAndStayInTheImage(t *testing.T) {
	height := newGlyphCache(12).lineHeight
	r := withDetections(320, 240,
		vision.Detection{Track: 1, Label: "person", Box: [4]float32{40, 50, 30, 60}},
		vision.Detection{Track: 2, Label: "person", Box: [4]float32{45, 50, 30, 60}},
		vision.Detection{Track: 3, Box: [4]float32{-10, -10, 30, 30}},
		vision.Detection{Track: 4, Box: [4]float32{0, 0, 30, 30}},
	)
	wantCaption(t, r, "#1 person", image.Pt(40, 50), boxColor)
	wantCaption(t, r, "#2 person", image.Pt(45, 50-height), boxColor)
	wantCaption(t, r, "#3", image.Pt(0, height), boxColor)
	wantCaption(t, r, "#4", image.Pt(0, 2*height), boxColor)
}

func TestALongNameLeavesRoomForIDsAndCounts(t *testing.T) {
	cache := newGlyphCache(12)
	testenv.Property(t, func(t *rapid.T) {
		var layout captionLayout
		layout.reset(image.Rect(0, 0, rapid.IntRange(160, 400).Draw(t, "width"), 100), cache)
		prefix := slices.Clone(layout.shape(captionText{prefix: []byte("#123")}))
		suffix := slices.Clone(layout.shape(captionText{suffix: []byte("45 in, 67 out")}))

		text := captionText{prefix: []byte("#123"), name: anyText.Draw(t, "name"), colon: true, suffix: []byte("45 in, 67 out")}
		layout.add(text, image.Pt(rapid.IntRange(-50, 500).Draw(t, "x"), 50), boxColor)
		got := layout.captions[0]
		if !got.bounds.In(layout.area) {
			t.Fatalf("the caption is at %v", got.bounds)
		}
		if !slices.Equal(got.glyphs[:len(prefix)], prefix) || !slices.Equal(got.glyphs[len(got.glyphs)-len(suffix):], suffix) {
			t.Fatal("the id or the counts were cut")
		}
	})
}

func TestOnlyTheFontsOwnGlyphsAreCached(t *testing.T) {
	cache := newGlyphCache(12)
	for character := range rune(0x11000) {
		cache.glyph(character)
	}
	if n := len(cache.glyphs); n > 1000 || cache.glyph(unicode.MaxRune) != cache.glyph(unicode.ReplacementChar) {
		t.Errorf("the cache has %d glyphs", n)
	}
}

// busyScene has a zone, a line, a tag and 20 tracked people.
func busyScene(width, height int) *pipeline.Result {
	w := float64(width)
	h := float64(height)
	r := withDetections(width, height)
	porch := vision.Zone{Name: "porch", Polygon: [][2]float64{{0.1 * w, 0.2 * h}, {0.5 * w, 0.3 * h}, {0.3 * w, 0.9 * h}}}
	door := vision.Line{Name: "入口 door", From: [2]float64{0.6 * w, 0.1 * h}, To: [2]float64{0.7 * w, 0.9 * h}}
	r.Zones = []vision.ZoneCount{{Zone: porch, Entered: 3}}
	r.Lines = []vision.LineCount{{Line: door, In: 1234, Out: 1200}}
	for i := range 20 {
		box := [4]float32{float32(i%5) * float32(w) / 5, float32(1+i/5) * float32(h) / 6, float32(w) / 12, float32(h) / 4}
		r.Detections = append(r.Detections, vision.Detection{Label: "person", Track: uint64(100 + i), Box: box})
	}
	r.Detections[0].Tag = vision.Tag{TagID: vision.TagID{Family: "tag36h11", ID: 7}, Corners: [4][2]float32{{9, 9}, {30, 9}, {30, 30}, {9, 30}}}
	return r
}

func TestDrawingDoesNotAllocate(t *testing.T) {
	r := busyScene(320, 240)
	canvas := canvasOf(image.NewRGBA(image.Rect(0, 0, r.Width, r.Height)))
	var renderer Renderer
	if n := testing.AllocsPerRun(5, func() { renderer.Draw(canvas, r) }); n > 0 {
		t.Errorf("a frame takes %v allocations", n)
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range []image.Point{{X: 320, Y: 240}, {X: 1920, Y: 1080}, {X: 3840, Y: 2160}} {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			r := busyScene(size.X, size.Y)
			canvas := canvasOf(image.NewRGBA(image.Rectangle{Max: size}))
			var renderer Renderer
			b.ReportAllocs()
			for b.Loop() {
				renderer.Draw(canvas, r)
			}
		})
	}
}

func TestADetectionShowsItsDistance(t *testing.T) {
	d := vision.Detection{Kind: "any", Label: "dog", Distance: 2.504, Box: [4]float32{40, 50, 30, 60}}
	wantCaption(t, withDetections(320, 240, d), "dog 2.50 m", image.Pt(40, 50), boxColor)
}

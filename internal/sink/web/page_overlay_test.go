package web

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv/browser"
)

// drawn is what the page has drawn for a record, in pixels of a canvas.
type drawn struct {
	// Paths holds the points of each stroke, and Dots the centre of each dot.
	Paths  []string     `json:"paths"`
	Dots   []string     `json:"dots"`
	Labels []drawnLabel `json:"labels"`
}

type drawnLabel struct {
	Text  string  `json:"text"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Width float64 `json:"width"`
}

func (d drawn) texts() []string {
	var texts []string
	for _, label := range d.Labels {
		texts = append(texts, label.Text)
	}
	return texts
}

const drawScript = `(async (record, status) => {
	const {Surface} = await import("/page/surface.js");
	const {drawDetections} = await import("/page/overlay.js");
	const {drawZonesAndLines} = await import("/page/places.js");

	const surface = new Surface(new OffscreenCanvas(320, 200).getContext("2d"), 320, 200, {width: 160, height: 100});
	const paths = [];
	const dots = [];
	surface.stroke = (added) => paths.push(...added.map((points) => points.join(" ")));
	surface.drawDot = (point) => dots.push(point.join());

	drawZonesAndLines(surface, status);
	drawDetections(surface, record, "m");
	return {paths, dots, labels: surface.labels.placed};
})(%s, %s)`

// draw takes a record and a camera's status as JavaScript. The image has 160x100 pixels, and the canvas
// has twice as many on each side.
func draw(t *testing.T, b *browser.Tab, record, status string) drawn {
	t.Helper()
	return browser.Evaluate[drawn](t, b, fmt.Sprintf(drawScript, record, status))
}

func wantTexts(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the %s are %q, want %q", what, got, want)
	}
}

func labelsAndCorners(t *testing.T, _ *rig, b *browser.Tab) {
	got := draw(t, b, `{
		held: [{kind: "object", label: "dog", box: [100, 80, 2, 2], track: 7, distance: 2.504}],
		detections: [
			{kind: "object", label: "person", class: 0, score: 0.91, box: [12.5, 40, 60, 10], track: 0},
			{
				kind: "tag", family: "tag36h11", id: 0, box: [0, 0, 9, 9],
				corners: [[0, 9], [9, 8], [9, 0], [1, 0]], pose: {translation: [0, 3, 4.001]},
			},
		],
	}`, "{}")

	wantTexts(t, "labels", got.texts(), "person 91% #0", "dog at 2.5\u00a0m #7", "tag36h11 0 at 5\u00a0m")
	wantTexts(t, "outlines", got.Paths,
		"25,80 145,80 145,100 25,100 25,80",
		"200,160 204,160 204,164 200,164 200,160",
		"1,19 19,17 19,1 3,1 1,19",
	)
}

// Without the isolates U+2068 and U+2069, each number would be drawn to the left of its name.
func rightToLeftNames(t *testing.T, _ *rig, b *browser.Tab) {
	got := draw(t, b,
		`{detections: [{kind: "object", label: "אדם", score: 0.91, box: [10, 60, 20, 20]}]}`,
		`{lines: [{name: "باب", from: [80, 10], to: [80, 90], in: 1, out: 2}]}`,
	)
	wantTexts(t, "labels", got.texts(), "\u2068باب\u2069: 1 in, 2 out", "\u2068אדם\u2069 91%")
}

func keypointsPolygonsAndClasses(t *testing.T, _ *rig, b *browser.Tab) {
	// In COCO's order, the points 5, 7 and 9 are the left shoulder, elbow and wrist. Only those are sure.
	got := draw(t, b, `{detections: [{
		kind: "object", box: [0, 0, 1, 1],
		keypoints: Array.from({length: 17}, (_, i) => [i, 10, [5, 7, 9].includes(i) ? 0.9 : 0.2]),
	}]}`, "{}")
	wantTexts(t, "bones", got.Paths[1:], "18,20 14,20", "14,20 10,20")
	wantTexts(t, "dots", got.Dots, "10,20", "14,20", "18,20")

	// This mask has two parts, and the side between them is walked there and back.
	got = draw(t, b, `{detections: [{
		kind: "object", box: [0, 0, 12, 2],
		polygon: [[0, 0], [0, 2], [2, 0], [10, 0], [12, 0], [12, 2], [10, 0], [2, 0]],
	}]}`, "{}")
	wantTexts(t, "sides", got.Paths, "0,0 0,4", "0,4 4,0", "20,0 24,0", "24,0 24,4", "24,4 20,0", "4,0 0,0")

	got = draw(t, b, `{
		classes: [{label: "lakeside, lakeshore", score: 0.5, stage: "a"}, {class: 7, score: 0.25, stage: "a"}],
		segments: [
			{label: "background", class: 0, share: 0.7},
			{label: "sofa", class: 18, share: 0.3},
			{label: "sofa", class: 18, share: 1, zone: "corner"},
		],
		detections: [{kind: "object", label: "dog", box: [10, 80, 5, 5], classes: [
			{label: "beagle", score: 0.82, stage: "b"},
			{label: "basset", score: 0.1, stage: "b"},
			{label: "brown", score: 0.7, stage: "c"},
		]}],
	}`, "{}")
	wantTexts(t, "labels", got.texts(), "lakeside 50%", "class 7 25%", "sofa 30%", "dog · beagle 82% · brown 70%")
}

// Twelve people walk side by side over the label of a line, whose name is too long for the picture.
func labelsInACrowd(t *testing.T, _ *rig, b *browser.Tab) {
	const people = 12
	record := fmt.Sprintf(`{detections: Array.from({length: %d}, (_, i) => (
		{kind: "object", label: "person", score: 0.9, box: [60 + 2 * i, 50, 10, 30], track: 100 + i}
	))}`, people)
	got := draw(t, b, record, `{lines: [{name: "W".repeat(99), from: [70, 50], to: [70, 90], in: 1234, out: 5}]}`)

	if len(got.Labels) != people+1 || !strings.HasSuffix(got.Labels[0].Text, "…: 1,234 in, 5 out") {
		t.Fatalf("the labels are %q", got.texts())
	}
	var taken []image.Rectangle
	for i, label := range got.Labels {
		if id := fmt.Sprintf("#%d", 99+i); i > 0 && !strings.HasSuffix(label.Text, id) {
			t.Errorf("the label %q lacks %s", label.Text, id)
		}

		const height = 17
		bounds := image.Rect(int(label.X), int(label.Y), int(label.X+label.Width), int(label.Y)+height)
		if !bounds.In(image.Rect(0, 0, 320, 200)) || slices.ContainsFunc(taken, bounds.Overlaps) {
			t.Errorf("the label %q at %v is outside the picture, or on one of %v", label.Text, bounds, taken)
		}
		taken = append(taken, bounds)
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/browser"
)

// drawingPage is the page of a run, in the hands of an operator.
type drawingPage struct {
	site
	tab *browser.Tab
	// size is that of the image that is shown.
	size      image.Point
	hasFinger bool
}

// openDrawingPage starts a run with one camera, and presses "Draw". The page is served as on a network
// without TLS.
func openDrawingPage(t *testing.T, tab *browser.Tab, s site, camera string) *drawingPage {
	s.start(s.blockConfig(camera))
	s.hear("^READY=1")

	p := &drawingPage{site: s, tab: tab}
	host := strings.Replace(s.address, "127.0.0.1", browser.PlainHost, 1)
	tab.Do(t, chromedp.Navigate("http://"+host+"/?token="+firstToken))
	p.press(".draw", "Draw")
	return p
}

func (s site) blockConfig(camera string) string {
	const format = `backend: cpu
http: {listen: %q, token_file: token, allowed_hosts: [%s], preview_size: 96, preview_fps: 1}
sinks: [jsonl: {path: records}]
cameras:%s`
	return fmt.Sprintf(format, s.address, browser.PlainHost, camera)
}

func (p *drawingPage) await(condition string) {
	p.Helper()
	p.tab.Await(p.T, condition)
}

// press clicks the button with that text.
func (p *drawingPage) press(selector, text string) {
	p.Helper()
	const find = `[...document.querySelectorAll(%q)].find((b) => b.innerText == %q && b.matches(":enabled"))`
	button := fmt.Sprintf(find, selector, text)
	p.await(button)
	p.tab.Call(p.T, "Runtime.evaluate", map[string]any{"expression": button + ".click()", "userGesture": true}, nil)
}

// onScreen returns where the centre of a pixel of the image is in the window.
func (p *drawingPage) onScreen(pixel image.Point) [2]float64 {
	const script = `((x, y, width, height) => {
		const box = document.querySelector(".picture").getBoundingClientRect();
		const scale = Math.min(box.width / width, box.height / height);
		return [
			box.left + box.width / 2 + scale * (x + 0.5 - width / 2),
			box.top + box.height / 2 + scale * (y + 0.5 - height / 2),
		];
	})(%d, %d, %d, %d)`
	return browser.Evaluate[[2]float64](p.T, p.tab, fmt.Sprintf(script, pixel.X, pixel.Y, p.size.X, p.size.Y))
}

// drag goes down on the first pixel, moves over the others, and lifts. One pixel makes a click or a tap.
func (p *drawingPage) drag(pixels ...image.Point) {
	p.Helper()
	send := func(mouseType, touchType string, pixel image.Point) {
		at := p.onScreen(pixel)
		if !p.hasFinger {
			event := map[string]any{"type": mouseType, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}
			p.tab.Call(p.T, "Input.dispatchMouseEvent", event, nil)
			return
		}
		fingers := []map[string]float64{{"x": at[0], "y": at[1]}}
		p.tab.Call(p.T, "Input.dispatchTouchEvent", map[string]any{"type": touchType, "touchPoints": fingers}, nil)
	}

	// The browser decides by its last paint whether a finger scrolls.
	const nextPaint = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
	browser.Evaluate[float64](p.T, p.tab, nextPaint)

	send("mousePressed", "touchStart", pixels[0])
	for _, pixel := range pixels[1:] {
		send("mouseMoved", "touchMove", pixel)
	}
	send("mouseReleased", "touchEnd", pixels[len(pixels)-1])
}

func (p *drawingPage) rename(name string) {
	p.await(browser.Element(".name input") + ".checkVisibility()")
	p.tab.Do(p.T, chromedp.Evaluate[chromedp.Void](browser.Element(".name input")+".focus({preventScroll: true})"))
	p.tab.Call(p.T, "Input.insertText", map[string]any{"text": name}, nil)
}

// awaitYAML waits until the page offers exactly these texts.
func (p *drawingPage) awaitYAML(texts ...string) {
	p.Helper()
	want, err := json.Marshal(append([]string{}, texts...))
	testenv.Must(p, err)
	const offered = `[...document.querySelectorAll(".snippet pre")].map((pre) => pre.textContent)`
	p.await(fmt.Sprintf("JSON.stringify(%s) == JSON.stringify(%s)", offered, want))
}

// copyYAML presses the first "Copy", and returns what pasting then gives.
func (p *drawingPage) copyYAML() string {
	p.press(".snippet button", "Copy")
	p.await("!navigator.clipboard && " + browser.Says(browser.Element(".snippet button"), "Copied"))

	const addField = `window.field = document.body.appendChild(document.createElement("textarea")); field.focus()`
	p.tab.Do(p.T, chromedp.Evaluate[chromedp.Void](addField))
	p.tab.Call(p.T, "Input.dispatchKeyEvent", map[string]any{"type": "keyDown", "commands": []string{"paste"}}, nil)
	p.await("field.value")
	return browser.Evaluate[string](p.T, p.tab, "field.remove(); field.value")
}

// apply reloads with another camera, and waits until the page has no edits left.
func (p *drawingPage) apply(camera string) monitor.Camera {
	p.Helper()
	p.reload(p.blockConfig(camera))
	var status monitor.Status
	testenv.Must(p, json.NewDecoder(p.get("/api/v1/status", firstToken, http.StatusOK)).Decode(&status))
	if status.Reloads.Error != "" {
		p.Fatal(status.Reloads.Error)
	}

	p.await(browser.Says(browser.Element(".applied"), "has reloaded"))
	p.awaitYAML()
	return status.Cameras[0]
}

func (p *drawingPage) close() {
	p.tab.WantQuiet(p.T, "network")
	p.tab.Do(p.T, chromedp.Navigate("about:blank"))
	p.stop()
}

func TestDrawingOnThePage(t *testing.T) {
	t.Parallel()
	tab := browser.NewTab(t)
	t.Run("shapes are edited on a still picture", func(t *testing.T) { editShapes(t, tab) })
	t.Run("a blur stage comes and goes", func(t *testing.T) { addAndRemoveBlur(t, tab) })
	t.Run("a line that a finger draws counts there", func(t *testing.T) { drawLineWithFinger(t, tab) })
}

// openStillPicture opens the page of a camera that shows the file still.png, which has the given size.
func openStillPicture(t *testing.T, tab *browser.Tab, size image.Point, camera string) *drawingPage {
	t.Helper()
	s := newStoppedSite(t)
	s.put("still.png", string(testenv.PNG(t, image.NewGray(image.Rectangle{Max: size}))))
	tab.Do(t, chromedp.EmulateViewport(700, 500))
	return openDrawingPage(t, tab, s, camera)
}

// The remap makes an image of 120x90 from a picture of 200x150. The config is indented as few are.
func editShapes(t *testing.T, tab *browser.Tab) {
	const (
		head   = "\n-   name: still\n    source: still.png\n    stages:\n"
		remap  = "     - remap: {width: 120, height: 90}\n"
		motion = "     - motion:\n         threshold: 30 # a comment\n"
		zones  = "    zones: [{dwell: 2, name: porch, polygon: [[10, 10], [50, 10], [-20, 50]]}]\n"
	)
	p := openStillPicture(t, tab, image.Pt(200, 150), head+remap+motion+zones)
	p.size = image.Pt(120, 90)
	p.await(browser.Says(browser.Element(".caption"), "Last picture"))

	// A corner is dragged, another is pulled out of a side, and a move of the whole zone is undone.
	p.drag(image.Pt(50, 10), image.Pt(60, 20))
	p.await(browser.Element(".readout") + `.textContent == "x 60, y 20"`)
	p.drag(image.Pt(35, 15), image.Pt(40, 3))
	p.drag(image.Pt(15, 22), image.Pt(40, 60))
	p.press(".undo", "Undo")

	p.press(".shapes button", "porch")
	p.rename(" ")
	p.await(browser.Says(browser.Element(".snippet"), "has no name"))
	const name = "no: \"<b>\\ #é\u2028😀}"
	p.press(".shapes button", "(no name)")
	p.rename(name)

	p.press(".tools button", "Motion mask")
	for _, corner := range []image.Point{{80, 50}, {119, 50}, {119, 89}, {80, 50}} {
		p.drag(corner)
	}

	p.press(".tools button", "Crop")
	p.await(browser.Element(".picture") + `.dataset.view == "raw"`)
	p.size = image.Pt(200, 150)
	p.drag(image.Pt(179, 134), image.Pt(30, 25))
	p.drag(image.Pt(30, 134), image.Pt(20, 144))

	const (
		newZones = "    zones:\n" + `      - {name: "no: \"<b>\\ #é\u2028😀}", ` +
			"polygon: [[10, 10], [40, 3], [60, 20], [-20, 50]], dwell: 2}\n"
		newMotion = "     - motion: {threshold: 30, ignore: [[[80, 50], [119, 50], [119, 89]]]}\n"
		newRemap  = "     - remap: {width: 120, height: 90, crop: [20, 25, 160, 120]}\n"
	)
	p.awaitYAML(newRemap, newMotion, newZones)
	camera := p.apply(head + newRemap + newMotion + newZones)
	if camera.Zones[0].Name != name {
		t.Errorf("the zone is called %q, want %q", camera.Zones[0].Name, name)
	}

	// What the config has now is offered again as it was written.
	p.press(".shapes button", "Motion mask")
	p.press(".delete", "Delete")
	p.awaitYAML("     - motion: {threshold: 30}\n")
	p.close()
}

func addAndRemoveBlur(t *testing.T, tab *browser.Tab) {
	const (
		head   = "\n  - name: still\n    source: still.png\n"
		stages = "    stages:\n"
		motion = "      - motion\n"
		blur   = "      - blur: {only_polygons: true, polygons: [[[10, 10], [50, 10], [50, 40], [10, 40]]], size: [120, 90]}\n"
		zones  = "    zones:\n      - {name: zone1, polygon: [[70, 50], [110, 50], [110, 80], [70, 80]]}\n"
	)
	p := openStillPicture(t, tab, image.Pt(120, 90), head)
	p.size = image.Pt(120, 90)
	drawBlur := func() {
		p.press(".tools button", "Blur")
		p.drag(image.Pt(10, 10), image.Pt(50, 40))
	}

	// A camera without stages needs that key too.
	drawBlur()
	p.awaitYAML(stages + blur)
	p.await(browser.Says(browser.Element(".snippet"), "Add this to the camera"))
	p.apply(head + stages + blur)

	// The config would refuse the stage without its only polygon.
	p.press(".shapes button", "Blur")
	p.press(".delete", "Delete")
	p.await(browser.Says(browser.Element(".snippet"), "Remove the camera's stage 1, blur."))
	p.awaitYAML("")
	p.apply(head + "    zones: []\n" + stages + motion)

	// The new stage comes first, so that both texts can be pasted below the stages.
	p.press(".tools button", "Zone")
	p.drag(image.Pt(70, 50), image.Pt(110, 80))
	drawBlur()
	p.awaitYAML(blur, zones)
	p.await(browser.Says(browser.Element(".snippet:last-child"), "Replace the camera's zones"))
	p.apply(head + stages + motion + blur + zones)
	p.close()
}

func drawLineWithFinger(t *testing.T, tab *browser.Tab) {
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	camera := fmt.Sprintf(`
  - name: entrance
    source: %q
    loop: true
    track: true
    stages: [remap: {width: 192, height: 144}, motion]
`, testenv.OpenCVFile(t, "vtest.avi"))
	const paced = "    realtime: true\n    fps: 5\n"

	tab.Do(t, chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch))
	p := openDrawingPage(t, tab, newStoppedSite(t), camera+paced)
	p.size = image.Pt(192, 144)
	p.hasFinger = true

	const lineX = 105
	p.press(".tools button", "Line")
	p.drag(image.Pt(lineX, 20), image.Pt(lineX, 70), image.Pt(lineX, 130))
	p.await(browser.Element(".readout") + `.textContent == "x 105, y 130"`)
	p.press(".reverse", "Reverse")
	p.rename("gate")
	p.await("document.documentElement.scrollWidth <= 360")

	yaml := p.copyYAML()
	if want := "    lines:\n      - {name: gate, from: [105, 130], to: [105, 20]}\n"; yaml != want {
		t.Fatalf("the clipboard has %q, want %q", yaml, want)
	}

	// Which frames a paced camera drops is up to the machine. Without pacing it drops none.
	p.apply(camera + yaml)
	p.await(browser.Says(browser.Element(".event"), "crossed gate"))
	p.close()

	// The line points upwards, so "in" is to the right. The track has just passed it.
	direction, x := firstCrossing(t, p.path("records"))
	if math.Abs(x-lineX) > 20 || (direction == "in") != (x > lineX) {
		t.Errorf("a track at x = %.0f was counted as %s", x, direction)
	}
}

// firstCrossing returns the direction of the first event in a file of records, and the middle of its box.
func firstCrossing(t *testing.T, path string) (direction string, x float64) {
	type trackItem struct {
		Track     uint64
		Box       [4]float64
		Direction string
	}
	text, err := os.ReadFile(path)
	testenv.Must(t, err)

	for line := range strings.Lines(string(text)) {
		var record struct{ Events, Detections []trackItem }
		testenv.Must(t, json.Unmarshal([]byte(line), &record))
		for _, event := range record.Events {
			i := slices.IndexFunc(record.Detections, func(d trackItem) bool { return d.Track == event.Track })
			if i >= 0 {
				box := record.Detections[i].Box
				return event.Direction, box[0] + box[2]/2
			}
		}
	}
	t.Fatal("no record has an event with its box")
	return "", 0
}

package web

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/browser"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

func card(n int, selector string) string {
	return fmt.Sprintf("document.querySelector('.camera:nth-child(%d) %s')", n, selector)
}

// canvasContent is what the first camera's canvas shows. Its boxes are left, top, right
// and bottom in the frame's pixels, and empty if there is nothing of that colour.
type canvasContent struct {
	Sequence uint64    `json:"sequence"`
	Grey     float64   `json:"grey"`
	White    []float64 `json:"white"`
	Green    []float64 `json:"green"`
}

// It reads a copy, as reading the page's own canvas would change how that is drawn.
const lookScript = `(() => {
	const canvas = document.querySelector(".picture"), {width, height} = canvas;
	const copy = new OffscreenCanvas(width, height).getContext("2d");
	copy.drawImage(canvas, 0, 0);
	const {data} = copy.getImageData(0, 0, width, height);
	const bounds = (matches) => {
		let box = [];
		for (let i = 0; i < width * height; i++) {
			if (!matches(data[4 * i], data[4 * i + 1])) continue;
			const x = i % width, y = Math.floor(i / width);
			box = [Math.min(box[0] ?? x, x), box[1] ?? y, Math.max(box[2] ?? 0, x + 1), y + 1];
		}
		return box.map((edge) => edge * 320 / width);
	};
	return {sequence: Number(canvas.dataset.sequence), grey: data[4 * (5 * width + 5)],
		white: bounds((red) => red > 200), green: bounds((red, green) => red < 40 && green > 220)};
})()`

// look waits for a new frame of a view, and checks it and its overlay.
func look(t *testing.T, b *browser.Tab, v view, overlay bool) {
	t.Helper()
	picture := card(1, ".picture") + ".dataset"
	b.Await(t, fmt.Sprintf("%s.view == %q", picture, v))
	b.Await(t, fmt.Sprintf("%s.sequence != %q", picture, browser.Evaluate[string](t, b, picture+".sequence")))
	s := browser.Evaluate[canvasContent](t, b, lookScript)
	left, grey := float64(squareLeft(s.Sequence)), map[view]float64{remapped: remappedGrey, raw: rawGrey}[v]
	square := []float64{left, squareTop, left + squareSide, squareTop + squareSide}
	near := func(a, b float64) bool { return math.Abs(a-b) < 5 }
	if !near(s.Grey, grey) || !slices.EqualFunc(s.White, square, near) {
		t.Fatalf("the %s view shows %+v, want the square %v", v, s, square)
	}
	if (overlay && !slices.EqualFunc(s.Green, square, near)) || (!overlay && len(s.Green) > 0) {
		t.Fatalf("the %s view has the overlay %v for the square %v", v, s.Green, square)
	}
}

// One browser serves all steps, as it is slow to start.
func testThePage(t *testing.T) {
	version := pageVersion
	t.Cleanup(func() { pageVersion = version })
	r := newParallelRig(t, hostile, "yard")
	b := browser.NewTab(t)
	r.options.Token = token
	r.options.Catalog = new(catalog.Catalog)
	r.start().play(120 * time.Millisecond)
	b.Do(t, chromedp.EmulateViewport(1100, 800), chromedp.Navigate(r.server.url+"?token="+url.QueryEscape(token)))

	steps := []pageStep{
		{"frames move with their overlays", framesMove},
		{"views and switches", viewsSwitch},
		{"names stay text", namesStayText},
		{"figures and problems", figuresAndProblems},
		{"labels and corners", labelsAndCorners},
		{"key points, polygons and classes", keypointsPolygonsAndClasses},
		{"labels in a crowd", labelsInACrowd},
		{"names that run from right to left", rightToLeftNames},
		{"zones and lines", zonesAndLines},
		{"warnings and skipped frames", warningsAndSkips},
		{"a proxy without its server", proxyWithoutServer},
		{"events", eventsAreListed},
		{"a clip", aClipPlays},
		{"switches are remembered", switchesAreRemembered},
		{"no choice of view", noChoiceOfView},
		{"only what is seen is sent", onlyWhatIsSeen},
	}
	// In these, the browser notes each failed request in its console. A note can come after its step has ended.
	stepsWithFailures := []pageStep{
		{"a restart", recovery},
		{"an upgrade", upgrade},
		{"a password", password},
		{"another token", anotherToken},
	}
	if runSteps(t, r, b, steps) {
		runSteps(t, r, b, stepsWithFailures, "network")
	}
}

// pageStep goes on from the state in which the step before it has left the page.
type pageStep struct {
	name string
	run  func(*testing.T, *rig, *browser.Tab)
}

// runSteps reports whether all steps have passed. Only the given sources may write to the console.
func runSteps(t *testing.T, r *rig, b *browser.Tab, steps []pageStep, consoleSources ...string) bool {
	for _, step := range steps {
		passed := t.Run(step.name, func(t *testing.T) {
			step.run(t, r, b)
			b.WantQuiet(t, consoleSources...)
		})
		if !passed {
			return false
		}
	}
	return true
}

func framesMove(t *testing.T, r *rig, b *browser.Tab) {
	for range 6 {
		look(t, b, remapped, true)
	}
	b.Await(t, card(2, ".picture")+".dataset.sequence")
	testenv.Await(t, "one stream serves both cameras", func() bool {
		return len(r.server.viewerSlots) == 1 && viewersOf(r.server.previews[remapped]) == 2
	})
}

func viewsSwitch(t *testing.T, _ *rig, b *browser.Tab) {
	click(t, b, ".camera:first-child label:has([value=raw])")
	look(t, b, raw, false)
	b.Await(t, browser.Says(card(1, ".caption"), "Not drawn: 1 detection"))
	b.Await(t, card(2, ".picture")+`.dataset.view == "remapped"`)

	click(t, b, ".camera:first-child label:has([value=remapped])")
	click(t, b, "#overlays")
	look(t, b, remapped, false)

	click(t, b, "#overlays")
	click(t, b, "#figures")
	look(t, b, remapped, true)
	b.Await(t, "!"+card(1, ".plot")+".checkVisibility()")
	click(t, b, "#figures")
}

func namesStayText(t *testing.T, _ *rig, b *browser.Tab) {
	b.Await(t, browser.Says(card(1, "h2"), hostile)+" && document.scripts.length == 1")
	if got := browser.Evaluate[string](t, b, "fetch("+card(1, "a")+".href).then((r) => r.headers.get('Content-Type'))"); got != "image/jpeg" {
		t.Errorf("its snapshot link gives %s", got)
	}
}

func figuresAndProblems(t *testing.T, r *rig, b *browser.Tab) {
	for _, text := range []string{"Route cpu", "320 × 240", "Dropped 5 driver 2 · stale 3", "total 2.5 ms 2.5 ms 2.5 ms", "remap 300 µs", "motion 100 µs"} {
		b.Await(t, browser.Says(card(1, ".figures"), text))
	}
	b.Await(t, fmt.Sprintf("Math.round(%s.offsetWidth / %s.offsetWidth) == 3", card(1, ".split :first-child"), card(1, ".split :last-child")))
	// The median's line is the plot's only blue.
	b.Await(t, `((plot) => {
		const copy = new OffscreenCanvas(plot.width, plot.height).getContext("2d");
		copy.drawImage(plot, 0, 0);
		return copy.getImageData(0, 0, plot.width, plot.height).data.some((red, i, data) => i % 4 == 0 && data[i + 2] - red > 120);
	})(`+card(1, ".plot")+")")

	r.change(func(s *pipeline.Stats) {
		s.Cameras[1].State, s.Cameras[1].Problem = pipeline.Waiting, errors.New("<b>unplugged")
		s.Outputs = []pipeline.OutputStats{{Name: "<i>mqtt", Written: 1234, Dropped: 7, Problem: errors.New("broker away")}}
	})
	r.options.Monitor.Reloaded(errors.New("bad key"))
	for _, text := range []string{"camera yard: <b>unplugged", "sink <i>mqtt: broker away", "refused: bad key", "<i>mqtt 1,234 7 failing"} {
		b.Await(t, browser.Says("document.body", text))
	}
	b.Await(t, browser.Says(card(2, ".picture-notice"), "<b>unplugged")+" && "+browser.Says("document.querySelector('#health')", "failing"))
}

// It gives the bounds, in the frame's pixels, of a colour below the labels.
const colorScript = `((color) => {
	const canvas = document.querySelector(".picture"), {width, height} = canvas;
	const copy = new OffscreenCanvas(width, height).getContext("2d");
	copy.drawImage(canvas, 0, 0);
	const {data} = copy.getImageData(0, 0, width, height), xs = [], ys = [];
	for (let i = Math.ceil(height * 180 / 240) * width; i < width * height; i++) {
		if (color.some((value, c) => Math.abs(data[4 * i + c] - value) > 20)) continue;
		xs.push(i %% width);
		ys.push(Math.floor(i / width));
	}
	return [Math.min(...xs), Math.max(...xs), Math.max(...ys)].map((edge) => 10 * Math.round(edge * 32 / width)).join();
})([%s])`

func zonesAndLines(t *testing.T, r *rig, b *browser.Tab) {
	r.change(func(s *pipeline.Stats) {
		polygon := [][2]float64{{20, 170}, {100, 170}, {100, 220}, {20, 220}}
		s.Cameras[0].Zones = []vision.ZoneCount{{Zone: vision.Zone{Name: hostile, Polygon: polygon}, Entered: 5, Dwelled: 1, Left: 3}}
		s.Cameras[0].Lines = []vision.LineCount{{Line: vision.Line{Name: "<b>gate", From: [2]float64{200, 230}, To: [2]float64{200, 170}}, In: 1234, Out: 34}}
	})
	b.Await(t, browser.Says(card(1, ".zones"), hostile+" 2 5 1")+" && "+browser.Says(card(1, ".lines"), "<b>gate 1,234 34 1,200"))
	b.Await(t, "document.scripts.length == 1 && !"+card(2, ".zones")+".checkVisibility()")
	b.Await(t, fmt.Sprintf(colorScript, "77, 184, 255")+` == "20,100,220"`)
	// The arrow of a line that is drawn upwards points to the right.
	b.Await(t, fmt.Sprintf(colorScript, "255, 107, 92")+`.match(/^200,2[123]0,230$/)`)

	r.change(func(s *pipeline.Stats) { s.Cameras[0].Zones, s.Cameras[0].Lines = nil, nil })
	b.Await(t, "!"+card(1, ".zones")+".checkVisibility() && !"+card(1, ".lines")+".checkVisibility()")
	b.Await(t, fmt.Sprintf(colorScript, "77, 184, 255")+`.startsWith("Infinity")`)
}

func onlyWhatIsSeen(t *testing.T, r *rig, b *browser.Tab) {
	watched := func(what string, slots, viewers int) {
		t.Helper()
		testenv.Await(t, what, func() bool {
			return len(r.server.viewerSlots) == slots && viewersOf(r.server.previews[remapped]) == viewers
		})
	}
	b.SetWindow(t, "minimized")
	watched("a hidden page has hung up", 0, 0)
	b.SetWindow(t, "normal")
	watched("it is back", 1, 2)

	b.Do(t, chromedp.EmulateViewport(320, 500), chromedp.Evaluate[chromedp.Void]("scrollTo(0, 0)"))
	watched("a phone gets only the camera in sight", 1, 1)
	if width := browser.Evaluate[int](t, b, "document.documentElement.scrollWidth"); width > 320 {
		t.Errorf("the page needs %d pixels on a screen of 320", width)
	}
	look(t, b, remapped, true)
}

// fastRetriesScript shortens the page's wait of a second between two attempts to connect.
const fastRetriesScript = `{
	const realSetTimeout = setTimeout;
	window.setTimeout = (action, delay) => realSetTimeout(action, delay === 1000 ? 100 : delay);
}`

func recovery(t *testing.T, r *rig, b *browser.Tab) {
	b.Do(t, chromedp.Evaluate[chromedp.Void](fastRetriesScript))
	r.stop()
	b.Await(t, browser.Says("document.querySelector('#outage')", "No connection"))
	b.Await(t, `(scrollTo(0, 1e6), scrollY > 100 && outage.getBoundingClientRect().top >= 0)`)
	b.Do(t, chromedp.Evaluate[chromedp.Void]("scrollTo(0, 0)"))

	r.setCameras("entrance")
	r.start()
	b.Await(t, browser.Says(card(1, "h2"), "entrance")+" && document.querySelectorAll('.camera').length == 1 && document.querySelector('#outage').hidden")
	look(t, b, remapped, true)
	b.Await(t, card(1, "h2")+".offsetHeight < 30") // The name is on one line.
}

func upgrade(t *testing.T, r *rig, b *browser.Tab) {
	b.Do(t, chromedp.Evaluate[chromedp.Void]("window.old = true"))
	r.stop()
	pageVersion = func() string { return "another" }
	r.start()
	b.Await(t, "!window.old")
	look(t, b, remapped, true)
}

func password(t *testing.T, r *rig, b *browser.Tab) {
	b.Do(t, chromedp.Navigate(strings.Replace(r.server.url, "//", "//"+url.UserPassword("me", token).String()+"@", 1)))
	look(t, b, remapped, true)
}

// watchTimersScript counts the requests that the page gives up, and lists its timers for a silent server.
const watchTimersScript = `{
	window.aborts = 0;
	const realAbort = AbortController.prototype.abort;
	AbortController.prototype.abort = function () {
		aborts++;
		realAbort.call(this);
	};

	window.silenceTimers = new Set();
	const realSetTimeout = setTimeout;
	const realClearTimeout = clearTimeout;
	window.setTimeout = (action, delay) => {
		const id = realSetTimeout(() => (silenceTimers.delete(id), action()), delay === 1000 ? 100 : delay);
		if (delay === 5000) silenceTimers.add(id);
		return id;
	};
	window.clearTimeout = (id) => (silenceTimers.delete(id), realClearTimeout(id));
}`

func anotherToken(t *testing.T, r *rig, b *browser.Tab) {
	b.Do(t, chromedp.Evaluate[chromedp.Void](watchTimersScript))
	enter := b.HoldPrompts(t, "*/page/live*")
	r.stop()
	r.options.Token = "another-long-token"
	r.start()
	b.Await(t, browser.Says("outage", "The token is no longer accepted. Enter the new one"))

	// Neither time nor a look at the password manager's window may end the request that has the prompt.
	b.Do(t, chromedp.Evaluate[chromedp.Void]("aborts = 0"))
	b.SetWindow(t, "minimized")
	b.Await(t, "document.hidden")
	b.SetWindow(t, "normal")
	b.Await(t, "!document.hidden && aborts == 0 && silenceTimers.size == 0")

	enter(r.options.Token)
	b.Await(t, "outage.hidden")
	look(t, b, remapped, true)
}

func TestThePageHasAStrictPolicy(t *testing.T) {
	r := newRig(t, "door").start()
	answer := r.open("/")
	answer.want(200, "<!doctype html>")
	if got := answer.Header.Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") || strings.Contains(got, "unsafe") {
		t.Errorf("the policy is %q", got)
	}
}

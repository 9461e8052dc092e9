package web

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/browser"
	"github.com/zerocam/zerocam/pipeline"
)

// click uses no coordinates, so it cannot miss an element that moves meanwhile.
func click(t *testing.T, b *browser.Tab, selector string) {
	t.Helper()
	b.Do(t, chromedp.Evaluate[chromedp.Void](browser.Element(selector)+".click()"))
}

func warningsAndSkips(t *testing.T, r *rig, b *browser.Tab) {
	r.change(func(s *pipeline.Stats) {
		s.Cameras[0].Warnings = []pipeline.Warning{{Cause: pipeline.CannotCount, Message: "<b>porch lies outside"}}
	})
	zap.New(r.options.Shared.LogCore()).Warn("the <i>lens is scaled", zap.String("camera", "yard"))

	b.Await(t, browser.Says(card(1, ".warnings"), "<b>porch lies outside"))
	b.Await(t, browser.Says(browser.Element("#log"), "1 warning in the log"))
	click(t, b, "#log summary")
	b.Await(t, browser.Says(browser.Element("#log"), `the <i>lens is scaled {"camera": "yard"}`))

	// The stage objects is three times as slow as remap, and runs on a third of the frames.
	got := browser.Evaluate[string](t, b, `import("/page/figures.js").then(({showLatency}) => {
		const card = document.getElementById("camera").content.cloneNode(true);
		showLatency(card, [
			{name: "process", frames: 300, p50_us: 100},
			{name: "remap", frames: 30, p50_us: 100},
			{name: "objects", frames: 10, skipped: 200, p50_us: 300},
		]);
		const shares = [...card.querySelectorAll(".split span")].map((segment) => segment.style.flexGrow);
		return card.querySelector(".skips").textContent + " " + shares;
	})`)
	if want := "objects ran on 100 of 300 frames. Its times are of those alone. 50,50"; got != want {
		t.Errorf("the figures say %q, want %q", got, want)
	}
}

func proxyWithoutServer(t *testing.T, _ *rig, b *browser.Tab) {
	const script = `import("/page/feed.js").then(({Feed}) => new Promise((resolve) => {
		const feed = new Feed(null, (reason) => {
			resolve(reason);
			queueMicrotask(() => feed.setURL(null));
		});
		const realFetch = fetch;
		window.fetch = async () => new Response(%q, {status: 503});
		feed.setURL("page/live");
		window.fetch = realFetch;
	}))`
	for body, want := range map[string]string{
		"<h1>Service Unavailable":       "No connection to zerocam. Trying again…",
		`{"error": "too many viewers"}`: "The server refused: too many viewers. Trying again…",
	} {
		if got := browser.Evaluate[string](t, b, fmt.Sprintf(script, body)); got != want {
			t.Errorf("%s gives %q, want %q", body, got, want)
		}
	}
}

func eventsAreListed(t *testing.T, r *rig, b *browser.Tab) {
	r.crossWithPicture(hostile, 1)

	b.Await(t, browser.Says(browser.Element(".event"), "<i>cat #3 crossed "+hostile+", in"))
	b.Await(t, "(events.scrollIntoView(), "+browser.Element(".event img")+".naturalWidth == 160)")
	click(t, b, ".event button")
	b.Await(t, "player.open && "+browser.Element("#player img")+".naturalWidth == 160 && document.scripts.length == 1")
	click(t, b, "#player .close")
	b.Do(t, chromedp.Evaluate[chromedp.Void]("scrollTo(0, 0)"))
}

func aClipPlays(t *testing.T, r *rig, b *browser.Tab) {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	ffmpeg := testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	said, err := exec.CommandContext(t.Context(), ffmpeg,
		"-f", "lavfi", "-i", "color=size=64x48:rate=1:duration=100", "-pix_fmt", "yuv420p", path,
	).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	source := r.options.Catalog.AddSource(nil)
	source.Add(catalog.Record{Event: crossingMessage("yard", 2), Path: path, Offset: 92})

	b.Await(t, browser.Element(".event .play")+".checkVisibility()")
	click(t, b, ".event button")
	video := browser.Element("video")
	b.Await(t, video+".videoWidth == 64 && "+video+".currentTime > 90 && "+video+".played.start(0) >= 89")
	click(t, b, "#player .close")
	b.Await(t, video+".networkState == HTMLMediaElement.NETWORK_EMPTY")
}

func switchesAreRemembered(t *testing.T, _ *rig, b *browser.Tab) {
	click(t, b, "#figures")
	click(t, b, ".camera:first-child [value=raw]")
	b.Do(t, chromedp.Reload())

	look(t, b, raw, false)
	b.Await(t, "overlays.checked && !figures.checked && !"+card(1, ".plot")+".checkVisibility()")
	b.Await(t, card(2, "[value=remapped]")+".checked")
	click(t, b, "#figures")
}

// The first camera shows its raw view when this begins.
func noChoiceOfView(t *testing.T, r *rig, b *browser.Tab) {
	r.change(func(s *pipeline.Stats) { s.Cameras[0].HidesPixels = true })
	r.options.Shared.SetCameras(map[string]CameraSetup{
		hostile: {ViewName: "Remapped", Keys: []ShapeKey{}},
		"yard":  {Keys: []ShapeKey{}},
	})

	look(t, b, remapped, true)
	b.Await(t, `!document.body.innerText.match(/Remapped|Raw/)`)
}

package blur

import (
	"slices"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/vision"
)

const (
	wordBytes      = 4
	rectangleBytes = 4 * wordBytes
)

// plan is what the host tells the backend about each frame. It is one buffer, so that one upload moves it.
// The buffer holds the number of rectangles, a word for each watcher that is 1 if its detector has skipped
// the frame, and then the rectangles.
type plan struct {
	watchers    []*watcher
	settings    Settings
	onHost      *program.Buffer
	onBackend   *program.Buffer
	headerBytes int
	wholeImage  rectangle

	// frame describes the current frame.
	frame *program.Frame
	// first is the first frame that the stage has run on, once hasBegun is set.
	first    program.Frame
	hasBegun bool
	// isResuming is the result of hasJustResumed for this frame.
	isResuming bool
}

func newPlan(b *program.Builder, watchers []*watcher, settings Settings) *plan {
	layout := b.Input().Layout
	p := &plan{
		watchers: watchers,
		settings: settings,
		frame:    b.Frame(),
		// The kernels need the rectangles to be aligned.
		headerBytes: intmath.DivideUp((1+len(watchers))*wordBytes, rectangleBytes) * rectangleBytes,
		wholeImage:  rectangle{right: int32(layout.Width), bottom: int32(layout.Height)},
	}

	size := p.headerBytes + max(len(watchers)*MaxBoxes, 1)*rectangleBytes
	p.onHost = b.Shared(size)
	p.onBackend = p.onHost
	if b.OnGPU() {
		p.onBackend = b.Alloc(size)
	}
	return p
}

func (p *plan) rectangleCount() *program.Buffer {
	return p.onBackend
}

func (p *plan) skipped(watcher int) *program.Buffer {
	return p.onBackend.From((1 + watcher) * wordBytes)
}

func (p *plan) rectangles() *program.Buffer {
	return p.onBackend.From(p.headerBytes)
}

// record records the writing of the plan, for a frame that is painted.
func (p *plan) record(b *program.Builder) {
	onGPU := b.OnGPU()
	hostRectangles := p.onHost.From(p.headerBytes)
	b.UseDetections(func(stream cuda.Stream, found []vision.Detection) error {
		p.observe(found)
		count := p.write(typed.View[int32](p.onHost), typed.View[rectangle](hostRectangles)[:0])
		if !onGPU {
			return nil
		}
		return stream.Upload(p.onBackend.Device(), p.onHost.Bytes()[:p.headerBytes+count*rectangleBytes])
	})
}

// observe takes the earlier stages' detections. It is called once for each frame, painted or not.
func (p *plan) observe(found []vision.Detection) {
	p.isResuming = p.hasJustResumed()
	for _, w := range p.watchers {
		if !w.detector.Skipped() {
			w.update(found, p.frame.Seconds)
		}
	}
}

// write fills the header and the memory of the rectangles, and returns the number of those.
func (p *plan) write(header []int32, rectangles []rectangle) int {
	hideAll := p.isResuming
	for i, w := range p.watchers {
		header[1+i] = 0
		if w.detector.Skipped() {
			header[1+i] = 1
		} else {
			w.knowsExamined = true
		}
		hideAll = hideAll || !w.knowsAll || !w.knowsExamined
		rectangles = w.memory.appendRectangles(rectangles, p.settings.Margin, p.wholeImage)
	}
	if hideAll {
		rectangles = append(rectangles[:0], p.wholeImage)
	}

	header[0] = int32(len(rectangles))
	return len(rectangles)
}

// isDue reports whether the backend must see this frame, because a detector has run on it that may skip the next.
func (p *plan) isDue() bool {
	return slices.ContainsFunc(p.watchers, func(w *watcher) bool {
		return w.detector.MaySkip() && !w.detector.Skipped()
	})
}

// hasJustResumed reports whether boxes from before a reload or a reconnection would still be held. The stage
// no longer knows those.
func (p *plan) hasJustResumed() bool {
	if !p.hasBegun {
		p.hasBegun = true
		p.first = *p.frame
	}
	return p.first.Resumed && p.frame.Seconds-p.first.Seconds < p.settings.Hold
}

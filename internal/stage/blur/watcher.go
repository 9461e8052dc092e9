package blur

import (
	"errors"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// maxIdleSeconds is for how long a detector may wait for motion. Something that was there from the start
// never moves, and a slow change of light would hide more and more of the image.
const maxIdleSeconds = 1

// ErrNothingToHide is the error of a stage that has neither a polygon nor a detector before it.
var ErrNothingToHide = errors.New("it has nothing to hide; put a detector before it, or give it polygons")

// watcher follows the detections of one earlier stage.
type watcher struct {
	detector   program.Detector
	settings   Settings
	memory     *memory
	log        *zap.Logger
	wholeImage box

	// knowsAll is set if the memory has everything that the detector has found. If it is not, the whole image
	// must be hidden.
	knowsAll bool
	// knowsExamined is set if the backend has seen the last frame that the detector ran on. If it has not, it
	// cannot tell what has changed since, so the whole image must be hidden on a frame that is skipped.
	knowsExamined bool
	// lastRun is when the detector last ran, and lastLoss when some of its boxes were last lost.
	lastRun  float64
	lastLoss float64

	// These keep their memory from one frame to the next.
	weak      []vision.Detection
	sightings []sighting
}

// newWatchers returns a watcher for each earlier stage that can report something to hide.
func newWatchers(b *program.Builder, settings Settings) ([]*watcher, error) {
	if !settings.Detections {
		return nil, nil
	}

	detectors := b.Detectors()
	for _, label := range settings.Labels {
		if err := program.RequireLabel(detectors, label); err != nil {
			return nil, usererr.Input(err)
		}
	}
	if len(detectors) == 0 && len(settings.Polygons) == 0 {
		return nil, usererr.Input(ErrNothingToHide)
	}

	var watchers []*watcher
	for _, detector := range detectors {
		if len(settings.Labels) == 0 || slices.ContainsFunc(settings.Labels, detector.MayReport) {
			watchers = append(watchers, newWatcher(b, detector, settings))
		}
	}
	return watchers, nil
}

func newWatcher(b *program.Builder, detector program.Detector, settings Settings) *watcher {
	layout := b.Input().Layout
	w := &watcher{
		wholeImage: boxOf([4]float32{0, 0, float32(layout.Width), float32(layout.Height)}),
		detector:   detector,
		settings:   settings,
		memory:     &memory{hold: settings.Hold},
		log:        b.Log(),
		lastRun:    math.Inf(-1),
		lastLoss:   math.Inf(-1),
	}

	frame := b.Frame()
	detector.RunAnywayWhen(func() bool {
		return frame.Seconds-w.lastRun >= maxIdleSeconds
	})
	return w
}

// update takes the detections of a frame that the detector has run on.
func (w *watcher) update(found []vision.Detection, now float64) {
	w.weak = w.detector.AppendWeak(w.weak[:0])
	w.sightings = w.sightings[:0]
	for i := range found {
		if found[i].Stage == w.detector.Name() {
			w.addSighting(&found[i], reported)
		}
	}
	for i := range w.weak {
		if float64(w.weak[i].Score) > w.settings.Score {
			w.addSighting(&w.weak[i], weak)
		} else {
			w.addSighting(&w.weak[i], faint)
		}
	}

	fitted := w.memory.update(w.sightings, now)
	if !fitted || w.detector.MayHaveMissed(w.settings.Score) {
		w.noteLoss(now)
	}

	// The lost boxes would have been held too.
	w.knowsAll = now-w.lastLoss > w.settings.Hold
	w.knowsExamined = false
	w.lastRun = now
}

func (w *watcher) addSighting(d *vision.Detection, how strength) {
	if len(w.settings.Labels) > 0 && !slices.Contains(w.settings.Labels, d.Label) {
		return
	}

	// A user's stage can report anything.
	found := boxOf(d.Box)
	if !found.isFinite() {
		found = w.wholeImage
	}
	w.sightings = append(w.sightings, sighting{box: found, strength: how})
}

func (w *watcher) noteLoss(now float64) {
	if math.IsInf(w.lastLoss, -1) {
		w.log.Warn("blur hides the whole image while a stage finds more than there is room for; "+
			"raise its max_detections, or limit its classes",
			zap.String("stage", w.detector.Name()),
			zap.Int("most_hidden", MaxBoxes))
	}
	w.lastLoss = now
}

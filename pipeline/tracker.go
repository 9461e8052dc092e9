package pipeline

import (
	"fmt"
	"image"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/track"
	"github.com/zerocam/zerocam/internal/track/zone"
	"github.com/zerocam/zerocam/vision"
)

// cameraTracker follows one camera's detections, and watches its zones and lines.
//
// The host runner owns it. For each result it calls update, and its
// eventRecorder then takes the pending events.
//
// A camera without [Tracking] has a tracker too, which is never updated.
type cameraTracker struct {
	options        track.Options
	log            *zap.Logger
	tracks         *track.Tracker
	warnedOfExcess bool

	// These describe the latest result.
	epoch   int
	segment int
	size    image.Point
	seconds float64

	pendingEvents []vision.Event // those that no result has taken yet
	watcher       *zone.Watcher
	// onCannotCount is told which zones and lines can give no event, or "", whenever the size changes.
	onCannotCount func(message string)
}

// newCameraTracker takes nil for a camera without tracking. Its first track id follows lastID.
func newCameraTracker(tracking *Tracking, lastID uint64, log *zap.Logger) *cameraTracker {
	if tracking == nil {
		tracking = &Tracking{}
	}
	options := tracking.options()
	return &cameraTracker{
		options: options,
		log:     log,
		tracks:  track.New(options, lastID),
		watcher: zone.NewWatcher(tracking.Zones, tracking.Lines, options.Kinds[0]),
	}
}

// update gives a result's detections their tracks. It has the form of [HostStage.Process], and
// never fails.
func (t *cameraTracker) update(r *Result) error {
	if r.Epoch != t.epoch || r.Playback.Segment != t.segment {
		t.endTracks()
		t.epoch = r.Epoch
		t.segment = r.Playback.Segment
	}
	size := image.Pt(r.Width, r.Height)
	if size != t.size {
		t.size = size
		t.warnOfPlacesOutside()
	}

	// Time must not go back. It could after a frame without a plausible timestamp, because that has
	// the later time of its dequeue.
	t.seconds = max(t.seconds, r.seconds())

	trackedAll := t.tracks.Update(track.Frame{
		Time:       t.seconds,
		Size:       size,
		Detections: r.Detections,
		Weak:       r.weak.all,
		Skipped:    r.Skipped,
		ClassRules: r.classRules,
	})
	r.Detections = r.weak.appendTracked(r.Detections)
	if !trackedAll {
		r.Overflowed = append(r.Overflowed, trackName)
		t.warnOfExcess()
	}
	t.collectEvents(size)
	return nil
}

func (t *cameraTracker) warnOfExcess() {
	if t.warnedOfExcess {
		return
	}
	t.warnedOfExcess = true
	t.log.Warn("there are too many boxes to track, so the weakest get no id and are not counted",
		zap.Int("most", track.MaxBoxes))
}

func (t *cameraTracker) warnOfPlacesOutside() {
	names := t.watcher.OutsideImage(t.size.X, t.size.Y)
	if names == nil {
		t.onCannotCount("")
		return
	}
	t.onCannotCount(fmt.Sprintf("the zones or lines %q lie outside the %dx%d image, and count nothing; "+
		"give pixels of the remapped image", names, t.size.X, t.size.Y))
	t.log.Warn("these zones or lines lie outside the image, and will count nothing; give pixels of the remapped image",
		zap.Strings("names", names),
		zap.Int("width", t.size.X),
		zap.Int("height", t.size.Y))
}

// endTracks ends every track, so that each leaves the zones that it is in.
func (t *cameraTracker) endTracks() {
	t.tracks.End()
	t.collectEvents(image.Point{})
	t.seconds = 0
}

// collectEvents adds what the tracks have just done at zones and lines to the pending events.
func (t *cameraTracker) collectEvents(size image.Point) {
	t.pendingEvents = t.watcher.AppendEvents(t.pendingEvents, t.tracks.Tracks(), size.X, size.Y)
}

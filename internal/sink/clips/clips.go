// Package clips is the sink that saves a video of each event, from some seconds before it until some after it.
//
// Start reading at [Sink.Write]. Each camera's results take this way:
//
//		Write ─▶ recorder ─▶ encoder or copier ─▶ cutter ─▶ clip ─▶ store
//
//	  - Write turns a result's detections and events into notes (note.go).
//	  - The recorder's goroutine gets compressed frames, called samples. It encodes the images
//	    (encoder.go), or takes a network camera's own frames (copier.go).
//	  - The cutter's goroutine keeps the latest samples as the pre-roll, and decides which belong in a clip.
//	  - A clip is an MP4 (mp4.go) and a JSON file (sidecar.go). The store keeps the clips within the quota.
package clips

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/internal/sink/view"
	"github.com/zerocam/zerocam/pipeline"
)

// imageLoans is how many of a camera's images may wait for its recorder, besides the room in the sink's queue.
const imageLoans = 4

// Options configures a [Sink].
type Options struct {
	Dir string
	// Before and After are how far a clip reaches from an event.
	Before time.Duration
	After  time.Duration
	// MaxLength is the length after which a clip goes on in another file.
	MaxLength time.Duration
	Filter    Filter
	// Cameras lists the cameras that are known at the start. A reload may add others.
	Cameras []string
	// Ignored lists the cameras whose video is not needed.
	Ignored []string

	// View says which image is encoded. The sink sets its Loans.
	View    pipeline.View
	Encoder *video.Encoder
	// Overlay draws the detections, zones and lines on the video.
	Overlay bool

	// Quota is the most bytes that the clips of all cameras may take. 0 means no limit.
	Quota int64
	// Catalog is told of the saved events. It may be nil.
	Catalog *catalog.Catalog
}

// shared is what the goroutines of all cameras use.
type shared struct {
	options Options
	store   *store
	status  *status
	// ctx is cancelled when the sink has to hurry.
	ctx context.Context
}

// Sink saves the clips of any number of cameras.
//
// The pipeline owns it. One goroutine calls ReceiveStream and Write, and finally Close. Any goroutine may call
// Status and Hurry.
type Sink struct {
	shared
	hurry context.CancelFunc

	// stream belongs to the next result. It is nil if that has an image instead.
	stream    *coded.History
	recorders map[string]*recorder
	running   sync.WaitGroup
}

var (
	_ pipeline.Sink           = (*Sink)(nil)
	_ pipeline.StatusReporter = (*Sink)(nil)
	_ pipeline.Hurrier        = (*Sink)(nil)
	_ view.VideoSink          = (*Sink)(nil)
)

// Open returns a sink, and creates its folder if necessary.
func Open(files *sink.Files, options Options, log *zap.Logger) (*Sink, error) {
	if err := files.Mkdir(options.Dir); err != nil {
		return nil, err
	}

	ctx, hurry := context.WithCancel(context.Background())
	return &Sink{
		shared: shared{
			options: options,
			store:   newStore(options),
			status:  newStatus(log),
			ctx:     ctx,
		},
		hurry:     hurry,
		recorders: map[string]*recorder{},
	}, nil
}

// Output returns the sink as a pipeline output.
func (s *Sink) Output() pipeline.Output {
	wanted := s.options.View
	wanted.Loans = imageLoans
	return pipeline.Output{Sink: s, Pixels: s.wantsVideo, View: wanted}
}

func (s *Sink) wantsVideo(camera string, _ uint64) bool {
	return !slices.Contains(s.options.Ignored, camera)
}

// Video returns a GPU's share in making the clips.
func (s *Sink) Video() view.Video {
	if s.options.Overlay {
		return view.Video{Step: view.LeftAsRGB}
	}
	return s.options.Encoder.ShareOfGPU()
}

// ReceiveStream takes the stream of the next result's camera, or nil.
func (s *Sink) ReceiveStream(stream *coded.History) {
	s.stream = stream
}

// OnLostEvents sets the function that is told of the events that are in no clip.
func (s *Sink) OnLostEvents(report func(count int)) {
	s.status.reportLostEvents = report
}

// Write hands a result to its camera's recorder. So a camera whose encoder is slow holds up no other.
func (s *Sink) Write(r *pipeline.Result) error {
	if err := s.status.fatalError(); err != nil {
		return err
	}
	if !s.wantsVideo(r.Camera, 0) {
		return nil
	}

	next := job{result: *r, stream: s.stream}
	next.note, next.lateEvents = takeNotes(r, s.options.Filter)
	if !r.EventsOnly && s.stream == nil {
		next.loan = r.Image.Borrow()
		if next.loan == nil {
			return sink.ErrNoImage
		}
	}
	s.recorderOf(r.Camera).send(next)
	return nil
}

// recorderOf starts a recorder if the camera has none. It then also stops those of the cameras that have
// fallen silent, or else each camera that a reload removes would leave one behind.
func (s *Sink) recorderOf(camera string) *recorder {
	if known := s.recorders[camera]; known != nil {
		return known
	}

	for name, other := range s.recorders {
		if other.isIdle() {
			other.stop()
			delete(s.recorders, name)
		}
	}

	added := newRecorder(&s.shared, camera)
	s.recorders[camera] = added
	s.running.Go(added.run)
	return added
}

// Status returns the number of frames that could not be encoded or saved, and the current problem or nil.
func (s *Sink) Status() (lost uint64, problem error) {
	return s.status.report()
}

// Hurry gives up the frames that are not encoded yet. The clips are still finished.
func (s *Sink) Hurry() {
	s.hurry()
}

// Close finishes the open clips.
func (s *Sink) Close() error {
	defer s.hurry()
	for _, r := range s.recorders {
		r.stop()
	}
	s.running.Wait()
	s.store.close()
	return errors.Join(s.status.fatalError(), s.status.losses.FinalError())
}

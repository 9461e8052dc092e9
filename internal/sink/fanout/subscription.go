package fanout

import (
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sink/view"
)

// These limit what a sink may hold of one camera, so that a stalled sink costs bounded memory.
const (
	// maxResults is the limit for a sink that takes no images. It is some seconds of video.
	maxResults = 256

	// A sink of images may hold as many as fit into imageBudget bytes, within these counts.
	imageBudget = 48 << 20
	minImages   = 2
	maxImages   = 16
	// eventAllowance multiplies those for a sink that takes only the frames of events. It is idle for most of
	// the time, and must not miss one when a crowd gives events in many frames in a row.
	eventAllowance = 4
	// videoImages is how many images a sink of video needs, because the next ones come while it writes a key frame.
	videoImages = 3
)

// subscription is the state of one camera with one sink.
type subscription[R any] struct {
	// Only the camera's goroutine uses these.
	queue  *queue[R]
	images *view.Pool     // nil if the sink takes no images
	stream *coded.History // nil unless the sink takes this in place of images
	// room is a semaphore. It has an element for each delivery that the sink holds or is promised.
	// Each camera has its own, so that none can take another's room in the queue.
	room chan struct{}
	// loans is a semaphore too, for the deliveries that the sink has retained.
	loans chan struct{}
	// gpuPools holds the pools that the sink has named for the present frame.
	gpuPools []*view.GPUPool

	// backlogDropped counts the lost frames that the sink has not been told of. It goes with the next
	// delivery. Only the goroutine that publishes uses it.
	backlogDropped uint64
}

// connect points the subscription at a queue, and at the images or the stream of the open camera. Those
// are nil if the sink does not take them.
func (s *subscription[R]) connect(q *queue[R], images *view.Pool, stream *coded.History) {
	limit := maxResults
	s.images = images
	s.stream = stream
	s.gpuPools = nil
	if images != nil {
		fitting := imageBudget / s.images.UnscaledBytes()
		limit = min(max(fitting, minImages), maxImages)
	}
	if q.output.OnEvent {
		limit *= eventAllowance
	}

	// The semaphores are kept where they can be. Otherwise a stalled sink would get new room each time
	// that the camera reconnects.
	if s.queue != q || cap(s.room) != limit {
		s.room = make(chan struct{}, limit)
	}
	if s.queue != q {
		s.loans = make(chan struct{}, q.output.Loans)
	}
	if s.queue != q && images != nil {
		images.Restart()
	}
	s.queue = q
}

// imagesToPreallocate returns how many images to allocate before the first frame. Those are the
// ones that would otherwise be allocated within a frame's latency, or while a recording waits. Making
// a video's first image also loads its encoder, which holds up all cameras.
func (s *subscription[R]) imagesToPreallocate(camera string) int {
	output := &s.queue.output
	isRecorder := output.takesImages() && output.View.Kind == view.Native
	isVideo := output.View.Video.Step != view.LeftAsRGB
	switch {
	case isVideo && output.WantsImage(camera, 0):
		return videoImages
	case !output.takesEarlyImages() && !isRecorder:
		return 0
	case output.Loans > 0:
		// Borrowers may never connect, so the images for their loans are allocated on demand.
		return minImages
	default:
		return cap(s.room)
	}
}

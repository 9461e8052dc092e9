package fanout

import (
	"context"
	"sync"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sink/view"
)

// Publisher is one camera's way to the sinks. It outlasts the camera's reconnections and restarts,
// so that what a sink holds and what it has missed are still known afterwards.
//
// The camera's goroutine owns it. It calls Connect whenever the camera has been opened, and then
// Begin for each frame.
type Publisher[R any] struct {
	hub    *Hub[R]
	camera string

	// Connect sets these.
	views *view.Renderer
	live  bool

	queues        *[]*queue[R] // the version of the hub's list that subscriptions was made for
	subscriptions []*subscription[R]

	// idle holds the messages that can be used again. The sinks' goroutines add to it.
	idleMu sync.Mutex
	idle   []*Message[R]
}

// NewPublisher returns a publisher for the camera of that name.
func (h *Hub[R]) NewPublisher(camera string) *Publisher[R] {
	return &Publisher[R]{hub: h, camera: camera}
}

// Connect gets ready for the frames of a camera that has been opened, and whose images come from
// views. Calling it again with the same arguments does no harm.
func (p *Publisher[R]) Connect(views *view.Renderer, live bool) error {
	p.views = views
	p.live = live
	if err := p.subscribe(); err != nil {
		return err
	}
	return p.preallocateImages()
}

// subscribe makes the subscriptions match the hub's present queues. Messages that are under way
// keep the queues that they began with.
func (p *Publisher[R]) subscribe() error {
	p.queues = p.hub.queues.Load()

	var subscriptions []*subscription[R]
	var pools []*view.Pool
	usesStream := false
	for _, q := range *p.queues {
		if q.output.WantsCamera != nil && !q.output.WantsCamera(p.camera) {
			continue
		}
		var stream *coded.History
		if q.output.TakesStreams {
			stream = p.views.Stream(q.output.View)
			usesStream = usesStream || stream != nil
		}
		var images *view.Pool
		if q.output.takesImages() && stream == nil {
			images = p.views.Pool(q.output.View)
			if images == nil {
				continue // The view would show what the camera hides.
			}
		}

		s := p.subscriptionNamed(q.output.Name)
		s.connect(q, images, stream)
		subscriptions = append(subscriptions, s)
		if s.images != nil {
			pools = append(pools, s.images)
		}
	}

	p.subscriptions = subscriptions
	p.views.SetStreamInUse(usesStream)
	return p.views.KeepOnly(pools)
}

// subscriptionNamed returns the subscription to the sink of that name, or a new one. Going by the
// name lets a sink that replaces another be told what was missed in between.
func (p *Publisher[R]) subscriptionNamed(name string) *subscription[R] {
	for _, s := range p.subscriptions {
		if s.queue.output.Name == name {
			return s
		}
	}
	return &subscription[R]{}
}

func (p *Publisher[R]) preallocateImages() error {
	// Sinks that share a pool can each hold different images.
	counts := map[*view.Pool]int{}
	for _, s := range p.subscriptions {
		counts[s.images] += s.imagesToPreallocate(p.camera)
	}

	for _, s := range p.subscriptions {
		if s.images == nil {
			continue
		}
		if err := s.images.Preallocate(counts[s.images]); err != nil {
			return err
		}
	}
	return nil
}

// Begin returns the message for the camera's nth result, before the stages run. It requests the
// early images, which come back from the GPU as part of that run.
//
// For a camera that is not live, it waits while sinks are exchanged, and for room in the sinks that
// want those images.
func (p *Publisher[R]) Begin(ctx context.Context, n uint64) (*Message[R], error) {
	m := p.takeMessage()
	m.number = n
	m.live = p.live
	m.references.Store(1) // the camera's own, until Publish or Discard
	if !m.live {
		p.hub.pause.RLock() // until Message.finish
	}

	if p.queues != p.hub.queues.Load() {
		if err := p.subscribe(); err != nil {
			m.Discard()
			return nil, err
		}
	}
	for _, s := range p.subscriptions {
		m.deliveries = append(m.deliveries, Delivery[R]{
			message:      m,
			subscription: s,
			queue:        s.queue,
			room:         s.room,
			loans:        s.loans,
		})
	}

	for i := range m.deliveries {
		d := &m.deliveries[i]
		if d.queue.output.takesEarlyImages() {
			d.requestImages(ctx)
		}
	}
	return m, nil
}

// takeMessage allocates only while the queues are longer than ever before.
func (p *Publisher[R]) takeMessage() *Message[R] {
	p.idleMu.Lock()
	defer p.idleMu.Unlock()

	if len(p.idle) == 0 {
		return &Message[R]{publisher: p}
	}
	last := len(p.idle) - 1
	m := p.idle[last]
	p.idle = p.idle[:last]
	return m
}

func (p *Publisher[R]) putMessage(m *Message[R]) {
	p.idleMu.Lock()
	defer p.idleMu.Unlock()
	p.idle = append(p.idle, m)
}

// Package mqtt is the sink that publishes records to an MQTT broker.
//
// Start reading at [Sink.Write], which puts messages into a bounded outbox (outbox.go). A background
// goroutine connects to the broker again and again (reconnect.go), and for each connection runs a
// session that publishes the outbox's messages (session.go). status.go publishes the retained
// "online" and "offline" messages, which have nothing to do with [Sink.Status]. homeassistant.go adds
// the retained messages for Home Assistant, which wait in a set of their own (retained.go).
//
// A "file source" in this package is any camera that is not live. Its messages wait for the broker,
// where those of a live camera are dropped.
//
// The sink speaks MQTT 3.1.1. It uses the packet encoding of paho.mqtt.golang, but neither of paho's
// clients. The 3.1.1 client has an unbounded store, and its Publish can block long after a connection
// is lost. The newer autopaho speaks only MQTT 5, which brokers such as RabbitMQ 3.10 and NATS 2.9
// refuse.
package mqtt

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/wire"
	"github.com/zerocam/zerocam/pipeline"
)

// defaultCloseTimeout is how long Close may take. It must be less than closeTime in
// internal/sink/fanout/drain.go, after which the pipeline stops waiting for a sink.
const defaultCloseTimeout = 500 * time.Millisecond

// Options describes a broker, and what to send it.
type Options struct {
	Broker Broker
	// TLS is used if Broker.TLS is set.
	TLS      *tls.Config
	Username string
	Password string
	// ClientID defaults to a random id.
	ClientID string

	// Topic is the start of every topic, and Host is the level after it.
	Topic string
	Host  string
	// Cameras names the cameras to publish. The default is all.
	Cameras []string
	// QoS is 0 or 1.
	QoS byte
	// OnlyDetections skips the results that have no detection and no event.
	OnlyDetections bool
	// OnlyEvents publishes no records.
	OnlyEvents bool
	// HomeAssistant is nil unless the sink serves Home Assistant.
	HomeAssistant *HomeAssistantOptions

	// MaxRecords and MaxBytes bound the messages that wait to be sent. Those with events are not
	// dropped for that, because the pipeline bounds their number.
	MaxRecords int
	MaxBytes   int64
	// Timeout is how long the broker may take to answer, and how long a file source waits for a
	// broker that is unreachable.
	Timeout time.Duration
	// Log must not be nil.
	Log *zap.Logger

	// closeTimeout replaces defaultCloseTimeout in tests.
	closeTimeout time.Duration
}

// Sink queues records for a background goroutine that keeps a connection to the broker.
//
// The pipeline owns it. One goroutine calls Write and Flush, and finally Close, which ends the
// background goroutine. Any goroutine may call Status and Hurry.
type Sink struct {
	options  Options
	topics   topics
	outbox   *outbox
	retained *retainedSet
	// homeAssistant is nil unless the options ask for it.
	homeAssistant *homeAssistant

	// Only Write uses these.
	cameras map[string]*camera
	scratch []byte

	// stopRefreshing is closed by Close, which then waits for refresher.
	stopRefreshing chan struct{}
	refresher      sync.WaitGroup
	// closing is closed after that, when no more messages are queued.
	closing chan struct{}
	// abort makes the background goroutine drop its connection and return.
	abort context.CancelFunc
	// done is closed when the background goroutine has returned.
	done chan struct{}
}

var (
	_ pipeline.Sink           = (*Sink)(nil)
	_ pipeline.Flusher        = (*Sink)(nil)
	_ pipeline.StatusReporter = (*Sink)(nil)
	_ pipeline.Hurrier        = (*Sink)(nil)
	_ pipeline.EventConfirmer = (*Sink)(nil)
)

// camera is the sink's state for one camera.
type camera struct {
	recordTopic string
	eventTopic  string
	// unreportedDrops counts the lost frames that no queued record has reported yet.
	unreportedDrops uint64
}

// Open returns a sink at once, and connects in the background. The broker need not be running yet.
func Open(options Options) *Sink {
	if options.ClientID == "" {
		// Every broker must accept an id of 23 letters and digits.
		options.ClientID = "zerocam" + rand.Text()[:16]
	}
	if options.closeTimeout == 0 {
		options.closeTimeout = defaultCloseTimeout
	}
	options.Log = sink.RateLimitedLogger(options.Log)

	if options.Password != "" && !options.Broker.TLS && !options.Broker.isLoopback() {
		options.Log.Warn("the password crosses the network unencrypted; use a url that begins with mqtts://")
	}

	ctx, abort := context.WithCancel(context.Background())
	s := &Sink{
		options:        options,
		topics:         topicsOf(options.Topic, options.Host),
		outbox:         newOutbox(options.MaxRecords, options.MaxBytes, options.Log),
		cameras:        map[string]*camera{},
		stopRefreshing: make(chan struct{}),
		closing:        make(chan struct{}),
		abort:          abort,
		done:           make(chan struct{}),
	}
	s.retained = newRetainedSet(s.outbox.wakeSession)

	if options.HomeAssistant != nil {
		s.homeAssistant = newHomeAssistant(&options, s.topics, s.retained)
		// The entities must be known before the broker's retained ones are compared with them.
		s.homeAssistant.refresh()
		s.refresher.Go(func() {
			s.homeAssistant.keepRefreshing(s.stopRefreshing)
		})
	}

	go func() {
		defer close(s.done)
		s.keepConnected(ctx)
	}()
	return s
}

// UseReceipts sets where the sink reports the events that the broker has confirmed.
func (s *Sink) UseReceipts(receipts pipeline.Receipts) {
	s.outbox.setReceipts(receipts)
}

// Write queues a result's record, and a message for each of its events. It blocks only for a file
// source, which waits for room in the outbox.
func (s *Sink) Write(r *pipeline.Result) error {
	if s.homeAssistant != nil {
		s.homeAssistant.writeCounts(r)
	}

	c := s.cameraNamed(r.Camera)
	if !s.options.OnlyEvents {
		s.queueRecord(c, r)
	}
	s.queueEvents(c, r)
	return nil
}

func (s *Sink) queueRecord(c *camera, r *pipeline.Result) {
	c.unreportedDrops += r.Dropped
	if s.options.OnlyDetections && wire.IsEmpty(r) {
		return
	}

	// A sink must not change the result, so the drops are set on a copy.
	record := *r
	record.Dropped = c.unreportedDrops
	c.unreportedDrops = 0

	s.scratch = wire.AppendRecord(s.scratch[:0], &record)
	s.outbox.add(&message{
		topic:     c.recordTopic,
		payload:   bytes.Clone(s.scratch),
		live:      r.Live,
		isFrame:   !r.EventsOnly,
		hasEvents: len(r.Events) > 0,
	})
}

func (s *Sink) queueEvents(c *camera, r *pipeline.Result) {
	for i := range r.Events {
		s.scratch = wire.AppendEventMessage(s.scratch[:0], r, &r.Events[i])
		s.outbox.add(&message{
			topic:       c.eventTopic,
			payload:     bytes.Clone(s.scratch),
			live:        r.Live,
			hasEvents:   true,
			camera:      r.Camera,
			eventNumber: r.Events[i].Number,
		})
	}
}

// cameraNamed returns a camera's state, and adds the camera if it is new.
func (s *Sink) cameraNamed(name string) *camera {
	if s.cameras[name] == nil {
		s.cameras[name] = &camera{
			recordTopic: s.topics.records(name),
			eventTopic:  s.topics.events(name),
		}
	}
	return s.cameras[name]
}

// Flush waits until the broker has confirmed all records of file sources. This cannot be left to
// Close, which has only half a second.
func (s *Sink) Flush() error {
	s.outbox.awaitFileMessages()
	return nil
}

// Status returns the number of records that were lost, and the current problem or nil.
func (s *Sink) Status() (lost uint64, problem error) {
	return s.outbox.status()
}

// Hurry ends a file source's wait for the broker in Write or Flush.
func (s *Sink) Hurry() {
	s.outbox.setFilesWait(false)
}

// Close sends what it can in a short time, and counts the other records as lost. Unconfirmed events
// stay with the pipeline. It returns an error if a record of a file source was lost at any time.
func (s *Sink) Close() error {
	close(s.stopRefreshing)
	s.refresher.Wait()

	close(s.closing)
	deadline := time.AfterFunc(s.options.closeTimeout, s.abort)
	<-s.done
	deadline.Stop()
	s.abort()

	lostFromFiles, cause := s.outbox.discardAll()
	if lostFromFiles > 0 {
		return fmt.Errorf("%d records of a file were lost: %w", lostFromFiles, cause)
	}
	return nil
}

// isClosing reports whether Close has been called.
func (s *Sink) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

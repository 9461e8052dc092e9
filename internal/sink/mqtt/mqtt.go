// Package mqtt is the sink that publishes records to an MQTT broker.
//
// It speaks MQTT 3.1.1 with paho's packets, but not through paho's client, whose
// store has no bound, and whose Publish can block long after a connection is lost.
package mqtt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/wire"
	"github.com/zerocam/zerocam/pipeline"
)

// closeTime is within what the pipeline gives a sink that must stop.
const closeTime = 500 * time.Millisecond

// Options describes a broker, and what to send it.
type Options struct {
	Broker Broker
	// TLS is used if the broker asks for it.
	TLS                *tls.Config
	Username, Password string
	// ClientID defaults to a random one.
	ClientID string
	// Topic begins every topic, and Host follows it.
	Topic, Host    string
	QoS            byte // 0 or 1
	OnlyDetections bool
	// MaxRecords and MaxBytes bound what waits to be sent.
	MaxRecords int
	MaxBytes   int64
	// Timeout is how long the broker may be silent, and how long a file waits for it.
	Timeout time.Duration
	Log     *zap.Logger

	closeTime time.Duration // for tests
}

// Sink hands records to a goroutine that keeps a connection to the broker.
type Sink struct {
	options Options
	outbox  *outbox

	// Only the sink's caller uses these.
	cameras map[string]*camera
	scratch []byte

	closing chan struct{} // closed when no more records come
	abort   context.CancelFunc
	done    chan struct{}
}

type camera struct {
	topic, eventTopic string
	// dropped counts the lost frames of which no record has told yet.
	dropped uint64
}

// Open does not wait for the broker, which may come later.
func Open(options Options) *Sink {
	if options.ClientID == "" {
		// Every broker must accept 23 letters and digits.
		options.ClientID = "zerocam" + rand.Text()[:16]
	}
	options.Log, options.closeTime = sink.Calm(options.Log), cmp.Or(options.closeTime, closeTime)
	if options.Password != "" && !options.Broker.TLS && !options.Broker.local() {
		options.Log.Warn("the password crosses the network unencrypted; use a url that begins with mqtts://")
	}
	ctx, abort := context.WithCancel(context.Background())
	s := &Sink{
		options: options, outbox: newOutbox(options.MaxRecords, options.MaxBytes, options.Log),
		cameras: map[string]*camera{}, closing: make(chan struct{}), abort: abort, done: make(chan struct{}),
	}
	go func() {
		defer close(s.done)
		s.keepConnected(ctx)
	}()
	return s
}

// Write buffers a record and each of its events. Only those of a file wait for room.
func (s *Sink) Write(r *pipeline.Result) error {
	c := s.cameras[r.Camera]
	if c == nil {
		prefix, host := s.options.Topic, s.options.Host
		c = &camera{topic: recordTopic(prefix, host, r.Camera), eventTopic: eventTopic(prefix, host, r.Camera)}
		s.cameras[r.Camera] = c
	}
	if c.dropped += r.Dropped; s.options.OnlyDetections && wire.IsEmpty(r) {
		return nil
	}
	record := *r
	record.Dropped, c.dropped = c.dropped, 0
	s.scratch = wire.AppendRecord(s.scratch[:0], &record)
	s.outbox.add(&message{topic: c.topic, payload: bytes.Clone(s.scratch), live: r.Live})
	for i := range r.Events {
		s.scratch = wire.AppendLoneEvent(s.scratch[:0], r, &r.Events[i])
		s.outbox.add(&message{topic: c.eventTopic, payload: bytes.Clone(s.scratch), live: r.Live, event: true})
	}
	return nil
}

// Flush waits until the broker has a file's records, as Close has no time for that.
func (s *Sink) Flush() error {
	s.outbox.awaitFiles()
	return nil
}

// Status returns the number of records given up, and what is wrong at present.
func (s *Sink) Status() (lost uint64, problem error) { return s.outbox.status() }

// Close sends what it can in a moment, and counts the rest as lost. It fails if
// records of a file were lost at any time.
func (s *Sink) Close() error {
	close(s.closing)
	deadline := time.AfterFunc(s.options.closeTime, s.abort)
	<-s.done
	deadline.Stop()
	s.abort()
	if lost, cause := s.outbox.abandon(); lost > 0 {
		return fmt.Errorf("%d records of a file were lost: %w", lost, cause)
	}
	return nil
}

// Hurry ends a file's wait for the broker.
func (s *Sink) Hurry() { s.outbox.setPatience(false) }

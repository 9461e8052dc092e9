// Package web serves the live page, the JSON API, the metrics and the health check.
//
// The server gets its data from the pipeline through several outputs: one for records (records.go)
// and recent events (recent_sink.go), and one for each kind of picture (encoder.go). None of them ever
// waits for a client.
//
// Start reading at [Open], and then at the table of routes in routes.go. The page's own files are in
// the folder page, where main.js is the place to start.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	maxHeaderBytes = 64 << 10
	// shutdownTimeout is how long responses in progress get to finish when the server closes.
	shutdownTimeout = 200 * time.Millisecond

	// snapshotMaxSide is larger than any image, so a snapshot is never scaled down. It is set all the
	// same, because the pipeline makes a view that has a MaxSide after the frame's results have left,
	// where it adds nothing to the frame's latency.
	snapshotMaxSide = 1 << 30
	snapshotQuality = 90
)

// Options describes a server.
type Options struct {
	Address Address
	// AnyPort makes the server take a free port if that of Address is in use.
	AnyPort bool
	// Token is the secret that clients must send. If it is empty, no token is required.
	Token string
	// Certificate turns on TLS.
	Certificate *tls.Certificate
	// Hosts holds further names that clients may use for the server. They come from [ParseHost].
	Hosts []string
	// MaxViewers limits the number of streams and snapshots that are in progress at once.
	MaxViewers int
	Preview    Preview
	Monitor    *monitor.Monitor
	Shared     *Shared
	// Catalog lists the events of which sinks have saved a picture or a clip. It may be nil.
	Catalog *catalog.Catalog
	Log     *zap.Logger

	// standalone is set for the page of [Serve], which has no config. Its messages must not name keys.
	standalone bool
}

// Preview limits the size, the JPEG quality and the rate of live pictures.
type Preview struct {
	MaxSide int
	Quality int
	FPS     float64
}

// timeouts limits how long the server waits.
type timeouts struct {
	// read is for a client to send its request.
	read time.Duration
	// write is for a client to take a response, or one part of a stream.
	write time.Duration
	// idle is for a client to start its next request.
	idle time.Duration
	// snapshot is for a camera to deliver the frame for a snapshot.
	snapshot time.Duration
}

var defaultTimeouts = timeouts{
	read:     10 * time.Second,
	write:    10 * time.Second,
	idle:     time.Minute,
	snapshot: 10 * time.Second,
}

// server is a running HTTP server. Its outputs own it together, and the last of them to be closed
// closes it.
type server struct {
	options  Options
	timeouts timeouts
	// url is the address of the page.
	url    string
	guard  guard
	status *statusCache

	// These are the sinks behind the server's outputs.
	records   *recordSink
	events    *eventSink
	previews  map[view]*encoder
	snapshots map[view]*encoder
	// openOutputs is the number of outputs that have not been closed yet.
	openOutputs atomic.Int32

	// viewerSlots is a semaphore that holds one value for each viewer.
	viewerSlots chan struct{}
	connections *connections

	http *http.Server
	// endStreams cancels the context of all requests.
	endStreams func()
	serving    sync.WaitGroup
	// serveErr is set if the listener has failed.
	serveErr atomic.Pointer[error]
}

// Open starts a server, and returns the outputs that feed it. The caller attaches all of them to the
// pipeline. The server runs until they have all been closed.
func Open(options Options) ([]pipeline.Output, error) {
	s, err := start(options, defaultTimeouts)
	if err != nil {
		return nil, err
	}
	return s.outputs(), nil
}

func start(options Options, limits timeouts) (*server, error) {
	listener, url, err := listen(options)
	if err != nil {
		return nil, err
	}

	requestContext, endStreams := context.WithCancel(context.Background())
	s := &server{
		options:     options,
		timeouts:    limits,
		url:         url,
		guard:       newGuard(options),
		status:      &statusCache{monitor: options.Monitor},
		records:     newRecordSink(),
		previews:    map[view]*encoder{},
		snapshots:   map[view]*encoder{},
		viewerSlots: make(chan struct{}, options.MaxViewers),
		connections: newConnections(options.MaxViewers + spareConnections),
		endStreams:  endStreams,
	}

	snapshot := Preview{MaxSide: snapshotMaxSide, Quality: snapshotQuality, FPS: options.Preview.FPS}
	for _, v := range views {
		s.previews[v] = newEncoder(v, options.Preview, &options.Shared.lastFrames, options.Log)
		s.snapshots[v] = newEncoder(v, snapshot, &options.Shared.lastFrames, options.Log)
	}
	s.events = newEventSink(&options.Shared.events, s.previews[remapped])

	s.http = &http.Server{
		Handler:        s.handler(),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    limits.read,
		WriteTimeout:   limits.write,
		IdleTimeout:    limits.idle,
		ConnState:      s.connections.onStateChange,
		ErrorLog:       log.New(errorLogWriter{log: options.Log}, "", 0),
		BaseContext: func(net.Listener) context.Context {
			return requestContext
		},
	}
	s.serving.Go(func() {
		s.serve(listener)
	})

	options.Log.Info("the web page is at " + url)
	return s, nil
}

func (s *server) serve(listener net.Listener) {
	err := s.http.Serve(listener)
	if !errors.Is(err, http.ErrServerClosed) {
		err = fmt.Errorf("serving %s: %w", s.url, err)
		s.serveErr.Store(&err)
	}
}

// close ends all streams, gives other responses a moment to finish, and then closes every connection.
func (s *server) close() error {
	s.endStreams()

	// Shutdown would close idle TLS connections by sending an alert, and that write can block beyond
	// the timeout. So the idle connections are closed here first.
	s.connections.closeIdle()

	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	err := s.http.Shutdown(ctx)
	s.serving.Wait()
	s.connections.closeAll()

	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// errorLogWriter passes the log lines of net/http to zap.
type errorLogWriter struct {
	log *zap.Logger
}

func (w errorLogWriter) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if strings.Contains(text, "TLS handshake error") {
		// Anyone on the network can cause these, and could fill the log with them.
		w.log.Debug(text)
	} else {
		w.log.Warn(text)
	}
	return len(line), nil
}

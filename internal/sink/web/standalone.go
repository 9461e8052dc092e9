package web

import (
	"errors"
	"log"
	"net/http"
)

// Serve serves a page of the caller's own, behind the same checks and token as zerocam's. It returns the
// page's URL, and a function that stops the server. Of the options, it uses those from Address to Hosts,
// MaxViewers and Log.
func Serve(options Options, handler http.Handler) (url string, stop func() error, err error) {
	options.standalone = true
	listener, url, err := listen(options)
	if err != nil {
		return "", nil, err
	}

	g := newGuard(options)
	server := &http.Server{
		Handler:        g.checkRequests(g.requireToken(handler.ServeHTTP)),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    defaultTimeouts.read,
		WriteTimeout:   defaultTimeouts.write,
		IdleTimeout:    defaultTimeouts.idle,
		ConnState:      newConnections(options.MaxViewers + spareConnections).onStateChange,
		ErrorLog:       log.New(errorLogWriter{log: options.Log}, "", 0),
	}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
	}()

	stop = func() error {
		closeErr := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return closeErr
	}
	return url, stop, nil
}

package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"
)

// listen opens the server's listener, and returns it with the URL of the page.
func listen(options Options) (net.Listener, string, error) {
	address := options.Address
	if address.host == localhost {
		// The resolver is not asked, because it could return an address that is not on loopback.
		address.host = "127.0.0.1"
	}

	listener, err := address.bind()
	if options.AnyPort && errors.Is(err, unix.EADDRINUSE) {
		options.Log.Warn("the usual port is in use, so the web page takes another; choose one with --listen",
			zap.Uint16("port", address.port))
		address.port = 0
		listener, err = address.bind()
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w; %s", err, listenRemedy(err))
	}
	address.port = listener.Addr().(*net.TCPAddr).AddrPort().Port()

	scheme := "http"
	if options.Certificate != nil {
		// The config does not offer HTTP/2. With HTTP/1.1, a connection carries one request at a time,
		// so that limiting the connections also limits the requests.
		config := &tls.Config{Certificates: []tls.Certificate{*options.Certificate}}
		listener = tls.NewListener(listener, config)
		scheme = "https"
		warnIfNotValidNow(options.Certificate, options.Log)
	}
	warnIfExposed(options)

	return listener, address.pageURL(scheme), nil
}

func (a Address) bind() (net.Listener, error) {
	// With the network "tcp", Go would make 0.0.0.0 listen on IPv6 as well.
	if net.ParseIP(a.host).To4() != nil {
		return net.Listen("tcp4", a.String())
	}
	return net.Listen("tcp", a.String())
}

// pageURL returns a URL that opens the page from this machine.
func (a Address) pageURL(scheme string) string {
	if a.host == "" || net.ParseIP(a.host).IsUnspecified() {
		a.host = localhost
	}
	page := url.URL{Scheme: scheme, Host: a.String(), Path: "/"}
	return page.String()
}

func listenRemedy(err error) string {
	switch {
	case errors.Is(err, unix.EADDRINUSE):
		return "stop the program that has this port, or choose another"
	case errors.Is(err, unix.EACCES):
		return "choose a port above 1023"
	default:
		return "choose an address that this machine has"
	}
}

// warnIfNotValidNow warns about a certificate that has expired or is not valid yet. This is not an
// error, because it would keep the cameras from starting on a board whose clock is merely unset.
func warnIfNotValidNow(certificate *tls.Certificate, log *zap.Logger) {
	leaf := certificate.Leaf
	now := time.Now()
	if now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		log.Warn("clients will refuse the certificate, as it is not valid at present; "+
			"renew it and reload, or set the clock",
			zap.Time("from", leaf.NotBefore), zap.Time("until", leaf.NotAfter))
	}
}

// warnIfExposed warns if other machines can reach the server without a token or without TLS.
func warnIfExposed(options Options) {
	if options.Address.Loopback() {
		return
	}
	if options.Token == "" {
		options.Log.Warn("anyone who reaches this address can watch the cameras",
			zap.Stringer("listen", options.Address))
		return
	}
	if options.Certificate != nil {
		return
	}

	remedy := "set cert_file and key_file"
	if options.standalone {
		remedy = "listen on loopback and use an SSH tunnel, unless you trust the network"
	}
	options.Log.Warn("the token and the pictures cross the network unencrypted; " + remedy)
}

package mqtt

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

var (
	errSilent  = errors.New("the broker does not answer in time; check it and the network, or raise timeout")
	errSlow    = errors.New("the broker takes records more slowly than they come; check the network, or publish fewer")
	errClosed  = errors.New("the broker closed the connection; see its log")
	errNotMQTT = errors.New("the answer is not MQTT; check the url's port, and whether it needs mqtts://")
	errNoLogin = errors.New("the broker closed the connection before the login; " +
		"check whether its port is for tcp:// or mqtts://, and demands a cert_file")
)

// isClosedByPeer reports whether err means that the broker has closed the connection.
func isClosedByPeer(err error) bool {
	return errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) ||
		errors.Is(err, syscall.EPIPE)
}

// connackError explains the return code of a CONNACK that refuses the connection.
func connackError(code byte) error {
	switch code {
	case packets.ErrRefusedBadUsernameOrPassword, packets.ErrRefusedNotAuthorised:
		return errors.New("the broker refuses the login; check username, password_file and the broker's access rules")
	case packets.ErrRefusedIDRejected:
		return errors.New("the broker refuses the client id; set client_id to one that it takes")
	case packets.ErrRefusedBadProtocolVersion:
		return errors.New("the broker refuses MQTT 3.1.1; enable that version there")
	default:
		return fmt.Errorf("the broker refuses the connection with code %d; see its log", code)
	}
}

// unknownHostError explains a name that has no address. Other programs on the machine may well find one that
// ends in .local, which is what Home Assistant calls itself.
func unknownHostError(name string) error {
	remedy := "check the url and the network"
	if strings.HasSuffix(strings.TrimSuffix(name, "."), ".local") {
		remedy = "zerocam does not use mDNS, so put the broker's IP address into the url"
	}
	return fmt.Errorf("the address of %s cannot be found; %s", name, remedy)
}

// explain turns a session's error into a message with a remedy. The message leaves out the local
// port, so that the same cause always gives the same text and is logged only once.
func explain(err error) error {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return unknownHostError(dnsErr.Name)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; check ca_file, the url's host and this machine's clock", err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errors.New("the answer is not TLS; check the url's port, or use tcp://")
	}
	if isClosedByPeer(err) {
		return errClosed
	}

	opErr, ok := errors.AsType[*net.OpError](err)
	switch {
	case !ok:
		return err
	case opErr.Timeout():
		return errSilent
	case opErr.Op == "remote error":
		// This is how crypto/tls reports an alert from the peer.
		return fmt.Errorf("the broker refuses the handshake (%w); check cert_file and key_file", opErr.Err)
	default:
		return fmt.Errorf("%w; check the url, and that the broker runs", opErr.Err)
	}
}

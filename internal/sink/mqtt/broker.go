package mqtt

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/zerocam/zerocam/internal/config/secret"
)

const (
	defaultPort    = "1883"
	defaultTLSPort = "8883"
)

var errNotURL = errors.New("expected a URL such as tcp://127.0.0.1:1883, tcp://[::1] or mqtts://broker.example")

// Broker is the address of an MQTT broker.
type Broker struct {
	Host string
	Port string
	TLS  bool
}

// ParseURL reads a URL such as tcp://127.0.0.1:1883. Its errors quote no part of the text, because
// the text may hold a secret.
func ParseURL(text string) (Broker, error) {
	if strings.Contains(text, "@") {
		return Broker{}, errors.New("holds a user name or password, which would show in logs; " +
			"remove them, and set username and password_file")
	}

	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" {
		return Broker{}, errNotURL
	}
	isIPv6 := strings.Contains(u.Hostname(), ":")
	if isIPv6 && !strings.HasPrefix(u.Host, "[") {
		return Broker{}, errNotURL
	}

	broker := Broker{Host: strings.ToLower(u.Hostname())}
	switch u.Scheme {
	case "tcp", "mqtt":
		broker.Port = defaultPort
	case "mqtts", "ssl", "tls":
		broker.Port = defaultTLSPort
		broker.TLS = true
	default:
		return Broker{}, errors.New("must begin with tcp:// or mqtt://, or for TLS with mqtts://, ssl:// or tls://")
	}

	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return Broker{}, errors.New("must end after the port; the topic and the other settings have keys of their own")
	}

	if err := secret.CheckPort(u); err != nil {
		return Broker{}, err
	}
	if u.Port() != "" {
		// Brokers are compared, so a port must have only one spelling.
		broker.Port = strings.TrimLeft(u.Port(), "0")
	}
	return broker, nil
}

// String returns the address as HOST:PORT.
func (b Broker) String() string {
	return net.JoinHostPort(b.Host, b.Port)
}

func (b Broker) isLoopback() bool {
	return b.Host == "localhost" || net.ParseIP(b.Host).IsLoopback()
}

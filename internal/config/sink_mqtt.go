package config

import (
	"cmp"
	"crypto/tls"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/config/secret"
	"github.com/zerocam/zerocam/internal/sink/mqtt"
	"github.com/zerocam/zerocam/pipeline"
)

// longestHostName has the greatest length that Linux allows. It stands in for the machine's name
// when the length of a topic is checked.
var longestHostName = strings.Repeat("x", 64)

// mqttSettings implements [sinkSettings].
type mqttSettings struct {
	URL             string   `key:"url" required:"" url:""`
	Topic           string   `key:"topic" default:"zerocam"`
	Cameras         []string `key:"cameras" max:"256"`
	QoS             int      `key:"qos" default:"1" min:"0" max:"1"`
	OnlyDetections  bool     `key:"only_detections" default:"false"`
	Records         bool     `key:"records" default:"true"`
	HomeAssistant   bool     `key:"home_assistant" default:"false"`
	DiscoveryPrefix string   `key:"discovery_prefix" default:"homeassistant"`
	ClientID        string   `key:"client_id"`
	Username        string   `key:"username"`
	PasswordFile    string   `key:"password_file"`
	CAFile          string   `key:"ca_file"`
	CertFile        string   `key:"cert_file"`
	KeyFile         string   `key:"key_file"`
	BufferRecords   int      `key:"buffer_records" default:"10000" min:"1" max:"10000000"`
	BufferSize      string   `key:"buffer_size" default:"16MiB"`
	Timeout         float64  `key:"timeout" default:"10" min:"1" max:"600"`
}

var _ sinkSettings = (*mqttSettings)(nil)

func (s *mqttSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := mqtt.Options{
		Topic:          s.topicPrefix(),
		Cameras:        s.Cameras,
		QoS:            byte(s.QoS),
		OnlyDetections: s.OnlyDetections,
		OnlyEvents:     !s.Records,
		ClientID:       s.ClientID,
		Username:       s.Username,
		MaxRecords:     s.BufferRecords,
		MaxBytes:       c.parseSize(at.Key("buffer_size"), s.BufferSize),
		Timeout:        secondsToDuration(s.Timeout),
	}

	broker, err := mqtt.ParseURL(s.URL)
	c.addError(at.Key("url"), err)
	options.Broker = broker

	c.addError(at.Key("client_id"), mqtt.CheckText(s.ClientID))
	c.addError(at.Key("username"), mqtt.CheckText(s.Username))
	c.checkCameraList(at, s.Cameras, "names no camera; add one, or remove the key to publish all")
	s.checkTopics(c, at)
	s.checkHomeAssistant(c, at)
	options.Password = s.readPassword(c, at)
	if !s.Records {
		c.refuseKeys(at, "is for records; remove it, or records: false", "only_detections")
	}

	urlIsValid := c.keysValid(at, "url")
	if urlIsValid {
		s.checkAgainstEarlierSinks(c, at, broker)
	}
	// An invalid URL may have been meant for TLS, so the files are checked then too.
	if broker.TLS || !urlIsValid {
		options.TLS = s.readTLS(c, at)
	} else {
		c.refuseKeys(at, "is for TLS; begin the url with mqtts://, or remove it", "ca_file", "cert_file", "key_file")
	}

	return PlannedSink{
		Name: "mqtt (" + broker.String() + " " + s.Topic + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			options := options
			options.Host = env.Host
			options.Log = env.Log
			if s.HomeAssistant {
				options.HomeAssistant = &mqtt.HomeAssistantOptions{
					DiscoveryPrefix: s.discoveryPrefix(),
					Status:          env.Monitor.Status,
				}
			}
			return mqtt.Open(options).Outputs(), nil
		},
	}
}

func (s *mqttSettings) topicPrefix() string {
	return strings.TrimRight(s.Topic, "/")
}

func (s *mqttSettings) discoveryPrefix() string {
	return strings.TrimRight(s.DiscoveryPrefix, "/")
}

// checkTopics checks the prefix, and that the topics of each camera are not too long.
func (s *mqttSettings) checkTopics(c *checker, at schema.Path) {
	c.addError(at.Key("topic"), mqtt.CheckPrefix(s.topicPrefix()))
	if !c.keysValid(at, "topic") {
		return
	}

	host := cmp.Or(c.settings.Host, longestHostName)
	for cameraAt, cam := range c.camerasAndRigs() {
		c.addError(cameraAt.Key("name"), mqtt.CheckLength(s.topicPrefix(), host, cam.Name))
		if !s.HomeAssistant || !c.keysValid(cameraAt, "name") {
			continue
		}

		check := func(at schema.Path, place string) {
			c.addError(at.Key("name"), mqtt.CheckStateLength(s.topicPrefix(), host, cam.Name, place))
		}
		check(cameraAt, "")
		for j, zone := range cam.Zones {
			check(cameraAt.Key("zones").Index(j), zone.Name)
		}
		for j, line := range cam.Lines {
			check(cameraAt.Key("lines").Index(j), line.Name)
		}
	}
}

func (s *mqttSettings) checkHomeAssistant(c *checker, at schema.Path) {
	if !s.HomeAssistant {
		c.refuseKeys(at, "is for Home Assistant; remove it, or add home_assistant: true", "discovery_prefix")
		return
	}
	c.addError(at.Key("discovery_prefix"), mqtt.CheckDiscoveryPrefix(s.discoveryPrefix()))
}

func (s *mqttSettings) readPassword(c *checker, at schema.Path) string {
	path := c.claimSecretInput(at.Key("password_file"), s.PasswordFile)
	if path == "" {
		return ""
	}
	c.requireKeys(at, "MQTT sends no password without it", "username")

	password, err := secret.ReadPassword(path)
	c.addError(at.Key("password_file"), err)
	return password
}

// checkAgainstEarlierSinks refuses a topic or a client id that an earlier sink uses on the same
// broker.
func (s *mqttSettings) checkAgainstEarlierSinks(c *checker, at schema.Path, broker mqtt.Broker) {
	for i, item := range c.settings.Sinks {
		other := item.MQTT
		if other == s {
			return
		}
		if other == nil {
			continue
		}
		otherBroker, err := mqtt.ParseURL(other.URL)
		if err != nil || otherBroker != broker {
			continue
		}

		otherAt := sinksKey.Index(i)
		if other.topicPrefix() == s.topicPrefix() && c.keysValid(at, "topic") {
			c.Addf(at.Key("topic"), "is also that of %s on this broker; give each sink its own", otherAt)
		}
		if s.ClientID != "" && other.ClientID == s.ClientID {
			c.Addf(at.Key("client_id"),
				"is also that of %s, so each would throw the other out; change or remove it", otherAt)
		}
	}
}

func (s *mqttSettings) readTLS(c *checker, at schema.Path) *tls.Config {
	config := new(tls.Config)
	if path := c.claimInput(at.Key("ca_file"), s.CAFile); path != "" {
		authorities, err := secret.ReadAuthorities(path)
		c.addError(at.Key("ca_file"), err)
		config.RootCAs = authorities
	}
	if identity := c.readIdentity(at, s.CertFile, s.KeyFile); identity != nil {
		config.Certificates = []tls.Certificate{*identity}
	}
	return config
}

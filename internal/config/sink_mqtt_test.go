package config

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/sink/mqtt/mqtttest"
	"github.com/zerocam/zerocam/internal/testenv"
)

const mqttCamera = "cameras: [{name: a, source: demo}]\n"

func enterMQTTFixtures(t *testing.T) {
	t.Chdir(t.TempDir())
	mqtttest.Certificates(t, ".", "127.0.0.1:8883")
	certificate, err := os.ReadFile("client.pem")
	testenv.Must(t, err)
	key, err := os.ReadFile("client.key")
	testenv.Must(t, err)
	write(t, "both.pem", "\ufeff"+strings.ReplaceAll(string(key)+string(certificate), "\n", "\r\n"))
	write(t, "locked.key", strings.ReplaceAll(string(key), "PRIVATE", "ENCRYPTED PRIVATE"))
	write(t, "damaged.pem", strings.ReplaceAll(string(key), "PRIVATE KEY", "CERTIFICATE"))
	write(t, "password", "hunter2\n")
	write(t, "two-lines", "camera\nhunter2\n")
	write(t, "empty", "\n")
}

func TestMQTTRules(t *testing.T) {
	enterMQTTFixtures(t)
	const plain, secure = "url: 'tcp://127.0.0.1', ", "url: 'mqtts://127.0.0.1', "
	for keys, want := range map[string]string{
		"":                                     "url: is missing",
		"url: 'tcp://me:hunter2@127.0.0.1'":    "url: holds a user name or password, which would show in logs; remove them, and set username and password_file",
		"url: 'tcp://me:hunter2/#@127.0.0.1'":  "url: holds a user name or password",
		"url: 'tcp://127.0.0.1?token=hunter2'": "url: must end after the port",
		"url: '127.0.0.1:1883'":                "url: expected a URL such as tcp://",
		"url: 'ws://127.0.0.1'":                "url: must begin with tcp://",
		"url: 'tcp://127.0.0.1:70000'":         "url: has a port outside 1 to 65535",
		plain + "password: hunter2":            "password: unknown key",
		plain + "topic: 'a/#'":                 "topic: has + or #",
		plain + "topic: $SYS":                  "topic: begins with $",
		plain + "topic: /":                     "topic: names no topic",
		plain + `topic: "a\0"`:                 "topic: has a control character",
		plain + `client_id: "a\n"`:             "client_id: has a control character",
		plain + "cameras: []":                  "cameras: names no camera",
		plain + "cameras: [b]":                 `cameras[0]: no camera is called "b"`,
		plain + "qos: 2":                       "qos: must be from 0 to 1",
		plain + "buffer_size: much":            "buffer_size: expected a size",
		plain + "ca_file: ca.pem":              "ca_file: is for TLS; begin the url with mqtts://",
		plain + "password_file: password":      "username: is missing",

		plain + "username: me, password_file: absent":    "password_file: cannot read the file",
		plain + "username: me, password_file: empty":     "password_file: empty must hold the password alone",
		plain + "username: me, password_file: two-lines": "password_file: two-lines must hold the password alone",

		plain + "records: false, only_detections: true":         "only_detections: is for records",
		plain + "discovery_prefix: ha":                          "discovery_prefix: is for Home Assistant",
		plain + "home_assistant: true, discovery_prefix: 'a/+'": "discovery_prefix: has + or #",

		secure + "ca_file: password":                           "ca_file: password holds no certificate",
		secure + "ca_file: damaged.pem":                        "ca_file: damaged.pem: certificate 1 is damaged",
		secure + "cert_file: client.pem":                       "key_file: is missing",
		secure + "key_file: client.key":                        "cert_file: is missing",
		secure + "cert_file: client.key, key_file: client.pem": "cert_file: client.key holds no certificate",
		secure + "cert_file: client.pem, key_file: server.key": "cert_file: server.key is not the key of client.pem",
		secure + "cert_file: client.pem, key_file: locked.key": "cert_file: locked.key needs a passphrase",
	} {
		_, err := loadText(t, "c.yaml", mqttCamera+"sinks: [mqtt: {"+keys+"}]")
		checkMistakes(t, keys, err, "c.yaml:2: sinks[0].mqtt."+want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the secret shows in %v", err)
		}
	}
	_, err := loadText(t, "c.yaml", "cameras: [{source: demo, name: "+strings.Repeat("/", 22000)+"}]\nsinks: [mqtt: {"+plain+"}]")
	checkMistakes(t, "a long name", err, "c.yaml:1: cameras[0].name: gives an MQTT topic of")
	_, err = loadText(t, "c.yaml", mqttCamera+"sinks: [mqtt: {"+plain+"client_id: a}, mqtt: {url: 'mqtt://127.0.0.1:1883', topic: zerocam/, client_id: a}]")
	checkMistakes(t, "twins", err, "c.yaml:2: sinks[1].mqtt.topic: is also that of sinks[0]", "c.yaml:2: sinks[1].mqtt.client_id: is also that of sinks[0]")
}

func TestMQTTSecretsReachTheFingerprintAndNotTheName(t *testing.T) {
	enterMQTTFixtures(t)
	const text = mqttCamera + `sinks:
  - mqtt: {url: "mqtts://127.0.0.1", username: me, password_file: password, ca_file: ca.pem, cert_file: both.pem, key_file: both.pem}
  - mqtt: {url: "mqtts://127.0.0.1", topic: other}`
	before, err := loadText(t, "c.yaml", text)
	testenv.Must(t, err)
	write(t, "password", "hunter3")
	after, err := before.Reload()
	testenv.Must(t, err)
	if names := sinkNames(after); !slices.Equal(names, []string{"mqtt (127.0.0.1:8883 zerocam)", "mqtt (127.0.0.1:8883 other)"}) {
		t.Errorf("the names are %q", names)
	}
	if before.Sinks[0].Fingerprint == after.Sinks[0].Fingerprint || before.Sinks[1].Fingerprint != after.Sinks[1].Fingerprint {
		t.Error("a new password does not restart its own sink alone")
	}
}

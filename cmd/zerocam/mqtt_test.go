package main

import (
	"fmt"
	"image/jpeg"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/sink/mqtt/mqtttest"
	"github.com/zerocam/zerocam/internal/testenv"
)

func mqttConfig(host, camera, sinks string) string {
	return fmt.Sprintf("{backend: cpu, host: %s, cameras: [{source: demo, width: 64, %s}], sinks: [%s]}", host, camera, sinks)
}

func TestAFleetSharesABrokerOverTLS(t *testing.T) {
	t.Parallel()
	broker, keys := mqtttest.New(t), t.TempDir()
	broker.RequireLogin()
	sink := fmt.Sprintf(`mqtt: {url: "mqtts://%s", topic: site/north, username: %s, password_file: password,
		ca_file: %[3]s/ca.pem, cert_file: %[3]s/client.pem, key_file: %[3]s/client.key}`, broker.ListenTLS(keys), mqtttest.Username, keys)
	broker.Start()
	heard := broker.Subscribe("site/north/+/records/+")
	fleet := map[string]*unit{"stopped": newUnit(t), "killed": newUnit(t)}
	for host, u := range fleet {
		u.put("password", "\ufeff"+mqtttest.Password+"\r\n")
		u.start(mqttConfig(host, `name: '<script>"../a#+'`, sink))
		got := heard.Await("a record comes from "+host, func(m mqtttest.Message) bool { return m.Host == host })
		if got.Topic != "site/north/"+host+`/records/<script>"..%2Fa%23%2B` || got.Camera != `<script>"../a#+` {
			t.Errorf("got %+v", got)
		}
	}
	testenv.Must(t, fleet["killed"].command.Process.Kill())
	_ = fleet["killed"].command.Wait() // it reports the signal
	if log := fleet["stopped"].stop(); strings.Contains(log, mqtttest.Password) {
		t.Errorf("the password is in the log:\n%s", log)
	}
	broker.Subscribe("site/north/killed/status").AwaitStatus("lost")
	broker.Subscribe("site/north/stopped/status").AwaitStatus("offline")
}

func TestTheSummaryAccountsForABrokersRestart(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("zerocam/#")
	u := newUnit(t)
	u.start(mqttConfig("gate", "name: door, fps: 200", `jsonl: {path: all}, mqtt: {url: "tcp://`+broker.Address+`", buffer_records: 5}`))
	heard.Await("a record comes", func(m mqtttest.Message) bool { return m.Camera != "" })
	broker.Stop()
	u.hear("degraded: sink mqtt .*connection refused")
	count := func() int {
		text, err := os.ReadFile(u.path("all"))
		testenv.Must(t, err)
		return strings.Count(string(text), "\n")
	}
	outage := count() + 50
	testenv.Await(t, "the buffer has overflowed", func() bool { return count() > outage })
	broker.Start()
	heard.Resume()
	heard.Await("the sink has resumed", func(m mqtttest.Message) bool { return m.Sequence > uint64(outage) })
	log := u.stop()

	var written, dropped int
	_, err := fmt.Sscanf(regexp.MustCompile(`\d+ written, \d+ dropped\n$`).FindString(log), "%d written, %d dropped", &written, &dropped)
	if err != nil || dropped == 0 || written+dropped != count() {
		t.Fatalf("of %d records:\n%s", count(), log)
	}
	// On a loaded machine, the last may arrive and be confirmed too late to count.
	testenv.Await(t, "all that were written have arrived", func() bool { return len(heard.Records()) >= written })
}

func TestAFileRunFailsIfItsBrokerNeverComes(t *testing.T) {
	t.Parallel()
	broker := mqtttest.New(t)
	sinks := `jsonl: {path: all}, mqtt: {url: "tcp://` + broker.Address + `", timeout: %d}`
	run := func(timeout int) (status int, log string) {
		u := newUnit(t)
		u.put("c.yaml", mqttConfig("gate", "name: door, realtime: false", fmt.Sprintf(sinks, timeout)))
		command := exec.CommandContext(t.Context(), "zerocam", "run", "-c", u.path("c.yaml"), "--frames=600")
		said, _ := command.CombinedOutput() // the status is checked
		return command.ProcessState.ExitCode(), string(said)
	}
	status, log := run(1)
	if status != exitFailed || !strings.Contains(log, "600 records of a file were lost") || !strings.Contains(log, "(all): 600 written") {
		t.Errorf("with no broker, the status is %d:\n%s", status, log)
	}
	broker.Start()
	heard := broker.Subscribe("zerocam/#")
	if status, log := run(60); status != 0 || strings.Count(log, "600 written, 0 dropped") != 2 {
		t.Errorf("with a broker, the status is %d:\n%s", status, log)
	}
	testenv.Await(t, "every record has arrived", func() bool { return len(heard.Records()) == 600 })
}

func TestHomeAssistantGetsTheCountsAndThePictureOfAnEvent(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("zerocam/#")
	const camera = "name: door, fps: 100, stages: [motion], zones: [{name: all, polygon: [[0, 0], [64, 0], [64, 36], [0, 36]]}]"
	u := newUnit(t)
	u.start(mqttConfig("gate", camera, `mqtt: {url: "tcp://`+broker.Address+`", home_assistant: true, records: false}`))

	message := heard.Await("a picture comes", func(m mqtttest.Message) bool {
		return m.Topic == "zerocam/gate/cameras/door/last_event"
	})
	picture, err := jpeg.Decode(strings.NewReader(message.Payload))
	testenv.Must(t, err)
	if picture.Bounds().Dx() != 64 {
		t.Errorf("the picture has the bounds %v", picture.Bounds())
	}
	heard.Await("the zone is occupied", func(m mqtttest.Message) bool {
		return m.Topic == "zerocam/gate/cameras/door/zones/all" && !strings.Contains(m.Payload, `"inside":0`)
	})

	if log := u.stop(); strings.Count(log, " written, ") != 1 {
		t.Errorf("the summary does not list one sink:\n%s", log)
	}
	if record, found := heard.Latest()["zerocam/gate/records/door"]; found {
		t.Errorf("a record was sent: %s", record)
	}
}

func TestMQTTLeavesOutTheCamerasThatItDoesNotList(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("zerocam/#")
	const format = `backend: cpu
host: gate
cameras:
  - &door
    name: door
    source: demo
    width: 64
    realtime: false
    stages: [motion]
    zones: [{name: all, polygon: [[0, 0], [64, 0], [64, 36], [0, 36]]}]
  - {<<: *door, name: yard}
sinks: [mqtt: {url: "tcp://%s", home_assistant: true, cameras: [door]}]`
	u := newUnit(t)
	u.put("c.yaml", fmt.Sprintf(format, broker.Address))

	log, err := exec.CommandContext(t.Context(), "zerocam", "run", "-c", u.path("c.yaml"), "--frames=100").CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, log)
	}
	testenv.Await(t, "the door's events have arrived", func() bool {
		return heard.Latest()["zerocam/gate/events/door"] != ""
	})
	testenv.Await(t, "the sink is gone", func() bool {
		return strings.Contains(heard.Latest()["zerocam/gate/status"], "offline")
	})
	for topic := range heard.Latest() {
		if strings.Contains(topic, "yard") {
			t.Errorf("%s was published", topic)
		}
	}
}

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/sys/ort/orttest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/manual"
	"github.com/zerocam/zerocam/internal/track/journal"
)

// messageCase pairs a message of the troubleshooting page with a way to make zerocam print it.
type messageCase struct {
	message string
	provoke func(s *scenario)
}

// hostMessages lists the messages that can be provoked on any machine. The others are in
// guestMessages.
var hostMessages = []messageCase{
	{"only ffmpeg could read this file", func(s *scenario) {
		s.write("clip.mp4", "\x00\x00\x00\x18ftypmp42")
		s.env = []string{"PATH=" + s.dir}
		s.start("run", "--backend=cpu", "--source=clip.mp4")
	}},
	{"cannot be a URL of this kind", func(s *scenario) {
		s.check(`cameras: [{name: door, source: "http://camera.invalid/main"}]`)
	}},
	{"must not hold a password", func(s *scenario) {
		s.check(`cameras: [{name: door, source: "rtsp://admin:secret@camera.invalid/main"}]`)
	}},
	{"the camera refused the login", provokeRefusedLogin},

	{"no NVIDIA GPU was found; using the CPU", func(s *scenario) {
		gpu.Fail(s.T, "cuInit", cudaErrorNoDevice)
		s.runOnStandIn(oneCamera("", ""))
	}},
	{"CUDA is not usable", func(s *scenario) {
		gpu.Fail(s.T, "cuInit", cudaErrorSystemNotReady)
		s.runOnStandIn(oneCamera("", ""))
	}},
	{"the CPU copies every frame on this route", func(s *scenario) {
		s.runOnStandIn(oneCamera("", "memory: copy"))
	}},
	{"zero copy is required, and no such route works", func(s *scenario) {
		// The self-check of every route needs this call.
		gpu.Fail(s.T, "cuMemAlloc_v2", cudaErrorOutOfMemory)
		s.runOnStandIn(oneCamera("", "zero_copy: require"))
	}},
	{"the GPU and the CPU see different bytes", func(s *scenario) {
		gpu.Quirks(s.T, "stale-mapping")
		s.runOnStandIn(oneCamera("", "memory: mapped"))
	}},
	{"rules out decoding MJPEG on the CPU", func(s *scenario) {
		frame, err := os.ReadFile(filepath.Join(testenv.Root(), "internal/camera/mjpeg/testdata/progressive.jpg"))
		testenv.Must(s, err)
		s.write("clip.mjpeg", strings.Repeat(string(frame), 2))
		s.runOnStandIn(`cameras: [{name: door, source: clip.mjpeg, zero_copy: require}]`)
	}},
	{"CUDA_ERROR_OUT_OF_MEMORY", func(s *scenario) {
		gpu.Fail(s.T, "cuMemAlloc_v2", cudaErrorOutOfMemory)
		s.runOnStandIn(oneCamera("", "stages: [remap]"))
	}},
	{"has been at one frame for", provokeHang},

	{"which has another aspect ratio", func(s *scenario) {
		const squareLens = "{width: 64, height: 64, fx: 50, fy: 50, cx: 32, cy: 32, distortion: []}"
		s.run(oneCamera("backend: cpu", "stages: [remap: {calibration: "+squareLens+"}]"))
	}},
	{"is too old for this model's", func(s *scenario) {
		orttest.Need(s.T)
		s.write("model.onnx", string(onnxtest.YOLOv8(onnxtest.Options{Opset: 99}).Bytes()))
		s.run(oneCamera("backend: cpu", "stages: [objects: {model: model.onnx}]"))
	}},
	{"set layout to that", func(s *scenario) {
		// Several families have a row for each of this input's 84 cells.
		graph := onnxtest.New(17)
		input := graph.Input("images", 1, 3, 64, 64)
		rows := graph.Op("Reshape", input, []int{1, 1024, 12})
		graph.Output(graph.Op("Slice", rows, []int{0}, []int{84}, []int{1}), 1, 84, 12)
		s.write("model.onnx", string(graph.Bytes()))
		s.check(oneCamera("", "stages: [objects: {model: model.onnx}]"))
	}},
	{"these zones or lines lie outside the image", func(s *scenario) {
		s.run(oneCamera("backend: cpu", "stages: [motion], lines: [{name: far, from: [900, 0], to: [900, 700]}]"))
	}},

	{"a sink cannot keep up", provokeSlowSink},
	{"would show the cameras to anyone on the network", func(s *scenario) {
		s.check(oneCamera(`http: {listen: "0.0.0.0:0"}`, ""))
	}},
	{"this server does not go by the name in", provokeUnknownHostName},
	{"another zerocam is using it", func(s *scenario) {
		other, err := journal.Open(s.dir, zap.NewNop())
		testenv.Must(s, err)
		s.Cleanup(func() { testenv.Must(s, other.Close()) })
		s.run(oneCamera("backend: cpu\nstate_dir: .", ""))
	}},
	{"events are lost", func(s *scenario) {
		// In this state, events wait for a broker.
		state, err := os.ReadFile("../../internal/track/journal/testdata/v1.state")
		testenv.Must(s, err)
		s.write(journal.FileName, string(state))
		s.run(oneCamera("backend: cpu\nstate_dir: .", ""))
	}},
	{"the broker is not available", provokeBrokerFailure},
	{"the reload was refused", func(s *scenario) {
		s.reloadWith("cameras: 7")
	}},
	{"cannot change in a reload", func(s *scenario) {
		s.reloadWith(oneCamera("backend: cpu\nhost: elsewhere", ""))
	}},
}

// Error codes from cuda.h.
const (
	cudaErrorOutOfMemory    = 2
	cudaErrorNoDevice       = 100
	cudaErrorSystemNotReady = 802
)

func TestEachTroubleshootingMessageHasACase(t *testing.T) {
	unquoted := map[string]bool{}
	for _, c := range slices.Concat(hostMessages, guestMessages) {
		unquoted[c.message] = true
	}
	for _, quote := range manual.Messages(t) {
		if !unquoted[quote.Text] {
			t.Errorf("%s: no test provokes %q", quote.Place, quote.Text)
		}
		delete(unquoted, quote.Text)
	}
	for message := range unquoted {
		t.Errorf("the troubleshooting page does not quote %q", message)
	}
}

func TestTroubleshootingMessages(t *testing.T) {
	checkMessages(t, hostMessages)
}

func checkMessages(t *testing.T, cases []messageCase) {
	for _, c := range cases {
		t.Run(c.message, func(t *testing.T) {
			s := newScenario(t)
			c.provoke(s)
			s.awaitOutput(c.message)
		})
	}
}

func provokeHang(s *scenario) {
	// A short watchdog period spares the 5 s that zerocam otherwise gives a frame.
	systemd, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Net: "unixgram"})
	testenv.Must(s, err)
	s.closeAtEnd(systemd)
	s.env = []string{"NOTIFY_SOCKET=" + systemd.LocalAddr().String(), "WATCHDOG_USEC=400000"}

	gpu.Hang(s.T, s.path("hang"))
	s.runOnStandIn(oneCamera("", ""))
	s.awaitOutput(firstRecord)
	s.write("hang", "")
}

func provokeSlowSink(s *scenario) {
	// The FIFO has a reader that never reads.
	testenv.Must(s, unix.Mkfifo(s.path("fifo"), 0o600))
	reader, err := os.OpenFile(s.path("fifo"), os.O_RDWR, 0)
	testenv.Must(s, err)
	s.closeAtEnd(reader)

	s.run(oneCamera("backend: cpu\nsinks: [video: {path: fifo}]", "fps: 1000"))
}

func provokeUnknownHostName(s *scenario) {
	s.run(oneCamera("backend: cpu\nhttp: {listen: 127.0.0.1:0}", ""))
	s.awaitOutput(firstRecord)
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(s.output())

	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, nil)
	testenv.Must(s, err)
	request.Host = "stranger.invalid"
	response, err := http.DefaultClient.Do(request)
	testenv.Must(s, err)
	answer, err := httputil.DumpResponse(response, true)
	testenv.Must(s, errors.Join(err, response.Body.Close()))
	s.appendOutput(string(answer))
}

func provokeBrokerFailure(s *scenario) {
	// This broker hangs up on its first client.
	broker := s.listen("127.0.0.1:0")
	go func() {
		if client, err := broker.Accept(); err == nil {
			_ = client.Close() // if this fails, the message never comes and the test fails
		}
	}()
	s.run(oneCamera(fmt.Sprintf("backend: cpu\nsinks: [mqtt: {url: 'tcp://%s'}]", broker.Addr()), ""))
}

// firstRecord appears in the output once a camera runs.
const firstRecord = `"sequence":`

// oneCamera returns a config with a small demo camera.
func oneCamera(topLevelKeys, cameraKeys string) string {
	return fmt.Sprintf("%s\ncameras: [{name: door, source: demo, width: 64, %s}]", topLevelKeys, cameraKeys)
}

// scenario is one zerocam process in a folder of its own. Its stdout and stderr go to one
// file, and it is killed when the test ends.
type scenario struct {
	*testing.T
	dir        string
	env        []string
	outputFile *os.File
	process    *os.Process
	running    atomic.Bool
}

func newScenario(t *testing.T) *scenario {
	s := &scenario{T: t, dir: t.TempDir()}
	file, err := os.OpenFile(s.path("output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	testenv.Must(t, err)
	s.closeAtEnd(file)
	s.outputFile = file
	return s
}

func (s *scenario) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scenario) write(name, content string) {
	testenv.Must(s, os.WriteFile(s.path(name), []byte(content), 0o600))
}

func (s *scenario) closeAtEnd(closer io.Closer) {
	s.Cleanup(func() { testenv.Must(s, closer.Close()) })
}

func (s *scenario) listen(address string) net.Listener {
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", address)
	testenv.Must(s, err)
	s.closeAtEnd(listener)
	return listener
}

func (s *scenario) start(args ...string) {
	command := exec.CommandContext(s.Context(), "zerocam", args...)
	command.Dir = s.dir
	command.Env = append(os.Environ(), s.env...)
	command.Stdout = s.outputFile
	command.Stderr = s.outputFile
	testenv.Must(s, command.Start())

	s.process = command.Process
	s.running.Store(true)
	var waiter sync.WaitGroup
	waiter.Go(func() {
		_ = command.Wait() // many scenarios fail on purpose, and the others are killed
		s.running.Store(false)
	})
	s.Cleanup(waiter.Wait)
}

func (s *scenario) check(config string) {
	s.write("config.yaml", config)
	s.start("check", "-c", "config.yaml")
}

func (s *scenario) run(config string) {
	s.write("config.yaml", config)
	s.start("run", "-c", "config.yaml")
}

// runOnStandIn runs a config on the stand-in for the CUDA driver.
func (s *scenario) runOnStandIn(config string) {
	s.env = append(s.env, "LD_LIBRARY_PATH="+gpu.DoubleDir(s.T))
	s.run(config)
}

// reloadWith starts a good config, and then reloads with another.
func (s *scenario) reloadWith(config string) {
	s.run(oneCamera("backend: cpu", ""))
	s.awaitOutput(firstRecord)
	s.write("config.yaml", config)
	testenv.Must(s, s.process.Signal(syscall.SIGHUP))
}

func (s *scenario) output() string {
	text, err := os.ReadFile(s.outputFile.Name())
	testenv.Must(s, err)
	return string(text)
}

// appendOutput adds a message that zerocam gave elsewhere, such as in an HTTP response.
func (s *scenario) appendOutput(text string) {
	_, err := s.outputFile.WriteString(text)
	testenv.Must(s, err)
}

// awaitOutput ends the test unless the text appears before the process exits.
func (s *scenario) awaitOutput(text string) {
	defer func() {
		if s.Failed() {
			s.Logf("the output was:\n%.4000s", s.output())
		}
	}()
	testenv.Await(s, "zerocam says "+text, func() bool {
		return !s.running.Load() || strings.Contains(s.output(), text)
	})
	if !strings.Contains(s.output(), text) {
		s.Fatalf("zerocam did not say %q", text)
	}
}

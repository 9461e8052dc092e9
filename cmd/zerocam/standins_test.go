package main

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/sink/mqtt/mqtttest"
	"github.com/zerocam/zerocam/internal/sys/nvrtc/nvrtctest"
	"github.com/zerocam/zerocam/internal/sys/ort/orttest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/manual"
)

// withoutHardware puts the demo in a camera's place, and takes any backend and a
// free port.
var withoutHardware = strings.NewReplacer(
	"/dev/video0", "demo",
	"backend: cuda", "backend: auto",
	"zero_copy: require", "zero_copy: prefer",
	"http: {}", "http: {listen: 127.0.0.1:0}",
	"127.0.0.1:8080", "127.0.0.1:0",
).Replace

// standIns is a folder for the files that a reader of the manual would bring.
type standIns struct {
	t       *testing.T
	dir     string
	samples []manual.Excerpt
	env     []string
}

func newStandIns(t *testing.T) standIns {
	return standIns{t: t, dir: t.TempDir(), samples: sampleConfigs(t)}
}

func (s standIns) path(name string) string { return filepath.Join(s.dir, name) }

func (s standIns) write(name, content string) {
	testenv.Must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	testenv.Must(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

var (
	comment = regexp.MustCompile(`#.*`)
	input   = regexp.MustCompile(
		`(?:-c|--(?:source|calibration|model|labels|kernel)|(?:calibration|model|labels|\w*file):) ([\w./-]+)`)
)

// provide makes each file that a command or a config reads.
func (s standIns) provide(text string) {
	if strings.Contains(text, "layout: field.json") {
		s.write("field.json", `[{"id": 1, "position": [5, 0, 1], "yaw": 180}]`)
	}
	for _, match := range input.FindAllStringSubmatch(comment.ReplaceAllString(text, ""), -1) {
		name := match[1]
		switch {
		case strings.HasPrefix(match[0], "-c "):
			s.provideConfig(name)
		case strings.Contains(match[0], "calibration"):
			s.write(name, calibrationFor(text))
		case strings.Contains(match[0], "_file"):
			s.provideSecret(name)
		default:
			s.provideData(name)
		}
	}
}

var cameraSize = regexp.MustCompile(`\n    width: (\d+)\n    height: (\d+)\n`)

// calibrationFor returns a calibration at the size of a config's camera, or else of the demo.
func calibrationFor(config string) string {
	width := 1280
	height := 720
	if match := cameraSize.FindStringSubmatch(config); match != nil {
		width, _ = strconv.Atoi(match[1])
		height, _ = strconv.Atoi(match[2])
	}
	keys := fmt.Sprintf("fx: 910, fy: 910, cx: %d, cy: %d, dist: [-0.1, 0.01, 0, 0, 0]", width/2, height/2)
	if strings.Contains(config, "surround_view:") {
		keys += ", project_matrix: [1, 0, 0, 0, 1, 0, 0, 0, 1]"
	}
	if strings.Contains(config, "stereo:") {
		return fmt.Sprintf("{left: {%s}, right: {%[1]s}, R: [0, 0, 0], T: [-0.1, 0, 0]}", keys)
	}
	return "{" + keys + "}"
}

func (s standIns) provideConfig(name string) {
	if path.Base(name) == "edges.yaml" {
		s.write(name, withoutHardware(s.example("edges/edges.yaml")))
		s.provideData(path.Join(path.Dir(name), "edges.cu"))
		return
	}

	text := "cameras: [{name: door, source: demo, width: 64, stages: [motion]}]"
	for _, sample := range s.samples {
		if path.Base(sample.Place) == path.Base(name) {
			text = withoutHardware(sample.Text)
		}
	}
	s.write(name, text)
	s.provide(text)
}

// example returns the text of a file in the folder examples.
func (s standIns) example(name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", name))
	testenv.Must(s.t, err)
	return string(text)
}

// backend returns where a command can run, and the environment for that. A kernel needs the stand-in
// for the driver.
func (s standIns) backend(command string) (name string, env []string) {
	if !strings.Contains(command, "edges.") {
		return "cpu", nil
	}
	twin := s.path("twin.so")
	gpu.BuildTwin(s.t, filepath.Join(testenv.Root(), "examples/edges/edges.cu"), twin)
	return "cuda", onStandIn(s.t, gpu.TwinEnvironment(twin))
}

func (s standIns) provideSecret(name string) {
	if path.Ext(name) == "" {
		s.write(name, strings.Repeat("secret", 4))
		return
	}
	if _, err := os.Stat(s.path("made")); err != nil {
		testenv.Must(s.t, os.Mkdir(s.path("made"), 0o700))
		mqtttest.Certificates(s.t, s.path("made"), "127.0.0.1:0")
	}
	made := "made/client.pem"
	if strings.Contains(name, "key") {
		made = "made/client.key"
	}
	testenv.Must(s.t, os.Symlink(made, s.path(name)))
}

// publicModels lists the files of the manual that the shared data has under the same name.
var publicModels = []string{
	"squeezenet_fp16.onnx", "imagenet_labels.json", "deeplab_v3_voc.onnx", "person-reid-retail-0288.onnx",
}

func (s standIns) provideData(name string) {
	switch {
	case name == "yolox_nano.onnx" || name == "yunet_n_320_320.onnx" || name == "coco.names":
		orttest.Need(s.t)
		testenv.Must(s.t, os.Symlink(testenv.SharedFile(s.t, "models/"+name), s.path(name)))
	case name == "deimv2_hgnetv2_atto_coco.onnx":
		orttest.Need(s.t)
		testenv.Must(s.t, os.Symlink(testenv.SharedFile(s.t, "models/deimv2_atto_coco.onnx"), s.path(name)))
	case slices.Contains(publicModels, name):
		testenv.Must(s.t, os.Symlink(testenv.SharedFile(s.t, "models/"+name), s.path(name)))
	case name == "voc.names":
		s.write(name, strings.Repeat("thing\n", 21))
	case path.Ext(name) == ".onnx":
		orttest.Need(s.t)
		s.write(name, string(onnxtest.YOLO11(onnxtest.Options{}).Bytes()))
	case path.Ext(name) == ".cu":
		nvrtctest.Need(s.t)
		s.write(name, s.example("edges/edges.cu"))
	case path.Ext(name) == ".so":
		buildPlugin(s.t, s.path(name), manual.Blocks(s.t, "c")[0].Text)
	case path.Ext(name) == ".mp4":
		ffmpeg := testenv.Program(s.t, testenv.FFmpeg, "ffmpeg")
		args := []string{"-f", "lavfi", "-i", "testsrc=s=64x48:d=0.2", s.path(name)}
		testenv.Must(s.t, exec.CommandContext(s.t.Context(), ffmpeg, args...).Run())
	case path.Ext(name) == ".zrec":
		s.write("record.yaml", "{cameras: [{name: door, source: demo, width: 64}], sinks: [record: {path: "+name+"}]}")
		s.run("run", "-c", "record.yaml", "--frames=4", "--backend=cpu")
	}
}

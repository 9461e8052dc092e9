package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsp"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/format/recording"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/mosaic"
	"github.com/zerocam/zerocam/internal/geometry/pose"
	"github.com/zerocam/zerocam/internal/infer/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/sink/clips"
	"github.com/zerocam/zerocam/internal/sink/share/protocol"
	"github.com/zerocam/zerocam/internal/stage/blur"
	"github.com/zerocam/zerocam/internal/stage/plugin"
	"github.com/zerocam/zerocam/internal/stage/stereo"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/track"
	"github.com/zerocam/zerocam/internal/track/journal"
)

// capped runs zerocam on a config with 256 MiB for its data, and returns its
// status and its words.
func (u *unit) capped(verb, config string) (int, string) {
	u.put("c.yaml", config)
	script := `ulimit -d 262144 && exec zerocam "$@"`
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		script = `exec zerocam "$@"` // the detector maps more by itself
	}
	command := exec.CommandContext(u.Context(), "/bin/sh", "-c", script, "sh", verb, "-c", "c.yaml")
	// Each thread's stack counts as data.
	command.Dir, command.Env = u.dir, append(os.Environ(), "GOMAXPROCS=2")
	out, _ := command.CombinedOutput() // the status tells
	return command.ProcessState.ExitCode(), string(out)
}

// zeros makes a file that takes no room on the disk.
func (u *unit) zeros(name string, size int) string {
	u.put(name, "")
	testenv.Must(u, os.Truncate(u.path(name), int64(size)))
	return name
}

func (u *unit) file(name, text string) string {
	u.put(name, text)
	return name
}

// numbered lists n items, in which # stands for the index.
func numbered(n int, item string) string {
	var list strings.Builder
	for i := range n {
		list.WriteString(strings.ReplaceAll(item, "#", strconv.Itoa(i)) + ",")
	}
	return list.String()
}

func withCamera(keys string, args ...any) string {
	return "backend: cpu\ncameras: [{name: a, source: demo, " + fmt.Sprintf(keys, args...) + "}]\n"
}

func withCalibration(name string) string {
	return withCamera("stages: [remap: {calibration: %s}]", name)
}

func withModel(u *unit, keys string, n int) string {
	return withCamera("stages: [objects: {model: %s, %s: %d}]", u.file("m.onnx", string(oneBox("Abs"))), keys, n)
}

func withKernel(keys string) string {
	return "cameras: [{name: a, source: demo, stages: [kernel: {" + keys + "}]}]"
}

const triangle = "polygon: [[0, 0], [9, 0], [0, 9]]"

// exceeders make a config that has n of what a row of the manual's table counts.
var exceeders = map[string]func(u *unit, n int) string{
	"Pixels on a side of a frame, an image or a mask": func(u *unit, n int) string {
		return "cameras: [{name: a, source: " + u.file("a.y4m", fmt.Sprintf("YUV4MPEG2 W%d H1 Cmono\nFRAME\n%s", n, make([]byte, n))) + "}]"
	},
	"Bytes of a network camera's URL": func(_ *unit, n int) string {
		const host = "rtsp://127.0.0.1/"
		return "cameras: [{name: a, source: '" + host + strings.Repeat("a", n-len(host)) + "'}]"
	},
	"Cameras":            func(_ *unit, n int) string { return "cameras: [" + numbered(n, "{name: c#, source: demo}") + "]" },
	"Stages of a camera": func(_ *unit, n int) string { return withCamera("stages: [%s]", numbered(n, "motion")) },
	"Rigs": func(_ *unit, n int) string {
		cameras := numbered(min(n, 128), "{name: a#, source: demo}, {name: b#, source: demo}")
		return "cameras: [" + cameras + "]\nrigs: [" + numbered(n, "{name: r#, cameras: [a#, b#]}") + "]"
	},
	"Cameras of a rig": func(_ *unit, n int) string {
		return "cameras: [" + numbered(n, "{name: c#, source: demo}") + "]\nrigs: [{name: r, cameras: [" + numbered(n, "c#") + "]}]"
	},
	"Zones of a camera": func(_ *unit, n int) string {
		return withCamera("stages: [motion], zones: [%s]", numbered(n, "{name: z#, "+triangle+"}"))
	},
	"Lines of a camera": func(_ *unit, n int) string {
		return withCamera("stages: [motion], lines: [%s]", numbered(n, "{name: l#, from: [0, 0], to: [9, 9]}"))
	},
	"Tag ids that all zones and lines name": func(_ *unit, n int) string {
		zones := numbered(n/100_000, "{name: z#, "+triangle+", tags: ["+numbered(100, "0-999")+"]}")
		return withCamera("stages: [apriltag: {families: [tagStandard41h12]}], zones: [%s {name: last, %s, tags: [%s]}]", zones, triangle, numbered(n%100_000, "#"))
	},
	"Polygons of a `blur` stage": func(_ *unit, n int) string {
		return withCamera("stages: [blur: {polygons: [%s]}]", numbered(n, "[[0, 0], [9, 0], [0, 9]]"))
	},
	"Points of such a polygon": func(_ *unit, n int) string {
		return withCamera("stages: [blur: {polygons: [[%s]]}]", numbered(n, "[#, #]"))
	},
	"Sinks": func(_ *unit, n int) string {
		return withCamera("") + "sinks: [" + numbered(n, "jsonl: {path: r#}") + "]"
	},
	"Bytes of a config file": func(_ *unit, n int) string { return withCamera("") + strings.Repeat("#", n-len(withCamera(""))) },
	"Keys and values of a config, with aliases expanded": func(_ *unit, n int) string {
		labels := "{labels: &l [" + numbered(250, "a") + "]}, "
		return withCamera("zones: &z [%s], lines: *z}, %s {name: b", labels+numbered(49, "{labels: *l}"), numbered(n/12_500, "{zones: *z}"))
	},
	"Bytes of those keys and values": func(_ *unit, n int) string {
		return withCamera("zones: [{name: &a %s, labels: [%s]}]", strings.Repeat("a", n/128), numbered(128, "*a"))
	},
	"Depth of nesting in YAML and JSON": func(_ *unit, n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) },
	"Bytes of a calibration file":       func(u *unit, n int) string { return withCalibration(u.zeros("lens.yaml", n)) },
	"Values and lines of a calibration file": func(u *unit, n int) string {
		return withCalibration(u.file("lens.yaml", "a"+strings.Repeat("\n", n)))
	},
	"Aliases in a calibration file": func(u *unit, n int) string {
		return withCalibration(u.file("lens.yaml", "{a: &a 1, b: ["+numbered(n, "*a")+"]}"))
	},
	"Cameras in a calibration file": func(u *unit, n int) string {
		return withCalibration(u.file("lens.yaml", "{"+numbered(n, "cam#: {width: 1280, height: 720, fx: 900, fy: 900, cx: 640, cy: 360}")+"}"))
	},
	"Bytes of a layout of tags": func(u *unit, n int) string {
		return withCamera("stages: [apriltag: {layout: %s}]", u.zeros("field.json", n))
	},
	"Tags of a layout": func(u *unit, n int) string {
		return withCamera("stages: [apriltag: {layout: %s}]", u.file("field.json", "["+numbered(n, "{id: #}")+"]"))
	},
	"Bytes of a label file": func(u *unit, n int) string {
		return withModel(u, "labels: "+u.zeros("names.txt", n)+", max_detections", 1)
	},
	"Bytes of a model, with its external weights": func(u *unit, n int) string {
		return withCamera("stages: [objects: {model: %s}]", u.zeros("m.onnx", n))
	},
	"Nodes of a model": func(u *unit, n int) string {
		g := onnxtest.New(17)
		last := g.Input("images", 1, 3, 32, 32)
		for range n {
			last = g.Op("Abs", last)
		}
		g.Output(last, 1, 3, 32, 32)
		return withCamera("stages: [objects: {model: %s}]", u.file("m.onnx", string(g.Bytes())))
	},
	"Pixels on a side of a model's input":     func(u *unit, n int) string { return withModel(u, "width", n) },
	"Objects in a frame, as `max_detections`": func(u *unit, n int) string { return withModel(u, "max_detections", n) },
	"Bytes of a `.ptx` or `.cubin` file":      func(u *unit, n int) string { return withKernel("file: " + u.zeros("k.cubin", n)) },
	"Bytes of a `.cu` file":                   func(u *unit, n int) string { return withKernel("file: " + u.zeros("k.cu", n)) },
	"Items of a kernel's param": func(u *unit, n int) string {
		return withKernel("file: " + u.file("k.cu", "") + ", params: {a: [" + numbered(n, "1") + "]}")
	},
	"HTTP viewers, as `max_viewers`": func(_ *unit, n int) string { return fmt.Sprintf("%shttp: {max_viewers: %d}", withCamera(""), n) },
	"Clients of a `share` sink, as `max_clients`": func(_ *unit, n int) string {
		return fmt.Sprintf("%ssinks: [share: {path: s, max_clients: %d}]", withCamera(""), n)
	},
}

func TestTheManualsLimitsAreThoseOfTheProgram(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/reference/limits.md")
	testenv.Must(t, err)
	others := map[string]func(*unit, int) bool{
		"Pictures in a sequence":                                    func(_ *unit, n int) bool { return n == source.MaxPictures },
		"Bytes of a network camera's frame":                         func(_ *unit, n int) bool { return n == rtsp.MaxFrameBytes },
		"Packets of a network camera's frame":                       func(_ *unit, n int) bool { return n == rtsp.MaxFramePackets },
		"Frames that wait for a network camera's decoder":           func(_ *unit, n int) bool { return n == coded.MaxQueuedUnits },
		"Bytes that wait for a network camera's decoder":            func(_ *unit, n int) bool { return n == coded.MaxQueuedBytes },
		"Bytes of a compressed frame of a video that NVDEC decodes": func(_ *unit, n int) bool { return n == ffmpeg.MaxPacketBytes },
		"Bytes of a pipe before ffmpeg finds a frame":               func(_ *unit, n int) bool { return n == source.MaxProbedBytes },
		"Params of a plugin":                                        func(_ *unit, n int) bool { return n == plugin.MaxParams },
		"Values of a kernel or a plugin":                            func(_ *unit, n int) bool { return n == user.MaxValues },
		"Earlier detections that a kernel or a plugin reads":        func(_ *unit, n int) bool { return n == user.MaxEarlier },
		"Tracked boxes in a frame":                                  func(_ *unit, n int) bool { return n == track.MaxBoxes },
		"Events that wait for sinks":                                func(_ *unit, n int) bool { return n == journal.MaxBacklog },
		"Earlier frames that a `share` client keeps":                func(_ *unit, n int) bool { return n == protocol.MaxKept },
		"Bytes of a camera's video before an event, for `clips`":    func(_ *unit, n int) bool { return n == clips.MaxPreRollBytes },
		"Bytes of a clip's events and records":                      func(_ *unit, n int) bool { return n == clips.MaxSidecarBytes },
		"Boxes of one detector that `blur` hides":                   func(_ *unit, n int) bool { return n == blur.MaxBoxes },
		"Calibration files of a stereo pair":                        func(_ *unit, n int) bool { return n == calib.MaxPairFiles },
		"Pixels of a stitched image":                                func(_ *unit, n int) bool { return n == mosaic.MaxPixels },
		"Ground points of a camera in `stitch`":                     func(_ *unit, n int) bool { return n == mosaic.MaxPoints },
		"Pixels times disparities of `stereo`":                      func(_ *unit, n int) bool { return n == stereo.MaxCosts },
		"Tags of a field pose":                                      func(_ *unit, n int) bool { return n == pose.MaxFieldTags },
		"Tag readings in a frame": func(u *unit, n int) bool {
			return !u.overflowsWithTags(n) && u.overflowsWithTags(n+1)
		},
		"Mistakes listed for a config": func(u *unit, n int) bool {
			_, out := u.capped("check", withCamera("%s", numbered(n+7, "k#: 1")))
			return strings.Count(out, "unknown key") == n && strings.Contains(out, " 7 more mistakes")
		},
	}
	limits, _, _ := strings.Cut(string(page), "\n## ")
	rows := regexp.MustCompile(`(?m)^\| (.+) \| ([\d,]+) \|`).FindAllStringSubmatch(limits, -1)
	if len(rows) != len(exceeders)+len(others) {
		t.Errorf("the table has %d rows, and %d are tried", len(rows), len(exceeders)+len(others))
	}
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			t.Parallel()
			u, digits := newUnit(t), strings.ReplaceAll(row[2], ",", "")
			most, err := strconv.Atoi(digits)
			testenv.Must(t, err)
			if holds := others[row[1]]; holds != nil {
				if !holds(u, most) {
					t.Errorf("the limit is not %d", most)
				}
				return
			}
			if exceeders[row[1]] == nil {
				t.Fatal("nothing tries this limit")
			}
			status, out := u.capped("check", exceeders[row[1]](u, most+1))
			out = strings.Replace(out, " 1 GiB", fmt.Sprint(" ", 1<<30), 1)
			if status != exitBadInput || strings.Count(out, "\n") != 1 || !regexp.MustCompile(`(\b|x)`+digits+`\b`).MatchString(out) {
				t.Errorf("one more than %d gives status %d and\n%.900s", most, status, out)
			}
		})
	}
}

func TestAHeaderThatClaimsAHugeImageCostsNoMemory(t *testing.T) {
	t.Parallel()
	chunk := func(content string) string {
		head := binary.BigEndian.AppendUint32(nil, uint32(len(content)-4))
		return string(binary.BigEndian.AppendUint32(append(head, content...), crc32.ChecksumIEEE([]byte(content))))
	}
	const side = "\x40\x00" // 16384
	png := "\x89PNG\r\n\x1a\n" + chunk("IHDR\x00\x00"+side+"\x00\x00"+side+"\x08\x02\x00\x00\x00") + chunk("IDATabc") + chunk("IEND")
	jpeg := "\xff\xd8\xff\xdb\x00\x43\x00" + strings.Repeat("\x01", 64) + "\xff\xc0\x00\x0b\x08" + side + side + "\x01\x01\x11\x00" +
		"\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00abc\xff\xd9"
	layout, err := pixfmt.NewLayout(pixfmt.YUYV, 16384, 16384)
	testenv.Must(t, err)
	zrec, err := recording.AppendHeader(nil, recording.Header{Camera: "a"}.WithLayout(layout))
	testenv.Must(t, err)
	zrec, err = recording.AppendFrameHeader(zrec, recording.Stamp{}, [][]byte{[]byte("abc")})
	testenv.Must(t, err)
	const npy = "\x93NUMPY\x01\x00\x42\x00{'descr': '<f4', 'fortran_order': False, 'shape': (16384, 16384)}\nabc"

	const source, mask, maps = "source: #", "source: demo, stages: [motion: {mask: #}]", "source: demo, stages: [remap: {map_x: #, map_y: #}]"
	for _, c := range [][3]string{
		{"a.png", png, source}, {"a.jpg", jpeg, source}, {"a.mjpeg", jpeg + jpeg, source}, {"a.zrec", string(zrec) + "abc", source},
		{"a.y4m", "YUV4MPEG2 W16384 H16384\nFRAME\nabc", source}, {"a.raw", "abc", source + ", width: 16384, height: 16384, format: YUYV"},
		{"mask.png", png, mask}, {"mask.jpg", jpeg, mask}, {"map.npy", npy, maps},
	} {
		u := newUnit(t)
		status, out := u.capped("run", "{backend: cpu, cameras: [{name: a, "+strings.ReplaceAll(c[2], "#", u.file(c[0], c[1]))+"}]}")
		if status != exitBadInput || !strings.Contains(out, c[0]+": ") || strings.Contains(out, "memory") {
			t.Errorf("%s gives status %d and\n%.900s", c[0], status, out)
		}
	}
}

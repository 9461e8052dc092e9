package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

type scenario struct {
	name                      string
	viewers, stalled, reloads bool
	// mjpeg is the memory key of a single MJPEG camera, which replaces the others.
	mjpeg string
}

var scenarios = []scenario{
	{name: "alone"},
	{name: "20 viewers", viewers: true},
	{name: "stalled sinks", stalled: true},
	{name: "stalled sinks, 20 viewers", stalled: true, viewers: true},
	{name: "a reload each second", reloads: true},
	{name: "one MJPEG camera", mjpeg: "auto"},
	{name: "one MJPEG camera, CPU decode", mjpeg: "copy"},
}

// outcome sums the counts of the cameras, and has the worst one's latencies.
type outcome struct {
	frames, lost, previews, sinksLost uint64
	p50, p99, max, cores              float64
	route                             string
}

// trial is one run of the daemon, in a folder of its own.
type trial struct {
	scenario
	dir string
	*peers
	cores float64 // that the daemon used while it was disturbed
}

func (s scenario) measure() (o outcome, err error) {
	t := &trial{scenario: s}
	if t.dir, err = os.MkdirTemp("", "zerocam-bench"); err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	if t.peers, err = startPeers(t.dir); err != nil {
		return o, err
	}
	defer t.stop()
	if err := errors.Join(writeClip(t.dir, s.mjpeg != ""), t.writeConfig(0)); err != nil {
		return o, err
	}
	log, err := t.run()
	if err != nil {
		return o, fmt.Errorf("%w\n%s", err, log)
	}
	o.previews, o.cores = t.previews.Load(), t.cores
	return o, o.read(log)
}

func (t *trial) writeConfig(reload int) error {
	remap, err := remapStage()
	if err != nil {
		return err
	}
	source := "clip.raw, format: YUYV"
	if t.mjpeg != "" {
		source = "clip.mjpeg, memory: " + t.mjpeg
	}
	camera := func(name string, threshold int) string {
		return fmt.Sprintf("- {name: %s, source: %s, %s, stages: [%s, motion: {threshold: %d}]}\n", name, source, playback(), remap, threshold)
	}
	text := fmt.Sprintf("backend: %s\nlog: {format: json}\nhttp: {listen: %q}\ncameras:\n", *backend, t.address)
	for i := range *cameras {
		if i == 0 || t.mjpeg == "" {
			text += camera(fmt.Sprint("steady", i), 20)
		}
	}
	switch {
	case t.reloads:
		text += camera("changing", 20+reload%2) + fmt.Sprintf("sinks: [jsonl: {path: records%d}]\n", reload%2)
	case t.stalled:
		text += fmt.Sprintf("sinks: [jsonl: {path: records.fifo}, video: {path: video.fifo, camera: steady0}, share: {path: frames.sock}, "+
			"mqtt: {url: 'tcp://%s'}, images: {dir: images}, record: {dir: recordings}]\n", t.broker.Addr())
	default:
		text += "sinks: []\n"
	}
	return os.WriteFile(filepath.Join(t.dir, "c.yaml"), []byte(text), 0o600)
}

// run returns the daemon's log. Viewers and clients come once the cameras run, so
// that the cost of their arrival is part of the figures.
func (t *trial) run() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *period+time.Minute)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var log bytes.Buffer
	daemon := exec.CommandContext(ctx, self, "-serve", filepath.Join(t.dir, "c.yaml"))
	daemon.Stderr = &log
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	err = t.disturb(ctx, daemon.Process)
	err = errors.Join(err, daemon.Process.Signal(syscall.SIGTERM), daemon.Wait())
	return log.Bytes(), err
}

func (t *trial) disturb(ctx context.Context, daemon *os.Process) error {
	err := t.awaitServer(ctx)
	if err == nil && t.stalled {
		err = t.borrowFrames(filepath.Join(t.dir, "frames.sock"))
	}
	if err == nil && t.viewers {
		err = t.watch(20)
	}
	before, cpuErr := cpuTime(daemon.Pid)
	began := time.Now()
	for n := 1; err == nil && n <= int(period.Seconds()); n++ {
		if time.Sleep(time.Second); t.reloads {
			err = errors.Join(t.writeConfig(n), daemon.Signal(syscall.SIGHUP))
		}
	}
	after, laterErr := cpuTime(daemon.Pid)
	t.cores = (after - before) / time.Since(began).Seconds()
	return errors.Join(err, cpuErr, laterErr)
}

// cpuTime returns a process's user and system time, in seconds.
func cpuTime(pid int) (float64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}

type logEntry struct {
	Level, Msg, Camera, Route string
	Results, Dropped          uint64
	Drops                     map[string]uint64
	Latency                   map[string]map[string]float64 `json:"latency_us"`
}

func (o *outcome) read(log []byte) error {
	for line := range bytes.Lines(log) {
		var entry logEntry
		if err := json.Unmarshal(line, &entry); err != nil || entry.Level == "error" || strings.Contains(entry.Msg, "nvJPEG has failed") {
			return fmt.Errorf("the daemon says %s", line)
		}
		if entry.Msg == "sink summary" {
			o.sinksLost += entry.Dropped
		}
		if entry.Msg == "camera summary" && entry.Camera != "changing" {
			o.route = entry.Route
			total := entry.Latency["total"]
			o.frames, o.lost = o.frames+entry.Results, o.lost+entry.Drops["driver"]+entry.Drops["stale"]+entry.Drops["corrupt"]
			o.p50, o.p99, o.max = max(o.p50, total["p50"]), max(o.p99, total["p99"]), max(o.max, total["max"])
		}
	}
	return nil
}

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

const (
	// settleTime passes between the first record of the last camera and the measurement. A camera first decodes
	// what has come since its last key frame.
	settleTime = 3 * time.Second
	// silenceLimit ends a daemon that gives no records. The first start with a model can take long.
	silenceLimit = 2 * time.Minute
)

// daemon is a running "zerocam run".
type daemon struct {
	cmd     *exec.Cmd
	dir     string
	records *bufio.Scanner
	log     bytes.Buffer
}

// record holds the fields that are read from one of the daemon's records.
type record struct {
	Camera   string
	Epoch    int
	Route    string
	Dropped  int
	Captured int64 `json:"capture_ns"`
	Latency  struct {
		Total   float64
		Process float64
	} `json:"latency_us"`
}

// measurement is what a daemon did in one span of time.
type measurement struct {
	records []record
	startup time.Duration
	elapsed time.Duration
	cpu     time.Duration
}

func configFor(address string) (string, error) {
	stage := "motion"
	if *modelPath != "" {
		model, err := filepath.Abs(*modelPath)
		if err != nil {
			return "", err
		}
		stage = fmt.Sprintf("{objects: {model: %q, layout: %s}}", model, *modelLayout)
	}

	var config strings.Builder
	fmt.Fprintf(&config, "backend: %s\nsinks: [jsonl]\ncameras:\n", *backend)
	for i := range *cameraCount {
		fmt.Fprintf(&config, "  - {name: c%d, source: \"rtsp://%s/c%[1]d\", wait: %[3]s, stages: [%s]}\n",
			i, address, *wait, stage)
	}
	return config.String(), nil
}

func startDaemon(address string) (*daemon, error) {
	config, err := configFor(address)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "zerocam-network")
	if err != nil {
		return nil, err
	}

	d := &daemon{dir: dir}
	if err := d.start(config); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return d, nil
}

func (d *daemon) start(config string) error {
	path := filepath.Join(d.dir, "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return err
	}

	args := []string{*zerocamPath, "run", "--config", path}
	if *cores != "" {
		args = append([]string{"taskset", "--cpu-list", *cores}, args...)
	}
	d.cmd = exec.Command(args[0], args[1:]...)
	d.cmd.Stderr = &d.log
	stdout, err := d.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	d.records = bufio.NewScanner(stdout)
	return d.cmd.Start()
}

// measure waits until all cameras run, and then collects their records.
func (d *daemon) measure() (measurement, error) {
	// Killing fails only if the process has ended.
	limit := time.AfterFunc(silenceLimit+*duration, func() { _ = d.cmd.Process.Kill() })
	defer limit.Stop()

	launched := time.Now()
	running := map[string]bool{}
	for len(running) < *cameraCount {
		r, err := d.next()
		if err != nil {
			return measurement{}, err
		}
		running[r.Camera] = true
	}
	startup := time.Since(launched)
	if _, err := d.collect(settleTime); err != nil {
		return measurement{}, err
	}

	began := time.Now()
	cpuBefore, beforeErr := d.cpuTime()
	records, err := d.collect(*duration)
	cpuAfter, afterErr := d.cpuTime()
	measured := measurement{
		records: records,
		startup: startup,
		elapsed: time.Since(began),
		cpu:     cpuAfter - cpuBefore,
	}
	return measured, errors.Join(beforeErr, err, afterErr)
}

func (d *daemon) collect(span time.Duration) ([]record, error) {
	var records []record
	for end := clock.Now() + int64(span); clock.Now() < end; {
		r, err := d.next()
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

func (d *daemon) next() (record, error) {
	if !d.records.Scan() {
		return record{}, errors.Join(errors.New("zerocam has ended"), d.records.Err())
	}
	var r record
	err := json.Unmarshal(d.records.Bytes(), &r)
	return r, err
}

// cpuTime returns the time that all of the daemon's threads have run.
func (d *daemon) cpuTime() (time.Duration, error) {
	// This is the clock that clock_getcpuclockid(3) gives.
	const schedulerClock = 2
	id := ^int32(d.cmd.Process.Pid)<<3 | schedulerClock

	var spent unix.Timespec
	err := unix.ClockGettime(id, &spent)
	return time.Duration(spent.Nano()), err
}

// stop kills the daemon, because the time that it takes to end is of no interest.
func (d *daemon) stop() error {
	// Killing fails only if the process has ended, and then measure has said so. Wait only reports the signal.
	_ = d.cmd.Process.Kill()
	_ = d.cmd.Wait()
	return os.RemoveAll(d.dir)
}

// warnings returns the log of a daemon that has been stopped, without the lines at the level info.
func (d *daemon) warnings() string {
	var kept strings.Builder
	for line := range strings.Lines(d.log.String()) {
		if !strings.Contains(line, "\tinfo\t") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

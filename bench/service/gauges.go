package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const mebibyte = 1 << 20

// gauge is something that must stay flat. It may grow by slack, or by share of
// itself if that is more.
type gauge struct {
	name, metric       string
	unit, slack, share float64
}

// The driver takes memory in blocks of 2 MiB. Resident memory moves with Go's
// collector and with malloc's arenas.
var gauges = [...]gauge{
	{name: "GPU MiB, driver", unit: 1, slack: 8},
	{name: "GPU MiB, own", metric: `zerocam_gpu_memory_bytes{kind="device"}`, unit: mebibyte, slack: 0.1},
	{name: "pinned MiB", metric: `zerocam_gpu_memory_bytes{kind="pinned"}`, unit: mebibyte, slack: 8},
	{name: "resident MiB", metric: "process_resident_memory_bytes", unit: mebibyte, slack: 32, share: 0.05},
	{name: "fds", metric: "process_open_fds", unit: 1},
	{name: "goroutines", metric: "go_goroutines", unit: 1},
}

// reading has a value for each gauge.
type reading struct {
	values [len(gauges)]float64
	err    error
}

func read(ctx context.Context, metrics map[string]float64) (r reading) {
	for i, g := range gauges {
		value, found := metrics[g.metric]
		if g.metric == "" && *backend == "cuda" {
			value, r.err = driverMemory(ctx)
		} else if g.metric != "" && !found {
			r.err = errors.Join(r.err, fmt.Errorf("there is no metric %s", g.metric))
		}
		r.values[i] = value / g.unit
	}
	return r
}

// driverMemory returns the MiB in use on all GPUs, by any process.
func driverMemory(ctx context.Context) (total float64, err error) {
	out, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits").Output()
	for line := range strings.Lines(string(out)) {
		used, parseErr := strconv.ParseFloat(strings.TrimSpace(line), 64)
		total, err = total+used, errors.Join(err, parseErr)
	}
	if err != nil || total == 0 {
		return 0, errors.Join(fmt.Errorf("nvidia-smi gave no figure for the memory in use: %q", out), err)
	}
	return total, nil
}

func scrape(ctx context.Context, address string) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	metrics, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		name, text, _ := strings.Cut(lines.Text(), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			metrics[name] = value
		}
	}
	return metrics, errors.Join(lines.Err(), response.Body.Close())
}

func printHeading() {
	fmt.Printf("\n%7s", "seconds")
	for _, g := range gauges {
		fmt.Printf(" %15s", g.name)
	}
	fmt.Println()
}

func (r reading) print(at time.Duration) {
	fmt.Printf("%7.0f", at.Seconds())
	for _, value := range r.values {
		fmt.Printf(" %15.1f", value)
	}
	fmt.Println()
}

// judgeGauges leaves the first fifth of the readings to warming up. A gauge has grown
// if it lies above the whole second fifth throughout the last.
func judgeGauges(readings []reading) (failed error) {
	fifth := len(readings) / 5
	if fifth == 0 {
		return errors.New("there are too few readings to judge")
	}
	if i := slices.IndexFunc(readings, func(r reading) bool { return r.err != nil }); i >= 0 {
		failed = readings[i].err
	}
	fmt.Printf("\n%-16s %19s %19s %8s %8s\n", "gauge", "second fifth", "last fifth", "growth", "allowed")
	for i, g := range gauges {
		var values []float64
		for _, r := range readings {
			values = append(values, r.values[i])
		}
		early, late := values[fifth:2*fifth], values[len(values)-fifth:]
		growth, allowed := max(slices.Min(late)-slices.Max(early), 0), max(g.slack, g.share*slices.Max(early))
		fmt.Printf("%-16s %8.1f to %7.1f %8.1f to %7.1f %8.1f %8.1f\n",
			g.name, slices.Min(early), slices.Max(early), slices.Min(late), slices.Max(late), growth, allowed)
		if growth > allowed {
			failed = errors.Join(failed, fmt.Errorf("%s: it grew by %.1f", g.name, growth))
		}
	}
	return failed
}

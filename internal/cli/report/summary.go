// Package report writes to stderr how a run is going and how it went.
//
// [Console] shares stderr between the log and the status line of [ShowProgress]. [PrintSummary] and
// [LogSummary] give the counters and latencies at the end.
package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/pipeline"
)

// PrintSummary writes a run's counters and latencies for a person to read.
func PrintSummary(w io.Writer, stats pipeline.Stats) error {
	var text strings.Builder
	for _, camera := range stats.Cameras {
		route := cmp.Or(camera.Route, "none (never opened)")
		fmt.Fprintf(&text, "%s %q: backend %s, route %s\n", camera.Noun(), camera.Name, camera.Backend, route)
		fmt.Fprintf(&text, "  %d results, %s, %d bytes copied by the CPU\n",
			camera.Results, formatDrops(camera.Drops), camera.CPUCopiedBytes)
		if camera.Results > 0 {
			writeLatencyTable(&text, camera.Latency)
		}
	}
	for _, output := range stats.Outputs {
		fmt.Fprintf(&text, "sink %s: %d written, %d dropped\n", output.Name, output.Written, output.Dropped)
		if output.EventsWaiting > 0 {
			fmt.Fprintf(&text, "  %d events are kept for the next run\n", output.EventsWaiting)
		}
		if lost := stats.EventsLost[output.Name]; lost > 0 {
			fmt.Fprintf(&text, "  %d events are lost\n", lost)
		}
	}
	for _, output := range stats.RemovedOutputs {
		fmt.Fprintf(&text, "removed sink %s: %d written, %d dropped\n", output.Name, output.Written, output.Dropped)
	}

	_, err := io.WriteString(w, text.String())
	return err
}

func formatDrops(byCause map[string]uint64) string {
	if len(byCause) == 0 {
		return "0 dropped"
	}

	var total uint64
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		total += byCause[cause]
		causes = append(causes, fmt.Sprintf("%s %d", cause, byCause[cause]))
	}
	return fmt.Sprintf("%d dropped (%s)", total, strings.Join(causes, ", "))
}

func writeLatencyTable(text *strings.Builder, latencies []pipeline.Distribution) {
	const row = "  %-14s %10s %10s %10s %10s\n"
	cell := func(d time.Duration) string {
		return fmt.Sprintf("%.1f", microseconds(d))
	}

	fmt.Fprintf(text, row, "latency (us)", "p50", "p99", "p99.9", "max")
	for _, latency := range latencies {
		if latency.Count == 0 {
			fmt.Fprintf(text, row, latency.Name, "-", "-", "-", "-")
			continue
		}
		fmt.Fprintf(text, row, latency.Name,
			cell(latency.P50), cell(latency.P99), cell(latency.P999), cell(latency.Max))
	}
}

// LogSummary writes the same facts as [PrintSummary] as log entries, for a program to read.
func LogSummary(log *zap.Logger, stats pipeline.Stats) {
	for _, camera := range stats.Cameras {
		log.Info("camera summary",
			zap.String("camera", camera.Name),
			zap.String("backend", string(camera.Backend)),
			zap.String("route", string(camera.Route)),
			zap.Uint64("results", camera.Results),
			zap.Any("drops", camera.Drops),
			zap.Uint64("cpu_copied_bytes", camera.CPUCopiedBytes),
			zap.Any("latency_us", percentilesByName(camera.Latency)),
		)
	}
	for _, output := range stats.Outputs {
		log.Info("sink summary",
			zap.String("sink", output.Name),
			zap.Uint64("written", output.Written),
			zap.Uint64("dropped", output.Dropped),
			zap.Uint64("events_waiting", output.EventsWaiting),
			zap.Uint64("events_lost", stats.EventsLost[output.Name]),
		)
	}
	for _, output := range stats.RemovedOutputs {
		log.Info("removed sink summary",
			zap.String("sink", output.Name),
			zap.Uint64("written", output.Written),
			zap.Uint64("dropped", output.Dropped),
		)
	}
}

// percentilesByName leaves out the latencies that were never measured.
func percentilesByName(latencies []pipeline.Distribution) map[string]map[string]float64 {
	byName := map[string]map[string]float64{}
	for _, latency := range latencies {
		if latency.Count == 0 {
			continue
		}
		byName[latency.Name] = map[string]float64{
			"p50":   microseconds(latency.P50),
			"p99":   microseconds(latency.P99),
			"p99.9": microseconds(latency.P999),
			"max":   microseconds(latency.Max),
		}
	}
	return byName
}

func microseconds(d time.Duration) float64 {
	return float64(d) / float64(time.Microsecond)
}

package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// String formats the report as two tables: the latencies, and the resources that were used.
func (r Report) String() string {
	var text strings.Builder
	r.writeHeading(&text)
	text.WriteString("\n")
	r.writeLatencies(&text)
	text.WriteString("\n")
	r.writeResources(&text)
	return alignColumns(text.String())
}

func (r Report) writeHeading(text *strings.Builder) {
	processor := r.GPU
	if processor == "" {
		processor = fmt.Sprintf("the CPU (threads: %d)", r.Threads)
	}
	format := r.Format
	if r.Codec != "" {
		format = r.Codec + " as " + r.Format
	}
	frames := strings.TrimSpace(fmt.Sprintf("%dx%d %s", r.Width, r.Height, format))
	if r.Source != "" {
		frames += " from " + r.Source
	}

	fmt.Fprintf(text, "%s on %s, %s, from dequeue to done, in microseconds\n", frames, processor, r.pace())
	if r.Floor > 0 {
		fmt.Fprintf(text, "F, one DMA of the frame from pinned memory: %.1f\n", r.Floor)
	}
}

func (r Report) pace() string {
	isLive := slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Total != nil })
	switch {
	case r.FPS > 0:
		return fmt.Sprintf("paced at %.5g fps", r.FPS)
	case isLive:
		return "paced by the source"
	default:
		return "back to back"
	}
}

func (r Report) writeLatencies(text *strings.Builder) {
	writeRow(text, "work", "cameras", "p50", "p99", "max", "p50/F", "total p99", "boxes", "stages (p50)")
	for _, c := range r.Cases {
		totalP99 := 0.0
		if c.Total != nil {
			totalP99 = c.Total.P99
		}
		writeRow(text,
			c.Name,
			fmt.Sprint(c.Cameras),
			fmt.Sprintf("%.1f", c.Median),
			fmt.Sprintf("%.1f", c.P99),
			fmt.Sprintf("%.1f", c.Max),
			formatOrDash("%.2f", c.Floors),
			formatOrDash("%.1f", totalP99),
			fmt.Sprintf("%.1f", c.Detections),
			formatStages(c.Stages),
		)
	}
}

func (r Report) writeResources(text *strings.Builder) {
	writeRow(text, "work", "cameras", "frames", "dropped", "frames/s", "frames/F",
		"CPU", "resident", "pinned", "GPU", "route", "CPU-copied")
	for _, c := range r.Cases {
		writeRow(text,
			c.Name,
			fmt.Sprint(c.Cameras),
			fmt.Sprint(c.Frames),
			fmt.Sprint(c.Dropped),
			fmt.Sprintf("%.0f", c.Rate),
			formatOrDash("%.2f", c.PerFloor),
			fmt.Sprintf("%.1f%%", 100*c.Cores),
			fmt.Sprintf("%.1f MB", megabytes(c.ResidentBytes)),
			formatOrDash("%.1f MB", megabytes(c.PinnedBytes)),
			formatOrDash("%.1f MB", megabytes(c.GPUBytes)),
			string(c.Route),
			fmt.Sprintf("%d B", c.CPUCopiedBytes),
		)
	}
}

func writeRow(text *strings.Builder, cells ...string) {
	fmt.Fprintln(text, strings.Join(cells, "\t"))
}

func alignColumns(text string) string {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	// Writing to a strings.Builder never fails.
	_, _ = table.Write([]byte(text))
	_ = table.Flush()
	return aligned.String()
}

// formatOrDash shows a dash for 0, which stands for a figure that was not measured.
func formatOrDash(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

func formatStages(times map[string]float64) string {
	var stages []string
	for _, name := range slices.Sorted(maps.Keys(times)) {
		stages = append(stages, fmt.Sprintf("%s %.1f", name, times[name]))
	}
	return strings.Join(stages, ", ")
}

func megabytes(bytes int64) float64 {
	return float64(bytes) / 1e6
}

// String formats the figures as lines of text.
func (s Startup) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "zerocam run on %s, one %dx%d camera, %s\n", s.Backend, s.Width, s.Height, s.Work)
	fmt.Fprintf(&text, "start to first result: %.3f s\n", s.Seconds)
	fmt.Fprintf(&text, "resident memory: %.1f MB\n", megabytes(s.ResidentBytes))
	return text.String()
}

package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// String formats the report as a table.
func (r Report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%dx%d %s on %s, %d frames back to back, from dequeue to done, in microseconds\n",
		r.Width, r.Height, r.Format, cmp.Or(r.GPU, "the CPU"), r.Frames)
	if r.Floor > 0 {
		fmt.Fprintf(&out, "F, one DMA of the frame from pinned memory: %.1f\n", r.Floor)
	}
	const row = "%-15s %-7s %9s %9s %7s %12s %6s  %s\n"
	fmt.Fprintf(&out, "\n"+row, "work", "route", "p50", "p99", "p50/F", "CPU-copied", "boxes", "stages (p50)")
	for _, c := range r.Cases {
		floors := "-"
		if c.Floors > 0 {
			floors = fmt.Sprintf("%.2f", c.Floors)
		}
		var stages []string
		for _, name := range slices.Sorted(maps.Keys(c.Stages)) {
			stages = append(stages, fmt.Sprintf("%s %.1f", name, c.Stages[name]))
		}
		fmt.Fprintf(&out, row, c.Name, c.Route, fmt.Sprintf("%.1f", c.Median), fmt.Sprintf("%.1f", c.P99), floors,
			fmt.Sprintf("%d B", c.CPUCopiedBytes), fmt.Sprintf("%.1f", c.Detections), strings.Join(stages, ", "))
	}
	return out.String()
}

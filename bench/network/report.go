package main

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// report prints a measurement. It returns an error if a frame was lost.
func report(m measurement, s *server, c *clip) error {
	var total, untilDequeued, process []time.Duration
	routes := map[string]bool{}
	dropped := 0
	for _, r := range m.records {
		if r.Epoch > 0 {
			return fmt.Errorf("camera %s has reconnected", r.Camera)
		}
		routes[r.Route] = true
		dropped += r.Dropped

		sent := nearest(s.sentTimes(r.Camera), r.Captured)
		latency := time.Duration(r.Captured-sent) + microseconds(r.Latency.Total)
		total = append(total, latency)
		process = append(process, microseconds(r.Latency.Process))
		untilDequeued = append(untilDequeued, latency-microseconds(r.Latency.Process))
	}

	fmt.Printf("%d x %s, wait %s, route %v, started in %.1f s\n",
		*cameraCount, c, *wait, slices.Sorted(maps.Keys(routes)), m.startup.Seconds())
	fmt.Printf("%d results in %.1f s, %d dropped, %.2f cores\n",
		len(m.records), m.elapsed.Seconds(), dropped, m.cpu.Seconds()/m.elapsed.Seconds())
	fmt.Printf("%-26s %8s %8s %8s %8s\n", "ms", "p50", "p90", "p99", "max")
	printRow("last packet to result", total)
	printRow("  receiving and decoding", untilDequeued)
	printRow("  stages", process)

	if dropped > 0 {
		return fmt.Errorf("%d frames were dropped", dropped)
	}
	return nil
}

// nearest finds the frame of a capture time. zerocam spaces those by the frames' timestamps, from the quickest
// arrival on, so each lies much closer to its own frame's sending than to another's.
func nearest(sent []int64, captured int64) int64 {
	i, _ := slices.BinarySearch(sent, captured)
	if i == len(sent) || (i > 0 && captured-sent[i-1] < sent[i]-captured) {
		i--
	}
	return sent[i]
}

func microseconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Microsecond))
}

func printRow(name string, times []time.Duration) {
	slices.Sort(times)
	fmt.Printf("%-26s", name)
	for _, percent := range []int{50, 90, 99, 100} {
		rank := (len(times)*percent + 99) / 100
		fmt.Printf(" %8.2f", times[rank-1].Seconds()*1000)
	}
	fmt.Println()
}

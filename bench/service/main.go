// Command service measures what viewers, stalled sinks, reloads and MJPEG cost
// the cameras of a running daemon. It fails if a camera loses a frame.
//
// With -soak, it runs cameras with every stage for a long time instead, and fails
// unless memory, descriptors and goroutines stay flat and the frames add up.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"
)

var (
	backend = flag.String("backend", "cuda", "cuda or cpu")
	cameras = flag.Int("cameras", 4, "the number of cameras")
	width   = flag.Int("width", 1920, "their width; the height is 9/16 of it")
	fps     = flag.Float64("fps", 60, "their frame rate")
	period  = flag.Duration("for", 8*time.Second, "how long each scenario runs")
	only    = flag.String("only", "", "run only the scenarios that have this in their name")
	serve   = flag.String("serve", "", "be the daemon, with this config")
	soaked  = flag.String("soak", "", "soak this zerocam binary, in place of the scenarios")
	model   = flag.String("model", "yolox_nano.onnx", "the soak's detector")
	family  = flag.String("layout", "yolox", "that model's layout")
)

func height() int { return *width * 9 / 16 }

func main() {
	flag.Parse()
	work := measureAll
	if *serve != "" {
		work = func() error { return beDaemon(*serve) }
	} else if *soaked != "" {
		work = soak
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "service:", err)
		os.Exit(1)
	}
}

func measureAll() (failed error) {
	fmt.Printf("%d cameras of %dx%d at %g fps, remap and motion on %s, %s each; total latency in µs\n",
		*cameras, *width, height(), *fps, *backend, *period)
	const row = "%-28s %8v %6v %8v %8v %8v %9v %11v %8v %7v\n"
	fmt.Printf(row, "scenario", "frames", "lost", "p50", "p99", "max", "previews", "sinks lost", "CPU (%)", "route")
	for _, s := range scenarios {
		if !strings.Contains(s.name, *only) {
			continue
		}
		o, err := s.measure()
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf(row, s.name, o.frames, o.lost, int(o.p50), int(o.p99), int(o.max), o.previews, o.sinksLost, int(100*o.cores), o.route)
		if o.lost > 0 && s.mjpeg != "copy" { // that is there for comparison
			failed = errors.New("a camera lost frames")
		}
	}
	return failed
}

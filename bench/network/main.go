// Command network measures "zerocam run" with network cameras. It serves an H.264 clip to each of them over the
// loopback, at the clip's own pace, and times each frame from the sending of its last packet to its result.
//
// server.go sends the clip, daemon.go runs zerocam, and report.go compares the two. clip.sh makes the clip.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"time"
)

var (
	zerocamPath = flag.String("zerocam", "./zerocam", "the binary to measure")
	clipPath    = flag.String("clip", "clip.h264", "a bare H.264 stream with one slice in each frame, and no B-frames")
	modelPath   = flag.String("model", "", "a detector; without one, the only stage is motion")
	modelLayout = flag.String("layout", "yolov8", "output layout of that detector")
	cameraCount = flag.Int("cameras", 1, "number of cameras")
	fps         = flag.Int("fps", 30, "frame rate of each camera")
	duration    = flag.Duration("for", 5*time.Second, "how long to measure, once all cameras run")
	backend     = flag.String("backend", "cuda", "cuda or cpu")
	wait        = flag.String("wait", "spin", "the cameras' key wait")
	cores       = flag.String("cores", "", "the cores that zerocam may use, as taskset takes them, such as 0-3")
	inOneWrite  = flag.Bool("burst", false, "send all packets of a frame in one write, and not each in its own")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "network:", err)
		os.Exit(1)
	}
}

func run() error {
	clip, err := loadClip(*clipPath)
	if err != nil {
		return err
	}
	server, err := startServer(clip)
	if err != nil {
		return err
	}
	defer server.close()

	daemon, err := startDaemon(server.address)
	if err != nil {
		return err
	}
	measured, err := daemon.measure()
	if err == nil {
		err = report(measured, server, clip)
	}
	if err := errors.Join(err, daemon.stop()); err != nil {
		return fmt.Errorf("%w\n%s", err, daemon.warnings())
	}
	return nil
}

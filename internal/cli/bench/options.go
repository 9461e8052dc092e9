package bench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// These are the defaults of the flags --format and --fps.
const (
	DefaultFormat = "YUYV"
	DefaultFPS    = 60
)

// Options selects what is timed. Its fields are the flags of "zerocam bench".
type Options struct {
	Width  int
	Height int
	// Format is a pixel format as the config names it. By default it is [DefaultFormat].
	Format string
	// Work names the workloads. By default they are those that detect objects if there is a model,
	// and otherwise those with only remap and motion.
	Work []string
	// Cameras holds the numbers of cameras with which each workload runs.
	Cameras []int
	// FPS paces the cameras, with their phases spread evenly. At 0 they run as fast as they can.
	FPS float64
	// A case lasts for Seconds or, if that is 0, for Frames frames of each camera.
	Frames  int
	Seconds float64

	Backend       pipeline.Backend
	Memory        dmabuf.Route
	GPU           int
	Wait          capture.Wait
	PlainLaunches bool
	// Threads is the value for GOMAXPROCS. 0 leaves it unchanged.
	Threads int
	// Picture is a PNG or JPEG file that fills the frames instead of the demo scene.
	Picture string
	// SaveFrames is a file to write the frames to.
	SaveFrames string
	// Decimate is the decimate option of the apriltag stage.
	Decimate int
	Objects  kernels.ObjectsOptions
}

// virtualRoutes lists the routes that a virtual camera can take.
var virtualRoutes = []dmabuf.Route{"", dmabuf.Auto, dmabuf.Mapped, dmabuf.Pinned, dmabuf.Copy}

func (o Options) checkVirtualRoute() error {
	if slices.Contains(virtualRoutes, o.Memory) {
		return nil
	}
	return fmt.Errorf("--memory: %q is none of auto, mapped, pinned and copy", o.Memory)
}

// check returns an error with one line for each option that is out of range.
func (o Options) check() error {
	errs := []error{
		checkRange("frames", float64(o.Frames), 1, 10_000_000),
		checkRange("seconds", o.Seconds, 0, 3600),
		checkRange("threads", float64(o.Threads), 0, 1024),
		checkRange("decimate", float64(o.Decimate), 0, 8),
		checkRange("gpu", float64(o.GPU), 0, 255),
	}
	if o.FPS != 0 {
		errs = append(errs, checkRange("fps", o.FPS, 1, 10_000))
	}

	if len(o.Cameras) == 0 {
		errs = append(errs, errors.New("--cameras: give at least one number"))
	}
	for _, cameras := range o.Cameras {
		errs = append(errs, checkRange("cameras", float64(cameras), 1, 1024))
	}

	waits := []capture.Wait{"", capture.Spin, capture.Block}
	if !slices.Contains(waits, o.Wait) {
		errs = append(errs, fmt.Errorf("--wait: %q is neither spin nor block", o.Wait))
	}
	return errors.Join(errs...)
}

// checkRange also refuses NaN, for which both comparisons are false.
func checkRange(flag string, value, minimum, maximum float64) error {
	if value >= minimum && value <= maximum {
		return nil
	}
	return fmt.Errorf("--%s: %v is outside %v to %.0f", flag, value, minimum, maximum)
}

package bench

import (
	"cmp"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// newCameras returns cameras that do the work. running must be set once the pipeline runs.
// Until then it is the route's self-check that asks for frames.
func (b *bench) newCameras(count int, w workload, running *atomic.Bool) ([]pipeline.Camera, error) {
	newCamera := w.configured
	if newCamera == nil {
		stages, err := b.newStages(w)
		newCamera = func() (pipeline.Camera, error) {
			return pipeline.Camera{Stages: stages}, err
		}
	}

	var cameras []pipeline.Camera
	for index := range count {
		camera, err := newCamera()
		if err != nil {
			return nil, err
		}

		camera.Name = copyName(cmp.Or(camera.Name, "bench"), index)
		camera.Reconnect = false
		if b.source != nil {
			camera.Capture = *b.source
		} else {
			camera.Capture = b.newVirtualCamera(camera.Capture.Sensor, b.newPaintFunc(index, count, running))
		}
		cameras = append(cameras, camera)
	}
	return cameras, nil
}

// copyName returns the name of the copy with that index. The first keeps the name, which a host stage may
// rely on.
func copyName(name string, index int) string {
	if index == 0 {
		return name
	}
	return name + "-" + strconv.Itoa(index+1)
}

func (b *bench) newVirtualCamera(sensor vision.Sensor, paint func(uint64, [][]byte) error) capture.Config {
	// A virtual camera has no exposure to control.
	sensor.AutoExposure = nil

	return capture.Config{
		Paint:    paint,
		Width:    b.Width,
		Height:   b.Height,
		Format:   b.Format,
		Sensor:   sensor,
		FPS:      b.FPS,
		Realtime: b.FPS > 0,
		Buffers:  ringSize,
		Memory:   b.Memory,
		GPU:      b.GPU,
		Wait:     b.Wait,
	}
}

// newPaintFunc returns the function that makes the frames of one of count cameras. It fills each
// slot of the ring once, and touches no pixel after that.
func (b *bench) newPaintFunc(index, count int, running *atomic.Bool) func(uint64, [][]byte) error {
	return func(frame uint64, buffers [][]byte) error {
		if frame < ringSize {
			rest := b.frames[frame]
			for _, buffer := range buffers {
				rest = rest[copy(buffer, rest):]
			}
		}
		if frame > 0 || b.FPS == 0 || !running.Load() {
			return nil
		}

		// A paced camera's schedule starts when its first frame is done. Delaying that frame
		// spreads the cameras evenly over the frame period.
		period := int64(float64(time.Second) / b.FPS)
		phase := period * int64(index) / int64(count)
		return sleepUntil(nextInPhase(clock.Now(), period, phase))
	}
}

// nextInPhase returns the first time after now that equals a multiple of period plus phase.
func nextInPhase(now, period, phase int64) int64 {
	sinceLast := (now + period - phase) % period
	return now - sinceLast + period
}

// sleepUntil waits for a time of the monotonic clock. It sleeps in the kernel, because Go's timers
// round up to a millisecond.
func sleepUntil(nanos int64) error {
	until := unix.NsecToTimespec(nanos)
	for {
		err := unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &until, nil)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

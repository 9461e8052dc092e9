package program

import (
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

// framesOnGPU counts the programs of this process that are running a frame's stages on a GPU.
var framesOnGPU atomic.Int32

// YieldToFrames waits until no camera's stages are running on a GPU, but only until about the deadline, which is
// by [clock.Now]. Call it before late work that is in no hurry. When several cameras' frames come together, that
// work of the first would otherwise delay the others.
func YieldToFrames(deadline int64) {
	const interval = 500 * time.Microsecond
	for clock.Now() < deadline {
		// The sleep comes first, because other frames of the same instant may not have been dequeued yet.
		time.Sleep(interval)
		if framesOnGPU.Load() == 0 {
			return
		}
	}
}

package nvdec

import (
	"sync"
	"sync/atomic"
	"time"
)

// The driver makes or frees one engine at a time, and an H200 takes 30 to 55 ms for either. With a hundred
// cameras, that is long enough to look like a hang.

// engineLock is held while an engine is made or freed. So a camera waits here for its turn, and not in the driver,
// where the wait would count as a hang of the GPU, and would hold up the calls of the cameras that are running.
var engineLock sync.Mutex

// openDecoders counts the decoders from the start of Open to the end of Close.
var openDecoders atomic.Int64

// TimeToCloseAll returns how long it may take to close all decoders of the process.
func TimeToCloseAll() time.Duration {
	// A decoder that is being opened has to make its engine first.
	const timeForEach = 150 * time.Millisecond
	return time.Duration(openDecoders.Load()) * timeForEach
}

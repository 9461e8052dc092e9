package h264

import "time"

const (
	// keySeconds is the time between two key frames. It allows a millisecond for rounding.
	keySeconds = 0.999
	// maxPause is how long a file may be held up between two frames. After a minute, a sink of clips takes the camera
	// for lost, and then needs a key frame to begin again.
	maxPause = 30 * time.Second
)

// keySchedule decides which frames are key frames. Its zero value begins with one.
type keySchedule struct {
	// lastKey is by the frames' own clock, and lastFrame by the machine's.
	lastKey   float64
	lastFrame time.Time
}

// isDue must be called once for each frame.
func (k *keySchedule) isDue(seconds float64) bool {
	hasPaused := time.Since(k.lastFrame) > maxPause
	k.lastFrame = time.Now()
	if !hasPaused && seconds-k.lastKey < keySeconds {
		return false
	}
	k.lastKey = seconds
	return true
}

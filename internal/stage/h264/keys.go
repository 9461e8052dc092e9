package h264

import (
	"math/rand/v2"
	"time"
)

const (
	// keySeconds is the time between two key frames. It allows a millisecond for rounding.
	keySeconds = 0.999
	// maxPause is how long a file may be held up between two frames. After a minute, a sink of clips takes the camera
	// for lost, and then needs a key frame to begin again.
	maxPause = 30 * time.Second
)

// keySchedule decides which frames are key frames. It begins with one.
type keySchedule struct {
	// headStart is by how many seconds the second key frame comes early.
	headStart float64
	// nextKey is by the frames' own clock, and lastFrame by the machine's.
	nextKey   float64
	lastFrame time.Time
}

// stagger gives the schedule a random phase. A key frame takes ten times the work of another, so cameras that start
// together must not have theirs together.
func (k *keySchedule) stagger() {
	k.headStart = rand.Float64() * keySeconds
}

// restart makes the next frame a key frame, as after a pause.
func (k *keySchedule) restart() {
	k.lastFrame = time.Time{}
}

// isDue must be called once for each frame.
func (k *keySchedule) isDue(seconds float64) bool {
	hasPaused := time.Since(k.lastFrame) > maxPause
	k.lastFrame = time.Now()

	switch {
	case hasPaused:
		k.nextKey = seconds + keySeconds - k.headStart
	case seconds >= k.nextKey:
		k.nextKey = seconds + keySeconds
	default:
		return false
	}
	return true
}

package h264

import (
	"slices"
	"testing"
	"time"
)

func TestKeyFramesAreASecondApart(t *testing.T) {
	var schedule keySchedule
	var keys []float64
	for _, seconds := range []float64{7, 7.5, 7.9995, 8.5, 30, 30.1} {
		if schedule.isDue(seconds) {
			keys = append(keys, seconds)
		}
	}
	if want := []float64{7, 7.9995, 30}; !slices.Equal(keys, want) {
		t.Errorf("the key frames are at %v, want %v", keys, want)
	}
}

func TestAFileThatWasHeldUpGoesOnWithAKeyFrame(t *testing.T) {
	schedule := keySchedule{lastKey: 5, lastFrame: time.Now().Add(-time.Minute)}
	if !schedule.isDue(5.1) {
		t.Error("the frame is no key frame")
	}
}

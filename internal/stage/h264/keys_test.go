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
	schedule := keySchedule{nextKey: 6, lastFrame: time.Now().Add(-time.Minute)}
	if !schedule.isDue(5.1) {
		t.Error("the frame is no key frame")
	}
}

func TestCamerasThatStartTogetherHaveTheirKeyFramesApart(t *testing.T) {
	const cameras = 1000
	schedules := make([]keySchedule, cameras)
	for i := range schedules {
		schedules[i].stagger()
		schedules[i].isDue(0)
	}

	total := 0
	for frame := 1; frame <= 20; frame++ {
		keys := 0
		for i := range schedules {
			if schedules[i].isDue(float64(frame) / 10) {
				keys++
			}
		}
		if keys > cameras/4 {
			t.Errorf("frame %d is a key frame of %d cameras", frame, keys)
		}
		total += keys
	}
	if total != 2*cameras {
		t.Errorf("there are %d key frames in two seconds", total)
	}
}

package program

import (
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

func TestYieldingLastsUntilTheDeadlineWhileAFrameRuns(t *testing.T) {
	framesOnGPU.Add(1)
	defer framesOnGPU.Add(-1)

	deadline := clock.Now() + int64(5*time.Millisecond)
	YieldToFrames(deadline)
	if early := deadline - clock.Now(); early > 0 {
		t.Errorf("it has ended %d ns early", early)
	}
}

func TestYieldingEndsWithTheLastFrame(t *testing.T) {
	framesOnGPU.Add(1)
	time.AfterFunc(time.Millisecond, func() { framesOnGPU.Add(-1) })

	deadline := clock.Now() + int64(time.Minute)
	YieldToFrames(deadline)
	if clock.Now() >= deadline {
		t.Error("it has lasted until the deadline")
	}
}

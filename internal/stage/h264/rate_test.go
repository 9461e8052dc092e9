package h264

import (
	"math"
	"testing"
)

// The scene would take 60 Mbit/s at the default QP. As usual for H.264, its bits halve when the QP rises by 6.
func TestABusySceneSettlesAtTheDefaultCeiling(t *testing.T) {
	const framesPerSecond = 30
	for pixels, want := range map[int]float64{1920 * 1080: 10.4e6, 3840 * 2160: 16e6} {
		rate := newRateControl(0, pixels)
		lastSecond := 0.0
		for frame := range 10 * framesPerSecond {
			if frame%framesPerSecond == 0 {
				lastSecond = 0
			}
			bits := 60e6 / framesPerSecond / math.Exp2(float64(rate.qp(false)-defaultQP)/6)
			lastSecond += bits
			rate.count(int(bits/bitsPerLevel), float64(frame+1)/framesPerSecond)
		}

		if math.Abs(lastSecond/want-1) > 0.05 {
			t.Errorf("with %d pixels, got %.0f bits in a second, want %.0f", pixels, lastSecond, want)
		}
	}
}

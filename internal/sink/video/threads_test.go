package video

import "testing"

func TestEncodersShareTheCores(t *testing.T) {
	const (
		small  = 640 * 360 * 30
		fullHD = 1920 * 1080 * 30
	)
	for name, c := range map[string]struct {
		pixelsPerSecond      float64
		cameras, cores, want int
	}{
		"one camera":                {fullHD, 1, 16, 8},
		"one camera on few cores":   {fullHD, 1, 4, 4},
		"a camera for each core":    {fullHD, 16, 16, 2},
		"4K among many cameras":     {4 * fullHD, 16, 16, 8},
		"many small cameras":        {small, 64, 16, 1},
		"no camera is known as yet": {small, 0, 16, 8},
	} {
		if got := encoderThreads(c.pixelsPerSecond, c.cameras, c.cores); got != c.want {
			t.Errorf("%s: got %d threads, want %d", name, got, c.want)
		}
	}
}

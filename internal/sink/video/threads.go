package video

import "math"

const (
	// maxEncoderThreads also limits the slices of a frame, of which libx264 makes one for each thread.
	maxEncoderThreads = 8
	// pixelRateOfThread is how many pixels one thread is trusted to encode in a second, which is 1080p at 15 fps.
	pixelRateOfThread = 1920 * 1080 * 15
	// threadsPerCore is how many threads the encoders of all cameras should have for each core.
	threadsPerCore = 2
)

// encoderThreads returns the number of threads for one camera's encoder. All of them run at once when a frame
// comes, so with more than its share an encoder would leave the cameras no core. It still gets as many as it
// needs to keep up.
func encoderThreads(pixelsPerSecond float64, cameras, cores int) int {
	share := threadsPerCore * cores / max(cameras, 1)
	needed := int(math.Round(min(pixelsPerSecond/pixelRateOfThread, maxEncoderThreads)))
	return min(max(share, needed, 1), cores, maxEncoderThreads)
}

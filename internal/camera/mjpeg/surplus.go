package mjpeg

import "math/bits"

// A surplus is data other than padding between a frame's last block and its end marker. Damage can cause
// one, by shifting the blocks. But some cameras add one to most frames, such as junk that fills a packet,
// or rows beyond the stated height. Only the other frames can tell which it is.

const (
	// historyFrames is how many frames are remembered.
	historyFrames = 64
	// A surplus is usual for a camera if all of those had one, or at least usualFrames of them.
	usualFrames = 8
	// Even then, it may be only one of codedBytesPerSurplus bytes of a frame, or smallSurplus bytes.
	// Two frames that have run together mostly have more.
	codedBytesPerSurplus = 8
	smallSurplus         = 4 << 10
)

// surplusHistory remembers which of a camera's latest frames had a surplus.
type surplusHistory struct {
	frames     int    // how many it remembers
	hadSurplus uint64 // a bit for each, the latest lowest
}

// admit notes a frame that has all its blocks, and reports whether it is to be used. The first frame gets
// the benefit of the doubt.
func (h *surplusHistory) admit(surplusBytes, codedBytes int) bool {
	if surplusBytes > max(codedBytes/codedBytesPerSurplus, smallSurplus) {
		return false
	}
	isUsual := bits.OnesCount64(h.hadSurplus) >= min(h.frames, usualFrames)

	h.frames = min(h.frames+1, historyFrames)
	h.hadSurplus <<= 1
	if surplusBytes == 0 {
		return true
	}
	h.hadSurplus |= 1
	return isUsual
}

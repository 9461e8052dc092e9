package h264

const (
	// These are QPs of predicted frames. bestQP is the lowest at which a level fits its byte.
	bestQP    = 22
	defaultQP = 27
	worstQP   = 48
	// keyBonus is how much lower the QP of a key frame is, because the frames after it copy most of it.
	keyBonus = 4

	// defaultBitsPerPixel gives the ceiling of the bit rate, per second, if the user has set none. For 1080p that is
	// about 10 Mbit/s, which only noise or a picture that moves as a whole will reach.
	defaultBitsPerPixel = 5
	// maxDefaultBitRate limits that for larger pictures, so that a clip's pre-roll holds the default three seconds.
	maxDefaultBitRate = 16e6
	// bitsPerLevel is about what the stream needs for each level that is not zero.
	bitsPerLevel = 7

	// The video may be graceSeconds ahead of its bit rate, which leaves room for a key frame. Each further second
	// raises the QP by qpPerSecond.
	graceSeconds = 1
	qpPerSecond  = 12
)

// rateControl keeps the quality constant as long as the bit rate stays below a ceiling, and lowers it otherwise.
type rateControl struct {
	lowestQP      int
	bitsPerSecond float64
	// ahead is how many seconds of the bit rate the video has used in advance, at the time now.
	ahead float64
	now   float64
}

func newRateControl(kbps, pixels int) *rateControl {
	if kbps == 0 {
		ceiling := min(defaultBitsPerPixel*float64(pixels), maxDefaultBitRate)
		return &rateControl{lowestQP: defaultQP, bitsPerSecond: ceiling}
	}
	return &rateControl{lowestQP: bestQP, bitsPerSecond: 1000 * float64(kbps)}
}

// count takes the number of levels of the last frame, and the time of the next.
func (r *rateControl) count(levels int, seconds float64) {
	const maxAhead = graceSeconds + float64(worstQP-bestQP)/qpPerSecond

	r.ahead += bitsPerLevel*float64(levels)/r.bitsPerSecond - (seconds - r.now)
	r.ahead = min(max(r.ahead, 0), maxAhead)
	r.now = seconds
}

func (r *rateControl) qp(isKey bool) int {
	excess := max(r.ahead-graceSeconds, 0)
	qp := min(r.lowestQP+int(excess*qpPerSecond), worstQP)
	if isKey {
		return qp - keyBonus
	}
	return qp
}

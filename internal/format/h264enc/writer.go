package h264enc

// Writer turns the quantised frames of one encoder into H.264.
type Writer struct {
	fps  float64
	bits bitWriter
	// next is the number of the frame that follows the last one written, once hasBegun is set.
	next     uint32
	hasBegun bool
	// keyID alternates between 0 and 1.
	keyID int
}

// NewWriter returns a writer for a video with about that frame rate.
func NewWriter(fps float64) *Writer {
	return &Writer{fps: fps}
}

// Write returns a frame's NAL units with start codes, which are valid until the next call. Those of a key frame
// include the parameter sets. It returns nil for a frame that depends on one which it was not given.
func (w *Writer) Write(f Frame) []byte {
	followsOn := w.hasBegun && f.Number == w.next
	if !f.IsKey() && !followsOn {
		return nil
	}
	w.hasBegun = true
	w.next = f.Number + 1

	w.bits.data = w.bits.data[:0]
	s := slice{bits: &w.bits, macroblocks: f.Macroblocks, columns: f.Columns()}
	if f.IsKey() {
		w.bits.sequenceParameters(f.Header, w.fps)
		w.bits.pictureParameters()
		w.bits.beginKeySlice(f.Header, w.keyID)
		w.keyID = 1 - w.keyID
		s.writeKeyMacroblocks()
	} else {
		w.bits.beginPredictedSlice(f.Header)
		s.writePredictedMacroblocks()
	}
	w.bits.endUnit()
	return w.bits.data
}

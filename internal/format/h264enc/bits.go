package h264enc

import "math/bits"

// These are the first bytes of the kinds of NAL unit. Each says that later frames need the unit.
const (
	nalSlice    = 0x61
	nalKeySlice = 0x65
	nalSPS      = 0x67
	nalPPS      = 0x68
)

// bitWriter writes NAL units with start codes.
type bitWriter struct {
	data []byte
	// The lowest pendingLength bits of pending do not fill a byte yet.
	pending       uint64
	pendingLength int
	// zeros counts the zero bytes at the end of data.
	zeros int
}

func (w *bitWriter) beginUnit(kind byte) {
	w.data = append(w.data, 0, 0, 0, 1, kind)
	w.zeros = 0
}

// endUnit writes a one, and fills the byte with zeros.
func (w *bitWriter) endUnit() {
	w.fixed(1, 1)
	w.fixed(0, (8-w.pendingLength)%8)
}

// fixed writes a number in up to 32 bits.
func (w *bitWriter) fixed(value uint32, length int) {
	w.pending = w.pending<<length | uint64(value)
	w.pendingLength += length
	for w.pendingLength >= 8 {
		w.pendingLength -= 8
		w.appendEscaped(byte(w.pending >> w.pendingLength))
	}
}

// appendEscaped keeps a unit's content from looking like a start code.
func (w *bitWriter) appendEscaped(b byte) {
	const escape = 3
	if w.zeros == 2 && b <= escape {
		w.data = append(w.data, escape)
		w.zeros = 0
	}

	w.data = append(w.data, b)
	if b == 0 {
		w.zeros++
	} else {
		w.zeros = 0
	}
}

func (w *bitWriter) code(c code) {
	w.fixed(c.bits, c.length)
}

func (w *bitWriter) flag(isSet bool) {
	if isSet {
		w.fixed(1, 1)
	} else {
		w.fixed(0, 1)
	}
}

// unsigned writes a number in the Exp-Golomb code.
func (w *bitWriter) unsigned(value int) {
	successor := uint32(value + 1)
	length := bits.Len32(successor)
	w.fixed(0, length-1)
	w.fixed(successor, length)
}

// signed writes 0, 1, -1, 2, -2 and so on as the unsigned numbers from 0 on.
func (w *bitWriter) signed(value int) {
	if value > 0 {
		w.unsigned(2*value - 1)
	} else {
		w.unsigned(-2 * value)
	}
}

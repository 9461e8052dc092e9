package h264enc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// These are the first bytes of the kinds of NAL unit. Each says that later frames need the unit.
const (
	nalSlice    = 0x61
	nalKeySlice = 0x65
	nalSPS      = 0x67
	nalPPS      = 0x68
)

// bitWriter writes NAL units with start codes.
type bitWriter struct {
	// data holds the finished units, and content the one that has been begun.
	data    []byte
	content []byte
	// The lowest pendingLength bits of pending follow that. They are fewer than 32.
	pending       uint64
	pendingLength uint8
}

func (w *bitWriter) beginUnit(kind byte) {
	w.data = append(w.data, 0, 0, 0, 1, kind)
	w.content = w.content[:0]
}

// endUnit writes a one, and fills the byte with zeros.
func (w *bitWriter) endUnit() {
	w.fixed(1, 1)
	w.fixed(0, (8-int(w.pendingLength%8))%8)
	for w.pendingLength > 0 {
		w.pendingLength -= 8
		w.content = append(w.content, byte(w.pending>>w.pendingLength))
	}
	w.data = appendEscaped(w.data, w.content)
}

// appendEscaped keeps a unit's content from looking like a start code. The content must not end with a zero.
func appendEscaped(data, content []byte) []byte {
	const escape = 3
	for {
		before, after, hasZeros := bytes.Cut(content, []byte{0, 0})
		data = append(data, before...)
		if !hasZeros {
			return data
		}

		data = append(data, 0, 0)
		if after[0] <= escape {
			data = append(data, escape)
		}
		content = after
	}
}

// fixed writes a number in up to 32 bits.
func (w *bitWriter) fixed(value uint32, length int) {
	w.pending = w.pending<<uint8(length) | uint64(value)
	w.pendingLength += uint8(length)
	if w.pendingLength >= 32 {
		w.pendingLength -= 32
		w.content = binary.BigEndian.AppendUint32(w.content, uint32(w.pending>>w.pendingLength))
	}
}

func (w *bitWriter) code(c code) {
	w.fixed(c.bits, c.length)
}

func (w *bitWriter) flag(isSet bool) {
	var bit uint32
	if isSet {
		bit = 1
	}
	w.fixed(bit, 1)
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

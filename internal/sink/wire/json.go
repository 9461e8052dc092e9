package wire

import (
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// appendComma adds the comma that goes before every item but the first.
func appendComma(b []byte, index int) []byte {
	if index == 0 {
		return b
	}
	return append(b, ',')
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, *T) []byte) []byte {
	b = append(b, '[')
	for i := range items {
		b = appendItem(appendComma(b, i), &items[i])
	}
	return append(b, ']')
}

// appendString quotes s. Bytes that are not UTF-8 become U+FFFD. The characters
// that some readers take for the end of a line are escaped too.
func appendString(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	for _, c := range s {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', byte(c))
		case c < ' ' || c == '\u0085' || c == '\u2028' || c == '\u2029':
			b = append(b, '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15])
		default:
			b = utf8.AppendRune(b, c)
		}
	}
	return append(b, '"')
}

// appendFloat writes null for NaN and the infinities, which JSON lacks.
func appendFloat(b []byte, x float32) []byte {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return append(b, "null"...)
	}
	return strconv.AppendFloat(b, float64(x), 'f', -1, 32)
}

func appendFloats(b []byte, values ...float32) []byte {
	b = append(b, '[')
	for i, x := range values {
		b = appendFloat(appendComma(b, i), x)
	}
	return append(b, ']')
}

func appendMicroseconds(b []byte, d time.Duration) []byte {
	return strconv.AppendFloat(b, float64(d)/float64(time.Microsecond), 'f', 1, 64)
}

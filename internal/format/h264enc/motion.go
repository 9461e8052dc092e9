package h264enc

import "cmp"

// expectedMotion returns the motion that a decoder expects of the current macroblock, by section 8.4.1.3.
func (s *slice) expectedMotion() Motion {
	corner := cmp.Or(s.aboveRight, s.aboveLeft)
	if corner == nil {
		// The macroblock has one neighbour at most.
		return motionOf(cmp.Or(s.left, s.above))
	}

	a := motionOf(s.left)
	b := motionOf(s.above)
	c := motionOf(corner)
	return Motion{median(a[0], b[0], c[0]), median(a[1], b[1], c[1])}
}

// skipMotion returns the motion that a decoder gives the current macroblock if it is skipped, by section 8.4.1.1.
func (s *slice) skipMotion() Motion {
	var still Motion
	if motionOf(s.left) == still || motionOf(s.above) == still {
		return still
	}
	return s.expectedMotion()
}

// motionOf takes nil for a macroblock outside the picture.
func motionOf(m *Macroblock) Motion {
	if m == nil {
		return Motion{}
	}
	return m.Motion
}

func median(a, b, c int16) int16 {
	return max(min(a, b), min(max(a, b), c))
}

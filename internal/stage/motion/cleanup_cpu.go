package motion

// This file is the CPU version of cleanup.cuh.

const (
	// The opening uses a square of 3x3 pixels, and the closing one of 5x5.
	openRadius  = 1
	closeRadius = 2
	// cleanupRadius is the furthest that a pixel can affect the result.
	cleanupRadius = 2*openRadius + 2*closeRadius
)

// cleanRows fills each layer's plane cleaned from its plane marked. A morphological opening removes
// specks, and a closing then joins the parts of an object. Nothing is marked outside the image.
func (s *cpuStage) cleanRows(first, end int) {
	s.cleanPlane(s.moving.cleaned, s.foreground, int32(first), int32(end))
	if s.restarted {
		// Nothing stands any more. The marks stay until report, so that no thing passes for a ghost.
		clear(s.standing.cleaned.rows(int32(first), int32(end)))
		return
	}
	s.cleanPlane(s.standing.cleaned, s.standing.marked, int32(first), int32(end))
}

// cleanPlane works only on the rows near one that may survive the opening. Most of a scene is still,
// so those are few.
func (s *cpuStage) cleanPlane(cleaned, marked bitPlane, first, end int32) {
	const reach = cleanupRadius - openRadius
	clear(cleaned.rows(first, end))

	y := first
	for source := max(first-reach, 1); source < min(end+reach, s.height-1); source++ {
		if !maySurviveOpening(marked, source) {
			continue
		}
		for y = max(y, source-reach); y < min(source+reach+1, end); y++ {
			row := cleaned.row(y)
			for word := range s.wordsPerRow {
				row[word] = cleanWord(marked, word, y)
			}
		}
	}
}

// maySurviveOpening reports whether a row has a marked pixel with marked ones above and below it.
func maySurviveOpening(marked bitPlane, y int32) bool {
	above := marked.row(y - 1)
	below := marked.row(y + 1)
	for i, word := range marked.row(y) {
		if word&above[i]&below[i] != 0 {
			return true
		}
	}
	return false
}

func cleanWord(marked bitPlane, word, y int32) uint32 {
	var window [2*cleanupRadius + 1]uint64
	var occupied uint64
	for i := range int32(len(window)) {
		window[i] = marked.window(word, y-cleanupRadius+i)
		occupied |= window[i]
	}
	if occupied == 0 {
		return 0
	}

	// The opening ends with a dilation and the closing begins with one, so those two are merged.
	rows := erode(window[:], openRadius)
	rows = dilate(rows, openRadius+closeRadius)
	rows = erode(rows, closeRadius)
	return uint32(rows[0] >> windowMargin)
}

// dilate dilates by a square. It works in place, and returns 2*radius fewer rows.
func dilate(rows []uint64, radius int) []uint64 {
	dilated := rows[:len(rows)-2*radius]
	for y := range dilated {
		var column uint64
		for _, row := range rows[y : y+2*radius+1] {
			column |= row
		}

		square := column
		for i := 1; i <= radius; i++ {
			square |= column<<i | column>>i
		}
		dilated[y] = square
	}
	return dilated
}

// erode erodes by a square, which is the same as dilating the gaps.
func erode(rows []uint64, radius int) []uint64 {
	return invert(dilate(invert(rows), radius))
}

func invert(rows []uint64) []uint64 {
	for i := range rows {
		rows[i] = ^rows[i]
	}
	return rows
}

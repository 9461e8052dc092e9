package sampler

import "github.com/zerocam/zerocam/internal/format/pixfmt"

// RowUsage records which rows of a frame contribute to an output.
type RowUsage struct {
	// used has an entry for each row of the frame.
	used []bool
	// margin is how many rows above and below the blended ones are read as well.
	margin int
	// InputRowsNeeded has an entry for each row of the output: how many of the frame's rows, counted
	// from the top, must have arrived before that row can be computed.
	InputRowsNeeded []int
}

func newRowUsage(frame pixfmt.Layout, outputHeight int) *RowUsage {
	u := &RowUsage{
		used:            make([]bool, frame.Height),
		InputRowsNeeded: make([]int, outputHeight),
	}
	if pixfmt.ModelOf(frame.Format) == pixfmt.Bayer {
		// The demosaic takes a pixel's missing colours from its neighbours.
		u.margin = 1
	}
	return u
}

// add records that row y of the output reads at a vertical coordinate.
func (u *RowUsage) add(y int, coordinate int32) {
	first := max(int(coordinate>>subpixelBits), 0)
	last := min(int(coordinate+subpixelMask)>>subpixelBits, len(u.used)-1)
	if first > last {
		return
	}

	first = max(first-u.margin, 0)
	last = min(last+u.margin, len(u.used)-1)
	for row := first; row <= last; row++ {
		u.used[row] = true
		u.InputRowsNeeded[y] = max(u.InputRowsNeeded[y], row+1)
	}
}

// addAxis records a plain resize, which has one vertical coordinate for each row of the output.
func (u *RowUsage) addAxis(coordinates []int32) {
	for y, coordinate := range coordinates {
		u.add(y, coordinate)
	}
}

// addPoints records the points of row y of the output. Points beside the frame read nothing.
func (u *RowUsage) addPoints(y int, points []Point, frameWidth int) {
	for _, p := range points {
		if p.X > -onePixel && p.X < int32(frameWidth)*onePixel {
			u.add(y, p.Y)
		}
	}
}

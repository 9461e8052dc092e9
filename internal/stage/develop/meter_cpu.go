package develop

import (
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// This file is the CPU version of meter.cu, which has the same constants.

const (
	// A cell that is darker than minUsableLight shows the colour of noise, and one that is brighter
	// than maxUsableLight shows that of clipping.
	minUsableLight = maxLight / 256
	maxUsableLight = maxLight * 15 / 16
	// The white balance changes only if one cell in so many is usable.
	cellsPerUsableCell = 32

	minGain = unitGain / pixfmt.MaxGain
	maxGain = unitGain * pixfmt.MaxGain
	// balanceFrames damps the white balance: each frame moves it 1/balanceFrames of the way.
	balanceFrames = 8
)

// cellStart returns the first pixel of cell i, where count cells are spread evenly over a side of
// size pixels. It is even, so all cells have the same colours in the same places.
func cellStart(i, count, size int32) int32 {
	pairs := (size + 1) / 2
	return (2*i + 1) * pairs / (2 * count) * 2
}

// measure is the CPU version of meter_measure.
func (p *meterParams) measure() {
	r := &p.raw
	stats := &typed.View[statistics](p.statistics)[0]
	spareMask := int32(1)<<p.spareBits - 1

	for cell := range p.columns * p.rows {
		x := cellStart(cell%p.columns, p.columns, r.width)
		y := cellStart(cell/p.columns, p.rows, r.height)

		var words [pixelsPerCell]int32
		for i := range int32(pixelsPerCell) {
			row := r.row(mirror(y+i/2, r.height))
			words[i] = r.word(row, mirror(x+i%2, r.width))
			if words[i] > r.mask {
				stats.msbWords++
			} else if words[i]&spareMask != 0 {
				stats.lsbWords++
			}
		}
		stats.light[0].addCell(r, words, 0)
		stats.light[1].addCell(r, words, p.spareBits)
	}
}

// addCell adds a cell's light, with each word shifted right by shift.
func (s *lightSums) addCell(r *Raw, words [pixelsPerCell]int32, shift int32) {
	var colours [3]uint32
	var peak uint32
	for i := range int32(pixelsPerCell) {
		light := r.lightOf(r.levelOf(words[i], shift) - r.black)
		peak = max(peak, light)
		colours[r.colourOf(i, i/2)] += light
		s.all += light
	}

	if peak > minUsableLight && peak < maxUsableLight {
		s.usableCells++
		for colour, light := range colours {
			s.colours[colour] += light
		}
	}
}

// nextGain moves a colour's gain towards the one that makes the scene grey on average.
func nextGain(gain int32, greenSum, colourSum uint32) int32 {
	// The sum of green is halved, because a cell has two green samples.
	ratio := uint64(greenSum) * (unitGain / 2) / uint64(max(colourSum, 1))
	target := int32(min(max(ratio, minGain), maxGain))
	if gain == 0 {
		return target
	}
	return gain + (target-gain)/balanceFrames
}

// adapt is the CPU version of meter_adapt. It updates the tuning from the statistics, but leaves a
// setting alone if the frame says too little about it. Then it resets the statistics.
func (p *meterParams) adapt() {
	stats := &typed.View[statistics](p.statistics)[0]
	t := p.raw.currentTuning()

	if p.autoAlign != 0 && stats.msbWords > stats.lsbWords {
		t.shift = p.spareBits
	}
	if p.autoAlign != 0 && stats.msbWords < stats.lsbWords {
		t.shift = 0
	}

	light := stats.light[0]
	if t.shift != 0 {
		light = stats.light[1]
	}
	if p.autoBalance != 0 && cellsPerUsableCell*light.usableCells >= uint32(p.columns*p.rows) {
		stats.redGain = nextGain(stats.redGain, light.colours[colourGreen], light.colours[colourRed])
		stats.blueGain = nextGain(stats.blueGain, light.colours[colourGreen], light.colours[colourBlue])
		t.setWhiteBalance(stats.redGain, stats.blueGain)
	}

	typed.View[summary](p.summary)[0] = summary{
		msbWords: stats.msbWords,
		lsbWords: stats.lsbWords,
		light:    light.all,
	}
	*stats = statistics{redGain: stats.redGain, blueGain: stats.blueGain}
}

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

// cpuMeter holds the tables with which the CPU measures a frame.
type cpuMeter struct {
	*meterParams
	// cellColumns has the x of the left and the right pixels of each column of cells.
	cellColumns [][2]int32
	// light has the light of each sample.
	light []uint16
}

func newCPUMeter(p *meterParams) *cpuMeter {
	r := &p.raw
	m := &cpuMeter{meterParams: p}
	for i := range p.columns {
		x := cellStart(i, p.columns, r.width)
		m.cellColumns = append(m.cellColumns, [2]int32{x, mirror(x+1, r.width)})
	}
	for sample := range r.mask + 1 {
		m.light = append(m.light, uint16(r.lightOf(r.levelOf(sample, 0)-r.black)))
	}
	return m
}

// measure is the CPU version of meter_measure.
func (m *cpuMeter) measure() {
	r := &m.raw
	stats := &typed.View[statistics](m.statistics)[0]

	for row := range m.rows {
		y := cellStart(row, m.rows, r.height)
		upper := r.row(y)
		lower := r.row(mirror(y+1, r.height))

		// The loads of a whole row come first, so that their cache misses overlap.
		var buffer [maxGridColumns][pixelsPerCell]int32
		cells := buffer[:m.columns]
		for i, x := range m.cellColumns {
			cells[i][0] = r.word(upper, x[0])
			cells[i][1] = r.word(upper, x[1])
			cells[i][2] = r.word(lower, x[0])
			cells[i][3] = r.word(lower, x[1])
		}

		m.addLight(&stats.light[0], cells, 0)
		if m.spareBits > 0 {
			m.addLight(&stats.light[1], cells, m.spareBits)
		}
		m.countAlignments(stats, cells)
	}
}

func (m *cpuMeter) countAlignments(stats *statistics, cells [][pixelsPerCell]int32) {
	mask := m.raw.mask
	spareMask := int32(1)<<m.spareBits - 1

	// Noise decides the counts, so they are kept without branches.
	var msbWords, lsbWords int32
	for i := range cells {
		for _, word := range &cells[i] {
			isHigh := min(word&^mask, 1)
			msbWords += isHigh
			lsbWords += min(word&spareMask, 1) &^ isHigh
		}
	}
	stats.msbWords += uint32(msbWords)
	stats.lsbWords += uint32(lsbWords)
}

// addLight adds the light of the cells, with each word shifted right by shift.
func (m *cpuMeter) addLight(sums *lightSums, cells [][pixelsPerCell]int32, shift int32) {
	lightOf := func(word int32) uint32 {
		return uint32(m.light[(word>>(shift&15))&m.raw.mask])
	}

	var usable [pixelsPerCell]uint32 // the light of the usable cells, by pixel
	for i := range cells {
		cell := &cells[i]
		a := lightOf(cell[0])
		b := lightOf(cell[1])
		c := lightOf(cell[2])
		d := lightOf(cell[3])
		sums.all += a + b + c + d

		if peak := max(a, b, c, d); peak > minUsableLight && peak < maxUsableLight {
			sums.usableCells++
			usable[0] += a
			usable[1] += b
			usable[2] += c
			usable[3] += d
		}
	}

	for i := range int32(pixelsPerCell) {
		sums.colours[m.raw.colourOf(i, i/2)] += usable[i]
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

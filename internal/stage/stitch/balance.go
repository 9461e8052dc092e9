package stitch

import (
	"math"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// balance.cuh has the same values.
const (
	samplesPerOverlap = 512
	// minSamples is the fewest usable samples from which a ratio is measured.
	minSamples = 32
	// A value below darkest may be mostly noise.
	darkest = 8

	// A ratio is a logarithm, in 1/stepsPerStop of a doubling. The histogram holds ratios from 1/4 to 4.
	stepsPerStop = 128
	ratioBins    = 4 * stepsPerStop
	// steadyBits is the number of further fractional bits of a steady ratio.
	steadyBits = 8
	// steadyFrames is the time constant with which a steady ratio follows the measured one.
	steadyFrames = 16

	// influenceBits is the number of fractional bits of an influence.
	influenceBits = 12
	// A gain's logarithm has four times finer steps than a ratio, too fine to be seen. Gains are from 1/4 to 4.
	gainStepsPerStop = 4 * stepsPerStop
	gainStepShift    = influenceBits + steadyBits - 2
	maxGainStep      = 2 * gainStepsPerStop
)

// balance is the argument of the kernels that find the gains. It mirrors Balance in balance.cuh.
type balance struct {
	overlaps *program.Buffer
	// ratios holds a steadyRatio for each overlap and channel. It is the stage's only state.
	ratios     *program.Buffer
	influences *program.Buffer
	// logarithms takes a channel's value to a ratio's steps, and powers takes a gain's steps to the gain.
	logarithms   *program.Buffer
	powers       *program.Buffer
	overlapCount int32
}

// steadyRatio says how much brighter an overlap's first camera is than its second, averaged over time.
type steadyRatio struct {
	value int32
	// frames counts the measurements, up to steadyFrames.
	frames int32
}

// recordBalance records the work that sets the gains. Without overlaps they stay 1.
func (p *params) recordBalance(b *program.Builder, list overlapList) {
	count := len(list.overlaps)
	if count == 0 {
		b.Log().Warn("stitch cannot even out the cameras' brightness, as their views do not overlap")
		return
	}

	balance := balance{
		overlaps:     typed.Copy(b, list.overlaps),
		ratios:       typed.Alloc[steadyRatio](b, channels*count),
		influences:   typed.Copy(b, list.influences(int(p.cameras))),
		logarithms:   typed.Constant(b, math.MaxUint8+1, fillLogarithms),
		powers:       typed.Constant(b, 2*maxGainStep+1, fillPowers),
		overlapCount: int32(count),
	}
	if !b.OnGPU() {
		b.Run(func() error {
			balance.runOnCPU(p)
			return nil
		})
		return
	}

	threads := [2]int{count * samplesPerOverlap, 1}
	b.Launch(ptx, p.entry("stitch_measure"), threads, [2]int{samplesPerOverlap, 1}, *p, balance)
	gains := [2]int{channels * int(p.cameras), 1}
	b.Launch(ptx, "stitch_solve", gains, gains, balance, p.gains)
}

func fillLogarithms(table []int32) {
	for value := 1; value < len(table); value++ {
		table[value] = int32(math.Round(stepsPerStop * math.Log2(float64(value))))
	}
}

func fillPowers(table []int32) {
	for i := range table {
		stops := float64(i-maxGainStep) / gainStepsPerStop
		table[i] = int32(math.Round(math.Exp2(stops) * (1 << gainBits)))
	}
}

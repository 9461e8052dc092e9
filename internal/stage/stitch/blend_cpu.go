package stitch

import (
	"math"
	"math/bits"

	"github.com/zerocam/zerocam/internal/geometry/mosaic"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/sampler"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

const (
	// sumShift is the number of fractional bits of a sum of values times their weights and gains.
	sumShift       = mosaic.WeightBits + gainBits
	highlightSlope = 256 / (math.MaxUint8 - highlight)
	// cellsPerRun is the most cells that are blended at once.
	cellsPerRun = sampler.RunLength / cellWidth
)

// cpuBlender is the CPU version of blend.cuh.
type cpuBlender struct {
	*params
	readers []*sampler.Reader
	// These hold a number for each camera, channel and value: what amplify returns, and the result at a pixel
	// of that camera alone.
	amplified [MaxCameras][channels][math.MaxUint8 + 1]int32
	unblended [MaxCameras][channels][math.MaxUint8 + 1]byte
}

// blendScratch is one goroutine's working memory.
type blendScratch struct {
	sampler.Scratch
	colours [channels * sampler.RunLength]byte
	sums    [channels * sampler.RunLength]int32
}

func (p *params) recordBlendOnCPU(b *program.Builder) {
	blender := &cpuBlender{params: p}
	for _, s := range p.sources[:p.cameras] {
		blender.readers = append(blender.readers, sampler.NewReader(s.frame, s.grid))
	}

	b.Run(func() error {
		blender.applyGains()
		return nil
	})
	b.RunRows(int(p.height), func(first, end int) {
		var scratch blendScratch
		for y := first; y < end; y++ {
			blender.blendRow(&scratch, y)
		}
	})
}

func (b *cpuBlender) applyGains() {
	for i, gain := range typed.View[int32](b.gains) {
		camera := i / channels
		c := i % channels
		for value := range int32(math.MaxUint8 + 1) {
			amplified := amplify(value, gain)
			b.amplified[camera][c][value] = amplified
			b.unblended[camera][c][value] = roundSum(mosaic.FullWeight * amplified)
		}
	}
}

// amplify multiplies a value by a gain, but lets highlights rise to white again. Otherwise a gain below 1
// would turn an overexposed sky grey, or tint it.
func amplify(value, gain int32) int32 {
	loss := max(1<<gainBits-gain, 0)
	return value*gain + max(value-highlight, 0)*loss*highlightSlope
}

func roundSum(sum int32) byte {
	return byte(min((sum+1<<(sumShift-1))>>sumShift, math.MaxUint8))
}

// blendRow writes a row in runs of cells that have the same cameras.
func (b *cpuBlender) blendRow(scratch *blendScratch, y int) {
	rowBytes := channels * int(b.width)
	row := b.rgb.Bytes()[y*rowBytes:][:rowBytes]
	cells := b.cells.Bytes()[y*int(b.cellsPerRow):][:b.cellsPerRow]

	for first := 0; first < len(cells); {
		cameras := cells[first]
		end := first + 1
		for end < min(first+cellsPerRun, len(cells)) && cells[end] == cameras {
			end++
		}

		x := first * cellWidth
		run := row[channels*x : min(channels*end*cellWidth, rowBytes)]
		if bits.OnesCount8(cameras) == 1 {
			b.copyRun(scratch, run, bits.TrailingZeros8(cameras), x, y)
		} else {
			b.blendRun(scratch, run, cameras, x, y)
		}
		first = end
	}
}

// copyRun writes a run that has only one camera. It needs no weights, as each is either full, or 0 at a point
// that reads as black.
func (b *cpuBlender) copyRun(scratch *blendScratch, run []byte, camera, x, y int) {
	b.readers[camera].RGB(&scratch.Scratch, run, x, y)

	tables := &b.unblended[camera]
	for i := 0; i+channels <= len(run); i += channels {
		pixel := (*[channels]byte)(run[i:])
		pixel[0] = tables[0][pixel[0]]
		pixel[1] = tables[1][pixel[1]]
		pixel[2] = tables[2][pixel[2]]
	}
}

// blendRun writes a run. cameras has a bit for each of its cameras.
func (b *cpuBlender) blendRun(scratch *blendScratch, run []byte, cameras byte, x, y int) {
	sums := scratch.sums[:len(run)]
	clear(sums)

	for camera, reader := range b.readers {
		if cameras>>camera&1 == 0 {
			continue
		}
		reader.RGB(&scratch.Scratch, scratch.colours[:len(run)], x, y)
		tables := &b.amplified[camera]
		weights := b.sources[camera].weights.Bytes()[y*b.weightStride()+x:][:len(run)/channels]

		for i, weight := range weights {
			colour := (*[channels]byte)(scratch.colours[channels*i:])
			sum := (*[channels]int32)(sums[channels*i:])
			sum[0] += int32(weight) * tables[0][colour[0]]
			sum[1] += int32(weight) * tables[1][colour[1]]
			sum[2] += int32(weight) * tables[2][colour[2]]
		}
	}

	for i, sum := range sums {
		run[i] = roundSum(sum)
	}
}

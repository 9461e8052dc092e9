package stitch

import "github.com/zerocam/zerocam/internal/stage/typed"

// histogram counts the samples of one channel of an overlap by their ratio.
type histogram [ratioBins]int32

// runOnCPU is the CPU version of balance.cuh.
func (b *balance) runOnCPU(p *params) {
	overlaps := typed.View[overlap](b.overlaps)
	ratios := typed.View[steadyRatio](b.ratios)
	for i := range overlaps {
		var histograms [channels]histogram
		b.measure(p, &overlaps[i], &histograms)
		for c := range channels {
			ratios[i*channels+c].update(&histograms[c])
		}
	}
	b.solve(ratios, typed.View[int32](p.gains))
}

func (b *balance) measure(p *params, o *overlap, histograms *[channels]histogram) {
	logarithms := typed.View[int32](b.logarithms)
	for _, points := range &o.points {
		first := p.sources[o.cameras[0]].frame.ColourAt(points[0])
		second := p.sources[o.cameras[1]].frame.ColourAt(points[1])
		for c := range channels {
			if isMeasurable(first[c]) && isMeasurable(second[c]) {
				ratio := logarithms[first[c]] - logarithms[second[c]]
				histograms[c][min(max(ratio+ratioBins/2, 0), ratioBins-1)]++
			}
		}
	}
}

func isMeasurable(value byte) bool {
	return value >= darkest && value <= highlight
}

// update moves the ratio towards the median of the samples. Unlike the mean, that hardly changes when
// something stands in front of only one camera.
//
// The first frame sets the ratio, so that it is balanced too. A frame with too few samples leaves it alone.
func (r *steadyRatio) update(h *histogram) {
	total := int32(0)
	for _, count := range h {
		total += count
	}
	if total < minSamples {
		return
	}

	bin := int32(0)
	for rank := total / 2; rank >= h[bin]; bin++ {
		rank -= h[bin]
	}
	median := bin - ratioBins/2

	r.frames = min(r.frames+1, steadyFrames)
	r.value += (median<<steadyBits - r.value) / r.frames
}

// solve sets the gains from the ratios. See [overlapList.influences].
func (b *balance) solve(ratios []steadyRatio, gains []int32) {
	count := int(b.overlapCount)
	influences := typed.View[int32](b.influences)
	powers := typed.View[int32](b.powers)

	for gain := range gains {
		camera := gain / channels
		c := gain % channels
		sum := int64(1 << (gainStepShift - 1))
		for i := range count {
			sum += int64(influences[camera*count+i]) * int64(ratios[i*channels+c].value)
		}
		step := min(max(sum>>gainStepShift, -maxGainStep), maxGainStep)
		gains[gain] = powers[step+maxGainStep]
	}
}

package motion

import "slices"

// This file is the CPU version of light.cuh, which has the same constants.
//
// Flicker and changes of exposure affect whole rows, also with a rolling shutter. So each row's
// light is measured, and the comparison with the background allows for it. If much of the image has
// changed in some other way, as when a camera switches to infrared, the background starts again.

const (
	// lightTolerance is how many levels the luma may be off before it counts as brighter or darker.
	lightTolerance = 2

	// A row's light is measured by probes, which are short runs of pixels at even distances.
	probesPerRow = 32
	probeWidth   = 4
	minProbes    = 8
	// A background outside these levels may be clipped, and says little about the light.
	minUnclipped = 12
	maxUnclipped = 245
	// More than this fraction of a row's probes must agree that it is brighter, or darker.
	minAgreement = 3 * fixedOne / 4

	// A row that is outside these gains is more likely to be covered than to be relit.
	minGain = 2 * fixedOne / 5
	maxGain = 5 * fixedOne / 2

	// A change of light is sudden if it turns one of this many pixels into foreground.
	pixelsPerSuddenForeground = 32
	// A sudden change often takes several frames. This is for how long more of it is expected.
	recoveryFrames = 10
	// What was moving is kept through this many sudden frames in a row. In a longer series it is more
	// likely to be a part of the change.
	maxKeptFrames = 2
	// In this many first frames, noise that has not been learned yet looks like a change of light.
	noiseLearningFrames = 10

	// The scene is restless for restlessFrames after more than one of pixelsPerRestless pixels was brighter
	// or darker. Half as many keep it restless. A sensor's noise alone affects fewer.
	pixelsPerRestless = 12
	restlessFrames    = 50
)

var unchangedLight = rowLight{gain: fixedOne, inverseGain: fixedOne, lowGain: fixedOne, highGain: fixedOne}

// probe holds the sums of a few pixels.
type probe struct {
	luma, expected int32
}

// readProbe returns one of a row's probes, and whether it says anything about the light.
func (s *cpuStage) readProbe(number, y int32) (probe, bool) {
	centre := (2*number + 1) * s.width / (2 * probesPerRow)
	at := point{x: centre / probeWidth * probeWidth, y: y}
	seenAt := at.plus(s.wordOffset(at.x/wordBits, y))
	if !s.contains(seenAt) || max(at.x, seenAt.x)+probeWidth > s.width {
		return probe{}, false
	}

	var p probe
	lumas := s.lumas[s.index(seenAt):][:probeWidth]
	expected := s.expected[s.index(at):][:probeWidth]
	for i := range probeWidth {
		p.luma += int32(lumas[i])
		p.expected += int32(expected[i])
	}
	unclipped := p.expected >= minUnclipped*probeWidth && p.expected <= maxUnclipped*probeWidth
	return p, unclipped && s.watched.at(seenAt.x, seenAt.y) && !s.moving.cleaned.at(at.x, at.y)
}

// measureLight returns a row's light.
func (s *cpuStage) measureLight(y int32) rowLight {
	const maxDissent = probesPerRow - probesPerRow*minAgreement/fixedOne
	var probes [probesPerRow]probe
	var count, brighter, darker int32
	for number := range int32(probesPerRow) {
		p, usable := s.readProbe(number, y)
		if !usable {
			continue
		}
		probes[count] = p
		count++
		if p.luma > p.expected+lightTolerance*probeWidth {
			brighter++
		}
		if p.luma < p.expected-lightTolerance*probeWidth {
			darker++
		}
		if count-max(brighter, darker) >= maxDissent {
			return unchangedLight // The other probes could not outvote these.
		}
	}
	if count < minProbes || max(brighter, darker)*fixedOne <= count*max(s.lightChange, minAgreement) {
		return unchangedLight
	}
	return lightOf(probes[:count])
}

// lightOf returns the light that some probes show. Its ranges leave out a quarter of them at either end.
func lightOf(probes []probe) rowLight {
	var gains, additions [probesPerRow]int32
	for i, p := range probes {
		gains[i] = p.luma * fixedOne / p.expected
		additions[i] = (p.luma - p.expected) * (1 << levelBits / probeWidth)
	}

	count := len(probes)
	slices.Sort(gains[:count])
	slices.Sort(additions[:count])
	low := count / 4
	high := count - 1 - low
	if gains[low] < minGain || gains[high] > maxGain {
		return unchangedLight
	}
	return rowLight{
		gain:         gains[count/2],
		inverseGain:  fixedOne * fixedOne / gains[count/2],
		lowGain:      gains[low],
		highGain:     gains[high],
		lowAddition:  additions[low],
		highAddition: additions[high],
	}
}

// distance returns how far a luma is from all that a range of backgrounds could give in this light.
func (l *rowLight) distance(luma, low, high int32) int32 {
	if l.gain == fixedOne {
		return distanceOutside(luma, low, high)
	}
	if l.gain < fixedOne && high >= maxUnclipped<<levelBits {
		high = 2 * white // What was clipped may stay white in less light.
	}
	multiplied := distanceOutside(luma, min(low*l.lowGain>>fixedBits, white), high*l.highGain>>fixedBits)
	added := distanceOutside(luma, min(low+l.lowAddition, white), max(high+l.highAddition, 0))
	return min(multiplied, added)
}

// remove returns a luma as it would be in the background's light, in whole levels.
func (l *rowLight) remove(luma int32) uint8 {
	return uint8(min(wholeLevels(luma*l.inverseGain>>fixedBits), 255))
}

// lightChangeLimit returns how many of the counted pixels must change to make a change of light.
func (s *cpuStage) lightChangeLimit() uint32 {
	return uint32(uint64(s.scene.counts.all) * uint64(s.lightChange) >> fixedBits)
}

// isSudden reports whether the light has changed in a way that the rows' lights do not describe, or the
// camera has moved in a way that the shift does not.
func (s *cpuStage) isSudden() bool {
	counts := s.scene.counts
	limit := s.lightChangeLimit()
	widespread := counts.relit > limit || (s.scene.lost != 0 && s.lightChange < fixedOne)
	if widespread && counts.foreground*pixelsPerSuddenForeground > counts.all {
		return true
	}

	if s.scene.recoveryFrames > 0 {
		limit /= 2
	}
	return counts.unexplained > limit && counts.foreground >= uint32(s.minArea)
}

// restartIfSudden makes the frame the background if the model is of no more use. It leaves out what
// is near something that was moving. If a thing's leading edge became background, the rest of it
// would be taken for a ghost.
func (s *cpuStage) restartIfSudden() {
	scene := s.scene
	s.foreground = s.moving.marked
	s.restarted = s.isSudden() || scene.frame == 1 || scene.recentre != 0
	if !s.restarted {
		return
	}

	if scene.suddenFrames >= maxKeptFrames {
		clear(s.nearMoving.words)
	}
	// The plane nearMoving is not needed again in this frame, so it can hold what is kept.
	s.foreground = s.nearMoving
	for i, marked := range s.moving.marked.words {
		s.foreground.words[i] &= marked
	}

	for y := range s.height {
		for x := range s.width {
			if s.foreground.at(x, y) {
				continue
			}
			i := s.index(point{x: x, y: y})
			p := &s.pixels[i]
			p.raiseNoise(s.lightNoiseStep())
			p.luma = s.lumas[i]
			p.learnAtOnce()
		}
	}
}

// lightNoiseStep is by how much a change of light can raise a pixel's noise. One step does not take
// a quiet pixel's limit beyond the threshold, so only a change that recurs costs sensitivity.
func (p *params) lightNoiseStep() int32 {
	return p.threshold << levelBits / noiseFactor
}

// raiseNoise makes a pixel more tolerant after a change that was not motion.
func (p *pixel) raiseNoise(maxStep int32) {
	noise := int32(p.noise)
	distance := abs(int32(p.luma)<<levelBits - int32(p.background))
	p.noise = uint16(clamp(distance/2, noise, noise+maxStep))
}

// countLightChange notes at the end of a frame whether its light had changed.
func (s *cpuStage) countLightChange() {
	scene := s.scene
	if s.isSudden() {
		scene.suddenFrames = min(scene.suddenFrames+1, maxKeptFrames)
		scene.recoveryFrames = recoveryFrames
	} else {
		scene.suddenFrames = 0
		scene.recoveryFrames = max(scene.recoveryFrames-1, 0)
	}

	scene.relitFrames = max(scene.relitFrames-1, 0)
	if scene.frame > noiseLearningFrames && scene.counts.relit > s.lightChangeLimit()/2 {
		scene.relitFrames = recoveryFrames
	}

	restlessLimit := scene.counts.all / pixelsPerRestless
	if !scene.isCalm() {
		restlessLimit /= 2
	}
	scene.restlessFrames = max(scene.restlessFrames-1, 0)
	if scene.frame > noiseLearningFrames && scene.counts.relit > restlessLimit {
		scene.restlessFrames = restlessFrames
	}
	scene.counts = pixelCounts{}
}

// isCalm reports whether the scene has had no flicker or sway lately. A faint change is then more likely
// to be a thing.
func (s *scene) isCalm() bool {
	return s.restless == 0
}

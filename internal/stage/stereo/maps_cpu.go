package stereo

import (
	"math"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// These mirror the constants in maps.cuh.
const (
	// A pixel is a speckle unless so many probes, itself included, are within the tolerance of it. That takes a
	// region of about 100 pixels, or an upright pole of any width.
	minRegionProbes  = 7
	speckleTolerance = 2 * subpixels
	// The samples are the pixels whose x and y are multiples of this.
	sampleStep = 4
)

// sampleCount returns how many samples a row or a column of pixels has.
func sampleCount(pixels int) int {
	return intmath.DivideUp(pixels, sampleStep)
}

// writeMaps is the CPU version of stereo_maps, for some rows.
func (m *matcher) writeMaps(first, end int) {
	width := int(m.width)
	medians := typed.View[uint16](m.medians)
	disparities := typed.View[float32](m.disparity)
	depths := typed.View[float32](m.depth)
	samples := typed.View[float32](m.samples)

	for y := first; y < end; y++ {
		for x := range width {
			disparity := float32(math.NaN())
			fine := int(medians[m.medianIndex(x, y)])
			if fine != unknown && m.isCovered(x, y, fine) && !m.isSpeckle(x, y, fine) {
				disparity = float32(fine) / subpixels
			}
			disparities[y*width+x] = disparity
			depths[y*width+x] = m.depthScale / disparity
			if x%sampleStep == 0 && y%sampleStep == 0 {
				samples[y/sampleStep*sampleCount(width)+x/sampleStep] = disparity
			}
		}
	}
}

// isCovered reports whether the cameras see a pixel and its match.
func (m *matcher) isCovered(x, y, fine int) bool {
	row := m.coverage.Bytes()[y*int(m.width):]
	match := max(x-fine/subpixels, 0)
	return row[x]&seenByLeft != 0 && row[match]&seenByRight != 0
}

// isSpeckle reports whether too few pixels around one have about its disparity. False matches in noise form
// small islands. This finds them without following connected regions, which would take several launches.
func (m *matcher) isSpeckle(x, y, fine int) bool {
	medians := typed.View[uint16](m.medians)
	similar := 0
	for dy := -speckleReach; dy <= speckleReach && similar < minRegionProbes; dy += speckleStep {
		for dx := -speckleReach; dx <= speckleReach; dx += speckleStep {
			difference := int(medians[m.medianIndex(x+dx, y+dy)]) - fine
			if difference >= -speckleTolerance && difference <= speckleTolerance {
				similar++
			}
		}
	}
	return similar < minRegionProbes
}

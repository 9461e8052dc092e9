// Package stereo finds the depth of each pixel of a rectified pair, by semi-global matching (Hirschmüller, 2008).
// Start with [Build].
//
// There are five steps. Each has a .cuh file for the GPU, and a _cpu.go file that gives the same result:
//
//   - census describes each pixel by which of 32 neighbours are darker. The cost of matching two pixels is the
//     number of bits in which they differ.
//   - paths adds up those costs along the rows and the columns, both ways, with penalties where the disparity changes.
//   - winners chooses each pixel's cheapest disparity, unless another one is almost as cheap.
//   - medians drops the pixels that the right camera cannot see, and takes a median of the others.
//   - maps drops small islands, and writes the results.
//
// A [Ranger] then gives detections their distances.
package stereo

import (
	"github.com/zerocam/zerocam/internal/program"
)

// Disparities lists the sizes of the range that the matcher can search.
var Disparities = []int{64, 128, MaxDisparities}

// MaxDisparities is the largest of [Disparities].
const MaxDisparities = 256

// MaxCosts limits the pixels times the disparities. Each takes up to four bytes on the GPU.
const MaxCosts = 1 << 30

// Options configures [Build].
type Options struct {
	// Disparities is one of the list [Disparities]. The search goes from 0 to one less than that.
	Disparities int
	// DepthScale is the depth at a disparity of one pixel: the focal length times the baseline.
	DepthScale float64
}

// Maps holds a frame's results. Each map has a float32 for each pixel of the left image, which is NaN where
// no match was found.
type Maps struct {
	// Disparity is in pixels, and Depth in the unit of [Options.DepthScale].
	Disparity *program.Buffer
	Depth     *program.Buffer

	matcher *matcher
}

// Build records the matching of two rectified images. Both must be packed RGB of the same size, as a remap
// leaves them.
func Build(b *program.Builder, left, right program.Image, options Options) Maps {
	m := newMatcher(b, left, right, options)
	if b.OnGPU() {
		m.recordGPU(b, fastestCode(b))
	} else {
		m.recordCPU(b)
	}
	return m.maps()
}

func (m *matcher) maps() Maps {
	return Maps{Disparity: m.disparity, Depth: m.depth, matcher: m}
}

package stereo

import (
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// A pixel's coverage has a bit for each camera that sees it. These mirror the constants in maps.cuh.
const (
	seenByLeft  = 1
	seenByRight = 2
)

// newCoverage returns a byte for each pixel of the rectified images. Where a camera sees nothing, its image is
// black, and whatever matches there is a mistake.
func newCoverage(b *program.Builder, images [2]program.Image) *program.Buffer {
	layout := images[0].Layout
	return typed.Constant(b, layout.Width*layout.Height, func(coverage []uint8) {
		markSeen(coverage, images[0], seenByLeft)
		markSeen(coverage, images[1], seenByRight)
	})
}

// markSeen sets a bit for the pixels that a remap has taken from within its input.
func markSeen(coverage []uint8, image program.Image, bit uint8) {
	origin := image.Origin
	if origin == nil || origin.Map == nil {
		for i := range coverage {
			coverage[i] |= bit
		}
		return
	}

	right := float32(origin.Image.Layout.Width) - 0.5
	bottom := float32(origin.Image.Layout.Height) - 0.5
	width := image.Layout.Width
	xs := make([]float32, width)
	ys := make([]float32, width)
	for y := range image.Layout.Height {
		origin.Map.Row(y, xs, ys)
		for x := range width {
			if xs[x] >= -0.5 && xs[x] <= right && ys[x] >= -0.5 && ys[x] <= bottom {
				coverage[y*width+x] |= bit
			}
		}
	}
}

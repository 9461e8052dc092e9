package cudaengine

import (
	"cmp"
	"math"
	"slices"
)

// tile is a thread's share of a convolution, and how many steps it loads at a time.
type tile struct{ pixels, quads, batch int }

// tiles are those that conv.cuh has kernels for.
var tiles = []tile{{1, 1, 4}, {2, 1, 4}, {4, 1, 2}, {4, 2, 2}}

// tiling is a way to launch a convolution. A block has a row of width threads for
// each split of the steps, and at most 256 threads.
type tiling struct {
	tile
	splits, width int
}

func (t tiling) columns(p product) int {
	return divideUp(p.pixels, t.pixels) * divideUp(p.quads, t.quads)
}

func (t tiling) stepsEach(p product) int { return roundUp(divideUp(p.steps, t.splits), t.batch) }

func tilings(p product) (all []tiling) {
	for _, tile := range tiles {
		for splits := 1; splits <= 16 && (splits-1)*tile.batch < p.steps; splits *= 2 {
			all = append(all, tiling{tile, splits, max(64/splits, 16)})
		}
	}
	return all
}

// chooseTiling estimates and does not measure, so that the sums keep their order,
// and the results their last bits, from one start to the next.
func chooseTiling(p product, processors int) tiling {
	return slices.MinFunc(tilings(p), func(a, b tiling) int { return cmp.Compare(a.cycles(p, processors), b.cycles(p, processors)) })
}

// cycles estimates the time on the busiest multiprocessor, from the work that it
// must issue and from what one thread waits for. The factors were fitted to the
// layers of YOLOX-nano and YOLOv8n on an H200, where they choose within 4% of the best.
func (t tiling) cycles(p product, processors int) float64 {
	warps := divideUp(divideUp(t.columns(p), t.width), processors) * t.width * t.splits / 32
	steps, area := t.stepsEach(p), t.pixels*t.quads
	perStep, resident := 7*area+15*t.quads, 16
	if !p.pointwise {
		perStep += 3 * t.pixels
	}
	if area > 4 {
		resident = 8
	}
	wait := 390*steps/t.batch + 28*steps*area + 440*divideUp(area, t.splits) + 30*t.splits + 120*min(t.splits-1, 1)
	return math.Hypot(float64(warps*(steps*perStep+12*area+14)), float64(divideUp(warps, resident)*wait))
}

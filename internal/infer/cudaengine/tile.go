package cudaengine

import (
	"cmp"
	"slices"
)

// tile is a thread's share of a convolution, and how many steps it loads at a time.
type tile struct{ pixels, quads, batch int }

// tiles are those that conv.cuh has kernels for.
var tiles = []tile{{1, 1, 4}, {2, 1, 4}, {4, 1, 2}, {4, 2, 2}, {8, 2, 1}}

// These are as in conv.cuh.
const mostThreads, mostSharedQuads = 256, 8

// tiling is a way to launch a convolution. A block has a row of width threads for
// each split of the steps.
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
		for splits := 1; splits == 1 || splits <= 16 && (splits-1)*tile.batch < p.steps && tile.pixels*tile.quads <= mostSharedQuads; splits *= 2 {
			for threads := max(64, 16*splits); threads <= mostThreads; threads *= 2 {
				all = append(all, tiling{tile, splits, threads / splits})
			}
		}
	}
	return all
}

// chooseTiling estimates and does not measure, so that the sums keep their order,
// and the results their last bits, from one start to the next.
func chooseTiling(p product, processors int) tiling {
	return slices.MinFunc(tilings(p), func(a, b tiling) int { return cmp.Compare(a.cycles(p, processors), b.cycles(p, processors)) })
}

// cycles estimates the time on the busiest multiprocessor.
func (t tiling) cycles(p product, processors int) float64 {
	warps := float64(divideUp(divideUp(t.columns(p), t.width), processors) * t.width * t.splits / 32)
	steps, area := float64(t.stepsEach(p)), float64(t.pixels*t.quads)
	perStep := 4*area + 2*float64(t.pixels+4*t.quads)
	return warps*(steps*perStep+20*area+20) + steps/float64(t.batch)*300 + 50*area/float64(t.splits)
}

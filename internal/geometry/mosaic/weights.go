package mosaic

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/sys/memory"
)

// WeightBits is the number of fractional bits of a weight.
const WeightBits = 7

// FullWeight is the sum of the cameras' weights at a pixel that any of them sees.
const FullWeight = 1 << WeightBits

// Weights holds how much one camera contributes to each pixel of the image, row after row.
type Weights []uint8

// Weights returns the weights of each camera.
//
// A pixel comes from the camera that sees it furthest from the edge of its view. A camera whose margin is
// less than [Spec.Blend] smaller is blended in. A weight falls to 0 at the edge of its camera's view, so that
// edge never shows.
func (p *Plan) Weights() ([]Weights, error) {
	all := make([]Weights, len(p.cameras))
	for i := range all {
		var err error
		all[i], err = memory.Make[uint8](p.Width * p.Height)
		if err != nil {
			return nil, err
		}
	}

	var workers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for first := range count {
		workers.Go(func() {
			for y := first; y < p.Height; y += count {
				p.weighRow(all, y)
			}
		})
	}
	workers.Wait()
	return all, nil
}

func (p *Plan) weighRow(all []Weights, y int) {
	hasVehicle := p.spec.Vehicle != Area{}
	shares := make([]float64, len(p.cameras))

	for x := range p.Width {
		target := p.canvas.target(x, y)
		for i, c := range p.cameras {
			if hasVehicle {
				shares[i] = c.marginOnVehicle(target, p.spec.Vehicle)
			} else {
				shares[i] = c.margin(target)
			}
		}

		threshold := max(slices.Max(shares)-p.spec.Blend*degree, 0)
		total := 0.0
		for i, margin := range shares {
			shares[i] = max(margin-threshold, 0)
			total += shares[i]
		}
		if total == 0 {
			continue
		}

		// Rounding the running sum, and not each share, makes the weights add up exactly.
		sum := 0.0
		assigned := uint8(0)
		for i, share := range shares {
			sum += share
			weight := uint8(math.Round(sum/total*FullWeight)) - assigned
			all[i][y*p.Width+x] = weight
			assigned += weight
		}
	}
}

// Pixel returns the position in a camera's frame of a pixel of the image. It means something only where the
// camera has a weight.
func (p *Plan) Pixel(camera, x, y int) (u, v float32) {
	exactU, exactV := p.cameras[camera].pixel(p.canvas.target(x, y))
	return float32(exactU), float32(exactV)
}

// Map returns the position in a camera's frame of each pixel at which it has a weight.
func (p *Plan) Map(camera int, weights Weights) lens.Map {
	return &weightedMap{plan: p, camera: camera, weights: weights}
}

type weightedMap struct {
	plan    *Plan
	camera  int
	weights Weights
}

func (m *weightedMap) Row(y int, xs, ys []float32) {
	nan := float32(math.NaN())
	for x, weight := range m.weights[y*len(xs):][:len(xs)] {
		if weight == 0 {
			xs[x] = nan
			ys[x] = nan
			continue
		}
		xs[x], ys[x] = m.plan.Pixel(m.camera, x, y)
	}
}

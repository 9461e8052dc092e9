package stitch

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/zerocam/zerocam/internal/geometry/mosaic"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/sampler"
)

// overlap holds samples of the seam between two cameras. It mirrors Overlap in balance.cuh.
type overlap struct {
	cameras [2]int32
	// points holds the position of each sample in both frames.
	points [samplesPerOverlap][2]sampler.Point
}

// overlapList holds the overlaps of a rig, and the number of pixels in each.
type overlapList struct {
	overlaps []overlap
	sizes    []float64
}

// findOverlaps samples the pixels at which two cameras both have a weight. So the gains make the cameras
// agree where a step would show, and measuring them needs no more of the frames than blending does.
func findOverlaps(cameras []program.CameraImage, plan *mosaic.Plan, weights []mosaic.Weights) overlapList {
	var list overlapList
	for second := range cameras {
		for first := range second {
			pixels := sharedPixels(weights[first], weights[second])
			if len(pixels) < minSamples {
				continue
			}

			var o overlap
			for side, camera := range [2]int{first, second} {
				o.cameras[side] = int32(camera)
				frame := cameras[camera].Image.Layout
				for i := range o.points {
					pixel := pixels[spread(i, len(pixels))]
					u, v := plan.Pixel(camera, pixel%plan.Width, pixel/plan.Width)
					o.points[i][side] = sampler.Point{
						X: sampler.Coordinate(float64(u), frame.Width, false),
						Y: sampler.Coordinate(float64(v), frame.Height, false),
					}
				}
			}
			list.overlaps = append(list.overlaps, o)
			list.sizes = append(list.sizes, float64(len(pixels)))
		}
	}
	return list
}

func sharedPixels(first, second mosaic.Weights) []int {
	var pixels []int
	for pixel, weight := range first {
		if weight > 0 && second[pixel] > 0 {
			pixels = append(pixels, pixel)
		}
	}
	return pixels
}

// spread returns which of count pixels is a sample. Each sample has an equal part of the pixels, and its
// place in that part varies. With even steps, all samples of an upright seam could lie in one column.
func spread(sample, count int) int {
	_, offset := math.Modf(float64(sample) * math.Phi)
	return int((float64(sample) + offset) * float64(count) / samplesPerOverlap)
}

// influences returns the matrix that takes the overlaps' ratios to the cameras' gains, both as logarithms. It
// has a row for each camera.
//
// Each overlap asks that gain[second] - gain[first] = ratio. Around a ring of cameras these cannot all hold,
// so the matrix gives the least-squares solution, in which larger overlaps count more. Of the solutions it
// gives the one whose logarithms add up to 0, so the image as a whole keeps its brightness.
func (l overlapList) influences(cameras int) []int32 {
	count := len(l.overlaps)
	equations := mat.NewDense(count, cameras, nil)
	rightSides := mat.NewDense(count, count, nil)
	for i, o := range l.overlaps {
		weight := math.Sqrt(l.sizes[i])
		equations.Set(i, int(o.cameras[0]), -weight)
		equations.Set(i, int(o.cameras[1]), weight)
		rightSides.Set(i, i, weight)
	}

	const minSingularValue = 1e-9
	var svd mat.SVD
	if !svd.Factorize(equations, mat.SVDThin) {
		panic("stitch: no singular values for a small, finite matrix")
	}
	var solution mat.Dense
	svd.SolveTo(&solution, rightSides, svd.Rank(minSingularValue))

	var fixed []int32
	for camera := range cameras {
		for _, value := range solution.RawRowView(camera) {
			fixed = append(fixed, int32(math.Round(value*(1<<influenceBits))))
		}
	}
	return fixed
}

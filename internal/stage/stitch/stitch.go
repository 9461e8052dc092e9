// Package stitch blends the frames of several cameras into one image, in one pass from their own pixel
// formats. Package mosaic has the geometry. The kernels and their CPU versions use only integers, and give
// the same image.
//
// Start with [Build]. Each frame goes through two steps, each with a .cuh file and a _cpu.go file:
//
//   - balance compares the cameras where they overlap, and gives each a gain. overlaps.go prepares it.
//   - blend writes the image.
package stitch

import (
	_ "embed"
	"image"
	"slices"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/geometry/mosaic"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/sampler"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

//go:generate ../../../scripts/ptx.sh stitch.cu
//go:embed stitch.ptx
var ptx string

// stitch.cuh has the same values.
const (
	// MaxCameras keeps the kernels' argument well within the 4 kB that CUDA allows.
	MaxCameras = 8
	// cellWidth is the number of neighbouring pixels of a row that share a list of cameras.
	cellWidth = sampler.StartMultiple
	// gainBits is the number of fractional bits of a gain.
	gainBits = 12
	channels = 3
	// A value above highlight may be clipped.
	highlight = 239
	// pixelsPerThread is how many neighbouring pixels of a row one GPU thread writes.
	pixelsPerThread = 4
)

// blendBlock makes a warp cover 32x4 pixels. A long row would touch many more cache lines of a camera that
// looks sideways.
var blendBlock = [2]int{8, 16}

// params is the kernels' argument. It mirrors Stitch in stitch.cuh.
type params struct {
	sources [MaxCameras]source
	// cells has a byte for each cell, with a bit for each camera that has a weight in it.
	cells *program.Buffer
	// gains holds a gain for each camera and channel.
	gains *program.Buffer
	rgb   *program.Buffer

	cameras       int32
	width, height int32
	cellsPerRow   int32
}

// source is one camera's part of the image.
type source struct {
	frame sampler.Frame
	grid  sampler.Grid
	// weights has a byte for each pixel. Its rows are padded to whole cells.
	weights *program.Buffer
}

// Build records the stage for the rig's cameras, which are those of the plan. weights are the plan's.
func Build(b *program.Builder, plan *mosaic.Plan, weights []mosaic.Weights, balances bool) {
	p := &params{
		cameras:     int32(len(weights)),
		width:       int32(plan.Width),
		height:      int32(plan.Height),
		cellsPerRow: int32(intmath.DivideUp(plan.Width, cellWidth)),
	}

	size := image.Pt(plan.Width, plan.Height)
	for i, camera := range b.Cameras() {
		origin := &program.Origin{Image: camera.Image, Map: plan.Map(i, weights[i])}
		s := &p.sources[i]
		s.frame = sampler.NewFrame(b, camera.Image)
		s.grid, _ = sampler.NewGrid(b, origin, size, image.Rectangle{Max: size}, size)
		s.weights = p.newWeights(b, weights[i])
	}
	p.cells = p.newCells(b, weights)
	p.gains = typed.Copy(b, slices.Repeat([]int32{1 << gainBits}, channels*len(weights)))
	p.rgb = b.Output(plan.Width, plan.Height).Buffers[0]

	if balances {
		p.recordBalance(b, findOverlaps(b.Cameras(), plan, weights))
	}
	if !b.OnGPU() {
		p.recordBlendOnCPU(b)
		return
	}
	threads := [2]int{intmath.DivideUp(plan.Width, pixelsPerThread), plan.Height}
	b.Launch(ptx, p.entry("stitch_blend"), threads, blendBlock, *p)
}

// entry returns the variant of a kernel that reads the cameras' frames fastest. See the end of stitch.cu.
func (p *params) entry(kernel string) string {
	entry := p.sources[0].frame.Entry(kernel)
	for _, s := range p.sources[:p.cameras] {
		if s.frame.Raw() {
			return kernel + "_mixed"
		}
		if s.frame.Entry(kernel) != entry {
			entry = kernel + "_any"
		}
	}
	return entry
}

func (p *params) weightStride() int {
	return int(p.cellsPerRow) * cellWidth
}

func (p *params) newWeights(b *program.Builder, weights mosaic.Weights) *program.Buffer {
	width := int(p.width)
	return b.Constant(p.weightStride()*int(p.height), func(padded []byte) {
		for y := range int(p.height) {
			copy(padded[y*p.weightStride():], weights[y*width:][:width])
		}
	})
}

func (p *params) newCells(b *program.Builder, all []mosaic.Weights) *program.Buffer {
	width := int(p.width)
	cellsPerRow := int(p.cellsPerRow)
	return b.Constant(cellsPerRow*int(p.height), func(cells []byte) {
		for camera, weights := range all {
			for pixel, weight := range weights {
				if weight > 0 {
					cells[pixel/width*cellsPerRow+pixel%width/cellWidth] |= 1 << camera
				}
			}
		}
	})
}

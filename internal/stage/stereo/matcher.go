package stereo

import (
	_ "embed"
	"fmt"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

//go:generate ../../../scripts/ptx.sh stereo.cu
//go:embed stereo.ptx
var ptx string

//go:generate ../../../scripts/ptx.sh --ampere ampere.cu
//go:embed ampere.ptx
var amperePTX string

// These mirror the constants in stereo.cuh.
const (
	// A path pays smallPenalty where its disparity changes by one, and largePenalty for any greater change.
	// A path's cost is at most the 32 bits of a census plus largePenalty, and the kernels need that to be
	// below 128.
	smallPenalty = 16
	largePenalty = 90
	// The best disparity must cost this much less than any other that is not next to it.
	uniquenessPercent = 5
	// Disparities are counted in these parts of a pixel.
	subpixels = 16
	// unknown stands for a disparity that was not found.
	unknown = 0xFFFF
	// noClaim is more than any claim.
	noClaim = 0x7FFFFFFF

	pathCount = 4
	// A group is two neighbouring pixels of a row. They share their vertical paths, which take the mean of their
	// costs. That is less work, and has less noise.
	groupPixels = 2
	// The census has this many unused rows above and below it, which the kernels read ahead into.
	spareRows = 8

	// The test for speckles probes a grid of pixels that are speckleStep apart, up to speckleReach on each side.
	speckleStep  = 4
	speckleReach = 3 * speckleStep
)

// matcher is the argument of all kernels. It mirrors Matcher in stereo.cuh.
type matcher struct {
	// pictures holds the left and the right one. coverage says which of their pixels the cameras see.
	pictures [2]*program.Buffer
	coverage *program.Buffer
	// A row of census begins with a margin as wide as the range of disparities. The right picture's margin
	// repeats its first pixel.
	census [2]*program.Buffer
	// paths holds each path's cost of each pixel and disparity, as costs.cuh describes. The CPU version
	// uses only the first, for the sums of all paths as uint16.
	paths [pathCount]*program.Buffer
	// winners holds each left pixel's best disparity in subpixels.
	winners *program.Buffer
	// claims holds, for each right pixel, the cost and the disparity of the cheapest winner that matches it.
	claims *program.Buffer
	// medians holds the filtered winners. It has a margin of speckleReach on all sides, which stays unknown.
	medians *program.Buffer

	// These are maps of float32. samples is the part of disparity that the host can read.
	disparity *program.Buffer
	depth     *program.Buffer
	samples   *program.Buffer

	width, height int32
	// paddedWidth is a multiple of groupPixels. The buffers from census to claims have this width.
	paddedWidth int32
	disparities int32
	depthScale  float32
	_           int32
}

// newMatcher allocates the memory for two packed RGB images of the same size.
func newMatcher(b *program.Builder, left, right program.Image, options Options) *matcher {
	width := left.Layout.Width
	height := left.Layout.Height
	paddedWidth := intmath.DivideUp(width, groupPixels) * groupPixels
	pixels := paddedWidth * height

	m := &matcher{
		pictures:    [2]*program.Buffer{left.Buffers[0], right.Buffers[0]},
		coverage:    newCoverage(b, [2]program.Image{left, right}),
		winners:     typed.Alloc[uint16](b, pixels),
		claims:      typed.Alloc[int32](b, pixels),
		medians:     newMedians(b, width, height),
		disparity:   typed.Alloc[float32](b, width*height),
		depth:       typed.Alloc[float32](b, width*height),
		samples:     typed.Shared[float32](b, sampleCount(width)*sampleCount(height)),
		width:       int32(width),
		height:      int32(height),
		paddedWidth: int32(paddedWidth),
		disparities: int32(options.Disparities),
		depthScale:  float32(options.DepthScale),
	}
	const censusBytes = 4
	rowBytes := censusBytes * (options.Disparities + paddedWidth)
	for i := range m.census {
		m.census[i] = b.Alloc(rowBytes * (height + 2*spareRows)).From(rowBytes * spareRows)
	}

	if !b.OnGPU() {
		m.paths[0] = typed.Alloc[uint16](b, pixels*options.Disparities)
		return m
	}
	// The winners are chosen for a whole warp of pixels at a time. A thread stores at least one word for each group.
	stored := intmath.DivideUp(pixels, warpSize) * warpSize
	vertical := stored / groupPixels * max(options.Disparities, 4*warpSize)
	horizontal := stored * options.Disparities
	for i, size := range [pathCount]int{vertical, vertical, horizontal, horizontal} {
		m.paths[i] = b.Alloc(size)
	}
	return m
}

func newMedians(b *program.Builder, width, height int) *program.Buffer {
	return typed.Constant(b, (width+2*speckleReach)*(height+2*speckleReach), func(medians []uint16) {
		for i := range medians {
			medians[i] = unknown
		}
	})
}

// medianIndex returns where a pixel's median is. The pixel can be in the margin.
func (m *matcher) medianIndex(x, y int) int {
	return (y+speckleReach)*(int(m.width)+2*speckleReach) + x + speckleReach
}

// censusRow returns a row of census values with its margin. side is 0 for the left picture.
func (m *matcher) censusRow(side, y int) []uint32 {
	stride := int(m.disparities + m.paddedWidth)
	return typed.View[uint32](m.census[side])[y*stride:][:stride]
}

// recordCPU records the CPU versions of the kernels.
func (m *matcher) recordCPU(b *program.Builder) {
	height := int(m.height)
	b.RunRows(height, m.writeCensus)
	b.RunRows(int(m.paddedWidth)/groupPixels, m.followColumns)
	b.RunRows(height, m.followRows)
	b.RunRows(height, m.chooseWinners)
	b.RunRows(height, m.dropOccluded)
	b.RunRows(height, m.writeMedians)
	b.RunRows(height, m.writeMaps)
}

const warpSize = 32

// These mirror the shapes that the kernels expect.
var (
	censusBlock = [3]int{32, 16, 1}
	searchBlock = [2]int{warpSize, 1}
	filterBlock = [2]int{32, 8}
)

// recordGPU records the kernels.
func (m *matcher) recordGPU(b *program.Builder, code searchCode) {
	width := int(m.width)
	height := int(m.height)
	columns := int(m.paddedWidth) / groupPixels

	m.launchCensus(b)

	walks := 2 * (columns + height)
	b.Launch(code.ptx, code.entry("paths", m.disparities), [2]int{walks * warpSize, 1}, searchBlock, *m)

	pixels := int(m.paddedWidth) * height
	b.Launch(code.ptx, code.entry("winners", m.disparities), [2]int{pixels, 1}, searchBlock, *m)

	b.Launch(ptx, "stereo_medians", [2]int{width, height}, filterBlock, *m)
	b.Launch(ptx, "stereo_maps", [2]int{width, height}, filterBlock, *m)
}

// launchCensus records one launch for both pictures.
func (m *matcher) launchCensus(b *program.Builder) {
	const entry = "stereo_census"
	kernel, err := b.GPU().Kernel(ptx, entry)
	b.Fail(err)

	across := intmath.DivideUp(int(m.paddedWidth), censusBlock[0])
	down := intmath.DivideUp(int(m.height), censusBlock[1])
	grid := program.Grid{Blocks: [3]int{across, down, len(m.pictures)}, Threads: censusBlock}
	b.LaunchGrid(entry, kernel, grid, *m)
}

// searchCode is one build of the kernels in search.cuh.
type searchCode struct {
	ptx string
	gpu string
}

var (
	anyGPU = searchCode{ptx: ptx, gpu: "any"}
	ampere = searchCode{ptx: amperePTX, gpu: "ampere"}
)

// fastestCode returns the build that suits the program's GPU.
func fastestCode(b *program.Builder) searchCode {
	device, err := b.GPU().Device()
	b.Fail(err)
	if device.Capability >= 80 {
		return ampere
	}
	return anyGPU
}

func (c searchCode) entry(step string, disparities int32) string {
	return fmt.Sprintf("stereo_%s_%s_%d", step, c.gpu, disparities)
}

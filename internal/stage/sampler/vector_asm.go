package sampler

import "golang.org/x/sys/cpu"

//go:generate go -C avx2 run . -out ../vector_amd64.s

// hasVectors reports whether the processor can run the functions below. They are defined in
// vector_amd64.s and vector_arm64.s, and depend on the order of the fields of the structs that they
// take. Unless noted, a count is a multiple of groupSize, from groupSize to RunLength.
var hasVectors = cpu.X86.HasAVX2 || cpu.ARM64.HasASIMD

// unpack is [segment.unpack] for both axes of a run. Its count need not be a multiple of groupSize.
//
//go:noescape
func unpack(at *[2][RunLength]int32, table *segment, count int)

// locate finds the first pixel to blend for each coordinate, and clamps it between 0 and last. A
// pixel's weight falls from 256 to 0 over a distance of one pixel, so points outside are black.
//
//go:noescape
func locate(pixels *[RunLength]int32, weights *[RunLength][2]uint16, at *int32, last int32, count int)

// address turns pixels into the offsets of their windows in a plane.
//
//go:noescape
func address(dst *windows, pixels *[2][RunLength]int32, from *geometry, count int)

// fetch fills the squares from one plane, and zeroes the channels that the plane lacks. It also
// prefetches the row below for the next row of points, as the processor cannot predict a curved path.
//
//go:noescape
func fetch(dst *squares, data *byte, w *windows, p *shuffles, stride, count int)

// fetchMore fills in another plane's channels, which fetch has zeroed.
//
//go:noescape
func fetchMore(dst *squares, data *byte, w *windows, p *shuffles, stride, count int)

// mixRGB blends the squares, and writes all three results of the conversion for each point.
//
//go:noescape
func mixRGB(dst *byte, s *squares, weights *[2][RunLength][2]uint16, m *conversion, count int)

// mixLuma is mixRGB for the first result alone.
//
//go:noescape
func mixLuma(dst *byte, s *squares, weights *[2][RunLength][2]uint16, m *conversion, count int)

// locatePatches fills in the corners and the positions within the patches. It returns a bit for each
// group that has a point outside its patch.
//
//go:noescape
func locatePatches(dst *patchScratch, at *[2][RunLength]int32, b *patchLimits, count int) (missed uint32)

// addressPatches turns the corners of patches into the offsets of their rows in a plane.
//
//go:noescape
func addressPatches(dst, corners *[patchesPerRun][4]int32, from *geometry, count int)

// blendPatches1 is for a frame with one plane. Like fetch, it prefetches the row below.
//
//go:noescape
func blendPatches1(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)

// blendPaddedPatches is blendPatches1 for pixels of 32 bits.
//
//go:noescape
func blendPaddedPatches(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)

// blendPatches2 is for luma in one plane and chroma in another.
//
//go:noescape
func blendPatches2(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)

// blendPatches3 is for a plane for each channel. The last two must have the same geometry.
//
//go:noescape
func blendPatches3(dst *byte, data *[3]*byte, r *patchScratch, c *patchColumns, m *conversion, stride, count int)

package sampler

import "math/bits"

// Unless an image is shrunk or rotated, four neighbouring points lie in one patch of patchRows rows
// and patchBytes bytes. The patch passes load each patch once, which takes less than half the
// instructions of the general passes in vector.go. They are:
//
//   - locatePatches finds each patch's top left corner, which is always within the frame, and the
//     positions of the points in the patch.
//   - addressPatches turns the corners into offsets in a plane.
//   - blendPatches picks the pixels out of the patches, blends them and converts the result.
//
// Groups whose points are too far apart, or next to an edge, are left to the general passes.
const (
	patchRows      = 3
	patchBytes     = 16
	pointsPerPatch = 4
	patchesPerRun  = RunLength / pointsPerPatch
)

// Four points usually need five pixels, and five pixels of 32 bits do not fit a row of a patch. So such
// a row is loaded from paddedPatchBytes bytes, and the unused byte of each pixel is dropped.
const (
	paddedPixelBytes = 4
	paddedPatchBytes = 5 * paddedPixelBytes
)

// patchScratch holds the results that one pass leaves for the next.
type patchScratch struct {
	// corners holds the x coordinate of each patch, and then the y coordinate of each of its rows.
	corners [patchesPerRun][4]int32
	// within holds the x and the y coordinates of each patch's points, measured from its corner.
	within [patchesPerRun][2][pointsPerPatch]int16 //nolint:unused // Only the assembly uses it.
	// offsets holds the byte offset of each row of a patch, at the indices 1 to 3. There is one
	// list for the first plane, and one for the other planes.
	offsets [2][patchesPerRun][4]int32
}

// patchLimits limits the coordinates in a patchScratch.
type patchLimits struct {
	cornerMask [4]int32 // rounds a corner down to a pixel at which a patch can start
	maxCorner  [4]int32
	maxWithin  [2][pointsPerPatch]uint16
}

// patchColumns holds, for each channel and pixel, the offset of its value in a row of a patch.
type patchColumns [3][patchBytes]byte

// patchPlan holds the tables with which the patch passes read one frame layout.
type patchPlan struct {
	limits  patchLimits
	columns patchColumns
	// padded is set for pixels of 32 bits.
	padded bool
}

// newPatchPlan returns nil for a frame that is smaller than a patch, or whose two chroma planes
// cannot share one list of offsets.
func newPatchPlan(f *Frame, planes []plane) *patchPlan {
	if len(planes) == 3 && planes[1].geometry != planes[2].geometry {
		return nil
	}

	first := planes[0].geometry
	plan := &patchPlan{padded: first.step == paddedPixelBytes && first.xShift == 0}
	loadedBytes := int32(patchBytes)
	if plan.padded {
		loadedBytes = paddedPatchBytes
	}

	lastPixel := int32(patchBytes - 1) // the last pixel of a patch whose channels all lie in it
	maxX := f.width
	xShift := int32(0)
	for _, p := range planes {
		g := p.geometry
		lastPatchStart := g.lastStart + windowBytes - loadedBytes
		if lastPatchStart < 0 {
			return nil
		}
		maxX = min(maxX, (lastPatchStart/g.step)<<g.xShift)
		xShift = max(xShift, g.xShift)

		for _, i := range p.channels {
			for x := lastPixel; x >= 0; x-- {
				offset := f.channels[i].offsetOf(x) - int32(p.offset)
				if plan.padded {
					offset -= x // the bytes that have been dropped
				}
				plan.columns[i][x] = byte(offset)
				if offset >= patchBytes {
					lastPixel = x - 1
				}
			}
		}
	}

	// A patch must start with a pixel that has chroma of its own.
	maxX = min(maxX, f.width-1-lastPixel) >> xShift << xShift
	maxY := f.height - patchRows
	if maxX < 0 || maxY < 0 {
		return nil
	}

	plan.limits.cornerMask = [4]int32{-onePixel << xShift, -onePixel, -onePixel, -onePixel}
	plan.limits.maxCorner = [4]int32{maxX * onePixel, maxY * onePixel, maxY * onePixel, maxY * onePixel}
	for i := range pointsPerPatch {
		plan.limits.maxWithin[0][i] = uint16(lastPixel * onePixel)
		plan.limits.maxWithin[1][i] = (patchRows - 1) * onePixel
	}
	return plan
}

// rgbFromPatches writes the colours of whole groups of points. It returns a bit for each group that
// did not fit its patches, and whose colours are therefore wrong.
func (v *vectorPlan) rgbFromPatches(scratch *Scratch, dst []byte) (missed uint32) {
	count := len(dst) / 3
	missed = locatePatches(&scratch.patchScratch, &scratch.points, &v.patches.limits, count)
	if bits.OnesCount32(missed) == count/groupSize {
		return missed
	}

	var data [3]*byte
	for i := range v.planes {
		p := &v.planes[i]
		data[i] = p.firstByte()
		if i < len(scratch.offsets) {
			addressPatches(&scratch.offsets[i], &scratch.corners, &p.geometry, count)
		}
	}

	stride := int(v.planes[0].geometry.stride)
	switch {
	case v.patches.padded:
		blendPaddedPatches(&dst[0], &data, &scratch.patchScratch, &v.patches.columns, &v.conversion, stride, count)
	case len(v.planes) == 1:
		blendPatches1(&dst[0], &data, &scratch.patchScratch, &v.patches.columns, &v.conversion, stride, count)
	case len(v.planes) == 2:
		blendPatches2(&dst[0], &data, &scratch.patchScratch, &v.patches.columns, &v.conversion, stride, count)
	default:
		blendPatches3(&dst[0], &data, &scratch.patchScratch, &v.patches.columns, &v.conversion, stride, count)
	}
	return missed
}

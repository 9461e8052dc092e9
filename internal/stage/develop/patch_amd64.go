package develop

// Unless an image is shrunk or rotated, the windows of four neighbouring positions lie in one patch of
// patchRows by patchColumns pixels. The patch passes load each patch once, and keep its levels in
// registers. They serve the usual Bayer frames, which have their samples in the low bits.
//
// A window is a patch's upper four rows, or its lower four in the opposite order. Either way its
// second row has the same colours.
const (
	patchRows    = 5
	patchColumns = 8
)

type patchScratch [groupsPerRun]patchGroup

// patchGroup describes the four patches of a group. The generator of the assembly explains their order.
//
//nolint:unused // Only the assembly uses the fields.
type patchGroup struct {
	// origins holds the position of each patch's pixel [1][1], and offsets the byte offset of its corner.
	origins [8]int32
	offsets [8]int32
	// within holds the x and the y of each position, measured from its origin.
	within [2][groupSize]int16
}

// patchGeometry has each value for x twice, and then that for y twice.
type patchGeometry struct {
	lastCorner [4]int32
	steps      [4]int32 // the bytes from one pixel to the next
}

// levelsFromPatches fills in the levels of the groups that fit their patches, and returns the others.
func (v *VectorReader) levelsFromPatches(r *run, groups int) (missed groupSet) {
	// As with windows, a load can reach into the next row, so no patch may include the last one.
	lastX := v.raw.width - patchColumns
	lastY := v.raw.height - 1 - patchRows
	if v.raw.isBayer == 0 || !r.hasLowSamples || lastY < 0 {
		return firstGroups(groups)
	}

	sampleBytes := v.geometry.groupBytes
	stride := v.raw.stride
	g := patchGeometry{
		lastCorner: [4]int32{lastX, lastX, lastY, lastY},
		steps:      [4]int32{sampleBytes, sampleBytes, stride, stride},
	}
	missed = groupSet(locatePatches(&r.patches, r.at, &g, groups*groupSize))

	for fitting := firstGroups(groups) &^ missed; fitting != 0; {
		first, count := fitting.takeRange()
		levels := &r.light[0][first]
		patches := &r.patches[first/groupSize]
		if sampleBytes == 1 {
			mixBytePatches(levels, r.data, patches, &v.mosaic, &r.rule, int(stride), count)
		} else {
			mixWordPatches(levels, r.data, patches, &v.mosaic, &r.rule, int(stride), count)
		}
	}
	return missed
}

// locatePatches finds the patches, and keeps them within the frame. It returns a bit for each group that
// has a window outside its patch.
//
//go:noescape
func locatePatches(dst *patchScratch, at *Positions, from *patchGeometry, count int) (missed uint32)

// mixBytePatches does the work of fetchLowSamples and mixBayer, for samples of 8 bits.
//
//go:noescape
func mixBytePatches(dst *uint16, data *byte, p *patchGroup, m *mosaic, rule *levelRule, stride, count int)

// mixWordPatches is mixBytePatches for samples in words.
//
//go:noescape
func mixWordPatches(dst *uint16, data *byte, p *patchGroup, m *mosaic, rule *levelRule, stride, count int)

package develop

// The patch passes of patch_amd64.go have no version for NEON.

type patchScratch struct{}

// levelsFromPatches leaves all groups to the general passes.
func (v *VectorReader) levelsFromPatches(_ *run, groups int) (missed groupSet) {
	return firstGroups(groups)
}

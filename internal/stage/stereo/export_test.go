package stereo

import "github.com/zerocam/zerocam/internal/program"

// SearchCode is one build of the kernels.
type SearchCode = searchCode

// These are the two builds.
var (
	AnyGPU = &anyGPU
	Ampere = &ampere
)

// BuildWith is [Build] for the CUDA backend, with a build of the kernels that may not be the GPU's fastest.
func BuildWith(b *program.Builder, left, right program.Image, options Options, code *SearchCode) Maps {
	m := newMatcher(b, left, right, options)
	m.recordGPU(b, *code)
	return m.maps()
}

// Medians returns the disparities before speckles are removed, and the size of that map with its margin.
func (m Maps) Medians() (medians *program.Buffer, width, height int) {
	return m.matcher.medians, int(m.matcher.width) + 2*speckleReach, int(m.matcher.height) + 2*speckleReach
}

// Samples returns the part of the disparities that the host can read.
func (m Maps) Samples() *program.Buffer {
	return m.matcher.samples
}

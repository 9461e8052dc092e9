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

// Samples returns the part of the disparities that the host can read.
func (m Maps) Samples() *program.Buffer {
	return m.matcher.samples
}

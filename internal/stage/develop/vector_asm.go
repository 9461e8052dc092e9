package develop

//go:generate go -C ../sampler/avx2 run . -develop -out ../../develop/vector_amd64.s

// These functions are defined in vector_amd64.s and vector_arm64.s, and depend on the order of the
// fields of the structs that they take. A count is a multiple of groupSize, from groupSize to RunLength.
//
// A function may begin in the middle of a run. So at points to an x among the [Positions], and a dst of
// levels to the red of that position in [Scratch].

// locate finds the window of each position, and moves it within the limits of the geometry.
//
//go:noescape
func locate(dst *locations, at *int32, from *geometry, count int)

// fetchSamples fills the windows from a frame that is not packed. It also prefetches the row below
// for the next row of positions, as the processor cannot predict a curved path.
//
//go:noescape
func fetchSamples(dst *windows, data *byte, l *locations, s *shuffles, stride, count int, rule *levelRule)

// fetchLowSamples is a faster fetchSamples for samples of less than 16 bits, in the low bits of a word.
//
//go:noescape
func fetchLowSamples(dst *windows, data *byte, l *locations, s *shuffles, stride, count int, rule *levelRule)

// fetchPacked is fetchSamples for a packed frame.
//
//go:noescape
func fetchPacked(dst *windows, data *byte, l *locations, s *shuffles, stride, count int)

// mixBayer demosaics the windows, and writes the levels of red, green and blue.
//
//go:noescape
func mixBayer(dst *uint16, w *windows, at *int32, m *mosaic, count int)

// mixGrey blends the inner pixels of the windows, and writes their levels in the place of red.
//
//go:noescape
func mixGrey(dst *uint16, w *windows, at *int32, count int)

// toLight converts one colour's levels to balanced light, in place.
//
//go:noescape
func toLight(levels *[RunLength]uint16, rule *lightRule, count int)

// applyCurve writes the three bytes of each position. It does not check that the light is at most maxLight.
//
//go:noescape
func applyCurve(dst *byte, light *[3][RunLength]uint16, curve *[maxLight + 1]byte, count int)

// applyGreyCurve is applyCurve for light that is in the first array alone.
//
//go:noescape
func applyGreyCurve(dst *byte, light *[3][RunLength]uint16, curve *[maxLight + 1]byte, count int)

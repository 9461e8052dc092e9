package vision

// Sensor says how to read a raw sensor's frames. A zero field takes the format's
// default, or a recording's own value. One that has no effect on the format is an error.
type Sensor struct {
	// Alignment, "auto", "lsb" or "msb", places samples of 10 or 12 bits in their 16.
	Alignment string
	// BlackLevel and WhiteLevel are samples, in the format's own bits.
	BlackLevel *int
	WhiteLevel int
	// Gamma is "srgb", "linear" or a number such as "2.2".
	Gamma        string
	WhiteBalance *WhiteBalance
	// AutoExposure works only in a pipeline, which measures the frames' light.
	AutoExposure *AutoExposure
}

// WhiteBalance is either Auto, which makes the scene grey on average, or the gains
// Red and Blue, from 0.125 to 8 times that of green. A gain of 0 stands for 1.
type WhiteBalance struct {
	Auto      bool
	Red, Blue float64
}

// AutoExposure sets a sensor's exposure, and then its gain.
type AutoExposure struct {
	// Target is the wanted mean of the samples, as a share of white. The default is 0.18.
	Target float64
	// MaxExposure and MaxGain are limits, in the units of those controls.
	MaxExposure, MaxGain int
	// Delay is how many frames a change takes to show. The default is 4.
	Delay int
}

package vision

// Layout says how to read a frame's bytes as pixels.
type Layout struct {
	// Format is V4L2's name of the pixel format, such as "YUYV", "NV12" or "SRGGB10".
	Format        string
	Width, Height int
	Planes        [3]Plane
	// ColorMatrix is "bt601", "bt709", "bt2020" or "smpte240m", and ColorRange
	// "limited" or "full".
	ColorMatrix, ColorRange string
	// Raw is zero unless the format is Bayer, or grey with more than 8 bits.
	Raw Raw
}

// Plane places one plane of a frame.
type Plane struct {
	Buffer int // which of the frame's buffers holds it
	Offset int // bytes from the start of that buffer
	Stride int // bytes from one row to the next; 0 if the format lacks this plane
}

// Raw says how raw samples become a picture. It is what a [Sensor] comes to for one format.
type Raw struct {
	// Alignment is "auto", "lsb" or "msb".
	Alignment string
	// Black and White are samples. 0 leaves them to the layout's range.
	Black, White int
	// Gamma is 0 for the curve of sRGB.
	Gamma float64
	// Red and Blue are gains against green. AutoBalance finds them in the frames.
	Red, Blue   float64
	AutoBalance bool
}

package kernels

import (
	"cmp"
	"image"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/stage/stereo"
)

// StereoOptions configures [Stereo]. A zero field takes its default. Only Calibration is required.
type StereoOptions struct {
	// Calibration holds the path of a file that describes both cameras, or the left and the right camera's files.
	// One more file may say where the cameras are. docs/reference/stereo.md lists the formats.
	Calibration []string
	// Cameras selects the left and the right camera of those files, by name or index.
	Cameras [2]string
	// Model and CalibrationSize are as in [RemapOptions].
	Model           string
	CalibrationSize image.Point
	// Rectified says that the cameras' rows line up, although the files do not say where the cameras are.
	Rectified bool
	// Baseline is the distance between the cameras, in metres. The default is the calibration's.
	Baseline float64

	// SideBySide takes the left and the right half of one camera's image, in place of two cameras of a rig.
	SideBySide bool
	// Width and Height are the size of the rectified images, as in [RemapOptions].
	Width, Height int
	// FOV is their horizontal field of view in degrees. The default keeps the calibration's focal length.
	FOV float64
	// Disparities is how many pixels are searched for a match: 64, 128 or 256. The default is 128.
	Disparities int

	MapOptions
}

const defaultDisparities = 128

func (o *StereoOptions) disparities() int {
	return cmp.Or(o.Disparities, defaultDisparities)
}

func (o *StereoOptions) check() error {
	if !slices.Contains(stereo.Disparities, o.disparities()) {
		return optionErrorf("disparities", "disparities is %d; it must be 64, 128 or 256", o.Disparities)
	}
	return firstError(
		checkRange("width", o.Width, pixfmt.MaxSide),
		checkRange("height", o.Height, pixfmt.MaxSide),
	)
}

// loadGeometry reads and checks the calibration.
func (o *StereoOptions) loadGeometry() (*lens.Stereo, error) {
	pair, err := calib.LoadPair(calib.PairOptions{
		Paths:     o.Calibration,
		Cameras:   o.Cameras,
		Model:     o.Model,
		Rectified: o.Rectified,
	})
	if err != nil {
		return nil, err
	}
	pair, err = sizedPair(pair, o.CalibrationSize)
	if err != nil {
		return nil, err
	}

	geometry := &lens.Stereo{Pair: pair, Baseline: o.Baseline, FOV: o.FOV}
	return geometry, geometry.Check()
}

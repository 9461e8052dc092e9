package calib

import (
	"fmt"
	"math"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/usererr"
)

// usualSizes are the sizes at which most cameras are calibrated.
var usualSizes = []Size{
	{320, 240}, {640, 360}, {640, 400}, {640, 480}, {752, 480}, {800, 600}, {848, 480}, {960, 540},
	{1024, 768}, {1280, 720}, {1280, 800}, {1280, 960}, {1280, 1024}, {1440, 1080}, {1600, 900}, {1600, 1200},
	{1920, 1080}, {1920, 1200}, {2048, 1536}, {2560, 1440}, {2592, 1944}, {3840, 2160},
}

// CheckFit refuses a calibration without a size if it was probably not made on frames of this size.
// The only evidence is the principal point, which is near the centre of the calibrated image.
func (c *Calibration) CheckFit(frames Size) error {
	// In a smaller image, half a pixel is already a large share.
	const minSide = 32
	if c.Size != (Size{}) || min(frames.Width, frames.Height) < minSide {
		return nil
	}
	cx := c.Camera[optics.CX]
	cy := c.Camera[optics.CY]
	likely, found := likelierSize(frames, cx, cy)
	if !found && frames.offCentre(cx, cy) <= farOffCentre {
		return nil
	}

	problem := fmt.Sprintf("%s: gives no image size, and its principal point (%.0f, %.0f) "+
		"is not at the centre of the camera's %s", c.Name, cx, cy, frames)
	if !found {
		return fmt.Errorf("%s; state the size that was calibrated, for example with %s", problem, c.sizeKeys(frames))
	}
	return fmt.Errorf("%s, but of about %s; state the size that was calibrated, for example with %s, "+
		"or state %s if the lens is off centre", problem, likely, c.sizeKeys(likely), frames)
}

// sizeKeys says how the user gives the calibration a size.
func (c *Calibration) sizeKeys(size Size) string {
	if c.fromFile {
		return fmt.Sprintf("`calibration_size: [%d, %d]` beside `calibration` "+
			"(or image_width and image_height in the file)", size.Width, size.Height)
	}
	return fmt.Sprintf("`width: %d` and `height: %d` in the calibration", size.Width, size.Height)
}

// likelierSize returns a size whose centre is much closer to the principal point than that of frames.
func likelierSize(frames Size, cx, cy float64) (Size, bool) {
	const (
		// Most lenses are within this share of the image from its centre.
		nearCentre = 0.03
		// A lens that is off centre along the diagonal is no evidence of scaling until this share.
		nearCentreIfScaled = 0.05
		muchCloser         = 3
	)
	offset := frames.offCentre(cx, cy)

	best := usualSizes[0]
	for _, size := range usualSizes {
		if size.offCentre(cx, cy) < best.offCentre(cx, cy) {
			best = size
		}
	}
	if offset > nearCentre && best.offCentre(cx, cy) < offset/muchCloser {
		return best, true
	}

	scale := cx/float64(frames.Width) + cy/float64(frames.Height)
	scaled := Size{
		Width:  int(math.Round(scale * float64(frames.Width))),
		Height: int(math.Round(scale * float64(frames.Height))),
	}
	return scaled, offset > nearCentreIfScaled && scaled.offCentre(cx, cy) < min(offset, farOffCentre)/muchCloser
}

// WithSize returns the calibration with the size that the user says it was made at. It refuses a size
// that contradicts the file.
func (c *Calibration) WithSize(size Size) (*Calibration, error) {
	if err := pixfmt.CheckSize(size.Width, size.Height); err != nil {
		return nil, usererr.Inputf("calibration_size: %w", err)
	}
	chosen, err := c.ForSize(size)
	if err != nil {
		return nil, usererr.Input(err)
	}
	if chosen.Size != (Size{}) && chosen.Size != size {
		return nil, usererr.Inputf("%s: was calibrated at %s, but calibration_size says %s; remove that key",
			c.Name, chosen.Size, size)
	}

	sized := *chosen
	sized.Size = size
	sized.modes = nil
	sized.Pair = c.Pair
	sized.Side = c.Side
	return &sized, nil
}

// Package mosaic holds the geometry of an image that is stitched from several cameras: where each of its
// pixels lies in each camera's frame, and how much each camera contributes to it.
//
// A rig's axes are x forward, y left and z up, and the ground is the plane z = 0. Start at [Spec.Plan].
// Mistakes in a spec are marked by [usererr.Input].
package mosaic

import (
	"fmt"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Projection is the surface that the stitched image shows.
type Projection string

// The projections.
const (
	Ground   Projection = "ground"   // a bird's-eye view, with x upwards and y to the left
	Cylinder Projection = "cylinder" // a panorama in which upright things keep their proportions
	Sphere   Projection = "sphere"   // an equirectangular panorama
)

// Spec describes a stitched image, for frames of any size.
type Spec struct {
	Sources    []Source
	Projection Projection
	// Area is what the image shows. A range that is zero is chosen from what the cameras see.
	Area Area
	// Vehicle is the ground under what carries the cameras, which stays black. It may be zero.
	Vehicle Area
	// Distance is the distance from the cameras at which a panorama's parts line up. 0 stands for infinity.
	Distance float64
	// Width and Height are the image's size. A side that is 0 follows from the area.
	Width, Height int
	// Blend is about the width of a seam, in degrees of the cameras' views. It must be positive.
	Blend float64
}

// Source is one camera of the rig.
type Source struct {
	Name        string
	Calibration *calib.Calibration
	Place       Place
	// FOV is the angle in degrees of the widest cone about the lens's axis that may be used.
	FOV float64
}

// Plan is the geometry for frames of known sizes. It never changes, so goroutines may share it.
type Plan struct {
	Width, Height int
	// Area is the spec's, with its defaults filled in.
	Area     Area
	Warnings []string

	spec    *Spec
	cameras []*camera
	canvas  *canvas
}

// Plan places the cameras, whose frames have the given sizes, and chooses the image's area and size.
// It is quick. [Plan.Weights] does the work for each pixel.
func (s *Spec) Plan(sizes []calib.Size) (*Plan, error) {
	p := &Plan{spec: s}
	for i, source := range s.Sources {
		c, err := newCamera(source, sizes[i])
		if err != nil {
			return nil, usererr.Inputf("camera %s: %w", source.Name, err)
		}
		c.isAtSide = s.Vehicle.sidesAt(c.position)
		p.cameras = append(p.cameras, c)
		for _, warning := range c.warnings {
			p.Warnings = append(p.Warnings, fmt.Sprintf("camera %s: %s", source.Name, warning))
		}
	}
	if s.Projection != Ground {
		aimAtSphere(p.cameras, s.Distance)
	}

	if err := p.chooseArea(); err != nil {
		return nil, usererr.Input(err)
	}
	p.chooseSize()
	if err := pixfmt.CheckSize(p.Width, p.Height); err != nil {
		return nil, usererr.Inputf("the stitched image: %w; change its width, height or area", err)
	}
	if p.Width*p.Height > MaxPixels {
		return nil, usererr.Inputf("the stitched image of %dx%d has over %d pixels; give a smaller width or height",
			p.Width, p.Height, MaxPixels)
	}

	p.canvas = newCanvas(s.Projection, p.Area, p.Width, p.Height)
	return p, nil
}

// MaxPixels limits the image, as each camera has tables of about five bytes for each of its pixels.
const MaxPixels = 8192 * 4096

package recording

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/vision"
)

// Header describes all the frames of a file. It may name a pixel format that this build cannot read,
// which [Header.Layout] refuses.
type Header struct {
	Host   string `json:"host"`
	Camera string `json:"camera"`
	Epoch  int    `json:"epoch"`
	// Run is that of the results. The stamps of recordings with the same Run are on one clock. It is absent
	// from older files.
	Run string `json:"run,omitzero"`
	// Number is the number in the name that the sink gave the file.
	Number int64 `json:"number"`
	// Live is set if the source delivered frames in real time. The stamps then show that timing.
	Live bool    `json:"live"`
	FPS  float64 `json:"fps"`
	// FromFile is set if the source was a file. Each stamp's CaptureNanos is then the frame's Elapsed
	// in its [vision.Playback].
	FromFile bool `json:"from_file,omitzero"`
	// Segment is that of the frames' [vision.Playback].
	Segment int `json:"segment,omitzero"`

	Format string  `json:"format"`
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Matrix string  `json:"color_matrix"`
	Range  string  `json:"color_range"`
	Planes []Plane `json:"planes"`
	// Sensor is set only for a raw format.
	Sensor Sensor `json:"sensor,omitzero"`
}

// Sensor is a [vision.Raw] as it is stored.
type Sensor struct {
	Alignment   string  `json:"alignment"`
	Black       int     `json:"black_level"`
	White       int     `json:"white_level"`
	Gamma       float64 `json:"gamma"`
	Red         float64 `json:"red_gain"`
	Blue        float64 `json:"blue_gain"`
	AutoBalance bool    `json:"auto_white_balance"`
}

// Plane is a [vision.Plane] as it is stored.
type Plane struct {
	Buffer int `json:"buffer"`
	Offset int `json:"offset"`
	Stride int `json:"stride"`
}

// WithLayout returns a copy of the header that describes frames of a layout.
func (h Header) WithLayout(l pixfmt.Layout) Header {
	h.Format = l.Format.String()
	h.Width = l.Width
	h.Height = l.Height
	h.Matrix = string(l.Matrix)
	h.Range = string(l.Range)
	h.Sensor = Sensor(l.Sensor)
	h.Planes = storedPlanes(l)
	return h
}

// storedPlanes leaves out the planes that the layout's format does not use.
func storedPlanes(l pixfmt.Layout) []Plane {
	var planes []Plane
	for _, plane := range l.Planes {
		if plane.Stride != 0 {
			planes = append(planes, Plane(plane))
		}
	}
	return planes
}

// Layout returns the frames' layout. It refuses one that no camera could have given.
func (h Header) Layout() (pixfmt.Layout, error) {
	format, err := pixfmt.Parse(h.Format)
	if err != nil {
		return pixfmt.Layout{}, fmt.Errorf("its frames are in the pixel format %.20q, "+
			"which this zerocam cannot read; use a newer one", h.Format)
	}

	layout, err := h.layOutPlanes(format)
	if err != nil {
		return pixfmt.Layout{}, invalidHeader(err)
	}
	if err := h.applyColors(&layout); err != nil {
		return pixfmt.Layout{}, invalidHeader(err)
	}
	return layout, nil
}

func invalidHeader(cause error) error {
	return fmt.Errorf("its header is not valid: %w", cause)
}

// layOutPlanes builds a layout from the offset and the stride of each buffer's first plane, and then
// checks that the header's other planes are where that layout has them.
func (h Header) layOutPlanes(format pixfmt.Format) (pixfmt.Layout, error) {
	var offsets, strides []int
	for _, plane := range h.Planes {
		if min(plane.Offset, plane.Stride) < 0 || max(plane.Offset, plane.Stride) > math.MaxInt32 {
			return pixfmt.Layout{}, fmt.Errorf("a plane has the offset %d and the stride %d",
				plane.Offset, plane.Stride)
		}
		startsNextBuffer := plane.Buffer == len(strides)
		if startsNextBuffer {
			offsets = append(offsets, plane.Offset)
			strides = append(strides, plane.Stride)
		}
	}
	errWrongPlanes := fmt.Errorf("its planes are not those of %s", format)
	if len(strides) == 0 {
		return pixfmt.Layout{}, errWrongPlanes
	}

	layout, err := pixfmt.NewLayout(format, h.Width, h.Height, strides...)
	if err != nil {
		return pixfmt.Layout{}, err
	}
	for i, plane := range layout.Planes {
		if plane.Stride != 0 {
			layout.Planes[i].Offset += offsets[plane.Buffer]
		}
	}

	if !slices.Equal(storedPlanes(layout), h.Planes) {
		return pixfmt.Layout{}, errWrongPlanes
	}
	if slices.Max(pixfmt.BufferSizes(layout)) > math.MaxInt32 {
		return pixfmt.Layout{}, errors.New("a frame would be larger than 2 GiB")
	}
	return layout, nil
}

// applyColors sets the layout's matrix, range and sensor from the header.
func (h Header) applyColors(layout *pixfmt.Layout) error {
	var err error
	layout.Matrix, err = pixfmt.ParseMatrix(h.Matrix)
	if err != nil {
		return err
	}
	layout.Range, err = pixfmt.ParseRange(h.Range)
	if err != nil {
		return err
	}

	if !pixfmt.IsRaw(layout.Format) || h.Sensor == (Sensor{}) {
		return nil
	}
	layout.Sensor = vision.Raw(h.Sensor)
	return pixfmt.CheckSensor(*layout)
}

// hasSameLayout reports whether the frames of another file can follow those of this one.
func (h Header) hasSameLayout(other Header) bool {
	return h.Format == other.Format &&
		h.Width == other.Width &&
		h.Height == other.Height &&
		h.Matrix == other.Matrix &&
		h.Range == other.Range &&
		h.Sensor == other.Sensor &&
		slices.Equal(h.Planes, other.Planes)
}

package calib

import (
	"fmt"
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// parameters is a calibration as it was stated, before any check. Files and numbers from the config
// both take this form, so that they get the same checks.
type parameters struct {
	// The model in lens is "" if it is not stated.
	lens   located[optics.Spec]
	size   located[Size]
	window *Window

	// The matrices are given row after row. rectification and projection may be empty.
	camera        located[[]float64]
	rectification located[[]float64]
	projection    located[[]float64]

	warnings []string
}

func (p *parameters) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

var errAmbiguous = fmt.Errorf("four distortion coefficients are ambiguous; in the configuration, "+
	"set `model: %s` if they are a fisheye's k1, k2, k3, k4, "+
	"or `model: %s` if they are an ordinary lens's, such as k1, k2, p1, p2",
	optics.Equidistant, optics.BrownConrady)

// calibration checks the parameters.
func (p *parameters) calibration(name string) (*Calibration, error) {
	camera, err := cameraMatrix(p.camera.value)
	if err != nil {
		return nil, p.camera.location.wrap(err)
	}

	size := p.size.value
	if size != (Size{}) {
		if err := pixfmt.CheckSize(size.Width, size.Height); err != nil {
			return nil, p.size.location.errorf("calibrated %w; give both width and height, or neither", err)
		}
	}

	spec, lens, err := p.buildLens()
	if err != nil {
		return nil, p.lens.location.wrap(err)
	}
	rectification, projection, err := p.viewMatrices(camera)
	if err != nil {
		return nil, err
	}

	return &Calibration{
		Name:          name,
		Size:          size,
		Camera:        camera,
		Spec:          spec,
		Lens:          lens,
		Rectification: rectification,
		Projection:    projection,
		Window:        p.window,
		Warnings:      p.warnings,

		projectionShift: fourthColumn(p.projection.value),
	}, nil
}

// buildLens also returns the lens's Spec, with the model filled in if it was left open.
func (p *parameters) buildLens() (optics.Spec, *optics.Lens, error) {
	spec := p.lens.value
	count := len(spec.Coefficients)
	if spec.Model == "" && count == len(fisheyeOrder) {
		return spec, nil, errAmbiguous
	}
	if spec.Model == "" {
		spec.Model = optics.BrownConrady
	}

	lens, err := optics.New(spec)
	if err != nil {
		return spec, nil, err
	}
	if looksSplitAtDecimalCommas(spec.Coefficients) {
		return spec, nil, fmt.Errorf("the distortion coefficients %v are all whole, as if split at decimal commas; "+
			"write numbers like -0.25", spec.Coefficients)
	}

	if spec.Model == optics.BrownConrady && count > 0 && !slices.Contains(openCVCounts, count) {
		p.warnf("%d distortion coefficients are an unusual number; they are taken in OpenCV's order, and the rest as 0",
			count)
	}
	return spec, lens, nil
}

// looksSplitAtDecimalCommas recognizes [-0,28, 0,09, 0, 0], which YAML reads as six whole numbers. No
// real lens has only whole coefficients.
func looksSplitAtDecimalCommas(coefficients []float64) bool {
	hasDigitsAfterZero := false
	for i, value := range coefficients {
		if value != math.Trunc(value) {
			return false
		}
		if i > 0 && coefficients[i-1] == 0 && value > 0 {
			hasDigitsAfterZero = true
		}
	}
	return hasDigitsAfterZero
}

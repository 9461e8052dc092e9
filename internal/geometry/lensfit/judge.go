package lensfit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

const (
	// maxDeviation limits the standard deviations of the camera matrix, relative to the focal length.
	maxDeviation = 0.01
	minCoverage  = 0.3
	// minTiltRange is the least angle, in degrees, by which the board's tilt must differ between views.
	minTiltRange = 10
	// goodTiltRange is the angle below which more tilt is asked for.
	goodTiltRange = 30
	// maxRMS is the largest error that is accepted, relative to the picture's diagonal.
	maxRMS = 0.002

	useFisheye = "use --lens-model equidistant"
)

// judge refuses a result that cannot be trusted, and adds warnings to one that could be better. isFisheye
// is set if the fisheye model has fitted much better than the one that was asked for.
func (r *Result) judge(p *problem, isFisheye bool) error {
	if isFisheye {
		r.Warnings = append(r.Warnings, "the fisheye model fits this lens much better; "+useFisheye)
	}
	if err := checkRMS(r.RMS, r.Camera); err != nil {
		if isFisheye {
			return usererr.Inputf("the model %s leaves an error of %.2f px; %s", r.Camera.Model, r.RMS, useFisheye)
		}
		return err
	}

	sideways, upAndDown := p.tiltRanges()
	missing := r.missingViews(sideways, upAndDown)
	if reason := r.whyUndetermined(max(sideways, upAndDown)); reason != "" {
		if len(missing) == 0 {
			missing = []string{"closer to the camera, and tilted further"}
		}
		return usererr.Inputf("the views do not determine the lens: %s; %s", reason, AddViews(missing))
	}

	r.Missing = missing
	if len(missing) > 0 {
		r.Warnings = append(r.Warnings, "for a better calibration, "+AddViews(missing))
	}
	return r.warnOfFold()
}

func checkRMS(rms float64, camera Camera) error {
	if rms <= maxRMS*diagonal(camera.Size) {
		return nil
	}
	return usererr.Inputf("the corners do not fit: the error is %.2f px; "+
		"use a flat board, hold it still, and keep the zoom and the focus fixed", rms)
}

// AddViews words the advice for a result's Missing.
func AddViews(missing []string) string {
	return "add views with the board " + strings.Join(missing, "; and ")
}

// whyUndetermined returns "" if the views determine the lens.
func (r *Result) whyUndetermined(tiltRange float64) string {
	deviation := slices.Max(r.Deviation[:]) / math.Abs(r.Camera.Terms[termFX])
	isCertain := deviation <= maxDeviation && min(r.Camera.Terms[termFX], r.Camera.Terms[termFY]) > 0
	switch {
	case tiltRange < minTiltRange:
		return "the board has nearly the same tilt in all of them"
	case r.Coverage.Share() < minCoverage:
		return fmt.Sprintf("the corners cover only %.0f%% of the picture", 100*r.Coverage.Share())
	case !isCertain:
		return fmt.Sprintf("the camera matrix is uncertain by more than %g%% of the focal length", 100*maxDeviation)
	default:
		return ""
	}
}

// missingViews returns phrases that follow "with the board".
func (r *Result) missingViews(sideways, upAndDown float64) []string {
	var missing []string
	if sideways < goodTiltRange {
		missing = append(missing, "turned left and right by about 30 degrees")
	}
	if upAndDown < goodTiltRange {
		missing = append(missing, "tilted up and down by about 30 degrees")
	}
	if gaps := r.Coverage.Gaps(); len(gaps) > 0 {
		missing = append(missing, "in these parts of the picture: "+strings.Join(gaps, ", "))
	}
	return missing
}

// tiltRanges returns by how many degrees the board's normal varies, sideways and up and down.
func (p *problem) tiltRanges() (sideways, upAndDown float64) {
	var xs, ys []float64
	for _, s := range p.shots {
		normal := rigid.Rotate(s.pose.Rotation, r3.Vec{Z: 1})
		xs = append(xs, math.Atan2(normal.X, math.Hypot(normal.Y, normal.Z))*180/math.Pi)
		ys = append(ys, math.Atan2(normal.Y, math.Hypot(normal.X, normal.Z))*180/math.Pi)
	}
	return slices.Max(xs) - slices.Min(xs), slices.Max(ys) - slices.Min(ys)
}

// warnOfFold warns if a pinhole model's polynomial turns back before it reaches the picture's corners.
func (r *Result) warnOfFold() error {
	lens, err := optics.New(r.Camera.Spec())
	if err != nil || r.Camera.Model == optics.Equidistant {
		return err
	}
	right := float64(r.Camera.Size.X - 1)
	bottom := float64(r.Camera.Size.Y - 1)
	folds := slices.ContainsFunc([]r2.Vec{{}, {X: right}, {Y: bottom}, {X: right, Y: bottom}}, func(pixel r2.Vec) bool {
		point := r.Camera.normalized(pixel)
		_, _, _, err := lens.Unproject(point.X, point.Y)
		return err != nil
	})
	if folds {
		r.Warnings = append(r.Warnings,
			"the model does not reach the picture's corners; add views with the board in them, or "+useFisheye)
	}
	return nil
}

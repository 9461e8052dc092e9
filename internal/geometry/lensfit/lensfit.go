// Package lensfit calibrates a camera or a stereo pair from views of a board.
//
// Start at [Fit]. It guesses the focal length and the board's poses (guess.go), minimizes the
// reprojection error (solve.go), drops outliers (outliers.go), and checks that the views determine the
// lens (judge.go, coverage.go). [Selection] picks the views to fit from those of a video.
package lensfit

import (
	"image"
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

// MinViews is the fewest views of a plane that determine a camera matrix with some to spare.
const MinViews = 3

// View is the board in one picture.
type View struct {
	// Name is for messages.
	Name string
	// Instant is the same for two cameras' views that were taken together. IsPaired is set if their corners
	// also have the same ids; see [board.Board.Match].
	Instant  int
	IsPaired bool
	board.View
}

// Result is the calibration of one camera.
type Result struct {
	Camera Camera
	// Deviation holds the standard deviations of fx, fy, cx and cy, in pixels.
	Deviation [4]float64
	// RMS is the root of the mean squared distance between the found and the projected corners, in pixels.
	// RMSOfAll also counts the corners that were dropped from the views that are kept.
	RMS      float64
	RMSOfAll float64
	// Views holds the views that were fitted, without their outliers.
	Views []View
	// DroppedViews names the views that did not fit, and DroppedCorners counts the outliers among the Corners
	// of the others.
	DroppedViews   []string
	Corners        int
	DroppedCorners int
	Coverage       Coverage
	// Missing describes the views that would improve the result; see [AddViews]. Warnings includes that advice.
	Missing  []string
	Warnings []string

	// poses holds the board's pose in each of Views.
	poses []rigid.Motion
}

// Fit calibrates a camera, with the model [optics.BrownConrady] or [optics.Equidistant]. It refuses views
// that do not determine the lens, with an error that says which are missing.
func Fit(b *board.Board, views []View, size image.Point, model optics.Model) (*Result, error) {
	if err := checkViewCount(len(views)); err != nil {
		return nil, err
	}

	// The fisheye model comes close to any lens and is defined for every ray, so each fit starts with it.
	p := guess(b, views, size)
	p.solveRobustly(mainTerms)
	p.guessPosesAgain()
	p.solveRobustly(allTerms)
	fisheyeError := p.medianError()
	if model == optics.BrownConrady {
		p.cameras[0] = p.cameras[0].asPinhole()
		p.solveRobustly(allTerms)
	}
	isFisheye := p.medianError() > 1.5*fisheyeError+noiseFloor
	if math.IsInf(p.cost(squared), 0) {
		return nil, usererr.Inputf("the corners do not fit the model %s; for a fisheye lens, %s", model, useFisheye)
	}

	result := &Result{}
	all := p.clone()
	dropped := p.dropOutliers()
	for _, index := range dropped {
		result.DroppedViews = append(result.DroppedViews, views[index].Name)
	}
	if err := checkViewCount(len(p.shots)); err != nil {
		return nil, err
	}

	result.describe(p, all, views)
	if err := result.judge(p, isFisheye); err != nil {
		return nil, err
	}
	return result, nil
}

func checkViewCount(count int) error {
	if count < MinViews {
		return usererr.Inputf("the views do not determine the lens: it takes %d distinct, good views, not %d; "+
			"take 10 to 20, with the board in all parts of the picture and tilted in different directions", MinViews, count)
	}
	return nil
}

// describe fills in the result from a solved problem. all is that problem before it lost its outliers.
func (r *Result) describe(p, all *problem, views []View) {
	r.Camera = p.cameras[0]
	r.RMS = p.rms()
	copy(r.Deviation[:], p.deviations())

	withOutliers := p.clone()
	for i, s := range p.shots {
		view := views[s.index]
		view.Corners = s.corners[0]
		r.Views = append(r.Views, view)
		r.poses = append(r.poses, s.pose)
		withOutliers.shots[i].corners = all.shots[s.index].corners
	}
	r.RMSOfAll = withOutliers.rms()
	r.Corners = withOutliers.cornerCount()
	r.DroppedCorners = r.Corners - p.cornerCount()
	r.Coverage = CoverageOf(r.Views, r.Camera.Size)
	r.Coverage.excuseBeyondImageCircle(r.Camera)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2]
}

package lensfit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Pair is the calibration of two cameras.
type Pair struct {
	Cameras [2]Camera
	// ToSecond takes points from the first camera's axes to the second's. It is OpenCV's R and T.
	ToSecond rigid.Motion
	// RMS is the reprojection error in both cameras, in pixels.
	RMS float64
	// Pairs counts the instants at which both cameras saw the board, without those that DroppedPairs names.
	Pairs        int
	DroppedPairs []string
}

// FitPair refines two cameras' calibrations together, and finds the motion between them. The views of one
// instant have the same Instant. A view without a partner still serves its own camera.
func FitPair(b *board.Board, first, second *Result) (*Pair, error) {
	p := &problem{board: b, cameras: []Camera{first.Camera.clone(), second.Camera.clone()}}
	motions, unpaired := p.addPairs(first, second)
	if len(motions) < MinViews {
		return nil, usererr.Inputf("both cameras saw the board together in only %d views; "+
			"add views in which both see all of a chessboard, or some of a ChArUco board", len(motions))
	}
	p.chooseMotion(motions)
	for _, i := range unpaired {
		s := shot{index: -1, pose: p.toSecond.Inverse().After(second.poses[i])}
		s.corners[1] = second.Views[i].Corners
		p.shots = append(p.shots, s)
	}

	// Each camera alone has shown how well its corners can fit, so pairs that do not fit cannot hide that.
	alone := max(first.RMS, second.RMS) + noiseFloor
	p.solveRobustly(allTerms)
	pair := &Pair{}
	for _, index := range p.dropOutliers() {
		if index >= 0 {
			pair.DroppedPairs = append(pair.DroppedPairs, first.Views[index].Name)
		}
	}
	pair.Cameras = [2]Camera(p.cameras)
	pair.ToSecond = p.toSecond
	pair.RMS = p.rms()
	for _, s := range p.shots {
		if s.isPair() {
			pair.Pairs++
		}
	}

	if pair.Pairs < max(MinViews, len(motions)/2) || pair.RMS > 3*alone {
		return nil, usererr.Inputf("the two cameras' views do not agree; each pair of pictures must show the same " +
			"instant, and the cameras must not move against each other")
	}
	if r3.Norm(pair.ToSecond.Shift) < b.Square/100 {
		return nil, usererr.Inputf("the two cameras are in the same place; check that the sources differ")
	}
	return pair, nil
}

func (s shot) isPair() bool {
	return len(s.corners[0]) > 0 && len(s.corners[1]) > 0
}

// addPairs adds a shot for each of the first camera's views, with its partner if it has one. It returns
// the motion between the cameras that each pair implies, and the second camera's views that are left over.
func (p *problem) addPairs(first, second *Result) (motions []rigid.Motion, unpaired []int) {
	for i, view := range first.Views {
		s := shot{index: i, pose: first.poses[i]}
		s.corners[0] = view.Corners
		p.shots = append(p.shots, s)
	}
	for i, view := range second.Views {
		partner := slices.IndexFunc(first.Views, func(other View) bool {
			return other.Instant == view.Instant
		})
		if partner < 0 || !view.IsPaired {
			unpaired = append(unpaired, i)
			continue
		}
		p.shots[partner].corners[1] = view.Corners
		motions = append(motions, second.poses[i].After(first.poses[partner].Inverse()))
	}
	return motions, unpaired
}

// chooseMotion takes the motion between the cameras that suits all pairs best.
func (p *problem) chooseMotion(motions []rigid.Motion) {
	best := motions[0]
	bestCost := math.Inf(1)
	for _, motion := range motions {
		p.toSecond = motion
		if cost := p.cost(loss(1)); cost < bestCost {
			best = motion
			bestCost = cost
		}
	}
	p.toSecond = best
}

// Rectify returns the rectification that looks midway between the two cameras' axes.
func (p *Pair) Rectify() rigid.Rectification {
	return rigid.Rectify(p.ToSecond, [2]optics.Mat3{p.Cameras[0].Matrix(), p.Cameras[1].Matrix()})
}

package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
)

// withBlurred returns the picture with a thing that is brighter by some levels, and whose edges are blurred.
func (p picture) withBlurred(place box, levels float64) picture {
	const sigma = 3
	cover := func(at float64, start, size float32) float64 {
		inside := at - float64(start)
		return (math.Erf(inside/sigma/math.Sqrt2) - math.Erf((inside-float64(size))/sigma/math.Sqrt2)) / 2
	}
	return func(x, y float64) float64 {
		return p(x, y) + levels*cover(x, place[0], place[2])*cover(y, place[1], place[3])
	}
}

func (p picture) withNoise(sigma float64, random *rand.Rand) picture {
	return func(x, y float64) float64 { return p(x, y) + sigma*random.NormFloat64() }
}

// faintClip shows a noisy wall. After the given number of frames, a faint thing passes it.
func faintClip(empty int) (frames [][]byte, places []box) {
	random := rand.New(rand.NewPCG(5, 6))
	for n := range empty + 25 {
		p := plain(100)
		var place box
		if n >= empty {
			place = box{float32(20 + 3*(n-empty)), 40, 20, 40}
			p = p.withBlurred(place, 32)
		}
		frames = append(frames, p.withNoise(6, random).render(sceneWidth, sceneHeight, nil))
		places = append(places, place)
	}
	return frames, places
}

func TestMotionFindsAFaintBlurredThingInNoise(t *testing.T) {
	const empty = 50
	frames, places := faintClip(empty)
	r := watch(t, false, kernels.MotionOptions{MinArea: 16})
	missed := 0
	for n, frame := range frames {
		found := r.Detect(frame)
		for _, b := range boxesOf(found) {
			if overlap(b, places[n]) == 0 {
				t.Fatalf("frame %d has %v, which is not on the thing at %v", n, b, places[n])
			}
		}
		if n >= empty && len(found) == 0 {
			missed++
		}
	}
	if missed > 3 {
		t.Errorf("the thing was missed in %d of %d frames", missed, len(frames)-empty)
	}
}

func TestMotionIsTheSameOnBothBackendsForAFaintThing(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		onCPU := watch(t, false, kernels.MotionOptions{MinArea: 1})
		r := watch(t, true, kernels.MotionOptions{MinArea: 1})
		frames, _ := faintClip(15)
		for _, frame := range frames {
			wantBoxes(t, r.Detect(frame), boxesOf(onCPU.Detect(frame))...)
		}
	})
}

// The jump is longer than the search for shake, and changes too few pixels to pass for a change of light.
func TestMotionStartsAgainAfterAJumpInAPlainScene(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	wall := plain(60)
	for y := float32(4); y < sceneHeight; y += 30 {
		for x := float32(4); x < sceneWidth; x += 50 {
			left := x + float32(random.IntN(28))
			top := y + float32(random.IntN(10))
			wall = wall.with(box{left, top, 14, 14}, plain(180))
		}
	}

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		r := watch(t, onGPU, kernels.MotionOptions{})
		r.Detect(wall.render(sceneWidth, sceneHeight, nil))
		moved := knock(17)(wall, 1)
		for range 3 {
			wantBoxes(t, r.Detect(moved.render(sceneWidth, sceneHeight, nil)))
		}

		figure := box{90, 50, 14, 30}
		wantBoxes(t, r.Detect(moved.with(figure, plain(250)).render(sceneWidth, sceneHeight, nil)), figure)
	})
}

// The thing is as dark as the floor, so the spot that it uncovers there is not joined to its ghost.
func TestMotionLeavesNoGhostOfASpotThatAThingUncovers(t *testing.T) {
	const dark = 50
	floor := box{0, 70, sceneWidth, 50}
	spot := box{45, 76, 10, 10}
	room := plain(160).with(floor, plain(dark)).with(spot, plain(250))

	gpu.Each(t, func(t *testing.T, onGPU bool) {
		r := watch(t, onGPU, kernels.MotionOptions{})
		for x := float32(40); x < 110; x += 4 {
			found := r.Detect(room.with(box{x, 40, 20, 50}, plain(dark)).render(sceneWidth, sceneHeight, nil))
			if x >= 76 {
				wantBoxes(t, found, box{x, 40, 20, 30})
			}
		}
	})
}

// A thin thing that has blinked is scenery only in a restless scene. In the frame that makes the scene
// restless, it is still motion, whichever block of threads runs first.
func TestMotionJudgesAFrameByTheCalmBeforeIt(t *testing.T) {
	const restlessFrom = 10
	blinking := box{64, 1, 15, 4}
	thin := box{64, 1, 30, 4}
	slightlyBrighter := box{0, 60, 100, 40}

	gpu.Both(t, func(t *testing.T) {
		gpu.Quirks(t, "ascending-blocks")
		for _, onGPU := range []bool{false, true} {
			r := watch(t, onGPU, kernels.MotionOptions{MinArea: 1})
			for n := range restlessFrom {
				p := plain(100)
				if n == restlessFrom-4 || n == restlessFrom-2 {
					p = p.with(blinking, plain(200))
				}
				r.Detect(p.render(sceneWidth, sceneHeight, nil))
			}

			p := plain(100).with(slightlyBrighter, plain(110)).with(thin, plain(200))
			wantBoxes(t, r.Detect(p.render(sceneWidth, sceneHeight, nil)), thin)
		}
	})
}

// A sudden change ends all standing things. That must not make one of them pass for a ghost in that frame.
func TestMotionKeepsAThingBesideAStandingOneInASuddenChange(t *testing.T) {
	const arrival, change = 12, 14
	standing := box{20, 4, 12, 16}
	arriving := box{40, 4, 10, 16}
	ground := box{0, 30, sceneWidth, sceneHeight - 30}
	stripes := func(x, _ float64) float64 { return 100 + math.Copysign(60, math.Sin(x/5)) }

	var frames [][]byte
	for n := range change + 1 {
		p := plain(100)
		if n > 0 {
			p = p.with(standing, plain(220))
		}
		if n >= arrival {
			p = p.with(arriving, plain(20))
		}
		if n == change {
			p = p.with(ground, stripes)
		}
		frames = append(frames, p.render(sceneWidth, sceneHeight, nil))
	}

	gpu.Both(t, func(t *testing.T) {
		for _, onGPU := range []bool{false, true} {
			r := watch(t, onGPU, kernels.MotionOptions{MinArea: 1, SettleFrames: 6})
			for _, frame := range frames[:change] {
				r.Detect(frame)
			}
			wantBoxes(t, r.Detect(frames[change]), arriving)
		}
	})
}

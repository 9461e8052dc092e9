package kernels_test

import (
	"image"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/zerocam/zerocam/internal/stage/blur"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

// These tests are about the frames for which the detector gives no answer, or only a part of one.

func TestBlurFollowsALostBoxForItsHold(t *testing.T) {
	start := image.Rect(20, 50, 36, 66)
	for name, placeAt := range map[string]func(frame int) image.Point{
		"still":   func(int) image.Point { return image.Point{} },
		"walking": func(frame int) image.Point { return image.Pt(8*frame, 0) },
		"fast":    func(frame int) image.Point { return image.Pt(20*frame, -frame) },
		"stops":   func(frame int) image.Point { return image.Pt(8*min(frame, 6), 0) },
		"turns":   func(frame int) image.Point { return image.Pt(8*frame, 4*max(frame-3, 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			const lastSeen, holdFrames = 3, 10
			s := newCPUBlurScene(t, kernels.BlurOptions{})
			for frame := range lastSeen + holdFrames + 1 {
				face := start.Add(placeAt(frame))
				s.detector.found = nil
				if frame <= lastSeen {
					s.detector.found = faces(0.9, face)
				}
				s.next().wantHidden(face)
			}
			s.next().wantVisible(s.bounds)
		})
	}
}

func TestBlurLeavesNoTrailBehindABoxThatItSees(t *testing.T) {
	s := newCPUBlurScene(t, kernels.BlurOptions{})
	for frame := range 12 {
		face := image.Rect(20, 40, 60, 80).Add(image.Pt(5*frame, 0))
		s.detector.found = faces(0.9, face)
		s.next().wantHiddenExactly(face.Inset(-10))
	}
}

func TestBlurKeepsALostBoxWhenAnotherAppearsBesideIt(t *testing.T) {
	s := newCPUBlurScene(t, kernels.BlurOptions{})
	first := image.Rect(100, 40, 120, 60)
	s.detector.found = faces(0.9, first)
	s.next()

	s.detector.found = faces(0.9, first.Add(image.Pt(22, 0)))
	for range 8 {
		s.next().wantHidden(first)
	}
}

func TestBlurDoesNotTakeABoxBesideAnotherForAFastOne(t *testing.T) {
	s := newCPUBlurScene(t, kernels.BlurOptions{})
	still := image.Rect(20, 40, 40, 60)
	s.detector.found = faces(0.9, still)
	s.next()
	s.detector.found = faces(0.9, still, still.Add(image.Pt(30, 0)))
	s.next()

	s.detector.found = faces(0.9, still)
	for range 10 {
		s.next().wantVisible(image.Rect(120, 0, 320, 120))
	}
}

func TestBlurHidesWeakBoxes(t *testing.T) {
	face := image.Rect(100, 40, 120, 60)
	s := newCPUBlurScene(t, kernels.BlurOptions{})

	s.detector.weak = faces(0.15, face)
	s.next().wantVisible(s.bounds)
	s.detector.weak = faces(0.3, face)
	s.next().wantHidden(face)

	// Where something has been seen, the faintest box keeps it hidden beyond the hold.
	s.detector.weak = faces(0.15, face)
	for range 15 {
		s.next().wantHidden(face)
	}
}

func TestBlurHidesEverythingWhileBoxesMayBeMissing(t *testing.T) {
	var crowd []image.Rectangle
	for i := range blur.MaxBoxes + 1 {
		crowd = append(crowd, image.Rect(0, 0, 1, 1).Add(image.Pt(i%40, i/40)))
	}

	for name, detector := range map[string]puppet{
		"the detector overflows":    {overflows: true},
		"a weak box has no room":    {leftOut: 0.4},
		"the stage has no room":     {found: faces(0.9, crowd...)},
		"it has no room for a weak": {weak: faces(0.3, crowd...)},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCPUBlurScene(t, kernels.BlurOptions{Hold: new(250 * time.Millisecond)})
			*s.detector = detector
			s.next().wantHidden(s.bounds)

			*s.detector = puppet{leftOut: 0.2}
			s.next().wantHidden(s.bounds)
			s.next().wantHidden(s.bounds)
			s.next().wantVisible(s.bounds)
		})
	}
}

func TestBlurHidesEverythingForItsHoldAfterARestart(t *testing.T) {
	s := newCPUBlurScene(t, kernels.BlurOptions{})
	s.frames = 500
	s.resumed = true
	for range 10 {
		s.next().wantHidden(s.bounds)
	}
	s.next().wantVisible(s.bounds)
}

func TestBlurHidesWhatADetectorHasNotSeen(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		s := newBlurScene(t, onGPU, image.Pt(200, 64), &puppet{gated: true}, kernels.BlurOptions{})
		known := image.Rect(8, 8, 24, 24)
		s.detector.found = faces(0.9, known)
		s.next()

		s.detector.skips = true
		s.next().wantHiddenExactly(known.Inset(-4))

		newcomer := image.Rect(147, 21, 166, 43)
		s.paint(newcomer, 200)
		result := s.next()
		result.wantHidden(known)
		result.wantHidden(newcomer)
		result.wantVisible(image.Rect(40, 0, 120, 64))

		// The detector looks, and finds that the newcomer is no face.
		s.detector.skips = false
		s.next().wantVisible(newcomer)
		s.detector.skips = true
		s.next().wantVisible(newcomer)
	})
}

func TestBlurRunsAWaitingDetectorAtOnceAndThenEverySecond(t *testing.T) {
	face := image.Rect(100, 40, 120, 60)
	detector := &puppet{gated: true, skips: true, found: faces(0.9, face)}
	s := newBlurScene(t, false, image.Pt(200, 100), detector, kernels.BlurOptions{})

	for frame := range 25 {
		s.next().wantHiddenExactly(face.Inset(-5))
		ran := len(s.rig.Program().AppendSkipped(nil)) == 0
		if ran != (frame%10 == 0) {
			t.Fatalf("on frame %d, whether the detector ran is %t", frame, ran)
		}
	}
}

func TestBlurHoldsABoxThroughTwoMissesOfARareDetector(t *testing.T) {
	face := image.Rect(100, 40, 120, 60)
	s := newCPUBlurScene(t, kernels.BlurOptions{})
	s.detector.found = faces(0.9, face)
	s.next()

	s.detector.found = nil
	for range 2 {
		s.frames += 50
		s.next().wantHidden(face)
	}
	s.next().wantVisible(s.bounds)
}

func TestBlurHidesEachBoxForItsHoldWhateverCameBefore(t *testing.T) {
	const holdFrames = 10
	anyBox := rapid.Custom(func(t *rapid.T) image.Rectangle {
		corner := image.Pt(rapid.IntRange(-10, 40).Draw(t, "x"), rapid.IntRange(-10, 30).Draw(t, "y"))
		size := image.Pt(rapid.IntRange(1, 30).Draw(t, "width"), rapid.IntRange(1, 30).Draw(t, "height"))
		return image.Rectangle{Min: corner, Max: corner.Add(size)}
	})

	s := newBlurScene(t, false, image.Pt(48, 40), &puppet{}, kernels.BlurOptions{})
	testenv.Property(t, func(r *rapid.T) {
		var last []image.Rectangle
		for _, last = range rapid.SliceOfN(rapid.SliceOfN(anyBox, 0, 4), 1, 5).Draw(r, "frames") {
			s.detector.found = faces(0.9, last...)
			result := s.next()
			for _, box := range last {
				result.wantHidden(box)
			}
		}

		s.detector.found = nil
		for range holdFrames - 1 {
			result := s.next()
			for _, box := range last {
				result.wantHidden(box)
			}
		}
	})
}

func TestBlurCostsNoAllocation(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		s := newBlurScene(t, onGPU, image.Pt(32, 16), &puppet{gated: true}, kernels.BlurOptions{})
		s.detector.found = faces(0.9, image.Rect(2, 2, 9, 9), image.Rect(20, 2, 29, 9))
		s.detector.weak = faces(0.3, image.Rect(12, 2, 19, 9))
		s.next()
		s.next()

		var found []vision.Detection
		allocations := testing.AllocsPerRun(6, func() {
			s.detector.skips = !s.detector.skips
			testenv.Must(t, s.rig.Program().Run(0, nil, nil))
			found = s.rig.Program().AppendDetections(found[:0])
			testenv.Must(t, s.rig.Program().Finish(0))
			s.rig.Program().EndFrame()
		})
		if allocations != 0 {
			t.Errorf("a frame costs %v allocations", allocations)
		}
	})
}

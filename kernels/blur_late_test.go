package kernels_test

import (
	"bytes"
	"image"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

// A blur that is the last stage paints only the frames that are fetched. These tests leave some unfetched.

// beginFrame runs the stages on a frame, whose image can then be fetched late.
func (s *blurScene) beginFrame() {
	s.t.Helper()
	s.rig.Program().SetFrame(program.Frame{Seconds: float64(s.frames) / 10})
	s.frames++
	s.rig.Detect(s.pixels)
}

// fetchLate returns the output of the frame that has just run.
func (s *blurScene) fetchLate() blurred {
	s.t.Helper()
	return blurred{
		t:      s.t,
		bounds: s.bounds,
		input:  slices.Clone(s.pixels),
		output: s.rig.Read(s.rig.Program().Output()),
	}
}

func TestBlurHoldsTheBoxesOfFramesThatNobodyFetched(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		s := newBlurScene(t, onGPU, image.Pt(200, 64), &puppet{}, kernels.BlurOptions{})
		face := image.Rect(8, 8, 24, 24)
		s.detector.found = faces(0.9, face)
		s.beginFrame()
		s.rig.Program().EndFrame()

		s.detector.found = nil
		s.beginFrame()
		late := s.fetchLate()
		late.wantHidden(face)
		late.wantVisible(image.Rect(100, 0, 200, 64))
		s.next().wantHidden(face)
	})
}

func TestBlurGivesTheSameImageEarlyAndLate(t *testing.T) {
	layout := layoutOf(t, pixfmt.YUYV, 64, 32)
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		detector := &puppet{found: faces(0.9, image.Rect(8, 8, 24, 24))}
		blur := blurStage(t, kernels.BlurOptions{})
		early := rig.New(t, rig.Route(onGPU), layout, detector.stage(), blur)
		late := rig.New(t, rig.Route(onGPU), layout, detector.stage(), blur)
		followed := rig.New(t, rig.Route(onGPU), layout, detector.stage(), blur, new(puppet).stage())

		for seed := range byte(3) {
			frame := noise(seed, 2*64*32)
			want := followed.Picture(frame)
			if !bytes.Equal(early.Picture(frame), want) {
				t.Errorf("frame %d differs if it is fetched early", seed)
			}
			late.Detect(frame)
			if !bytes.Equal(late.Read(late.Program().Output()), want) {
				t.Errorf("frame %d differs if it is fetched late", seed)
			}
		}
	})
}

func TestBlurNeedsToFinishAFrameBeforeOneThatIsSkipped(t *testing.T) {
	gpu.Each(t, func(t *testing.T, onGPU bool) {
		s := newBlurScene(t, onGPU, image.Pt(200, 64), &puppet{gated: true}, kernels.BlurOptions{})
		p := s.rig.Program()
		person := image.Rect(147, 21, 166, 43)
		s.paint(person, 200)
		s.next()

		// The person leaves while the detector looks, and comes back while it does not.
		leaveAndReturn := func(afterExamining func()) blurred {
			s.detector.skips = false
			s.paint(person, 20)
			s.beginFrame()
			afterExamining()
			p.EndFrame()

			s.detector.skips = true
			s.paint(person, 200)
			s.beginFrame()
			if p.HasDueWork() {
				t.Error("a frame that the detector has skipped leaves work")
			}
			return s.fetchLate()
		}

		// If the stage has not seen the examined frame, it cannot tell what has changed.
		leaveAndReturn(func() {}).wantHidden(s.bounds)

		result := leaveAndReturn(s.rig.Finish)
		result.wantHidden(person)
		result.wantVisible(image.Rect(0, 0, 100, 64))
	})
}

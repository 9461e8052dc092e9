package group

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/usererr"
)

// offerInstants gives each camera the frames from first up to, but not including, end.
func (s *simulation) offerInstants(first, end uint64) {
	for n := first; n < end; n++ {
		for i := range s.leased {
			s.offer(i, n, time.Duration(n)*interval)
		}
	}
}

func expectGroup(t *testing.T, group *Group, want ...uint64) {
	t.Helper()
	if got := sequencesOf(group); !slices.Equal(got, want) {
		t.Fatalf("the group has the frames %v, want %v", got, want)
	}
}

func TestARigThatIsBehindGetsTheNewestGroup(t *testing.T) {
	s := newSimulation(t, 0, liveAt(fps, fps))
	s.offerInstants(0, 10)

	group := s.next()
	expectGroup(t, group, 9, 9)
	if group.Dropped != 18 || group.Missed != (camera.Drops{Stale: 9}) {
		t.Errorf("the group reports %d drops, and %+v", group.Dropped, group.Missed)
	}
	s.finish(1)
}

func TestTriggeredCamerasKeepEachGroup(t *testing.T) {
	infos := liveAt(fps, fps)
	infos[1].Triggered = true
	s := newSimulation(t, 0, infos)
	s.offerInstants(0, 3)

	for n := range uint64(3) {
		expectGroup(t, s.next(), n, n)
	}
	s.finish(3)
}

func TestAWideToleranceStillTakesTheNearestFrames(t *testing.T) {
	s := newSimulation(t, time.Second, liveAt(fps, fps))
	s.offer(0, 0, 0)
	s.offer(1, 1, interval)
	expectGroup(t, s.next())

	s.offer(0, 1, interval)
	expectGroup(t, s.next(), 1, 1)
	s.finish(1)
}

func TestAWideToleranceGroupsCamerasThatAreSlowerThanTheySay(t *testing.T) {
	const slowdown = 4
	left := timing{interval: slowdown * interval}
	right := timing{interval: slowdown * interval, phase: interval * 3 / 2}

	s := newSimulation(t, 2*interval, liveAt(fps, fps))
	groups := play(s, arrivalsOf(rand.New(rand.NewPCG(1, 1)), []timing{left, right}), 0)
	if len(groups) < instants-5 {
		t.Errorf("%d instants give %d groups", instants, len(groups))
	}
}

func TestAFrameIsUploadedBeforeItsGroupIsComplete(t *testing.T) {
	s := newSimulation(t, 0, liveAt(fps, fps))
	expectGroup(t, s.next())

	s.offer(1, 7, 0)
	if s.uploaded[1] != 7 {
		t.Error("the first frame waits for the second")
	}
	s.offer(0, 5, 0)
	group := s.next()
	if !group.Frames[0].Uploading || !group.Frames[1].Uploading {
		t.Errorf("the frames are %+v", group.Frames)
	}
	s.finish(1)
}

func TestASpinningRigMissesNoGroup(t *testing.T) {
	const frames = 50
	g := New([]string{"left", "right"}, 0)
	g.spins = true

	var cameras sync.WaitGroup
	for i := range 2 {
		m := g.Member(i)
		m.Join(Source{Slots: make([][]*framebuf.Buffer, ringSlots)})
		cameras.Go(func() {
			for n := range uint64(frames) {
				frame := camera.NewFrame(func() {})
				frame.Sequence = n
				if err := errors.Join(m.Offer(t.Context(), frame), frame.Release()); err != nil {
					t.Error(err)
				}
			}
			m.End(false)
			m.Leave()
		})
	}

	stream, err := g.Open(zap.NewNop())
	testenv.Must(t, err)
	for n := range uint64(frames) {
		group, err := stream.Next(t.Context())
		testenv.Must(t, err)
		expectGroup(t, group, n, n)
		stream.Release()
	}
	testenv.Must(t, stream.Close())
	cameras.Wait()
}

func TestAFailedUploadEndsTheStream(t *testing.T) {
	s := newSimulation(t, 0, liveAt(fps, fps))
	broken := errors.New("broken")
	s.stream.StartUpload = func(int, int) error { return broken }
	expectGroup(t, s.next())

	s.offer(0, 0, 0)
	if _, err := s.stream.Next(t.Context()); !errors.Is(err, broken) {
		t.Errorf("the error is %v", err)
	}
	s.finish(0)
}

func TestTheCauseOfNoGroupsIsExplained(t *testing.T) {
	s := newSimulation(t, time.Millisecond, liveAt(0.01, 0.01))
	for n := range uint64(3 * warningAfter) {
		s.offer(0, n, time.Duration(n)*interval)
		s.offer(1, n, time.Duration(n)*interval+7*time.Millisecond)
	}
	if s.logs.Len() != 1 {
		t.Errorf("the log has %v", s.logs.All())
	}
	if err := s.grouper.Explain(); !strings.Contains(err.Error(), "at least 7ms apart, and the tolerance is 1ms") {
		t.Errorf("the explanation is %v", err)
	}

	s.stream.queues[1].lastOffer -= int64(time.Hour)
	if err := s.grouper.Explain(); !strings.Contains(err.Error(), "camera1 has given no frame for 1h") {
		t.Errorf("the explanation is %v", err)
	}
	s.finish(0)
}

func TestALostCameraWaitsForTheRigToLetGo(t *testing.T) {
	s := newSimulation(t, 0, liveAt(fps, fps))
	s.offer(0, 0, 0)

	left := make(chan struct{})
	go func() {
		s.grouper.Member(1).Leave()
		close(left)
	}()
	_, err := s.stream.Next(t.Context())
	if !usererr.IsTransient(err) || !strings.Contains(err.Error(), "camera1") {
		t.Errorf("the error is %v", err)
	}
	select {
	case <-left:
		t.Error("the camera has closed under the rig")
	default:
	}

	s.finish(0)
	<-left
	s.offer(0, 1, interval)
	if drops := s.grouper.Drops(); drops != (camera.Drops{Unmatched: 2}) {
		t.Errorf("the drops are %+v", drops)
	}
}

func TestTheLastFrameOfAnEndedCameraIsStillGrouped(t *testing.T) {
	s := newSimulation(t, 0, liveAt(fps, fps))
	s.offer(0, 0, 0)
	s.grouper.Member(0).End(false)
	expectGroup(t, s.next())

	s.offer(1, 0, 0)
	expectGroup(t, s.next(), 0, 0)
	s.stream.Release()
	if _, err := s.stream.Next(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("the error is %v", err)
	}
	s.finish(1)
}

func TestAFileCannotJoinALiveCamera(t *testing.T) {
	g := New([]string{"file", "webcam"}, 0)
	g.Member(0).Join(Source{})
	g.Member(1).Join(Source{Info: camera.Info{Live: true}})
	testenv.Must(t, g.AwaitCameras(t.Context()))

	_, err := g.Open(zap.NewNop())
	if !usererr.IsInput(err) || !strings.Contains(err.Error(), `"webcam" is live and camera "file" is not`) {
		t.Errorf("the error is %v", err)
	}
}

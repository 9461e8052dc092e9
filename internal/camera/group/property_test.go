package group

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	fps      = 50
	interval = time.Second / fps
	instants = 300
)

// seeds returns how many random rigs a test tries. The race detector runs the short tests.
func seeds() uint64 {
	if testing.Short() {
		return 10
	}
	return 100
}

// arrival is a frame on its way from a camera.
type arrival struct {
	camera   int
	sequence uint64
	captured time.Duration
	dequeued time.Duration
}

// timing describes one camera's clock and faults.
type timing struct {
	phase     time.Duration
	interval  time.Duration
	maxJitter time.Duration
	// delay is the time from capture to dequeue.
	delay    time.Duration
	lostPart float64
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit) + 1))
}

// arrivalsOf returns the frames of some cameras in the order of their dequeue.
func arrivalsOf(random *rand.Rand, cameras []timing) []arrival {
	var all []arrival
	for i, c := range cameras {
		for n := range uint64(instants) {
			captured := c.phase + time.Duration(n)*c.interval + upTo(random, c.maxJitter)
			if random.Float64() >= c.lostPart {
				all = append(all, arrival{camera: i, sequence: n, captured: captured, dequeued: captured + c.delay})
			}
		}
	}
	slices.SortFunc(all, func(a, b arrival) int { return cmp.Compare(a.dequeued, b.dequeued) })
	return all
}

// play returns the groups of a rig that needs some time for each.
func play(s *simulation, arrivals []arrival, workTime time.Duration) []Group {
	var groups []Group
	var busyUntil time.Duration
	takeGroups := func(now time.Duration) {
		for now >= busyUntil {
			found := s.next()
			if found == nil {
				return
			}
			groups = append(groups, Group{Frames: slices.Clone(found.Frames), Skew: found.Skew})
			busyUntil = now + workTime
		}
	}

	for _, a := range arrivals {
		takeGroups(a.dequeued)
		s.offer(a.camera, a.sequence, a.captured)
		takeGroups(a.dequeued)
	}
	s.finish(len(groups))
	return groups
}

// completeInstants counts the instants of which no camera has lost its frame.
func completeInstants(arrivals []arrival, cameras int) int {
	var frames [instants]int
	complete := 0
	for _, a := range arrivals {
		frames[a.sequence]++
		if frames[a.sequence] == cameras {
			complete++
		}
	}
	return complete
}

// The cameras share a trigger, so frames with the same sequence show the same instant. The trigger's rate is
// not the nominal one, and each camera's timestamps have an offset, a drift and jitter.
func TestNoGroupOfSynchronisedCamerasMixesInstants(t *testing.T) {
	for seed := range seeds() {
		random := rand.New(rand.NewPCG(seed, 1))
		count := 2 + random.IntN(7)
		trigger := interval - interval/50 + upTo(random, interval/25)

		cameras := make([]timing, count)
		for i := range cameras {
			cameras[i] = timing{
				phase:     upTo(random, interval/8),
				interval:  trigger + upTo(random, interval/8/instants),
				maxJitter: interval / 8,
				delay:     upTo(random, 2*interval),
				lostPart:  0.3 * random.Float64(),
			}
		}
		var workTime time.Duration
		if seed%2 == 1 {
			workTime = upTo(random, 3*interval)
		}

		arrivals := arrivalsOf(random, cameras)
		groups := play(newSimulation(t, 0, liveAt(slices.Repeat([]float64{fps}, count)...)), arrivals, workTime)

		for _, group := range groups {
			sequences := sequencesOf(&group)
			if slices.Min(sequences) != slices.Max(sequences) {
				t.Fatalf("seed %d: a group has the instants %v", seed, sequences)
			}
		}
		if want := completeInstants(arrivals, count); workTime == 0 && len(groups) != want {
			t.Fatalf("seed %d: %d instants are complete, and there are %d groups", seed, want, len(groups))
		}
	}
}

func TestFreeRunningCamerasFormGroupsAtAnyPhase(t *testing.T) {
	for seed := range seeds() {
		random := rand.New(rand.NewPCG(seed, 2))
		count := 2 + random.IntN(7)
		cameras := make([]timing, count)
		for i := range cameras {
			cameras[i] = timing{
				phase:     upTo(random, interval),
				interval:  interval - interval/200 + upTo(random, interval/100),
				maxJitter: interval / 100,
				delay:     upTo(random, interval),
			}
		}

		s := newSimulation(t, 0, liveAt(slices.Repeat([]float64{fps}, count)...))
		groups := play(s, arrivalsOf(random, cameras), 0)
		if len(groups) < instants*9/10 {
			t.Fatalf("seed %d: %d cameras give %d groups in %d intervals", seed, count, len(groups), instants)
		}

		for _, group := range groups {
			var times []int64
			for _, frame := range group.Frames {
				times = append(times, frame.Captured)
			}
			skew := time.Duration(slices.Max(times) - slices.Min(times))
			if skew != group.Skew || skew > interval*time.Duration(count-1)/time.Duration(count) {
				t.Fatalf("seed %d: a group of %d has the skew %s, and reports %s", seed, count, skew, group.Skew)
			}
		}
	}
}

func TestASlowCameraGetsTheNearestFrameOfAFastOne(t *testing.T) {
	for seed := range seeds() {
		random := rand.New(rand.NewPCG(seed, 3))
		fast := timing{interval: interval, delay: upTo(random, interval)}
		slow := timing{phase: upTo(random, interval), interval: 3*interval + interval/7, delay: upTo(random, interval)}

		s := newSimulation(t, 0, liveAt(fps, float64(time.Second)/float64(slow.interval)))
		groups := play(s, arrivalsOf(random, []timing{fast, slow}), 0)
		if len(groups) < instants*7/22 {
			t.Fatalf("seed %d: there are %d groups", seed, len(groups))
		}

		for i, group := range groups {
			captured := slow.phase + time.Duration(i)*slow.interval
			want := []uint64{uint64(captured.Round(interval) / interval), uint64(i)}
			if got := sequencesOf(&group); !slices.Equal(got, want) {
				t.Fatalf("seed %d: group %d has the frames %v, and the nearest are %v", seed, i, got, want)
			}
		}
	}
}

package nvdec

import (
	"cmp"
	"slices"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
)

// picture is a frame that lies in a surface of the decoder.
type picture struct {
	unit    *coded.Unit
	surface int
	// order is the picture order count.
	order int
	// number counts the pictures in the order of decoding.
	number int
	// isLate is set if a later frame has been shown already.
	isLate bool
}

// reorderer brings pictures from the order of decoding into that of showing.
//
// NVIDIA's parser does that too. But for an H.264 stream that does not say how far it reorders, as that of many
// cameras, the parser has to assume the worst, and holds back up to 16 frames. A reorderer can begin by holding
// none, and learn more from the stream.
type reorderer struct {
	// depth is how many pictures are held back.
	depth int
	// held is sorted by order. ready holds the pictures whose turn has come, the next one first.
	held  []picture
	ready []picture

	// sortsTimes is [Options.SortsTimes]. times keeps its memory from one picture to the next.
	sortsTimes bool
	times      []time.Duration

	// recentOrders holds the orders of the latest pictures since the last flush.
	recentOrders []int
	// If hasReleased is set, these describe the latest picture that has become ready since then.
	hasReleased bool
	lastOrder   int
	lastTime    time.Duration
}

// add takes the picture that was decoded next.
func (r *reorderer) add(p picture) {
	r.learnDepth(p.order)

	// Both must go back, because H.264 can also start its orders anew between two key frames.
	if r.hasReleased && p.order < r.lastOrder && p.unit.Time < r.lastTime {
		p.isLate = true
		r.ready = append(r.ready, p)
		return
	}

	r.held = append(r.held, p)
	slices.SortStableFunc(r.held, func(a, b picture) int { return cmp.Compare(a.order, b.order) })
	if r.sortsTimes {
		r.sortTimes()
	}
	r.release(len(r.held) - r.depth)
}

// sortTimes exchanges the timestamps of the held pictures, so that they rise in the order of showing.
func (r *reorderer) sortTimes() {
	r.times = r.times[:0]
	for _, p := range r.held {
		if p.unit.LacksTime {
			return
		}
		r.times = append(r.times, p.unit.Time)
	}

	slices.Sort(r.times)
	for i, p := range r.held {
		p.unit.Time = r.times[i]
	}
}

// learnDepth raises the depth to the number of pictures that have overtaken this one.
func (r *reorderer) learnDepth(order int) {
	overtakers := 0
	for _, earlier := range r.recentOrders {
		if earlier > order {
			overtakers++
		}
	}
	r.depth = max(r.depth, overtakers)

	if len(r.recentOrders) == coded.MaxReorderFrames {
		r.recentOrders = slices.Delete(r.recentOrders, 0, 1)
	}
	r.recentOrders = append(r.recentOrders, order)
}

// release makes the first held pictures ready. It does nothing for a count below 1.
func (r *reorderer) release(count int) {
	if count < 1 {
		return
	}
	last := r.held[count-1]
	r.hasReleased = true
	r.lastOrder = last.order
	r.lastTime = last.unit.Time

	r.ready = append(r.ready, r.held[:count]...)
	r.held = slices.Delete(r.held, 0, count)
}

// releaseUpTo makes the picture in a surface ready, if it is held, and those before it.
func (r *reorderer) releaseUpTo(surface int) {
	i := slices.IndexFunc(r.held, func(p picture) bool { return p.surface == surface })
	r.release(i + 1)
}

// flush makes all pictures ready. The orders may then start anew.
func (r *reorderer) flush() {
	r.release(len(r.held))
	r.recentOrders = r.recentOrders[:0]
	r.hasReleased = false
}

// removeFirst removes the next ready picture.
func (r *reorderer) removeFirst() {
	r.ready = slices.Delete(r.ready, 0, 1)
}

// removeFrom removes the picture with that number and all that were decoded after it. It returns their count.
func (r *reorderer) removeFrom(number int) int {
	before := r.len()
	isAffected := func(p picture) bool { return p.number >= number }
	r.held = slices.DeleteFunc(r.held, isAffected)
	r.ready = slices.DeleteFunc(r.ready, isAffected)
	return before - r.len()
}

// find returns the first picture, ready or held, for which matches is true.
func (r *reorderer) find(matches func(picture) bool) (picture, bool) {
	for _, pictures := range [...][]picture{r.ready, r.held} {
		if i := slices.IndexFunc(pictures, matches); i >= 0 {
			return pictures[i], true
		}
	}
	return picture{}, false
}

func (r *reorderer) len() int {
	return len(r.held) + len(r.ready)
}

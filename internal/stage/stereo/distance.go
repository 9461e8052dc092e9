package stereo

import (
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/stage/typed"
	"github.com/zerocam/zerocam/internal/track/zone"
	"github.com/zerocam/zerocam/vision"
)

const (
	// A detection is probed at a grid of points, with this many on each side.
	probesPerSide = 9
	// A distance needs a known disparity at one in so many probes.
	probesPerKnown = 4
	// minDisparity is the least that can be told from something infinitely far away, in pixels.
	minDisparity = 0.5
)

// Ranger measures how far away detections are, on the host. One goroutine at a time may use it.
type Ranger struct {
	matcher *matcher
	camera  optics.Mat3

	// These are reused for each detection.
	outline vision.Zone
	known   []float32
}

// NewRanger takes the camera matrix of the left image.
func NewRanger(maps Maps, camera optics.Mat3) *Ranger {
	return &Ranger{
		matcher: maps.matcher,
		camera:  camera,
		known:   make([]float32, 0, probesPerSide*probesPerSide),
	}
}

// Distance returns how far a detection of the last frame is from the left camera, or 0 if that is not known.
//
// It takes the median disparity within the detection's polygon. If there is none, it takes that of the middle of
// its box, because the edges of a box show mostly what is behind the thing.
func (r *Ranger) Distance(d *vision.Detection) float32 {
	m := r.matcher
	across := visibleSpan(d.Box[0], d.Box[2], m.width)
	down := visibleSpan(d.Box[1], d.Box[3], m.height)
	if across.isEmpty() || down.isEmpty() {
		return 0
	}

	r.outline.Polygon = r.outline.Polygon[:0]
	for _, vertex := range d.Polygon {
		r.outline.Polygon = append(r.outline.Polygon, [2]float64{float64(vertex[0]), float64(vertex[1])})
	}
	if len(d.Polygon) == 0 {
		across = across.middleHalf()
		down = down.middleHalf()
	}

	disparity := r.medianDisparity(across, down)
	if disparity < minDisparity {
		return 0
	}
	x := (across.at(0.5) - r.camera[optics.CX]) / r.camera[optics.FX]
	y := (down.at(0.5) - r.camera[optics.CY]) / r.camera[optics.FY]
	return m.depthScale / disparity * float32(math.Sqrt(x*x+y*y+1))
}

// medianDisparity probes the part of a rectangle that is within the outline. It returns 0 if too little is known.
func (r *Ranger) medianDisparity(across, down span) float32 {
	m := r.matcher
	samples := typed.View[float32](m.samples)
	r.known = r.known[:0]
	probes := 0

	for row := range probesPerSide {
		y := down.at((float64(row) + 0.5) / probesPerSide)
		for column := range probesPerSide {
			x := across.at((float64(column) + 0.5) / probesPerSide)
			if len(r.outline.Polygon) > 0 && !zone.Contains(r.outline, x, y) {
				continue
			}
			probes++
			disparity := samples[nearestSample(y, m.height)*sampleCount(int(m.width))+nearestSample(x, m.width)]
			if !math.IsNaN(float64(disparity)) {
				r.known = append(r.known, disparity)
			}
		}
	}

	if len(r.known) == 0 || len(r.known)*probesPerKnown < probes {
		return 0
	}
	slices.Sort(r.known)
	return r.known[len(r.known)/2]
}

// nearestSample takes a position on an axis of the image.
func nearestSample(position float64, imageSide int32) int {
	return min(int(position/sampleStep+0.5), sampleCount(int(imageSide))-1)
}

// span is a part of one of the image's axes.
type span struct {
	start, end float64
}

// visibleSpan returns the part of a box's side that lies within the image.
func visibleSpan(start, length float32, imageSide int32) span {
	return span{
		start: max(float64(start), 0),
		end:   min(float64(start)+float64(length), float64(imageSide-1)),
	}
}

// isEmpty is also true if a number is NaN.
func (s span) isEmpty() bool {
	return !(s.start <= s.end)
}

func (s span) at(share float64) float64 {
	return s.start + share*(s.end-s.start)
}

func (s span) middleHalf() span {
	return span{start: s.at(0.25), end: s.at(0.75)}
}

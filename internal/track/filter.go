package track

import "math"

// The filter's standard deviations, in units of a box's scale and in seconds.
const (
	jitter     = 0.06 // of a detection
	firstSpeed = 4.0  // of a new track's velocity
	swerve     = 0.6  // of the velocity's change in a second
	growth     = 0.1  // of the size's change in a second
)

// filter is a Kalman filter for a box whose centre keeps its velocity, and which
// keeps its size. The noise does not couple x, y, width and height, so it falls
// apart into four small filters, and needs no matrices.
type filter struct {
	Box
	velocity [2]float64
	spread   [2]spread
	sizeVar  float64
}

// spread is the covariance of one axis's position and velocity.
type spread struct{ pp, pv, vv float64 }

func square(x float64) float64 { return x * x }

func newFilter(b Box) filter {
	first := spread{pp: square(jitter * b.Scale()), vv: square(firstSpeed * b.Scale())}
	return filter{Box: b, spread: [2]spread{first, first}, sizeVar: first.pp}
}

// after predicts the state dt seconds on. The acceleration is white noise, so one
// long step gives the same as many short ones.
func (f filter) after(dt float64) filter {
	q := square(swerve) * f.area()
	for axis, s := range f.spread {
		f.Centre[axis] += dt * f.velocity[axis]
		f.spread[axis] = spread{
			pp: s.pp + dt*(2*s.pv+dt*(s.vv+dt*q/3)),
			pv: s.pv + dt*(s.vv+dt*q/2),
			vv: s.vv + dt*q,
		}
	}
	f.sizeVar += dt * square(growth) * f.area()
	return f
}

func (f *filter) correct(seen Box) {
	noise := square(jitter) * f.area()
	sizeGain := f.sizeVar / (f.sizeVar + noise)
	for axis, s := range f.spread {
		// A box that is cut short, as by a pillar, says little about the centre.
		resized := seen.Size[axis] - f.Size[axis]
		total := s.pp + noise + square(resized)
		surprise, gain, speedGain := seen.Centre[axis]-f.Centre[axis], s.pp/total, s.pv/total
		f.Centre[axis] += gain * surprise
		f.velocity[axis] += speedGain * surprise
		f.spread[axis] = spread{pp: (1 - gain) * s.pp, pv: (1 - gain) * s.pv, vv: s.vv - speedGain*s.pv}
		f.Size[axis] += sizeGain * resized
	}
	f.sizeVar *= 1 - sizeGain
}

// doubt is the standard deviation of the centre.
func (f *filter) doubt() float64 { return math.Sqrt(max(f.spread[0].pp, f.spread[1].pp)) }

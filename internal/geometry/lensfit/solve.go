package lensfit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// noiseFloor is the error in pixels that even a perfectly found corner is taken to have.
const noiseFloor = 0.05

// freeTerms reports whether the solver may change a shared term.
type freeTerms func(term int) bool

func allTerms(int) bool {
	return true
}

// mainTerms leaves out the terms that could lead a poor guess astray.
func mainTerms(term int) bool {
	return term <= termK1
}

// solveRobustly solves the problem with little weight on the corners that fit worst.
func (p *problem) solveRobustly(free freeTerms) {
	// The second round judges the corners by the smaller error that the first has reached.
	for range 2 {
		p.solve(free, loss(3*p.medianError()+noiseFloor))
	}
}

// solve minimizes the cost by the method of Levenberg and Marquardt.
func (p *problem) solve(free freeTerms, l loss) {
	const (
		maxIterations = 60
		minDamping    = 1e-12
		maxDamping    = 1e6
	)
	// A robust solution is only the start for the next.
	smallGain := 1e-4
	if l == squared {
		smallGain = 1e-9
	}

	cost := p.cost(l)
	if math.IsInf(cost, 0) || math.IsNaN(cost) {
		return
	}
	damping := 1e-5
	equations := p.linearize(free, l)
	for range maxIterations {
		nextCost := math.Inf(1)
		next, ok := p.step(equations, damping)
		if ok {
			nextCost = next.cost(l)
		}
		if nextCost >= cost {
			damping *= 10
			if damping > maxDamping {
				return
			}
			continue
		}

		*p = *next
		if cost-nextCost < smallGain*cost {
			return
		}
		cost = nextCost
		damping = max(damping/10, minDamping)
		equations = p.linearize(free, l)
	}
}

// linearize returns the normal equations of each shot. With the residuals as the last column of the
// Jacobian J, they are JᵀJ. The columns before it are the pose's terms, and then the shared ones.
func (p *problem) linearize(free freeTerms, l loss) []*mat.SymDense {
	const delta = 1e-7
	shared := p.sharedTerms()
	nudged := make([]*problem, shared)
	for term := range nudged {
		if free(term) {
			nudged[term] = p.stepped(unitStep(shared, term, delta))
		}
	}

	var equations []*mat.SymDense
	for _, s := range p.shots {
		residuals := p.residuals(s)
		weights := make([]float64, len(residuals))
		for i := 0; i < len(weights); i += 2 {
			weights[i] = l.weight(math.Hypot(residuals[i], residuals[i+1]))
			weights[i+1] = weights[i]
		}

		transposed := mat.NewDense(motionTerms+shared+1, len(residuals), nil)
		setDerivative := func(index int, moved []float64) {
			row := transposed.RawRowView(index)
			floats.SubTo(row, moved, residuals)
			floats.Scale(1/delta, row)
			floats.Mul(row, weights)
		}
		for term := range motionTerms {
			moved := s
			moved.pose = steppedMotion(s.pose, unitStep(motionTerms, term, delta))
			setDerivative(term, p.residuals(moved))
		}
		for term, other := range nudged {
			if other != nil {
				setDerivative(motionTerms+term, other.residuals(s))
			}
		}
		floats.MulTo(transposed.RawRowView(motionTerms+shared), residuals, weights)

		var product mat.SymDense
		product.SymOuterK(1, transposed)
		equations = append(equations, &product)
	}
	return equations
}

func unitStep(terms, term int, length float64) []float64 {
	step := make([]float64, terms)
	step[term] = length
	return step
}

// reduction is the normal equations with the poses eliminated, which is their Schur complement. It makes
// the time grow only linearly with the number of shots.
type reduction struct {
	shared   mat.Cholesky
	gradient *mat.VecDense
	// poses holds a matrix for each shot. Times the shared step with a 1 appended, it gives the negative of
	// the pose's step.
	poses []*mat.Dense
}

// reduce reports false if the equations are singular.
func (p *problem) reduce(equations []*mat.SymDense, damping float64) (*reduction, bool) {
	// tiny keeps a term that is not free at a step of zero.
	const tiny = 1e-14
	shared := p.sharedTerms()
	end := motionTerms + shared + 1

	r := &reduction{}
	sum := mat.NewDense(shared+1, shared+1, nil)
	for _, equation := range equations {
		damped := mat.DenseCopyOf(equation)
		for i := range end - 1 {
			damped.Set(i, i, damped.At(i, i)*(1+damping)+tiny)
		}
		mixed := damped.Slice(0, motionTerms, motionTerms, end)

		var pose, eliminated mat.Dense
		if pose.Solve(damped.Slice(0, motionTerms, 0, motionTerms), mixed) != nil {
			return nil, false
		}
		eliminated.Mul(mixed.T(), &pose)
		sum.Add(sum, damped.Slice(motionTerms, end, motionTerms, end))
		sum.Sub(sum, &eliminated)
		r.poses = append(r.poses, &pose)
	}

	symmetric := mat.NewSymDense(shared+1, sum.RawMatrix().Data)
	r.gradient = mat.NewVecDense(shared, mat.Col(nil, shared, sum)[:shared])
	return r, r.shared.Factorize(symmetric.SliceSym(0, shared))
}

// solveFor returns the solution for a right-hand side.
func (r *reduction) solveFor(side mat.Vector) []float64 {
	solution := mat.NewVecDense(side.Len(), nil)
	// The only error is a warning of a high condition number. The terms' different units cause that, and
	// they do not harm a Cholesky decomposition.
	_ = r.shared.SolveVecTo(solution, side)
	return solution.RawVector().Data
}

// step returns the problem after one damped step.
func (p *problem) step(equations []*mat.SymDense, damping float64) (*problem, bool) {
	r, ok := p.reduce(equations, damping)
	if !ok {
		return nil, false
	}
	step := r.solveFor(r.gradient)
	floats.Scale(-1, step)
	next := p.stepped(step)

	extended := mat.NewVecDense(len(step)+1, append(step, 1))
	for i, pose := range r.poses {
		var poseStep mat.VecDense
		poseStep.MulVec(pose, extended)
		poseStep.ScaleVec(-1, &poseStep)
		next.shots[i].pose = steppedMotion(p.shots[i].pose, poseStep.RawVector().Data)
	}
	return next, true
}

// deviations returns the standard deviation of each shared term, which is infinite if it is not determined.
func (p *problem) deviations() []float64 {
	noise := max(p.rms()/math.Sqrt2, noiseFloor)
	deviations := make([]float64, p.sharedTerms())
	r, ok := p.reduce(p.linearize(allTerms, squared), 0)
	for term := range deviations {
		deviations[term] = math.Inf(1)
		if ok {
			unit := mat.NewVecDense(len(deviations), unitStep(len(deviations), term, 1))
			deviations[term] = noise * math.Sqrt(r.solveFor(unit)[term])
		}
	}
	return deviations
}

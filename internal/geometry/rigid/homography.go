package rigid

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// FitHomography returns the matrix of norm 1 that makes each point of a plane most nearly parallel to its unit
// ray. The points are in homogeneous coordinates, and there are at least four. It also reports whether no other
// matrix does as well, apart from the negative of this one.
//
// This is the direct linear transform. It works on rays and not on pixels, so it also takes points beside or
// behind a fisheye lens.
func FitHomography(points, rays []r3.Vec) (homography optics.Mat3, isUnique bool) {
	const unknowns = len(optics.Mat3{})
	const minSingularValue = 1e-6

	// Each point gives the three equations of ray × (homography · point) = 0.
	equations := mat.NewDense(3*len(rays), unknowns, nil)
	for i, point := range points {
		for unknown := range unknowns {
			var entry optics.Mat3
			entry[unknown] = 1
			product := r3.Cross(rays[i], Rotate(entry, point))
			equations.Set(3*i, unknown, product.X)
			equations.Set(3*i+1, unknown, product.Y)
			equations.Set(3*i+2, unknown, product.Z)
		}
	}

	var svd mat.SVD
	if !svd.Factorize(equations, mat.SVDThinV) {
		return optics.Identity, false
	}
	var vectors mat.Dense
	svd.VTo(&vectors)
	homography = optics.Mat3(mat.Col(nil, unknowns-1, &vectors))
	return homography, svd.Rank(minSingularValue) >= unknowns-1
}

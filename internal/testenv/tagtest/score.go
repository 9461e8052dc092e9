package tagtest

import (
	"fmt"
	"math"
	"slices"
)

// Error is how far a tag that was found lies from the true one.
type Error struct {
	// Corners holds each corner's distance in pixels.
	Corners [4]float64
	// Position is a share of the distance from the camera, and Rotation is in degrees.
	Position, Rotation float64
}

// Between compares a tag with the true one.
func Between(found, truth Tag) (e Error) {
	for i, c := range found.Corners {
		e.Corners[i] = math.Hypot(c[0]-truth.Corners[i][0], c[1]-truth.Corners[i][1])
	}
	var apart, distance, trace float64
	for i := range 3 {
		apart, distance = math.Hypot(apart, found.T[i]-truth.T[i]), math.Hypot(distance, truth.T[i])
		for j := range 3 {
			trace += found.R[i][j] * truth.R[i][j]
		}
	}
	if distance > 0 {
		e.Position, e.Rotation = apart/distance, math.Acos(min(max((trace-1)/2, -1), 1))*180/math.Pi
	}
	return e
}

// A Key names one of the true tags.
type Key struct {
	Scene     string
	Index, ID int
}

// Score is how well a detector did on some scenes.
type Score struct {
	Found  map[Key]Error
	Missed []Key
	// False holds, by scene, the tags that match no true one, or one already found.
	False map[string][]Tag
}

// Judge matches each scene's tags with those found in it: by family, by id, and
// by every corner lying within a quarter of the diagonal.
func Judge(scenes []Scene, found [][]Tag) Score {
	score := Score{Found: map[Key]Error{}, False: map[string][]Tag{}}
	for s, scene := range scenes {
		left := slices.Clone(found[s])
		for index, truth := range scene.Tags {
			c := truth.Corners
			reach := max(math.Hypot(c[0][0]-c[2][0], c[0][1]-c[2][1]), math.Hypot(c[1][0]-c[3][0], c[1][1]-c[3][1])) / 4
			i := slices.IndexFunc(left, func(tag Tag) bool {
				e := Between(tag, truth)
				return tag.Family == truth.Family && tag.ID == truth.ID && slices.Max(e.Corners[:]) <= reach
			})
			if key := (Key{scene.Name, index, truth.ID}); i < 0 {
				score.Missed = append(score.Missed, key)
			} else {
				score.Found[key] = Between(left[i], truth)
				left = slices.Delete(left, i, i+1)
			}
		}
		if len(left) > 0 {
			score.False[scene.Name] = left
		}
	}
	return score
}

// Recall is the share of the true tags that were found.
func (s Score) Recall() float64 {
	return float64(len(s.Found)) / float64(len(s.Found)+len(s.Missed))
}

// Errors are those of many tags, at one rank.
type Errors struct{ Corner, Position, Rotation float64 }

func (e Errors) String() string {
	return fmt.Sprintf("%.3f px, %.3f%%, %.2f°", e.Corner, 100*e.Position, e.Rotation)
}

// Quantile ranks the errors of the tags that both s and other found. A detector
// that finds more of the hard tags is then not held to be less exact.
func (s Score) Quantile(q float64, other Score) Errors {
	var corners, positions, rotations []float64
	for key, e := range s.Found {
		if _, both := other.Found[key]; both {
			corners, positions, rotations = append(corners, e.Corners[:]...), append(positions, e.Position), append(rotations, e.Rotation)
		}
	}
	rank := func(values []float64) float64 {
		if len(values) == 0 {
			return math.NaN()
		}
		slices.Sort(values)
		return values[int(q*float64(len(values)-1)+0.5)]
	}
	return Errors{rank(corners), rank(positions), rank(rotations)}
}

func (s Score) String() string {
	wrong := 0
	for _, tags := range s.False {
		wrong += len(tags)
	}
	return fmt.Sprintf("%d of %d found, %d false; median %v", len(s.Found), len(s.Found)+len(s.Missed), wrong, s.Quantile(0.5, s))
}

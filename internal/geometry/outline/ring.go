package outline

import "math"

// ring is a closed line. Its vertices are those of [Tracer.vertices] from start up to end.
type ring struct {
	start, end int
	area       float32
}

// findRings follows every closed line of the grid. Each passes the left side of some value that is inside.
func (t *Tracer) findRings(tolerance float32) {
	t.rings = t.rings[:0]
	t.vertices = t.vertices[:0]

	g := &t.grid
	wasInside := false
	for i, value := range g.values {
		isInside := value > 0
		if isInside == wasInside {
			continue
		}
		wasInside = isInside
		if isInside && !g.visited[i] {
			t.addRing(i, tolerance)
		}
	}
}

func (t *Tracer) addRing(index int, tolerance float32) {
	start := len(t.vertices)
	t.vertices = t.grid.follow(t.vertices, index)
	t.vertices = t.vertices[:start+simplify(t.vertices[start:], tolerance)]

	area := areaOf(t.vertices[start:])
	if area > 0 {
		t.rings = append(t.rings, ring{start: start, end: len(t.vertices), area: area})
	}
}

// follow appends a vertex for each place at which a line passes between a value that is inside and a neighbour
// that is outside. It starts at the left side of the value with an index.
func (g *grid) follow(vertices []vertex, start int) []vertex {
	// The value at (x, y) is inside, and the one at (x+dx, y+dy) is outside.
	x := start % g.width
	y := start / g.width
	dx := -1
	dy := 0

	for {
		index := y*g.width + x
		if dx == -1 {
			if g.visited[index] {
				return vertices
			}
			g.visited[index] = true
		}

		outward := dy*g.width + dx
		inner := int(g.values[index])
		outer := int(g.values[index+outward])
		fraction := float32(inner) / float32(inner-outer)
		vertices = append(vertices, vertex{
			x: g.xs[x] + fraction*(g.xs[x+dx]-g.xs[x]),
			y: g.ys[y] + fraction*(g.ys[y+dy]-g.ys[y]),
		})

		// The line goes on with the inside on its right, through the square of these two values and two more.
		aheadX := -dy
		aheadY := dx
		ahead := index + aheadY*g.width + aheadX
		innerAhead := int(g.values[ahead])
		outerAhead := int(g.values[ahead+outward])

		// If only two opposite corners are inside, the saddle between them decides whether they are joined.
		switch {
		case outerAhead > 0 && (innerAhead > 0 || inner*outerAhead > outer*innerAhead):
			x += aheadX + dx
			y += aheadY + dy
			dx = -aheadX
			dy = -aheadY
		case innerAhead > 0:
			x += aheadX
			y += aheadY
		default:
			dx = aheadX
			dy = aheadY
		}
	}
}

// simplify moves the vertices that a ring needs to the front, and returns their number. An edge grows until
// the area between it and the line exceeds its length times the tolerance.
func simplify(vertices []vertex, tolerance float32) int {
	first := vertices[0]
	anchor := first
	previous := first
	kept := 1
	var doubleArea float32

	for i := 1; i <= len(vertices); i++ {
		next := first
		if i < len(vertices) {
			next = vertices[i]
		}

		doubleArea += cross(anchor, previous, next)
		if doubleArea*doubleArea > 4*tolerance*tolerance*squaredDistance(anchor, next) {
			vertices[kept] = previous
			kept++
			anchor = previous
			doubleArea = 0
		}
		previous = next
	}
	return kept
}

// cross returns twice the area of a triangle. Its sign tells which way round the corners go.
func cross(a, b, c vertex) float32 {
	return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x)
}

func squaredDistance(a, b vertex) float32 {
	dx := a.x - b.x
	dy := a.y - b.y
	return dx*dx + dy*dy
}

func areaOf(vertices []vertex) float32 {
	var doubleArea float32
	for i := 2; i < len(vertices); i++ {
		doubleArea += cross(vertices[0], vertices[i-1], vertices[i])
	}
	return float32(math.Abs(float64(doubleArea))) / 2
}

package track

import (
	"math"
	"slices"
)

const none = -1

// matcher pairs rows with columns so that the sum of the gains is greatest. It is
// the Hungarian method by shortest augmenting paths, on the offered pairs alone.
// Each row also has a column of its own without gain, which stands for no pair.
type matcher struct {
	pairs   []pair // row by row
	rows    []row
	columns []column
	// These are the columns that the present search has reached.
	open, settled []int
}

type pair struct {
	column int
	gain   float64
}

type row struct {
	first, end int // its pairs
	column     int
	profit     float64
}

type column struct {
	row   int
	price float64
	// The present search reaches it from the row via.
	distance float64
	via      int
	settled  bool
}

func freeColumn() column { return column{row: none, distance: math.Inf(1)} }

func (m *matcher) reset(columns int) {
	m.pairs, m.rows, m.columns = m.pairs[:0], m.rows[:0], m.columns[:0]
	for range columns {
		m.columns = append(m.columns, freeColumn())
	}
}

// offer allows a pair for the row that the next call of addRow adds.
func (m *matcher) offer(column int, gain float64) { m.pairs = append(m.pairs, pair{column, gain}) }

// addRow leaves the rows so far paired in the best way.
func (m *matcher) addRow() {
	m.offer(len(m.columns), 0)
	m.columns = append(m.columns, freeColumn())
	added, first := len(m.rows), 0
	if added > 0 {
		first = m.rows[added-1].end
	}
	m.rows = append(m.rows, row{first: first, end: len(m.pairs), column: none})

	last := m.search(added)
	length := m.columns[last].distance
	m.rows[added].profit -= length
	for _, j := range m.settled {
		if c := &m.columns[j]; c.row != none {
			c.price += length - c.distance
			m.rows[c.row].profit -= length - c.distance
		}
	}
	for j := last; j != none; {
		i := m.columns[j].via
		m.columns[j].row = i
		j, m.rows[i].column = m.rows[i].column, j
	}
	for _, reached := range [2][]int{m.open, m.settled} {
		for _, j := range reached {
			m.columns[j].distance, m.columns[j].settled = math.Inf(1), false
		}
	}
}

// search returns the free column that is nearest to a row, by Dijkstra's method.
func (m *matcher) search(i int) int {
	m.open, m.settled = m.open[:0], m.settled[:0]
	for distance := 0.0; ; {
		r := m.rows[i]
		for _, p := range m.pairs[r.first:r.end] {
			c := &m.columns[p.column]
			if d := distance + r.profit + c.price - p.gain; d < c.distance && !c.settled {
				if math.IsInf(c.distance, 1) {
					m.open = append(m.open, p.column)
				}
				c.distance, c.via = d, i
			}
		}
		j := m.settleNearest()
		if i, distance = m.columns[j].row, m.columns[j].distance; i == none {
			return j
		}
	}
}

// settleNearest prefers a free column among equals, which ends the search.
func (m *matcher) settleNearest() int {
	nearest, least := 0, math.Inf(1)
	for k, j := range m.open {
		if c := &m.columns[j]; c.distance < least || (c.distance == least && c.row == none) {
			nearest, least = k, c.distance
		}
	}
	j := m.open[nearest]
	m.open, m.settled = slices.Delete(m.open, nearest, nearest+1), append(m.settled, j)
	m.columns[j].settled = true
	return j
}

// partner returns a row's column, or none.
func (m *matcher) partner(i int) int {
	if j := m.rows[i].column; j < len(m.columns)-len(m.rows) {
		return j
	}
	return none
}

package sampler

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

const (
	// segmentLength is the number of points in a segment.
	segmentLength = 32
	// exceptionShift is the shift of a segment that is too uneven to compress. The field first of
	// such a segment is its index among the grid's exceptions.
	exceptionShift = -1
)

// segment holds the x or the y coordinates of neighbouring pixels exactly, in less than a third of
// their bytes. Coordinate i is (first + i*step + residuals[i]) << shift.
//
// On the CPU, a grid's table is a list of segments, for x and for y in turn.
type segment struct {
	first     int32
	step      int16
	shift     int16
	residuals [segmentLength]int8
}

// coordinates is an uncompressed segment.
type coordinates = [segmentLength]int32

// pack compresses the values, and reports whether they fit.
func (s *segment) pack(values *coordinates) bool {
	// Low bits that are 0 in all values are left out. For nearest-neighbour sampling, those are all
	// the fractional bits.
	usedBits := int32(onePixel)
	for _, v := range values {
		usedBits |= v
	}
	shift := bits.TrailingZeros32(uint32(usedBits))

	// Fit a straight line from the first value to the last, and find the range of the residuals.
	rise := (values[segmentLength-1] - values[0]) >> shift
	step := int32(math.Round(float64(rise) / (segmentLength - 1)))
	low := int32(math.MaxInt32)
	high := int32(math.MinInt32)
	for i, v := range values {
		residual := v>>shift - int32(i)*step
		low = min(low, residual)
		high = max(high, residual)
	}

	s.first = low - math.MinInt8
	s.step = int16(step)
	s.shift = int16(shift)
	for i, v := range values {
		s.residuals[i] = int8(v>>shift - int32(i)*step - s.first)
	}
	return high-low <= math.MaxUint8 && int32(s.step) == step
}

func (s *segment) unpack(values *coordinates) {
	line := s.first
	step := int32(s.step)
	shift := uint(s.shift) & 31 // The mask spares the compiler's check for shifts that are too large.
	for i, residual := range &s.residuals {
		values[i] = (line + int32(residual)) << shift
		line += step
	}
}

// segmentsFor returns how many segments hold both coordinates of count points.
func segmentsFor(count int) int {
	return 2 * ((count-1)/segmentLength + 1)
}

// exceptionList collects the segments that cannot be compressed. Several goroutines may add to it.
type exceptionList struct {
	mutex  sync.Mutex
	values []coordinates
}

// add stores the values, and returns the segment that refers to them.
func (l *exceptionList) add(values *coordinates) segment {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	l.values = append(l.values, *values)
	return segment{first: int32(len(l.values) - 1), shift: exceptionShift}
}

// packSegments gives the grid its table for the CPU. Several goroutines share the rows, and each
// calls newFiller once.
func (g *Grid) packSegments(b *program.Builder, newFiller func() rowFiller) {
	height := int(g.Height)
	segmentsPerRow := segmentsFor(int(g.Width))
	exceptions := &exceptionList{values: make([]coordinates, 1)} // a buffer cannot be empty

	g.table = typed.Constant(b, segmentsPerRow*height, func(table []segment) {
		var rowsTaken atomic.Int64
		packRows := func() {
			fill := newFiller()
			row := make([]Point, g.Width)
			for {
				y := int(rowsTaken.Add(1)) - 1
				if y >= height {
					return
				}
				fill(row, y)
				packRow(table[y*segmentsPerRow:], row, exceptions)
			}
		}

		var workers sync.WaitGroup
		for range min(runtime.GOMAXPROCS(0), height) {
			workers.Go(packRows)
		}
		workers.Wait()
	})
	g.exceptions = typed.Copy(b, exceptions.values)
}

func packRow(table []segment, row []Point, exceptions *exceptionList) {
	var axes [2]coordinates
	for points := range slices.Chunk(row, segmentLength) {
		for i, p := range points {
			axes[0][i] = p.X
			axes[1][i] = p.Y
		}

		for axis := range axes {
			values := &axes[axis]
			// A row's last segment is padded with a straight line, which compresses well.
			for i := len(points); i < segmentLength; i++ {
				values[i] = 2*values[i-1] - values[max(i-2, 0)]
			}
			if !table[axis].pack(values) {
				table[axis] = exceptions.add(values)
			}
		}
		table = table[len(axes):]
	}
}

// loadPoints writes the coordinates of count points of row y to scratch. They start at x, which is
// a multiple of StartMultiple.
func (g *Grid) loadPoints(scratch *Scratch, x, y, count int) {
	if g.table == nil {
		copy(scratch.points[0][:count], typed.View[int32](g.columns)[x:])

		// All points have the same y. Copies that double in length are faster than a loop.
		ys := &scratch.points[1]
		ys[0] = typed.View[int32](g.rows)[y]
		for filled := 1; filled < count; filled *= 2 {
			copy(ys[filled:], ys[:filled])
		}
		return
	}

	first := y*segmentsFor(int(g.Width)) + 2*x/segmentLength
	table := typed.View[segment](g.table)[first:][:segmentsFor(count)]
	if hasVectors {
		unpack(&scratch.points, &table[0], count)
	}
	for i := range table {
		s := &table[i]
		if s.shift == exceptionShift {
			*scratch.segment(i) = typed.View[coordinates](g.exceptions)[s.first]
		} else if !hasVectors {
			s.unpack(scratch.segment(i))
		}
	}
}

// segment returns the place for the coordinates of segment i of a run.
func (s *Scratch) segment(i int) *coordinates {
	axis := i & 1
	first := (i >> 1) * segmentLength
	return (*coordinates)(s.points[axis][first:])
}

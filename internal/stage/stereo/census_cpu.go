package stereo

import (
	"image"

	"github.com/zerocam/zerocam/internal/stage/typed"
)

const (
	censusRadius = 3
	censusSide   = 2*censusRadius + 1
)

// censusPlaces lists the 32 neighbours that a pixel is compared with, from the corner of its window. They are
// the squares of one colour of a chessboard, and the nearest two on each diagonal.
var censusPlaces = listCensusPlaces()

func listCensusPlaces() []image.Point {
	var places []image.Point
	for dy := -censusRadius; dy <= censusRadius; dy++ {
		for dx := -censusRadius; dx <= censusRadius; dx++ {
			isNearDiagonal := dx*dx == dy*dy && dx != 0 && dx*dx < censusRadius*censusRadius
			if (dx+dy)%2 != 0 || isNearDiagonal {
				places = append(places, image.Pt(censusRadius+dx, censusRadius+dy))
			}
		}
	}
	return places
}

// writeCensus is the CPU version of stereo_census, for some rows.
func (m *matcher) writeCensus(first, end int) {
	margin := int(m.disparities)
	width := int(m.paddedWidth)

	for y := first; y < end; y++ {
		m.describeRow(0, y)
		m.describeRow(1, y)

		right := m.censusRow(1, y)
		for x := range margin {
			right[x] = right[margin]
		}
		claims := typed.View[int32](m.claims)[y*width:][:width]
		for x := range claims {
			claims[x] = noClaim
		}
	}
}

// describeRow writes the census of one row of a picture, a piece at a time.
func (m *matcher) describeRow(side, y int) {
	const pieceWidth = 256
	var tile [censusSide][pieceWidth + 2*censusRadius]int32
	row := m.censusRow(side, y)[m.disparities:]

	for left := 0; left < len(row); left += pieceWidth {
		piece := row[left:min(left+pieceWidth, len(row))]
		for i := range tile {
			m.loadLuma(tile[i][:len(piece)+2*censusRadius], side, left-censusRadius, y-censusRadius+i)
		}

		clear(piece)
		centres := tile[censusRadius][censusRadius:][:len(piece)]
		for _, place := range censusPlaces {
			neighbours := tile[place.Y][place.X:][:len(piece)]
			for x := range piece {
				isDarker := uint32(neighbours[x]-centres[x]) >> 31
				piece[x] = piece[x]<<1 | isDarker
			}
		}
	}
}

// loadLuma writes the luma of the pixels from left on, times 256. Beyond the picture, it repeats the border.
func (m *matcher) loadLuma(luma []int32, side, left, y int) {
	width := int(m.width)
	y = min(max(y, 0), int(m.height)-1)
	row := m.pictures[side].Bytes()[3*y*width:]

	for i := range luma {
		x := min(max(left+i, 0), width-1)
		rgb := row[3*x:][:3]
		luma[i] = 77*int32(rgb[0]) + 150*int32(rgb[1]) + 29*int32(rgb[2])
	}
}

package motion

import (
	"math"
	"sync"
)

// This file is the CPU version of shake.cuh, which has the same constants.
//
// Each tile of the frame gives its strongest edge in each of two directions. An edge is compared
// with the background at every offset nearby, and the scores are added up for each region of the
// image. The shift with the best score over all regions wins, so a moving thing is outvoted.

const (
	tileWidth    = wordBits
	tileHeight   = 8
	edgesPerTile = 2
	// edgeColumnSpacing is the distance between the columns in which a tile's edge is looked for.
	edgeColumnSpacing = 6

	// fullScore is the score of an edge that is the same in the frame and in the background.
	fullScore = 12
	// An edge that is stronger in the background loses this many times less than one that is weaker.
	// Otherwise the flanks of the background's edges would match best when the light dims.
	excessDivisor = 4
	// The camera has not moved if the edges have this mean score where they are.
	stillScore = 9
	// A shift must match more than one further edge in this many regions. A thing of a region's size
	// reaches into four.
	minAgreeingRegions = 5
	// An edge is strong from this multiple of the threshold.
	strongEdgeFactor = 2
	// The camera is lost if even the best shift leaves minLostRegions with less than lostScore for each
	// strong edge. A shift of up to wobbleDistance that fits so badly comes from a bent picture instead.
	lostScore      = 2 * fullScore / 3
	minLostRegions = regionCount / 2
	wobbleDistance = searchRadius / 2
	// maxTurn is the most steps by which the camera can turn either way.
	maxTurn = 6

	// shakyFrames is for how long after a change of the shift the camera counts as shaking.
	shakyFrames = 30
	// A camera that stays more than asideDistance pixels aside for recentreFrames has been moved
	// for good. Part of its picture then lies outside the model.
	recentreFrames = 100
	asideDistance  = 2
)

// edge is a change of luma between two opposite neighbours of a pixel of the frame.
type edge struct {
	at   point
	step point // the way to the second neighbour
	rise int32 // the second neighbour's luma minus the first's
}

// findEdges lists the tiles' edges. Those from left to right are looked for along a tile's middle row,
// and those from top to bottom along five of its columns. Of equal ones, the last is taken.
func (s *cpuStage) findEdges() {
	s.edges = s.edges[:0]
	for top := int32(0); top < s.height; top += tileHeight {
		for left := int32(0); left < s.width; left += tileWidth {
			rightwards := edge{step: point{x: 1}}
			s.findStronger(&rightwards, point{x: left + 1, y: top + tileHeight/2}, tileWidth-2)
			s.addEdge(rightwards)

			downwards := edge{step: point{y: 1}}
			for x := left + edgeColumnSpacing/2; x < left+tileWidth; x += edgeColumnSpacing {
				s.findStronger(&downwards, point{x: x, y: top + 1}, tileHeight-2)
			}
			s.addEdge(downwards)
		}
	}
}

// findStronger replaces an edge by any that is as strong, among count places along its direction.
func (s *cpuStage) findStronger(e *edge, first point, count int32) {
	if !s.contains(first) {
		return
	}

	// The last place needs a neighbour within the image.
	toBorder := e.step.x*(s.width-1-first.x) + e.step.y*(s.height-1-first.y)
	stride := s.index(e.step)
	lumas := s.lumas[s.index(first)-stride:]
	strength := max(abs(e.rise), s.threshold)
	for i := range min(count, toBorder) {
		rise := int32(lumas[(i+2)*stride]) - int32(lumas[i*stride])
		if abs(rise) >= strength {
			strength = abs(rise)
			e.at = first.plus(point{x: i * e.step.x, y: i * e.step.y})
			e.rise = rise
		}
	}
}

// addEdge lists an edge if it was found, is watched, and is not on something that moves.
func (s *cpuStage) addEdge(e edge) {
	if e.rise != 0 && s.watched.at(e.at.x, e.at.y) && !s.moving.cleaned.at(e.at.x, e.at.y) {
		s.edges = append(s.edges, e)
	}
}

// edgeScore says how well the background's rise matches an edge's. It falls to 0 where the background's
// is a quarter of the edge's. So it allows for flicker.
func edgeScore(inFrame, inBackground int32) int32 {
	weight := fullScore * 4 / 3 * fixedOne / inFrame
	shortfall := (inFrame - inBackground) * weight >> fixedBits
	return max(fullScore-max(shortfall, -shortfall/excessDivisor), 0)
}

// scoreTable holds edgeScore for each pair of arguments. Each index is an argument plus maxRise.
type scoreTable [2*maxRise + 1][2*maxRise + 1]uint8

const maxRise = math.MaxUint8

// sharedScoreTable returns the table that all cameras use.
var sharedScoreTable = sync.OnceValue(func() *scoreTable {
	var table scoreTable
	for inFrame := int32(1); inFrame <= maxRise; inFrame++ {
		for inBackground := int32(-maxRise); inBackground <= maxRise; inBackground++ {
			table[maxRise+inFrame][maxRise+inBackground] = uint8(edgeScore(inFrame, inBackground))
			table[maxRise-inFrame][maxRise+inBackground] = uint8(edgeScore(-inFrame, inBackground))
		}
	}
	return &table
})

// addScores adds an edge's scores for offsets that lie side by side, from first to the right.
func (s *cpuStage) addScores(scores []int32, e *edge, first point) {
	at := e.at.minus(first)
	start := max(at.x+e.step.x+1-s.width, 0)
	end := min(at.x-e.step.x+1, int32(len(scores)))
	if at.y < e.step.y || at.y+e.step.y >= s.height || start >= end {
		return
	}

	// A larger offset means a pixel of the background that is further to the left.
	scores = scores[start:end]
	leftmost := s.index(at) - (end - 1)
	before := s.expected[leftmost-s.index(e.step):][:len(scores)]
	after := s.expected[leftmost+s.index(e.step):][:len(scores)]
	byRise := &s.scoreTable[maxRise+e.rise]
	for i := range before {
		scores[len(scores)-1-i] += int32(byRise[maxRise+int(after[i])-int(before[i])])
	}
}

// searchCorner returns the offset that the first of a region's scores stands for.
func (s *cpuStage) searchCorner() point {
	return s.scene.searchCentre.minus(point{x: searchRadius, y: searchRadius})
}

// matchEdges fills in the regions' scores.
func (s *cpuStage) matchEdges() {
	clear(s.matches)
	corner := s.searchCorner()
	for _, e := range s.edges {
		region := &s.matches[s.regionOfTile(e.at.x/tileWidth, e.at.y/tileHeight)]
		if abs(e.rise) >= strongEdgeFactor*s.threshold {
			region.strongEdges++
		}
		for row := range int32(searchSide) {
			s.addScores(region.scores[row*searchSide:][:searchSide], &e, corner.plus(point{y: row}))
		}
	}
}

// regionOfTile returns the region that has a tile's centre.
func (p *params) regionOfTile(column, row int32) int32 {
	x := (column*tileWidth + tileWidth/2) * regionsPerSide / p.width
	y := (row*tileHeight + tileHeight/2) * regionsPerSide / p.height
	return min(y, regionsPerSide-1)*regionsPerSide + min(x, regionsPerSide-1)
}

// offsetAt returns where the frame shows a pixel of the model, relative to that pixel.
func (p *params) offsetAt(by shift, at point) point {
	const half = 1 << (turnBits - 1)
	angle := by.turn * p.turnStep
	return point{
		x: by.offset.x + (angle*(at.y-p.height/2)+half)>>turnBits,
		y: by.offset.y - (angle*(at.x-p.width/2)+half)>>turnBits,
	}
}

// wordOffset returns the current frame's offset for all pixels of a word.
func (s *cpuStage) wordOffset(word, y int32) point {
	return s.offsetAt(s.scene.shift, point{x: word*wordBits + wordBits/2, y: y})
}

// regionOffset returns the offset at a region's centre.
func (p *params) regionOffset(by shift, region int32) point {
	centre := point{
		x: (2*(region%regionsPerSide) + 1) * p.width / (2 * regionsPerSide),
		y: (2*(region/regionsPerSide) + 1) * p.height / (2 * regionsPerSide),
	}
	return p.offsetAt(by, centre)
}

// regionScore returns a region's score at an offset, or 0 if that lies outside the search.
func (s *cpuStage) regionScore(region int32, offset point) int32 {
	relative := offset.minus(s.scene.searchCentre)
	if abs(relative.x) > searchRadius || abs(relative.y) > searchRadius {
		return 0
	}
	return s.matches[region].scores[(relative.y+searchRadius)*searchSide+relative.x+searchRadius]
}

// turnedScores adds up the regions' scores for a turn, at each offset of the search.
func (s *cpuStage) turnedScores(turn int32) (sums [offsetCount]int32) {
	for region := range int32(regionCount) {
		turned := s.regionOffset(shift{turn: turn}, region)
		width := searchSide - abs(turned.x)
		if width <= 0 {
			continue
		}

		for y := max(-turned.y, 0); y < min(searchSide-turned.y, searchSide); y++ {
			row := sums[y*searchSide+max(-turned.x, 0):][:width]
			scores := s.matches[region].scores[(y+turned.y)*searchSide+max(turned.x, 0):][:width]
			for x, score := range scores {
				row[x] += score
			}
		}
	}
	return sums
}

// bestShift returns the shift with the highest score. Of equal ones, it takes the smallest.
func (s *cpuStage) bestShift() shift {
	var best shift
	var bestRank int32
	for turn := int32(-maxTurn); turn <= maxTurn; turn++ {
		for i, score := range s.turnedScores(turn) {
			cell := point{x: int32(i % searchSide), y: int32(i / searchSide)}
			offset := s.searchCorner().plus(cell)

			// The score decides. The lowest byte of the rank prefers the smaller shift.
			size := abs(offset.x) + abs(offset.y) + abs(turn)
			rank := score<<8 | (255 - size)
			if rank >= bestRank {
				bestRank = rank
				best = shift{offset: offset, turn: turn}
			}
		}
	}
	return best
}

// measureShift returns how the camera has moved, or no shift if the regions do not agree on one. The
// camera is lost if it has moved, and no shift within the search fits.
func (s *cpuStage) measureShift() (found shift, lost bool) {
	s.findEdges()
	var inPlace [1]int32
	for _, e := range s.edges {
		s.addScores(inPlace[:], &e, point{})
	}
	if inPlace[0] >= int32(len(s.edges))*stillScore {
		return shift{}, false
	}

	s.matchEdges()
	best := s.bestShift()
	var agreeingRegions, lostRegions int
	for region := range int32(regionCount) {
		score := s.regionScore(region, s.regionOffset(best, region))
		if score > s.regionScore(region, point{})+fullScore {
			agreeingRegions++
		}
		if score < lostScore*s.matches[region].strongEdges {
			lostRegions++
		}
	}
	if agreeingRegions < minAgreeingRegions {
		return shift{}, false
	}
	return best, lostRegions >= minLostRegions && best.distance() > wobbleDistance
}

// beginFrame counts the frame, and sets the scene's shift for it.
func (s *cpuStage) beginFrame() {
	scene := s.scene
	// 0 stands for no frame. After the last number comes 1, and so the model starts again.
	scene.frame = scene.frame%math.MaxUint32 + 1
	// In the first frames, the noise is the plain mean of those so far.
	scene.noiseRate = max(s.learningRate, int32(fixedOne/scene.frame))

	scene.restless = min(scene.restlessFrames, 1)

	found, lost := s.measureShift()
	switch {
	case scene.frame == 1:
		scene.steadyFrames = shakyFrames
	case found == shift{} && scene.shift.isAside():
		// Most likely the search has followed things that move alike, as on a belt, and has lost them.
		scene.steadyFrames = shakyFrames
	case found == scene.shift:
		scene.steadyFrames = min(scene.steadyFrames+1, recentreFrames)
	default:
		scene.steadyFrames = 0
	}
	scene.shift = found
	scene.lost = 0
	if lost {
		scene.lost = 1
	}

	// Starting again would lose the things that are there, so it waits for a frame without boxes.
	scene.recentre = 0
	if found.isAside() && scene.steadyFrames == recentreFrames && scene.boxCount == 0 {
		scene.recentre = 1
	}
	scene.boxCount = 0
}

func (s shift) distance() int32 {
	return max(abs(s.offset.x), abs(s.offset.y))
}

func (s shift) isAside() bool {
	return s.distance() > asideDistance
}

func (s *scene) isShaky() bool {
	return s.steadyFrames < shakyFrames
}

// nextSearchCentre lies halfway to the current shift. So the search covers both a camera that swings
// back and one that stays aside, and it always includes no shift at all.
func (s *scene) nextSearchCentre() point {
	return point{x: s.shift.offset.x / 2, y: s.shift.offset.y / 2}
}

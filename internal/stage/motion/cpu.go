package motion

import (
	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/sampler"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

// cpuStage is the stage on the CPU backend. Most of its fields are typed views of the buffers in
// params. The program calls its methods in the order that record gives.
type cpuStage struct {
	*params
	reader     *sampler.Reader
	scoreTable *scoreTable

	lumas     []uint8
	expected  []uint8
	pixels    []pixel
	histories []history
	scene     *scene
	matches   []regionMatches

	moving   cpuLayer
	standing cpuLayer

	watched    bitPlane
	nearMoving bitPlane
	unsettled  bitPlane
	suspect    bitPlane
	novel      bitPlane
	familiar   bitPlane

	boxes []box

	// These belong to the current frame.
	edges      []edge
	foreground bitPlane // what the cleanup starts from
	restarted  bool     // the frame has become the background
}

// cpuLayer holds typed views of the buffers of a layer.
type cpuLayer struct {
	marked  bitPlane
	cleaned bitPlane
	changed bitPlane
	parents []int32
	blobs   []blob
}

func newCPUStage(p *params) *cpuStage {
	viewPlane := func(buffer *program.Buffer) bitPlane {
		return bitPlane{words: typed.View[uint32](buffer), wordsPerRow: p.wordsPerRow}
	}
	viewLayer := func(l layer) cpuLayer {
		return cpuLayer{
			marked:  viewPlane(l.marked),
			cleaned: viewPlane(l.cleaned),
			changed: viewPlane(l.changed),
			parents: typed.View[int32](l.parents),
			blobs:   typed.View[blob](l.blobs),
		}
	}
	tiles := int(p.wordsPerRow) * intmath.DivideUp(int(p.height), tileHeight)

	return &cpuStage{
		params:     p,
		reader:     sampler.NewAxisReader(p.source, p.columns, p.rows),
		scoreTable: sharedScoreTable(),
		lumas:      typed.View[uint8](p.lumas),
		expected:   typed.View[uint8](p.expected),
		pixels:     typed.View[pixel](p.pixels),
		histories:  typed.View[history](p.histories),
		scene:      &typed.View[scene](p.scene)[0],
		matches:    typed.View[regionMatches](p.matches),
		moving:     viewLayer(p.moving),
		standing:   viewLayer(p.standing),
		watched:    viewPlane(p.watched),
		nearMoving: viewPlane(p.nearMoving),
		unsettled:  viewPlane(p.unsettled),
		suspect:    viewPlane(p.suspect),
		novel:      viewPlane(p.novel),
		familiar:   viewPlane(p.familiar),
		boxes:      typed.View[box](p.boxes),
		edges:      make([]edge, 0, edgesPerTile*tiles),
	}
}

func (s *cpuStage) record(b *program.Builder) {
	height := int(s.height)
	run := func(step func()) {
		b.Run(func() error {
			step()
			return nil
		})
	}

	b.RunRows(height, s.sampleRows)
	run(s.beginFrame)
	b.RunRows(height, s.classifyRows)
	run(s.restartIfSudden)
	b.RunRows(height, s.cleanRows)
	run(s.report)
}

// index returns the place of a pixel in the slices that have an element for each pixel.
func (p *params) index(at point) int32 {
	return at.y*p.width + at.x
}

func (p *params) contains(at point) bool {
	return at.x >= 0 && at.x < p.width && at.y >= 0 && at.y < p.height
}

func (p point) plus(offset point) point {
	return point{x: p.x + offset.x, y: p.y + offset.y}
}

func (p point) minus(offset point) point {
	return point{x: p.x - offset.x, y: p.y - offset.y}
}

func abs(v int32) int32 {
	return max(v, -v)
}

func clamp(v, low, high int32) int32 {
	return min(max(v, low), high)
}

// distanceOutside returns how far a value is from the range between low and high.
func distanceOutside(value, low, high int32) int32 {
	return max(low-value, value-high, 0)
}

// wholeLevels rounds a level that has levelBits fractional bits.
func wholeLevels(level int32) int32 {
	return (level + 1<<(levelBits-1)) >> levelBits
}

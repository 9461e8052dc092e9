// Package blur hides detections and fixed polygons.
//
// For each frame, the host turns the earlier stages' detections into rectangles (watcher.go and memory.go).
// The backend then takes these steps:
//
//  1. It draws the rectangles and the polygons into a mask (mask.cuh).
//  2. If a detector has skipped the frame, it adds all that has changed since that detector ran (changes.cuh).
//  3. It copies the image, and fills the mask with a smooth blend of the visible pixels' colours (paint.cuh).
//
// If the stage is the last one, the backend takes them only when a sink fetches the image.
//
// No hidden pixel contributes to that fill. A blur or a mosaic of the hidden pixels themselves can be undone
// in part, and leaves a large face recognisable. Start reading at [Build].
package blur

import (
	_ "embed"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/remap"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

//go:generate ../../../scripts/ptx.sh blur.cu
//go:embed blur.ptx
var ptx string

// blur.cuh has the same constants, and explains them.
const (
	rgbBytes    = 3
	wordBits    = 32
	cellSide    = 8
	fillCells   = 4
	fillSamples = 16
)

// pixelsPerThread is how many neighbouring pixels of a row one GPU thread paints.
const pixelsPerThread = 4

const warpSize = 32

// blockSize is the width and height of a block of GPU threads.
var blockSize = [2]int{32, 8}

// Settings says what to hide. kernels.BlurOptions documents the fields.
type Settings struct {
	Detections bool
	Labels     []string
	Score      float64
	Margin     float64
	// Hold is in seconds.
	Hold     float64
	Polygons [][][2]float64
}

// params is the kernels' argument. It mirrors Blur in blur.cuh.
type params struct {
	// input and output are RGB with no padding between rows.
	input  *program.Buffer
	output *program.Buffer
	// mask has a bit for each pixel, which is set if the pixel is hidden.
	mask *program.Buffer
	// polygons is a mask too. It is nil if there are none.
	polygons *program.Buffer
	// rectangles and rectangleCount are written by the host, for each frame.
	rectangles     *program.Buffer
	rectangleCount *program.Buffer
	// colours holds the colour of each cell of the fill.
	colours *program.Buffer

	width       int32
	height      int32
	wordsPerRow int32
	_           int32
}

// Build records the stage.
func Build(b *program.Builder, settings Settings) error {
	watchers, err := newWatchers(b, settings)
	if err != nil {
		return err
	}
	if len(settings.Polygons) > 0 {
		b.DependsOnFraming()
	}

	input := remap.ToRGB(b)
	width := input.Layout.Width
	height := input.Layout.Height
	wordsPerRow := intmath.DivideUp(width, wordBits)

	// The stage does not paint over its input, because the bands may already be downloading that.
	output := b.OutputOver(input)
	plan := newPlan(b, watchers, settings)
	p := &params{
		input:          input.Buffers[0],
		output:         output.Buffers[0],
		mask:           typed.Alloc[uint32](b, wordsPerRow*height),
		rectangles:     plan.rectangles(),
		rectangleCount: plan.rectangleCount(),
		colours:        typed.Alloc[colour](b, fillCells*fillCells),
		width:          int32(width),
		height:         int32(height),
		wordsPerRow:    int32(wordsPerRow),
	}
	if len(settings.Polygons) > 0 {
		p.polygons = typed.Constant(b, wordsPerRow*height, func(words []uint32) {
			drawPolygons(p.maskOf(words), settings.Polygons)
		})
	}

	if len(watchers) > 0 {
		plan.record(b)
	}
	p.recordMask(b)
	for i, w := range watchers {
		if w.detector.MaySkip() {
			p.recordChanges(b, plan.skipped(i))
		}
	}
	p.recordPaint(b)
	b.Defer(program.Deferral{IsDue: plan.isDue, Instead: plan.observe})
	return nil
}

// maskThreads returns the number of threads of a kernel that has one for each word of the mask.
func (p *params) maskThreads() [2]int {
	return [2]int{int(p.wordsPerRow), int(p.height)}
}

func (p *params) recordMask(b *program.Builder) {
	if !b.OnGPU() {
		b.Run(p.drawMask)
		return
	}
	b.Launch(ptx, "blur_draw_mask", p.maskThreads(), blockSize, *p)
}

// changeParams belongs to one detector that may skip frames. It mirrors Changes in changes.cuh.
type changeParams struct {
	// skipped is a word that is 1 if the detector has skipped this frame.
	skipped *program.Buffer
	// examined holds each cell's colour in the last frame that the detector ran on.
	examined *program.Buffer
	// changed has a byte for each cell, which is 1 if the cell differs from that.
	changed *program.Buffer

	columns int32
	rows    int32
}

func (p *params) recordChanges(b *program.Builder, skipped *program.Buffer) {
	columns := intmath.DivideUp(int(p.width), cellSide)
	rows := intmath.DivideUp(int(p.height), cellSide)
	c := &changeParams{
		skipped:  skipped,
		examined: typed.Alloc[colour](b, columns*rows),
		changed:  b.Alloc(columns * rows),
		columns:  int32(columns),
		rows:     int32(rows),
	}

	if !b.OnGPU() {
		b.RunRows(rows, func(first, end int) { p.findChanges(c, first, end) })
		b.Run(func() error { return p.maskChanges(c) })
		return
	}
	b.Launch(ptx, "blur_find_changes", [2]int{columns, rows}, blockSize, *p, *c)
	b.Launch(ptx, "blur_mask_changes", p.maskThreads(), blockSize, *p, *c)
}

func (p *params) recordPaint(b *program.Builder) {
	if !b.OnGPU() {
		b.Run(p.measureColours)
		columns := columnPlaces(p.width)
		b.RunRows(int(p.height), func(first, end int) { p.paint(columns, first, end) })
		return
	}

	warpForEachCell := [2]int{warpSize, fillCells * fillCells}
	b.Launch(ptx, "blur_measure_colours", warpForEachCell, warpForEachCell, *p)

	threadsPerRow := intmath.DivideUp(int(p.width), pixelsPerThread)
	b.Launch(ptx, "blur_paint", [2]int{threadsPerRow, int(p.height)}, blockSize, *p)
}

package objects

import (
	"github.com/zerocam/zerocam/internal/geometry/outline"
	"github.com/zerocam/zerocam/internal/infer"
	"github.com/zerocam/zerocam/internal/infer/heads"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
	"github.com/zerocam/zerocam/vision"
)

// A model's masks are much coarser than the image. The backend computes each mask's logits only for the
// cells around its box, and the host traces the line on which they pass 0.

const (
	// MaxMasks is the most boxes of a frame that get a mask. One block has a thread for each.
	MaxMasks = suppressThreads
	// MaxMaskCover is how many times over the boxes that get a mask may cover the model's input.
	MaxMaskCover = 32
)

// The structs below mirror those of masks.cuh.

// window is the cells of the planes whose centres surround a box. It can reach one cell beyond the planes.
// It is empty if there was no room for its logits.
type window struct {
	left, top, width, height int32
	start                    int32 // where its logits begin, row by row
	row                      int32 // the box's row of the output
	_                        [2]int32
}

// planesParams describes the output of [heads.Masks].
type planesParams struct {
	// table is the first cell of each row of cells. Its columns are the planes.
	table            field
	weights          field
	xStride          int32
	width, height    int32
	weightCount      int32
	candidatesPerRow int32
	_                int32
}

// cellAxis maps a coordinate of a box to a position in the planes, at which cell n lies from n to n+1.
// low and high bound the part that is not padding.
type cellAxis struct {
	scale, low, high float32
}

type masksRequest struct {
	filter filterParams
	// windows is on the backend, and hostWindows is a copy.
	windows, hostWindows *program.Buffer
	windowCount          *program.Buffer
	logits               *program.Buffer
	x, y                 cellAxis
	logitCapacity        int32
	_                    int32
}

func newPlanesParams(outputs []infer.Tensor, head *heads.Head) *planesParams {
	const channelAxis, yAxis, xAxis = 1, 2, 3
	tensor := outputs[head.Masks.Output]
	return &planesParams{
		table: field{
			data:         tensor.Data,
			offset:       int32(tensor.Offset),
			rowStride:    int32(tensor.Strides[yAxis]),
			columnStride: int32(tensor.Strides[channelAxis]),
			elementSize:  int32(tensor.Type.Size()),
		},
		weights:          newField(outputs, head.Levels[0].Extra, 0),
		xStride:          int32(tensor.Strides[xAxis]),
		width:            int32(head.Masks.Size.X),
		height:           int32(head.Masks.Size.Y),
		weightCount:      int32(head.Masks.Weights),
		candidatesPerRow: int32(candidatesPerRow(head)),
	}
}

func maskLaunches(head *heads.Head, outputs []infer.Tensor, decode *decodeParams, batch batchParams) []gridLaunch {
	// With these sizes, a thread has one or two cells of a person who is as tall as the image.
	const (
		threads         = 256
		blocksPerWindow = 16
		windowsAtOnce   = 16
	)
	planes := newPlanesParams(outputs, head)
	return []gridLaunch{
		{
			entry: "objects_place_masks",
			grid:  [2]int{1, 1},
			block: [3]int{suppressThreads, 1, 1},
			args:  []any{*planes, batch},
		},
		{
			entry: "objects_fill_masks",
			grid:  [2]int{blocksPerWindow, windowsAtOnce},
			block: [3]int{threads, 1, 1},
			args:  []any{*decode, *planes, batch},
		},
	}
}

// maskReader is the [shapeReader] for masks.
type maskReader struct {
	masksRequest
	head   *heads.Head
	to     imageMap
	tracer outline.Tracer
	memory [][2]float32
}

func newMaskReader(b *program.Builder, head *heads.Head, filter *filterParams, to imageMap) *maskReader {
	masks := head.Masks
	windows := min(int(filter.limit), MaxMasks)
	capacity := min(windows, MaxMaskCover) * (masks.Size.X + 2) * (masks.Size.Y + 2)
	return &maskReader{
		masksRequest: masksRequest{
			filter:        *filter,
			windows:       typed.Alloc[window](b, windows),
			hostWindows:   typed.Shared[window](b, windows),
			windowCount:   typed.Alloc[int32](b, 1),
			logits:        typed.Shared[int16](b, capacity),
			x:             newCellAxis(&to.x, masks.Size.X, masks.Input.X/head.Unit.X),
			y:             newCellAxis(&to.y, masks.Size.Y, masks.Input.Y/head.Unit.Y),
			logitCapacity: int32(capacity),
		},
		head: head,
		to:   to,
	}
}

// newCellAxis takes the side of the planes in cells, and that of the model's input in the unit of its boxes.
func newCellAxis(to *axisMap, cells, inputSide int) cellAxis {
	scale := float32(cells) / float32(inputSide)
	return cellAxis{
		scale: scale,
		low:   max(to.inverse(to.low)*scale, 0),
		high:  min(to.inverse(to.high)*scale, float32(cells)),
	}
}

func (a *cellAxis) position(coordinate float32) float32 {
	return min(max(coordinate*a.scale, a.low), a.high)
}

func (r *maskReader) request() any {
	return r.masksRequest
}

func (r *maskReader) beginFrame() {
	r.memory = r.memory[:0]
}

func (r *maskReader) describe(d *vision.Detection, index int, c candidate) bool {
	windows := typed.View[window](r.hostWindows)
	if index >= len(windows) || windows[index].width == 0 {
		return false
	}
	w := &windows[index]

	// The tracer counts from the centre of the window's first cell.
	originX := float32(w.left) + 0.5
	originY := float32(w.top) + 0.5
	start := len(r.memory)
	r.memory = r.tracer.Append(r.memory, outline.Samples{
		Values: typed.View[int16](r.logits)[w.start:][:w.width*w.height],
		Width:  int(w.width),
		Left:   r.x.position(c.left) - originX,
		Top:    r.y.position(c.top) - originY,
		Right:  r.x.position(c.right) - originX,
		Bottom: r.y.position(c.bottom) - originY,
	})
	d.Polygon = tailOf(r.memory, start)

	// A model measures from a pixel's corner, and a polygon from its centre.
	const toCentre = -0.5
	left := r.to.x.unclipped(originX/r.x.scale) + toCentre
	top := r.to.y.unclipped(originY/r.y.scale) + toCentre
	cellWidth := r.to.x.scale / r.x.scale
	cellHeight := r.to.y.scale / r.y.scale
	for i := range d.Polygon {
		vertex := &d.Polygon[i]
		vertex[0] = max(left+cellWidth*vertex[0], d.Box[0])
		vertex[1] = max(top+cellHeight*vertex[1], d.Box[1])
	}
	return true
}

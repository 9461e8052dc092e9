package program

import (
	_ "embed"

	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/ffi"
)

//go:generate ../../scripts/ptx.sh fetch.cu
//go:embed fetch.ptx
var fetchPTX string

// fetchBytesPerThread is the size of one load in fetch.cu.
const fetchBytesPerThread = 16

// longestGap is how many lines take as long to copy as another DMA takes to start.
const longestGap = (128 << 10) / lineSize

// upload copies a footprint of a slot to a discrete GPU.
type upload []transfer

// transfer is one DMA, or one launch of the kernel that fetches scattered lines.
type transfer func(s cuda.Stream, slot int) error

// lineRange is the cache lines from first up to, but not including, end.
type lineRange struct {
	first int
	end   int
}

func (u upload) queue(s cuda.Stream, slot int) error {
	for _, transfer := range u {
		if err := transfer(s, slot); err != nil {
			return err
		}
	}
	return nil
}

// prepareUpload allocates the GPU's copy of the frame, and plans how frames get there.
func (p *Program) prepareUpload(in *input) error {
	for i, buffer := range in.slots[0] {
		address, err := p.gpu.Alloc(len(buffer.Bytes()))
		if err != nil {
			return err
		}
		in.image.Buffers[i].device = address
		in.wholeUpload = append(in.wholeUpload, in.newDMA(i, 0, len(buffer.Bytes())))
	}

	needed := p.neededFootprint(in)
	in.stagesReadWholeFrame = needed.isWholeFrame()

	var err error
	in.upload, err = p.newUpload(in, needed)
	return err
}

func (p *Program) newUpload(in *input, f footprint) (upload, error) {
	var u upload
	for buffer, flags := range f {
		var lines []uint32
		for line, needed := range flags {
			if needed {
				lines = append(lines, uint32(line))
			}
		}

		transfers, err := p.newTransfers(in, buffer, lines)
		if err != nil {
			return nil, err
		}
		u = append(u, transfers...)
	}
	return u, nil
}

// newTransfers copies some lines of one buffer, with a DMA for each range of lines. A kernel pulls
// bytes over the bus a tenth more slowly than a DMA, so it is used only if the lines are scattered.
func (p *Program) newTransfers(in *input, buffer int, lines []uint32) ([]transfer, error) {
	if len(lines) == 0 {
		return nil, nil
	}

	size := len(in.slots[0][buffer].Bytes())
	if !in.canFetch() {
		return []transfer{in.newDMA(buffer, 0, size)}, nil
	}

	ranges := joinLines(lines, longestGap)
	if isScattered(ranges, len(lines)) {
		rows := joinLines(lines, 1)
		if areEvenRows(rows) && rows[len(rows)-1].end*lineSize <= size {
			return []transfer{in.newRowDMA(buffer, rows)}, nil
		}

		fetch, err := p.newFetch(in, buffer, lines)
		return []transfer{fetch}, err
	}

	var transfers []transfer
	for _, r := range ranges {
		transfers = append(transfers, in.newDMA(buffer, r.first*lineSize, min(r.end*lineSize, size)))
	}
	return transfers, nil
}

// joinLines joins sorted lines into ranges, wherever two lines are at most so far apart.
func joinLines(lines []uint32, distance uint32) []lineRange {
	var ranges []lineRange
	for i, line := range lines {
		if i == 0 || line-lines[i-1] > distance {
			ranges = append(ranges, lineRange{first: int(line)})
		}
		ranges[len(ranges)-1].end = int(line) + 1
	}
	return ranges
}

// isScattered reports whether there are many ranges, or less than four fifths of them is needed.
func isScattered(ranges []lineRange, neededLines int) bool {
	const maxDMAs = 3

	coveredLines := 0
	for _, r := range ranges {
		coveredLines += r.end - r.first
	}
	return len(ranges) > maxDMAs || 5*neededLines < 4*coveredLines
}

func (in *input) newDMA(buffer, firstByte, endByte int) transfer {
	target := in.image.Buffers[buffer].device
	return func(s cuda.Stream, slot int) error {
		return in.slots[slot][buffer].Upload(s, target, firstByte, endByte)
	}
}

// areEvenRows reports whether ranges are equally long and equally far apart, as when an image is
// shrunk by a whole factor, and long enough for a DMA to reach its full speed.
func areEvenRows(rows []lineRange) bool {
	const minLines = 1024 / lineSize
	length := rows[0].end - rows[0].first
	if len(rows) < 2 || length < minLines {
		return false
	}

	pitch := rows[1].first - rows[0].first
	for i, row := range rows {
		if row.first != rows[0].first+i*pitch || row.end != row.first+length {
			return false
		}
	}
	return true
}

// newRowDMA copies evenly spaced rows with one DMA, which leaves the multiprocessors to other cameras.
func (in *input) newRowDMA(buffer int, rows []lineRange) transfer {
	offset := uint64(rows[0].first * lineSize)
	rowBytes := (rows[0].end - rows[0].first) * lineSize
	pitch := (rows[1].first - rows[0].first) * lineSize

	target := in.image.Buffers[buffer].device + offset
	var bySlot []*cuda.RowCopy
	for _, slot := range in.slots {
		source := slot[buffer].BusAddress() + offset
		bySlot = append(bySlot, cuda.NewRowCopy(target, source, rowBytes, pitch, len(rows)))
	}

	return func(s cuda.Stream, slot int) error {
		return s.CopyRows(bySlot[slot])
	}
}

// canFetch reports whether kernels can read the camera's buffers across the bus.
func (in *input) canFetch() bool {
	return in.allBuffers(func(b *framebuf.Buffer) bool {
		return b.BusAddress() != 0 && b.BusAddress()%fetchBytesPerThread == 0
	})
}

// newFetch prepares one launch of the kernel fetch_lines for each slot.
func (p *Program) newFetch(in *input, buffer int, lines []uint32) (transfer, error) {
	b := Builder{program: p, step: new(step)}
	lineList := b.Constant(4*len(lines), func(data []byte) {
		copy(ffi.View[uint32](data), lines)
	})

	target := in.image.Buffers[buffer].device
	threads := [2]int{len(lines) * lineSize / fetchBytesPerThread, 1}
	for _, slot := range in.slots {
		source := slot[buffer]
		b.Launch(fetchPTX, "fetch_lines", threads, [2]int{256, 1},
			target, source.BusAddress(), lineList, uint32(len(lines)), uint32(len(source.Bytes())))
	}
	if b.err != nil {
		return nil, b.err
	}

	var bySlot []queueFunc
	for _, l := range b.step.launches {
		queue, err := l.prepare()
		if err != nil {
			return nil, err
		}
		bySlot = append(bySlot, queue)
	}

	return func(s cuda.Stream, slot int) error {
		return bySlot[slot](s)
	}, nil
}

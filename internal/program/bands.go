package program

import (
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// bandBytes is how many bytes cross the bus in the time that one more band costs, about 7 µs.
var bandBytes = 384 << 10

// SetBandBytes lets tests run small frames in bands.
func SetBandBytes(size int) (restore func()) {
	usual := bandBytes
	bandBytes = size
	return func() { bandBytes = usual }
}

// bands overlaps the upload, the first kernel and the download, on three streams. The kernel runs
// on a band of rows as soon as the input for those rows has arrived.
type bands struct {
	upload   sideStream
	download sideStream
	output   *Buffer
	// step is the index of the kernel's step. If there is a step before it, measurement holds its work.
	step        int
	measurement *measurement

	// A frame uses one of these three divisions. It has more bands if the output is downloaded, and
	// a single band if a readback needs the whole input.
	withoutDownload []band
	withDownload    []band
	wholeFrame      []band
}

// band is some rows of the first kernel, and the part of the upload that they wait for.
type band struct {
	upload   upload
	uploaded *cuda.Event
	kernel   queueFunc
	computed *cuda.Event

	// These delimit the band's part of the output.
	firstByte int
	endByte   int
}

type sideStream struct {
	cuda.Stream
	waiter cuda.Waiter
}

// rowKernel describes a kernel that can run on any range of its output's rows.
type rowKernel struct {
	// inputRows holds, for each row of the output, how many rows of the input it needs, counted
	// from the top.
	inputRows []int
	output    Image
}

func (k *rowKernel) outputBytes() int {
	return pixfmt.BufferSizes(k.output.Layout)[0]
}

// LaunchRows is like Launch, for a kernel that makes the stage's output from its input with one row
// of threads for each row. The kernel's last two parameters are the first row and the end row, and
// are not among args. inputRows holds, for each row, how many of the input's top rows it needs.
//
// If this is the frame's first kernel, it may run in bands while the frame is still being uploaded.
func (b *Builder) LaunchRows(ptx, entry string, columns int, inputRows []int, block [2]int, args ...any) {
	rows := len(inputRows)
	args = append(args, int32(0), int32(rows))
	b.Launch(ptx, entry, [2]int{columns, rows}, block, args...)
	if b.err != nil {
		return
	}

	last := &b.step.launches[len(b.step.launches)-1]
	last.byRows = &rowKernel{inputRows: inputRows, output: b.image}
}

// bandedKernel returns the program's first kernel if it is worth running in bands, or else nil.
func (p *Program) bandedKernel() *launch {
	in := p.firstInput()
	if p.isRig || len(p.steps) <= p.firstImageStep() || !in.canFetch() {
		return nil
	}

	firstStep := p.steps[p.firstImageStep()]
	if len(firstStep.launches) == 0 || firstStep.hasCondition() {
		return nil
	}

	kernel := &firstStep.launches[0]
	if kernel.byRows == nil || max(in.frameBytes(), kernel.byRows.outputBytes()) < 8*bandBytes {
		return nil
	}
	return kernel
}

func (in *input) frameBytes() int {
	size := 0
	for _, buffer := range in.slots[0] {
		size += len(buffer.Bytes())
	}
	return size
}

// prepareBands moves the first kernel from its step to the bands, if it can run in bands.
func (p *Program) prepareBands() error {
	kernel := p.bandedKernel()
	if kernel == nil {
		return nil
	}

	b := &bands{output: kernel.byRows.output.Buffers[0], step: p.firstImageStep()}
	var err error
	b.upload, err = p.newSideStream()
	if err != nil {
		return err
	}
	b.download, err = p.newSideStream()
	if err != nil {
		return err
	}

	if b.step > 0 {
		b.measurement, err = p.takeMeasurement()
		if err != nil {
			return err
		}
	}

	in := p.firstInput()
	needed := p.neededFootprint(in)
	in.stagesReadWholeFrame = needed.isWholeFrame()
	size := kernel.byRows.outputBytes()
	b.withoutDownload, err = p.newBands(*kernel, needed, bandEndsWithoutDownload(in.image.Layout, size))
	if err != nil {
		return err
	}
	b.withDownload, err = p.newBands(*kernel, needed, bandEndsWithDownload(size))
	if err != nil {
		return err
	}
	b.wholeFrame, err = p.newBands(*kernel, needed, []float64{1})
	if err != nil {
		return err
	}
	b.wholeFrame[0].upload = in.wholeUpload

	p.replay.bands = b
	p.steps[b.step].launches = p.steps[b.step].launches[1:]
	return nil
}

func (p *Program) newSideStream() (sideStream, error) {
	stream, err := p.gpu.NewStream()
	if err != nil {
		return sideStream{}, err
	}

	waiter, err := p.gpu.NewWaiter(stream, p.block)
	return sideStream{Stream: stream, waiter: waiter}, err
}

// bandEndsWithoutDownload returns where each band ends, as a fraction of the image's height.
// A large image gets a short last band, so that little work is left when the upload ends.
func bandEndsWithoutDownload(frame pixfmt.Layout, outputBytes int) []float64 {
	isLarge := outputBytes >= 24*bandBytes
	switch {
	case pixfmt.IsRaw(frame.Format):
		return rawBandEnds(pixfmt.SamplesOf(frame), isLarge)
	case isLarge:
		return []float64{0.88, 1}
	}
	return []float64{1}
}

// rawBandEnds is bandEndsWithoutDownload for a raw frame, which takes more work for each byte. A band's
// kernel should end before the next band has arrived. So the fewer bytes a sample has, the more slowly
// the bands must shrink.
func rawBandEnds(samples pixfmt.Samples, isLarge bool) []float64 {
	switch {
	case !isLarge:
		return []float64{0.7, 1}
	case samples.Bits > 8 && !samples.Packed:
		return []float64{0.72, 0.93, 1}
	}
	return []float64{0.35, 0.61, 0.8, 0.92, 1}
}

// bandEndsWithDownload returns where each band ends, as a fraction of the image's height.
// The download takes longest, so the first bands are short, which starts it early. The number of
// bands balances that initial wait against the cost of each band.
func bandEndsWithDownload(outputBytes int) []float64 {
	balanced := math.Sqrt(float64(outputBytes) / float64(bandBytes))
	ends := make([]float64, max(int(math.Round(balanced)), 2))

	total := 0.0
	for i := range ends {
		total += min(0.5+0.25*float64(i), 1)
		ends[i] = total
	}
	for i := range ends {
		ends[i] /= total
	}
	return ends
}

// newBands divides a kernel at the given fractions of its height. Each band uploads the needed
// lines that its rows read and that no earlier band has uploaded.
func (p *Program) newBands(kernel launch, needed footprint, ends []float64) ([]band, error) {
	inputRows := kernel.byRows.inputRows
	uploaded := p.firstInput().newFootprint()

	var all []band
	firstRow := 0
	for _, fraction := range ends {
		endRow := int(math.Round(fraction * float64(len(inputRows))))
		if endRow == firstRow {
			continue
		}

		// The last band also uploads whatever later stages need.
		due := needed
		if endRow < len(inputRows) {
			due = p.firstInput().topRows(slices.Max(inputRows[:endRow]))
		}

		b, err := p.newBand(kernel, firstRow, endRow, uploaded.addMissing(needed, due))
		if err != nil {
			return nil, err
		}
		all = append(all, b)
		firstRow = endRow
	}
	return all, nil
}

func (p *Program) newBand(kernel launch, firstRow, endRow int, input footprint) (band, error) {
	stride := kernel.byRows.output.Layout.Planes[0].Stride
	b := band{firstByte: firstRow * stride, endByte: endRow * stride}

	otherArgs := slices.Clone(kernel.args[:len(kernel.args)-2])
	kernel.args = append(otherArgs, int32(firstRow), int32(endRow)) //nolint:gocritic // It is a copy.
	kernel.threads[1] = endRow - firstRow

	var err error
	b.upload, err = p.newUpload(p.firstInput(), input)
	if err != nil {
		return band{}, err
	}
	b.kernel, err = kernel.prepare()
	if err != nil {
		return band{}, err
	}
	b.uploaded, err = p.gpu.NewSignal()
	if err != nil {
		return band{}, err
	}
	b.computed, err = p.gpu.NewSignal()
	return b, err
}

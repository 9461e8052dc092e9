package imagefile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
)

const (
	markerDQT = 0xdb
	markerDRI = 0xdd

	blockSide    = 8
	blockSamples = blockSide * blockSide
	// maxComponents is the most components that a scan can have.
	maxComponents = 4
	// maxTables is how many quantization tables an image can have, and how many Huffman tables of each class.
	maxTables = 4
)

// Baseline holds the headers of a JPEG as cameras send them: Huffman-coded, with all its components in
// one sequential scan. It refers to the bytes that it was read from, and is valid as long as they are.
type Baseline struct {
	Width  int
	Height int
	// Format is that of [Encoded.Format]. Planar is set if the components are exactly its planes.
	Format pixfmt.Format
	Planar bool

	// The image is a grid of minimum coded units (MCUs).
	MCUColumns int
	MCURows    int
	// RestartInterval is the number of MCUs between two restart markers, or 0 if there are none.
	RestartInterval int
	// ScanStart is the offset of the compressed data.
	ScanStart int

	componentCount int
	components     [maxComponents]BaselineComponent
	// huffman is indexed by the class, 0 for DC and 1 for AC, and then by the table's number.
	huffman      [2][maxTables]HuffmanSpec
	quantization [maxTables]Quantization
}

// BaselineComponent is one component's share of an MCU, and its tables. A table that the image lacks is empty.
type BaselineComponent struct {
	// Columns and Rows count blocks.
	Columns      int
	Rows         int
	DC           HuffmanSpec
	AC           HuffmanSpec
	Quantization Quantization
}

// HuffmanSpec is a Huffman table as an image stores it.
type HuffmanSpec struct {
	// Counts holds the number of codes of each length, from 1 to 16 bits.
	Counts []byte
	// Symbols are in the order of their codes.
	Symbols []byte
}

// Quantization is a table as an image stores it, with one or two bytes for each step.
type Quantization []byte

// Step returns the step for a coefficient, counted in zigzag order.
func (q Quantization) Step(coefficient int) uint16 {
	if len(q) == blockSamples {
		return uint16(q[coefficient])
	}
	return binary.BigEndian.Uint16(q[2*coefficient:])
}

// Components returns the components in the order of their blocks.
func (b *Baseline) Components() []BaselineComponent {
	return b.components[:b.componentCount]
}

// Read fills in b from the image at the start of data, and reports whether that is a baseline image. It
// does not look at the compressed data. The standard Huffman tables stand in for any that are missing.
func (b *Baseline) Read(data []byte) bool {
	*b = Baseline{}
	if !bytes.HasPrefix(data, []byte(startOfImage)) {
		return false
	}
	b.readHuffmanTables(standardTables()[markerSize+lengthSize:])

	var parser jpegParser
	offset := markerSize
	for {
		marker, afterMarker, found := nextMarker(data, offset)
		if !found || marker < markerSOF0 || marker == markerSOI || marker == markerEOI {
			return false
		}
		end, err := parser.readSegment(marker, data, afterMarker)
		if err != nil || parser.progressive {
			return false
		}
		offset = end

		fields := data[afterMarker+lengthSize : end]
		isWellFormed := true
		switch marker {
		case markerDHT:
			isWellFormed = b.readHuffmanTables(fields)
		case markerDQT:
			isWellFormed = b.readQuantizationTables(fields)
		case markerDRI:
			isWellFormed = b.readRestartInterval(fields)
		case markerSOS:
			b.ScanStart = end
			return b.readFrameHeader(&parser, data) && b.readScanHeader(&parser, fields)
		}
		if !isWellFormed {
			return false
		}
	}
}

func (b *Baseline) readHuffmanTables(fields []byte) bool {
	const countsEnd = 1 + maxCodeLength
	for len(fields) >= countsEnd {
		class := int(fields[0] >> 4)
		number := int(fields[0] & 0xf)
		counts := fields[1:countsEnd]
		end := countsEnd
		for _, count := range counts {
			end += int(count)
		}
		if class >= len(b.huffman) || number >= maxTables || end > len(fields) {
			return false
		}

		b.huffman[class][number] = HuffmanSpec{Counts: counts, Symbols: fields[countsEnd:end]}
		fields = fields[end:]
	}
	return len(fields) == 0
}

func (b *Baseline) readQuantizationTables(fields []byte) bool {
	for len(fields) > 0 {
		stepBytes := 1 + int(fields[0]>>4)
		number := int(fields[0] & 0xf)
		end := 1 + stepBytes*blockSamples
		if stepBytes > 2 || number >= maxTables || end > len(fields) {
			return false
		}

		b.quantization[number] = fields[1:end]
		fields = fields[end:]
	}
	return true
}

func (b *Baseline) readRestartInterval(fields []byte) bool {
	if len(fields) != 2 {
		return false
	}
	b.RestartInterval = int(binary.BigEndian.Uint16(fields))
	return true
}

func (b *Baseline) readFrameHeader(parser *jpegParser, data []byte) bool {
	image := Encoded{data: data}
	if err := parser.describe(&image); err != nil {
		return false
	}
	b.Width = image.Width
	b.Height = image.Height
	b.Format = image.Format()
	b.Planar = image.Planar

	count := int(parser.frameHeader[frameComponentCount])
	if count > maxComponents || len(parser.frameHeader) != frameComponents+count*componentSize {
		return false
	}
	b.componentCount = count
	return true
}

// readScanHeader reports whether the scan has all the components of the frame, in their order.
func (b *Baseline) readScanHeader(parser *jpegParser, fields []byte) bool {
	// After their count, each component takes two bytes: its id, and the numbers of its tables.
	const selectorSize = 2
	count := b.componentCount
	if len(fields) != 1+count*selectorSize+len(sequentialScanEnd) || int(fields[0]) != count {
		return false
	}

	mcuWidth := blockSide
	mcuHeight := blockSide
	for i := range count {
		c := parser.component(i)
		selector := fields[1+i*selectorSize:]
		dcTable := selector[1] >> 4
		acTable := selector[1] & 0xf
		if selector[0] != c.id || max(dcTable, acTable, c.quantization) >= maxTables {
			return false
		}
		if c.horizontal == 0 || c.vertical == 0 {
			return false
		}

		if count == 1 {
			// A lone component has one block in each MCU, whatever its sampling factors say.
			c.horizontal = 1
			c.vertical = 1
		}
		mcuWidth = max(mcuWidth, blockSide*c.horizontal)
		mcuHeight = max(mcuHeight, blockSide*c.vertical)
		b.components[i] = BaselineComponent{
			Columns:      c.horizontal,
			Rows:         c.vertical,
			DC:           b.huffman[0][dcTable],
			AC:           b.huffman[1][acTable],
			Quantization: b.quantization[c.quantization],
		}
	}

	b.MCUColumns = (b.Width + mcuWidth - 1) / mcuWidth
	b.MCURows = (b.Height + mcuHeight - 1) / mcuHeight
	return true
}

// ScanEnd returns the offset of the marker after the compressed data, and whether that marker ends the image.
//
// If there is no marker, it returns the furthest that the compressed data can reach. Zeros that pad the
// buffer are not part of that.
func (b *Baseline) ScanEnd(data []byte) (end int, hasEndMarker bool) {
	marker, afterMarker, found := nextMarker(data, b.ScanStart)
	if found {
		return afterMarker - markerSize, marker == markerEOI
	}

	// A buffer can have megabytes of zeros, which are passed over in large steps.
	var zeros [1024]byte
	scan := data[b.ScanStart:]
	for bytes.HasSuffix(scan, zeros[:]) {
		scan = scan[:len(scan)-len(zeros)]
	}
	scan = bytes.TrimRight(scan, "\x00")
	return min(b.ScanStart+len(scan)+MaxFinalZeros, len(data)), false
}

// FirstIntervals returns the start of some compressed data that has a number of restart intervals. That is
// all of it, unless it has more.
func FirstIntervals(scan []byte, count int) []byte {
	for i := 1; i < len(scan); i++ {
		if scan[i-1] != 0xff || scan[i] < markerRST0 || scan[i] > markerRST7 {
			continue
		}
		count--
		if count == 0 {
			return scan[:i-1]
		}
	}
	return scan
}

// Surplus returns how many of the bytes that a decoder has left unread at the end of some compressed data
// are not padding. It returns 0 if those are only a few.
func Surplus(scan []byte, unread int) int {
	const maxStrayBytes = 16

	// Some webcams put a run of zeros or of fill bytes before the end marker.
	for _, last := range slices.Backward(scan) {
		if unread <= maxStrayBytes {
			return 0
		}
		if last != 0 && last != 0xff {
			break
		}
		unread--
	}
	return unread
}

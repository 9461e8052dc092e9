package imagefile

import "bytes"

// Some webcams send no marker at the end of a frame. Such a frame can be told from one that was cut
// short only by counting the blocks in its compressed data, which this file does. The reader of a
// file has to know that before any decoder sees the frame.

const (
	// JPEGEnd is the marker EOI, which ends an image.
	JPEGEnd = "\xff\xd9"

	// MaxFinalZeros is how many zero bytes the compressed data may end with, if more zeros follow. Zeros
	// are valid codes, so padding would otherwise make up for any missing blocks.
	MaxFinalZeros = 2
)

// ParseJPEG fills in e from the image at the start of data. It returns the image's length. After an
// error, that is the offset from which a search for the next image should go on.
//
// An image that lacks only its end marker is copied into a buffer that e reuses, and gets the marker
// there. Any other image is neither copied nor causes an allocation.
func (e *Encoded) ParseJPEG(data []byte) (length int, err error) {
	buffer := e.completed
	length, err = e.parseToEndMarker(data)
	e.completed = buffer
	if err == nil {
		return length, nil
	}

	end, isWhole := findScanEnd(data[:length])
	if !isWhole {
		return length, err
	}
	buffer = append(buffer[:0], data[:end]...)
	buffer = append(buffer, JPEGEnd...)
	_, err = e.parseToEndMarker(buffer)
	e.completed = buffer
	return end, err
}

// findScanEnd returns the offset at which an image's compressed data ends, if that data has all the
// image's blocks. It takes only baseline images with a single scan, as cameras send them.
func findScanEnd(data []byte) (end int, isWhole bool) {
	var headers Baseline
	if !headers.Read(data) {
		return 0, false
	}
	var components [maxComponents]codedComponent
	for i, c := range headers.Components() {
		components[i].blocks = c.Columns * c.Rows
		components[i].dc.build(c.DC)
		components[i].ac.build(c.AC)
	}

	bits := bitReader{data: data, offset: headers.ScanStart}
	for mcu := range headers.MCUColumns * headers.MCURows {
		startsInterval := mcu > 0 && headers.RestartInterval > 0 && mcu%headers.RestartInterval == 0
		if startsInterval && !bits.skipRestartMarker() {
			return 0, false
		}
		if !skipMCU(&bits, components[:]) {
			return 0, false
		}
	}

	end = bits.end()
	finalZeros := end - len(bytes.TrimRight(data[:end], "\x00"))
	endsInPadding := finalZeros > MaxFinalZeros && end < len(data) && data[end] == 0
	return end, !endsInPadding
}

// codedComponent holds what is needed to count one component's blocks in an MCU.
type codedComponent struct {
	blocks int
	dc     huffmanTable
	ac     huffmanTable
}

// skipMCU reports whether the data has one more whole MCU.
func skipMCU(bits *bitReader, components []codedComponent) bool {
	for i := range components {
		c := &components[i]
		for range c.blocks {
			if !bits.skipBlock(&c.dc, &c.ac) {
				return false
			}
		}
	}
	return true
}

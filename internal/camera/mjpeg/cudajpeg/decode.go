package cudajpeg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/zerocam/zerocam/internal/format/imagefile"
)

// faultErrors holds the error for each fault.
var faultErrors = [...]error{
	noFault:                nil,
	faultUnreadBytes:       fmt.Errorf("%w: it has more data than its blocks take", ErrDamaged),
	faultMissingBlocks:     fmt.Errorf("%w: its data ends before its blocks do", ErrDamaged),
	faultInvalidCode:       fmt.Errorf("%w: it has an invalid Huffman code", ErrDamaged),
	faultRestartMarker:     fmt.Errorf("%w: a restart marker is missing or out of order", ErrDamaged),
	faultStrayMarker:       fmt.Errorf("%w: it has a marker within its data", ErrDamaged),
	faultNoSynchronisation: fmt.Errorf("%w: its codes cannot be decoded in parallel", ErrUnsupported),
}

// Decode decodes the frame at the start of data, and returns when the planes are complete. It does not
// allocate. After an error, the planes hold anything.
//
// It returns the frame without any padding after it, and with an end marker. That is valid until the next
// call, and no longer than data.
func (d *Decoder) Decode(data []byte, target Target) ([]byte, error) {
	d.hasFrame = false
	if err := d.prepare(data, target); err != nil {
		return nil, err
	}
	start := d.headers.ScanStart

	// Most frames end where their data does, and the CPU need not search them. The GPU notices a marker
	// that comes earlier.
	if scan, isAtEnd := bytes.CutSuffix(data[start:], []byte(imagefile.JPEGEnd)); isAtEnd && d.hasRoomFor(scan) {
		err := d.decodeToEndMarker(scan, target)
		if !errors.Is(err, faultErrors[faultStrayMarker]) {
			return data, err
		}
	}

	end, hasEndMarker := d.headers.ScanEnd(data)
	if hasEndMarker {
		return data[:end+len(imagefile.JPEGEnd)], d.decodeToEndMarker(data[start:end], target)
	}
	if err := d.decodeScan(data[start:end], target); err != nil {
		return nil, err
	}

	// Without the marker, any junk after the last block may mean that zeros have made up for a cut.
	unread := data[end-int(d.status.unreadBytes) : end]
	if len(bytes.TrimLeft(unread, "\x00")) > 0 || len(unread) > imagefile.MaxFinalZeros {
		d.hasFrame = false
		return nil, faultErrors[faultUnreadBytes]
	}
	d.completed = append(d.completed[:0], data[:end]...)
	d.completed = append(d.completed, imagefile.JPEGEnd...)
	return d.completed, nil
}

// DecodeChroma writes the planes that [Target.LumaOnly] has left out of the last frame.
func (d *Decoder) DecodeChroma() error {
	if !d.hasFrame {
		return errNoFrame
	}
	if d.capacity.components == 1 {
		return nil
	}
	return d.gpu.Do(func() error {
		queueErr := d.chromaPlanes.queue(d.stream)
		return cmp.Or(queueErr, d.waiter.Wait())
	})
}

// prepare fills in all of d.frame that the headers and the target decide.
func (d *Decoder) prepare(data []byte, target Target) error {
	if err := d.readHeaders(data); err != nil {
		return err
	}
	if d.headers.Width != d.width || d.headers.Height != d.height || d.headers.Format != d.format {
		return fmt.Errorf("%w: it differs from the first in size or sampling", ErrUnsupported)
	}

	if err := d.frame.setComponents(&d.headers, &d.tables); err != nil {
		return err
	}
	d.frame.setIntervals(&d.headers)
	for i := range d.frame.components {
		d.frame.components[i].plane = target.Planes[i]
		d.frame.components[i].stride = uint32(target.Strides[i])
	}
	return nil
}

func (d *Decoder) hasRoomFor(scan []byte) bool {
	return len(scan) <= d.capacity.codedBytes
}

// decodeToEndMarker is decodeScan for a scan that ends with the end marker. It also judges any surplus.
func (d *Decoder) decodeToEndMarker(scan []byte, target Target) error {
	decoded := scan
	err := d.decodeScan(decoded, target)
	if errors.Is(err, faultErrors[faultRestartMarker]) {
		// A surplus of whole rows has restart markers too.
		decoded = imagefile.FirstIntervals(scan, int(d.frame.intervalCount))
		if len(decoded) < len(scan) {
			err = d.decodeScan(decoded, target)
		}
	}
	if err != nil {
		return err
	}

	unread := int(d.status.unreadBytes) + len(scan) - len(decoded)
	if !d.admitSurplus(imagefile.Surplus(scan, unread), len(scan)) {
		d.hasFrame = false
		return faultErrors[faultUnreadBytes]
	}
	return nil
}

// decodeScan decodes the bytes between a frame's headers and its end.
func (d *Decoder) decodeScan(scan []byte, target Target) error {
	if len(scan) == 0 {
		return faultErrors[faultMissingBlocks]
	}
	if !d.hasRoomFor(scan) {
		return fmt.Errorf("%w: it has more than %d bytes", ErrUnsupported, d.capacity.codedBytes)
	}
	d.frame.setScan(len(scan), d.tuning.MinSubsequenceBits, d.capacity.subsequences)
	copy(d.staging[frameSize:], scan)

	work := &d.allPlanes
	if target.LumaOnly {
		work = &d.lumaPlane
	}
	err := d.gpu.Do(func() error {
		queueErr := d.queueUpload()
		if queueErr == nil {
			queueErr = work.queue(d.stream)
		}
		// Wait even after a failure, because the upload may still read the staging buffer.
		return cmp.Or(queueErr, d.waiter.Wait())
	})
	if err != nil {
		return err
	}
	if found := cmp.Or(d.status.markerFault, d.status.codeFault); found != noFault {
		return faultErrors[found]
	}
	d.hasFrame = true
	return nil
}

func (d *Decoder) queueUpload() error {
	return d.stream.Upload(d.deviceFrame, d.staging[:frameSize+int(d.frame.codedBytes)])
}

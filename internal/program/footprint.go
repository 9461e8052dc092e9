package program

import (
	"reflect"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/intmath"
)

// lineSize is the size of the cache lines by which a frame is uploaded. fetch.cu has the same value.
const lineSize = 128

// footprint is a part of a frame. It has a flag for each cache line of each of the frame's buffers.
type footprint [][]bool

// declaredReads is what a step has said that it reads of one camera's frame.
type declaredReads struct {
	// lines is nil for a frame that is read in place.
	lines footprint
	// channels is the most channels that the step reads.
	channels int
}

// newFootprint returns an empty footprint.
func (in *input) newFootprint() footprint {
	var f footprint
	for _, buffer := range in.slots[0] {
		lines := intmath.DivideUp(len(buffer.Bytes()), lineSize)
		f = append(f, make([]bool, lines))
	}
	return f
}

// Reads declares that the stage's results depend only on the marked rows of an image, and only on
// the given number of its first channels. The rest of the frame then need not be uploaded.
func (b *Builder) Reads(image Image, rows []bool, channels int) {
	in := b.program.inputOf(image)
	if !b.OnGPU() || in == nil {
		return
	}

	reads := b.step.reads[in]
	reads.channels = max(reads.channels, channels)
	if !in.canReadInPlace() {
		if reads.lines == nil {
			reads.lines = in.newFootprint()
		}
		for y, isRead := range rows {
			if isRead {
				reads.lines.addRow(image.Layout, y, channels)
			}
		}
	}

	if b.step.reads == nil {
		b.step.reads = map[*input]declaredReads{}
	}
	b.step.reads[in] = reads
}

// topRows returns the footprint of the frame's first rows, with all their channels.
func (in *input) topRows(rows int) footprint {
	const allChannels = 3
	f := in.newFootprint()
	for y := range rows {
		f.addRow(in.image.Layout, y, allChannels)
	}
	return f
}

func (f footprint) addRow(layout pixfmt.Layout, y, channels int) {
	if pixfmt.IsRaw(layout.Format) {
		// A sample takes more than one byte in most of these formats, so the channels do not cover it.
		plane := layout.Planes[0]
		firstByte := plane.Offset + y*plane.Stride
		f.addBytes(0, firstByte, firstByte+plane.Stride-1)
		return
	}

	all := pixfmt.Channels(layout)
	for _, c := range all[:channels] {
		f.addBytes(c.Buffer, c.Index(0, y), c.Index(layout.Width-1, y))
	}
}

// addBytes adds the lines of a buffer's bytes from first to last, as far as the buffer reaches.
func (f footprint) addBytes(buffer, first, last int) {
	lines := f[buffer]
	for line := first / lineSize; line <= min(last/lineSize, len(lines)-1); line++ {
		lines[line] = true
	}
}

// addMissing adds the lines that are in both a and b, and returns those that f did not have before.
func (f footprint) addMissing(a, b footprint) footprint {
	added := make(footprint, len(f))
	for i, lines := range f {
		added[i] = make([]bool, len(lines))
		for line, present := range lines {
			if !present && a[i][line] && b[i][line] {
				lines[line] = true
				added[i][line] = true
			}
		}
	}
	return added
}

func (f footprint) isWholeFrame() bool {
	return !slices.Contains(slices.Concat(f...), false)
}

// neededFootprint returns the part of a camera's frame that the steps read. A step that passes the
// camera's buffers to a kernel, and has declared nothing, reads the whole frame.
func (p *Program) neededFootprint(in *input) footprint {
	f := in.newFootprint()
	for _, s := range p.steps {
		readsAll := s.readsUndeclared(in)
		declaredLines := s.reads[in].lines
		for i, lines := range f {
			for line := range lines {
				declared := declaredLines != nil && declaredLines[i][line]
				if readsAll || declared {
					lines[line] = true
				}
			}
		}
	}
	return f
}

// readsUndeclared reports whether a step may read any part of a camera's frame.
func (s *step) readsUndeclared(in *input) bool {
	// A user's kernel can read more than the built-in work of its step has declared.
	hasDeclared := s.reads[in].channels > 0 && !s.custom
	return !hasDeclared && slices.ContainsFunc(s.launches, in.isArgumentOf)
}

// isArgumentOf reports whether one of the camera's buffers is among a kernel's arguments.
func (in *input) isArgumentOf(l launch) bool {
	return in.isPartOf(reflect.ValueOf(l.args))
}

func (in *input) isPartOf(v reflect.Value) bool {
	var members []reflect.Value
	switch v.Kind() {
	case reflect.Pointer:
		return in.owns((*Buffer)(v.UnsafePointer()))
	case reflect.Interface:
		members = append(members, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			members = append(members, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			members = append(members, v.Field(i))
		}
	}
	return slices.ContainsFunc(members, in.isPartOf)
}

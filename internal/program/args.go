package program

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// packed holds values that are laid out as a C compiler would.
type packed struct {
	bytes    []byte
	pointers []pointer
}

// pointer is a place among the bytes that holds the address of a buffer.
type pointer struct {
	offset int
	buffer *Buffer
}

// packArgs lays out a kernel's parameters as a C compiler does. Each is a number of fixed size, a
// buffer, or a struct or array of those. nil stands for a null pointer.
func packArgs(args []any) ([]byte, error) {
	p, err := pack(args)
	if err != nil {
		return nil, err
	}

	p.useDeviceAddresses()
	return p.bytes, nil
}

// useDeviceAddresses writes the addresses that the buffers now have on the GPU.
func (p *packed) useDeviceAddresses() {
	for _, pointer := range p.pointers {
		binary.LittleEndian.PutUint64(p.bytes[pointer.offset:], pointer.buffer.Device())
	}
}

// useHostAddresses writes the addresses that the buffers now have on the CPU backend.
func (p *packed) useHostAddresses() {
	for _, pointer := range p.pointers {
		address := ffi.Address(pointer.buffer.Bytes())
		binary.LittleEndian.PutUint64(p.bytes[pointer.offset:], uint64(address))
	}
}

// pack is like [packArgs], but leaves all pointers null.
func pack(args []any) (*packed, error) {
	p := new(packed)
	for i, arg := range args {
		if arg == nil {
			arg = (*Buffer)(nil)
		}
		if err := p.appendValue(reflect.ValueOf(arg)); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return p, nil
}

func (p *packed) appendValue(v reflect.Value) error {
	p.padTo(v.Type().Align())

	switch v.Kind() {
	case reflect.Array:
		return p.appendMembers(v, v.Len(), v.Index)
	case reflect.Struct:
		return p.appendMembers(v, v.NumField(), v.Field)
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		p.appendBits(v, uint64(v.Int()))
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		p.appendBits(v, v.Uint())
	case reflect.Float32:
		p.appendBits(v, uint64(math.Float32bits(float32(v.Float()))))
	case reflect.Float64:
		p.appendBits(v, math.Float64bits(v.Float()))
	default:
		return p.appendBuffer(v)
	}
	return nil
}

// appendBits appends as many of the bits as the type of v has.
func (p *packed) appendBits(v reflect.Value, bits uint64) {
	encoded := binary.LittleEndian.AppendUint64(nil, bits)
	p.bytes = append(p.bytes, encoded[:v.Type().Size()]...)
}

func (p *packed) appendBuffer(v reflect.Value) error {
	// The public *kernels.Buffer is convertible too.
	if !v.Type().ConvertibleTo(reflect.TypeFor[*Buffer]()) {
		const advice = "use a buffer or a number of fixed size, such as int32"
		return fmt.Errorf("a kernel cannot take a %s; %s", v.Type(), advice)
	}

	if !v.IsNil() {
		p.pointers = append(p.pointers, pointer{offset: len(p.bytes), buffer: (*Buffer)(v.UnsafePointer())})
	}
	p.appendBits(v, 0)
	return nil
}

// appendMembers appends the elements of an array or the fields of a struct.
func (p *packed) appendMembers(whole reflect.Value, count int, member func(int) reflect.Value) error {
	for i := range count {
		if err := p.appendValue(member(i)); err != nil {
			return err
		}
	}
	p.padTo(whole.Type().Align())
	return nil
}

func (p *packed) padTo(alignment int) {
	for len(p.bytes)%alignment != 0 {
		p.bytes = append(p.bytes, 0)
	}
}

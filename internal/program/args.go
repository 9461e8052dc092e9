package program

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
)

// packArgs lays out a kernel's parameters as C does. They are numbers of a
// fixed size, buffers, and structs and arrays of these.
func packArgs(args []any) (packed []byte, err error) {
	for i, arg := range args {
		if arg == nil {
			arg = (*Buffer)(nil)
		}
		if packed, err = appendValue(packed, reflect.ValueOf(arg)); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return packed, nil
}

func appendValue(packed []byte, v reflect.Value) (_ []byte, err error) {
	packed = pad(packed, v.Type().Align())
	var bits uint64
	switch v.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		bits = uint64(v.Int())
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		bits = v.Uint()
	case reflect.Float32:
		bits = uint64(math.Float32bits(float32(v.Float())))
	case reflect.Float64:
		bits = math.Float64bits(v.Float())
	case reflect.Array:
		return appendParts(packed, v, v.Len(), v.Index)
	case reflect.Struct:
		return appendParts(packed, v, v.NumField(), v.Field)
	default:
		if !v.Type().ConvertibleTo(reflect.TypeFor[*Buffer]()) { // as a *kernels.Buffer is
			return nil, fmt.Errorf("a kernel cannot take a %s; use a buffer or a number of fixed size, such as int32", v.Type())
		}
		if !v.IsNil() {
			bits = (*Buffer)(v.UnsafePointer()).device
		}
	}
	return binary.LittleEndian.AppendUint64(packed, bits)[:len(packed)+int(v.Type().Size())], nil
}

func appendParts(packed []byte, whole reflect.Value, count int, part func(int) reflect.Value) (_ []byte, err error) {
	for i := range count {
		if packed, err = appendValue(packed, part(i)); err != nil {
			return nil, err
		}
	}
	return pad(packed, whole.Type().Align()), nil
}

func pad(packed []byte, alignment int) []byte {
	return append(packed, make([]byte, -len(packed)&(alignment-1))...)
}

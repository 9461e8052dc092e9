package cuda

// This file serves the bindings of libraries that are built on the driver.

// ErrorOf returns the error for a CUresult that another library's function has returned, or nil for success.
func ErrorOf(call string, code uint32) error {
	if code == 0 {
		return nil
	}
	return newError(&function{Name: call}, code)
}

// Plane is a block of evenly spaced rows in device memory.
type Plane struct {
	Address uint64
	// Pitch is the number of bytes from one row to the next.
	Pitch int
}

// SetPlanes makes c a copy from one plane to another. It does not allocate.
func (c *RowCopy) SetPlanes(dst, src Plane, rowBytes, rows int) {
	c.rows = memcpy2D{
		src:      memcpySide{memoryType: memoryTypeDevice, device: src.Address, pitch: uintptr(src.Pitch)},
		dst:      memcpySide{memoryType: memoryTypeDevice, device: dst.Address, pitch: uintptr(dst.Pitch)},
		rowBytes: uintptr(rowBytes),
		height:   uintptr(rows),
	}
}

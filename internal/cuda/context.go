package cuda

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/clock"
)

// Context is a reference to the first GPU's primary context, and the owner of
// all that is created through it. One goroutine at a time uses it.
type Context struct {
	device  uintptr
	handle  uintptr
	cleanup []func() error
	// entered is when the Do or Close in progress began, or 0.
	entered atomic.Int64
}

// Open takes a reference to the primary context, which other CUDA libraries in
// the process share. See [IsAbsent] for its errors.
func Open() (*Context, error) {
	if err := loadLibrary(); err != nil {
		return nil, err
	}
	if err := cuInit.call(0); err != nil {
		return nil, err
	}
	var device int32
	if err := cuDeviceGet.callPointers(uintptr(unsafe.Pointer(&device)), 0); err != nil {
		return nil, err
	}
	c := &Context{device: uintptr(device)}
	if err := cuDevicePrimaryCtxRetain.callPointers(uintptr(unsafe.Pointer(&c.handle)), c.device); err != nil {
		return nil, err
	}
	c.own(cuDevicePrimaryCtxRelease, c.device)
	open.Store(c, nil)
	return c, nil
}

// Do runs work on one thread, with the context current. It may be nested.
func (c *Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer c.entered.Store(c.entered.Swap(clock.Now()))
	if err := cuCtxSetCurrent.call(c.handle); err != nil {
		return err
	}
	return work()
}

// create calls a function whose first argument receives a new object, and has
// Close destroy that object.
func (c *Context) create(construct, destroy *function, args ...uintptr) (uintptr, error) {
	handle := new(uintptr)
	var pin runtime.Pinner
	pin.Pin(handle)
	defer pin.Unpin()
	err := c.Do(func() error {
		return construct.call(append([]uintptr{uintptr(unsafe.Pointer(handle))}, args...)...)
	})
	if err != nil {
		return 0, err
	}
	c.own(destroy, *handle)
	return *handle, nil
}

func (c *Context) own(destroy *function, handle uintptr) {
	c.OnClose(func() error { return destroy.call(handle) })
}

// OnClose has Close call release, with the context current.
func (c *Context) OnClose(release func() error) {
	created.Add(1)
	alive.Add(1)
	c.cleanup = append(c.cleanup, release)
}

// Close frees all that the Context owns, newest first. After a fatal error it
// reports nothing, as that error has been reported where it arose.
func (c *Context) Close() error {
	if len(c.cleanup) == 0 {
		return nil
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c.entered.Store(clock.Now())
	defer open.Delete(c)
	err := cuCtxSetCurrent.call(c.handle)
	for _, release := range slices.Backward(c.cleanup) {
		err = errors.Join(err, release())
		alive.Add(-1)
	}
	c.cleanup = nil
	if poisoned.Load() {
		return nil
	}
	return err
}

// Device describes the GPU and its driver.
type Device struct {
	Name         string
	Version      int  // 1000 times the driver's major CUDA version plus 10 times the minor
	Integrated   bool // shares the host's memory
	HostRegister bool // can pin memory that it did not allocate
	Processors   int  // streaming multiprocessors
}

var assumeIntegrated atomic.Bool

// AssumeIntegrated makes any GPU pass for an integrated one, so that tests can
// run the code that reads buffers in place on a discrete GPU.
func AssumeIntegrated(on bool) { assumeIntegrated.Store(on) }

// Device queries the GPU.
func (c *Context) Device() (Device, error) {
	var name [256]byte
	var version, integrated, hostRegister, processors int32
	err := errors.Join(
		cuDeviceGetName.callPointers(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), c.device),
		cuDriverGetVersion.callPointers(uintptr(unsafe.Pointer(&version))),
		cuDeviceGetAttribute.callPointers(uintptr(unsafe.Pointer(&integrated)), attributeIntegrated, c.device),
		cuDeviceGetAttribute.callPointers(uintptr(unsafe.Pointer(&hostRegister)), attributeHostRegister, c.device),
		cuDeviceGetAttribute.callPointers(uintptr(unsafe.Pointer(&processors)), attributeProcessors, c.device),
	)
	return Device{unix.ByteSliceToString(name[:]), int(version), integrated != 0 || assumeIntegrated.Load(), hostRegister != 0, int(processors)}, err
}

package cuda

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/zerocam/zerocam/internal/sys/ffi"
)

// Launch is a kernel with its grid, block and arguments, ready to be queued any number of times.
type Launch struct {
	kernel Kernel
	grid   [3]int
	block  [3]int

	sharedBytes int
	// overlap is set if the kernel may start before the one in front of it has ended.
	overlap *overlappingLaunch

	// extra is the last parameter of cuLaunchKernel. It points to args and argsSize.
	extra    [5]uintptr
	args     []byte
	argsSize uintptr
}

// SetArgs replaces the kernel's parameters with others of the same size, for later launches.
func (l *Launch) SetArgs(args []byte) {
	copy(l.args, args)
}

// NewLaunch prepares a launch. args holds the kernel's parameters, each at its natural alignment.
//
// The driver is given addresses inside the result, so that must lie on the heap. The directive
// below ensures this.
//
//go:noinline
func NewLaunch(kernel Kernel, grid, block [3]int, args []byte) *Launch {
	l := &Launch{
		kernel:   kernel,
		grid:     grid,
		block:    block,
		args:     slices.Clone(args),
		argsSize: uintptr(len(args)),
	}
	if len(args) > 0 {
		l.extra = [...]uintptr{
			launchParamPointer, ffi.Address(l.args),
			launchParamSize, uintptr(unsafe.Pointer(&l.argsSize)),
			launchParamEnd,
		}
	}
	return l
}

// overlappingLaunch holds the structs that cuLaunchKernelEx takes.
type overlappingLaunch struct {
	config    launchConfig
	attribute launchAttribute
}

// SetSharedMemory gives each block dynamic shared memory. See [Context.AllowSharedMemory].
func (l *Launch) SetSharedMemory(bytes int) {
	l.sharedBytes = bytes
}

// OverlapPrevious lets the kernel start while the one in front of it still runs. The kernel must then
// wait for that one itself, with the instruction griddepcontrol. See [Device.HasDependentLaunch].
// Only one goroutine at a time may queue such a launch.
func (l *Launch) OverlapPrevious() {
	l.overlap = new(overlappingLaunch)
	l.overlap.attribute.id = launchAttributeDependent
	l.overlap.attribute.value[0] = 1
}

// Launch queues a kernel.
func (s Stream) Launch(l *Launch) error {
	defer runtime.KeepAlive(l)

	if l.overlap != nil {
		return s.launchOverlapping(l)
	}
	return cuLaunchKernel.call(
		uintptr(l.kernel),
		uintptr(l.grid[0]), uintptr(l.grid[1]), uintptr(l.grid[2]),
		uintptr(l.block[0]), uintptr(l.block[1]), uintptr(l.block[2]),
		uintptr(l.sharedBytes),
		uintptr(s),
		0, // The parameters are in extra.
		uintptr(unsafe.Pointer(&l.extra)),
	)
}

func (s Stream) launchOverlapping(l *Launch) error {
	l.overlap.config = launchConfig{
		gridX:          uint32(l.grid[0]),
		gridY:          uint32(l.grid[1]),
		gridZ:          uint32(l.grid[2]),
		blockX:         uint32(l.block[0]),
		blockY:         uint32(l.block[1]),
		blockZ:         uint32(l.block[2]),
		sharedBytes:    uint32(l.sharedBytes),
		stream:         uintptr(s),
		attributes:     uintptr(unsafe.Pointer(&l.overlap.attribute)),
		attributeCount: 1,
	}
	return cuLaunchKernelEx.call(
		uintptr(unsafe.Pointer(&l.overlap.config)),
		uintptr(l.kernel),
		0, // The parameters are in extra.
		uintptr(unsafe.Pointer(&l.extra)),
	)
}

// LaunchAll queues some kernels in order.
func (s Stream) LaunchAll(launches []*Launch) error {
	for _, l := range launches {
		if err := s.Launch(l); err != nil {
			return err
		}
	}
	return nil
}

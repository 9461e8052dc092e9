package program

import (
	"fmt"

	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// queueFunc puts work on a stream.
type queueFunc = func(cuda.Stream) error

// launch is one piece of a step's work on the GPU: either a kernel, or a function that queues work.
type launch struct {
	entry   string
	kernel  cuda.Kernel
	threads [2]int
	block   [2]int
	// grid is set if it gives the shape of the launch, in place of threads and block.
	grid *Grid
	args []any
	// byRows is set if the kernel can run in bands.
	byRows *rowKernel

	queue queueFunc
	// foreign is like queue, but also gets the packed args.
	foreign ForeignCall
	// outsideGraph is set if queue or foreign cannot be captured.
	outsideGraph bool
	// repacks is set if the buffers' addresses must be written into the arguments for each launch.
	repacks bool
}

// NewLaunch prepares a kernel as [Builder.Launch] does, for a function given to [Builder.Queue].
// The camera's own buffers cannot be among its arguments, because their addresses change.
func NewLaunch(kernel cuda.Kernel, threads, block [2]int, args ...any) (*cuda.Launch, error) {
	if min(threads[0], threads[1], block[0], block[1]) < 1 {
		return nil, fmt.Errorf("%v threads in blocks of %v: each must be at least 1", threads, block)
	}

	grid := [3]int{intmath.DivideUp(threads[0], block[0]), intmath.DivideUp(threads[1], block[1]), 1}
	return NewGridLaunch(kernel, grid, [3]int{block[0], block[1], 1}, args...)
}

// NewGridLaunch is like [NewLaunch], for a grid of blocks in three dimensions.
func NewGridLaunch(kernel cuda.Kernel, grid, block [3]int, args ...any) (*cuda.Launch, error) {
	packed, err := packArgs(args)
	if err != nil {
		return nil, err
	}
	return cuda.NewLaunch(kernel, grid, block, packed), nil
}

// prepare returns the function that queues the launch. A kernel's arguments are packed now, with
// the addresses that their buffers have at this moment.
func (l launch) prepare() (queueFunc, error) {
	if l.queue != nil {
		return l.queue, nil
	}

	if l.foreign != nil {
		return l.prepareForeign()
	}

	queue, err := l.prepareKernel()
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", l.entry, err)
	}
	return queue, nil
}

func (l launch) prepareKernel() (queueFunc, error) {
	args, err := pack(l.args)
	if err != nil {
		return nil, err
	}
	packed, err := l.packKernel()
	if err != nil {
		return nil, err
	}

	return func(s cuda.Stream) error {
		if l.repacks {
			args.useDeviceAddresses()
			packed.SetArgs(args.bytes)
		}
		if err := s.Launch(packed); err != nil {
			return fmt.Errorf("kernel %s: %w", l.entry, err)
		}
		return nil
	}, nil
}

func (l launch) prepareForeign() (queueFunc, error) {
	argument, err := pack(l.args)
	if err != nil {
		return nil, err
	}

	argument.useDeviceAddresses()
	return func(s cuda.Stream) error {
		if l.repacks {
			argument.useDeviceAddresses()
		}
		return l.foreign(s, argument.bytes)
	}, nil
}

func (l launch) packKernel() (*cuda.Launch, error) {
	if l.grid == nil {
		return NewLaunch(l.kernel, l.threads, l.block, l.args...)
	}

	packed, err := NewGridLaunch(l.kernel, l.grid.Blocks, l.grid.Threads, l.args...)
	if err != nil {
		return nil, err
	}
	packed.SetSharedMemory(l.grid.SharedBytes)
	return packed, nil
}

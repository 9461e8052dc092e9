package plugin

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/ffi"
	"github.com/zerocam/zerocam/internal/usererr"
)

// instance is a plugin that is open for one camera.
type instance struct {
	// gpu is nil on the CPU backend.
	gpu     *cuda.Context
	library *library
	tensors []user.Tensor
	// state is what the plugin's open has stored. It is valid if isOpen is set.
	state  uintptr
	isOpen bool
}

// onOneThread runs work that loads, opens or closes a plugin. Such work can take long, and can wait for
// the whole GPU.
func (i *instance) onOneThread(work func() error) error {
	guarded := func() error { return ffi.KeepSignalHandlers(work) }
	if i.gpu != nil {
		return i.gpu.DoOutsideCaptures(guarded)
	}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return guarded()
}

func (i *instance) open(p *Plugin, f rigFrame, stream cuda.Stream) error {
	return i.onOneThread(func() error {
		var err error
		i.library, err = openLibrary(p.path)
		if err != nil {
			return usererr.Input(err)
		}
		if !reflect.DeepEqual(i.library.description, p.description) {
			return usererr.Inputf("%s has been replaced by a plugin that describes itself differently; reload", p.path)
		}

		if err := i.callOpen(p.settings, f, stream); err != nil {
			return usererr.Inputf("opening %s: %w", p.path, err)
		}
		i.isOpen = true
		return nil
	})
}

func (i *instance) callOpen(settings []setting, f rigFrame, stream cuda.Stream) error {
	if i.library.functions.open == 0 {
		return nil
	}

	var texts ffi.Strings
	defer texts.Free()
	cSettings := make([]cSetting, len(settings)+1) // An empty array would have no address.
	for n, s := range settings {
		cSettings[n] = cSetting{text: texts.Add(s.text), number: s.number}
	}

	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&cSettings[0])

	s := setup{
		frame:    f.frame,
		rig:      f.rig,
		settings: uint64(uintptr(unsafe.Pointer(&cSettings[0]))),
		stream:   uint64(stream),
		gpu:      -1,
	}
	if i.gpu != nil {
		s.gpu = int32(i.gpu.Index())
	}
	if len(i.tensors) > 0 {
		tensors, err := program.PackList(i.tensors, i.gpu != nil)
		if err != nil {
			return err
		}
		pinner.Pin(&tensors[0])
		s.tensorCount = int32(len(i.tensors))
		s.tensors = uint64(ffi.Address(tensors))
	}
	packed, err := program.PackWithoutAddresses(s)
	if err != nil {
		return err
	}

	message := i.library.functions.open.CallPointers(
		uintptr(unsafe.Pointer(&packed[0])),
		uintptr(unsafe.Pointer(&i.state)),
	)
	return errorFrom(message)
}

// errorFrom must run on the thread that called the plugin, because the message may be local to that.
func errorFrom(message uintptr) error {
	if message == 0 {
		return nil
	}
	return fmt.Errorf("%.1000s", ffi.GoString(message))
}

func (i *instance) runOnCPU(_ cuda.Stream, frame []byte) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	return errorFrom(i.library.functions.runCPU.Call(i.state, ffi.Address(frame)))
}

func (i *instance) runOnGPU(stream cuda.Stream, frame []byte) error {
	return errorFrom(i.library.functions.runGPU.Call(i.state, ffi.Address(frame), uintptr(stream)))
}

// captureOnGPU is runOnGPU while the stream is being captured.
func (i *instance) captureOnGPU(stream cuda.Stream, frame []byte) error {
	if err := i.runOnGPU(stream, frame); err != nil {
		const advice = "if it waits or allocates in run_gpu, remove ZEROCAM_CAPTURABLE"
		return fmt.Errorf("capturing the plugin's work: %w; %s", err, advice)
	}
	return nil
}

func (i *instance) close() error {
	if i.library == nil {
		return nil
	}

	return i.onOneThread(func() error {
		if i.isOpen && i.library.functions.close != 0 {
			i.library.functions.close.Call(i.state)
		}
		return i.library.Close()
	})
}

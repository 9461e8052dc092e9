package bench

import (
	"context"
	"slices"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/usererr"
)

// RunSource is like [Run], but the cameras open a source as "zerocam run" does. isGiven reports whether the
// user gave a flag. The source keeps its own size, format and rate otherwise.
func RunSource(ctx context.Context, options Options, name string, isGiven func(flag string) bool) (Report, error) {
	chosen, err := options.chosenWorkloads()
	if err != nil {
		return Report{}, usererr.Input(err)
	}
	source := capture.Config{Source: name}
	b, err := newSourceBench(ctx, options, source, isGiven)
	if err != nil {
		return Report{}, err
	}

	if b.readsPipe() && len(chosen) > 1 {
		return Report{}, usererr.Inputf("a pipe can be read only once; name one kind of work with --work")
	}
	if b.Width == 0 || b.Height == 0 {
		return Report{}, usererr.Inputf("the lens is made before the pipe is read; give --width and --height")
	}
	return b.measureAll(ctx, chosen)
}

// newSourceBench returns a bench whose cameras open a source, with the given flags applied to it.
func newSourceBench(
	ctx context.Context,
	options Options,
	source capture.Config,
	isGiven func(flag string) bool,
) (*bench, error) {
	if err := options.check(); err != nil {
		return nil, usererr.Input(err)
	}
	options.applyTo(&source, isGiven)
	b := &bench{Options: options, source: &source}

	traits := camera.Config(source).Traits()
	switch {
	case traits.IsPipe() && !slices.Equal(b.Cameras, []int{1}):
		return nil, usererr.Inputf("--cameras: a pipe can be read only once, by one camera")
	case traits.Exclusive && slices.Max(b.Cameras) > 1:
		return nil, usererr.Inputf("--cameras: only one camera at a time can open a device")
	}

	b.Width = source.Width
	b.Height = source.Height
	b.Format = source.Format
	b.FPS = source.FPS
	if traits.IsPipe() {
		return b, nil
	}
	return b, b.readMode(ctx)
}

// applyTo changes a source as the flags say, and makes a file go on for as long as a case lasts.
func (o Options) applyTo(source *capture.Config, isGiven func(flag string) bool) {
	if isGiven("width") {
		source.Width = o.Width
	}
	if isGiven("height") {
		source.Height = o.Height
	}
	if isGiven("format") {
		source.Format = o.Format
	}
	if isGiven("fps") && o.FPS > 0 {
		source.FPS = o.FPS
	}
	if isGiven("memory") {
		source.Memory = o.Memory
	}
	source.GPU = o.GPU
	source.Wait = o.Wait

	traits := camera.Config(*source).Traits()
	if !traits.Live {
		source.Realtime = o.FPS > 0
		source.Loop = !traits.IsPipe()
	}
}

// readMode opens the source for a moment, and notes its codec, and the size, format and rate that it grants.
func (b *bench) readMode(ctx context.Context) error {
	probe := camera.Config(*b.source)
	probe.Memory = dmabuf.CPU
	probe.RequireZeroCopy = false
	opened, err := camera.Open(ctx, probe)
	if err != nil {
		return err
	}

	info := opened.Info()
	b.Width = info.Layout.Width
	b.Height = info.Layout.Height
	b.Format = info.NativeLayout.Format.String()
	b.codec = info.Codec
	b.FPS = 0
	if info.Live {
		b.FPS = info.FPS
	}
	return opened.Close()
}

func (b *bench) readsPipe() bool {
	return b.source != nil && camera.Config(*b.source).Traits().IsPipe()
}

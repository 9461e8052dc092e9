package nvdec_test

import (
	"errors"
	"io"
	"testing"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// decodeAll opens a decoder, copies a clip's first frames to an address, and closes it.
func decodeAll(clip *rtsptest.Clip, count int, address uint64) (err error) {
	parser := coded.NewParser(clip.Codec)
	decoder, err := nvdec.Open(nvdec.Options{Codec: clip.Codec}, parser.ParseBytes(clip.Frames[0].Data))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, decoder.Close()) }()

	frames := clip.Frames[:count]
	take := func() *coded.Unit {
		if len(frames) == 0 {
			return nil
		}
		unit := parser.ParseBytes(frames[0].Data)
		frames = frames[1:]
		return unit
	}
	for {
		_, err := decoder.Next(take)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := decoder.CopyTo(address); err != nil {
			return err
		}
	}
}

func allocateFrame(t *testing.T, clip *rtsptest.Clip) uint64 {
	context, err := cuda.Open(0)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, context.Close()) })

	address, err := context.Alloc(len(clip.Pixels[0]))
	testenv.Must(t, err)
	return address
}

func TestEachFailedCallIsReportedAndLeaksNothing(t *testing.T) {
	gpu.Parallel(t)
	gpu.WithNVDEC(t, func(t *testing.T) {
		clip := rtsptest.NewClip(t, reorderedH264)
		address := allocateFrame(t, clip)
		objects := gpu.Objects(t)

		var err error
		work := func() { err = decodeAll(clip, 3, address) }
		// The first decoder of a process makes more calls than the others.
		work()
		calls := gpu.FailCall(t, 0, 0, work)
		testenv.Must(t, err)

		for i, name := range calls {
			gpu.FailCall(t, i+1, gpu.Unknown, work)
			if leaked := gpu.Objects(t) - objects; err == nil || leaked != 0 {
				t.Fatalf("call %d, of %s, has failed with %v, and %d objects are left", i+1, name, err, leaked)
			}
		}
	})
}

// purego can make only 2,000 callbacks in the life of a process, and each series has a parser with three. Each
// decoder here has two series.
func TestSeriesDoNotUseUpCallbacks(t *testing.T) {
	gpu.Parallel(t)
	gpu.WithNVDEC(t, func(t *testing.T) {
		clip := rtsptest.NewClip(t, plainH264)
		address := allocateFrame(t, clip)
		for range 350 {
			testenv.Must(t, decodeAll(clip, 1, address))
		}
	})
}

package nvdec_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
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
	key := coded.NewParser(clip.Codec).ParseBytes(clip.Frames[0].Data)
	decoder, err := nvdec.Open(nvdec.Options{Codec: clip.Codec}, key)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, decoder.Close()) }()

	take := takeFrom(clip.Codec, clip.Frames[:count], key.Picture)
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

		defer func() {
			if left := nvdec.TimeToCloseAll(); left != 0 {
				t.Errorf("decoders that need %s to close are still counted", left)
			}
		}()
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

// takeFrom returns a function that parses one frame after another, up to the first that a source would not pass on.
func takeFrom(codec coded.Codec, frames []rtsptest.Frame, picture coded.Picture) func() *coded.Unit {
	parser := coded.NewParser(codec)
	return func() *coded.Unit {
		if len(frames) == 0 {
			return nil
		}
		unit := parser.ParseBytes(frames[0].Data)
		frames = frames[1:]
		if unit.Damage != nil || unit.Picture != picture {
			return nil
		}
		return unit
	}
}

func TestRandomDamageDoesNotOutlastItsSeries(t *testing.T) {
	gpu.Parallel(t)
	gpu.BothWithNVDEC(t, func(t *testing.T) {
		testRandomDamage(t, rtsptest.NewClip(t, reorderedH264))
		testRandomDamage(t, rtsptest.NewClip(t, reorderedHEVC))
	})
}

func testRandomDamage(t *testing.T, clip *rtsptest.Clip) {
	address := allocateFrame(t, clip)
	key := coded.NewParser(clip.Codec).ParseBytes(clip.Frames[0].Data)
	decoder, err := nvdec.Open(nvdec.Options{Codec: clip.Codec}, key)
	testenv.Must(t, err)
	defer func() { testenv.Must(t, decoder.Close()) }()

	if nvdec.TimeToCloseAll() == 0 {
		t.Error("the open decoder is not counted")
	}

	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		frames := slices.Clone(clip.Frames[:rtsptest.KeyInterval])
		broken := &frames[random.IntN(len(frames))]
		broken.Data = bytes.Clone(broken.Data)
		// The headers come first, and half of the damage goes there.
		reach := min(len(broken.Data), []int{24, math.MaxInt}[random.IntN(2)])
		broken.Data[random.IntN(reach)] ^= byte(1 + random.IntN(255))

		take := takeFrom(clip.Codec, frames, key.Picture)
		_, err := decoder.Next(take)
		for ; err == nil; _, err = decoder.Next(take) {
			testenv.Must(t, decoder.Skip())
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, nvdec.ErrDamaged) && !nvdec.IsUnavailable(err) {
			t.Errorf("damage to frame %d of %s ends the series with %v", broken.Number, clip.Codec, err)
		}
		_, err = decoder.EndSeries()
		testenv.Must(t, err)
	}

	take := takeFrom(clip.Codec, clip.Frames, key.Picture)
	for want := range clip.Frames {
		_, err := decoder.Next(take)
		testenv.Must(t, err)
		testenv.Must(t, decoder.CopyTo(address))
		if got := clip.NumberOf(rtsptest.Download(t, address, clip.Width, clip.Height)); got != want {
			t.Fatalf("after the damage, frame %d of %s shows frame %d", want, clip.Codec, got)
		}
	}
}

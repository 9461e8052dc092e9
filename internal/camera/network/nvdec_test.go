package network_test

import (
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// usesNVDEC reports whether a test's cameras are to be opened for the GPU.
func usesNVDEC(t *testing.T) bool {
	return strings.HasPrefix(t.Name(), "TestNVDEC")
}

// TestNVDEC runs the tests of the decoding with ffmpeg once more, and then those that only NVDEC needs.
func TestNVDEC(t *testing.T) {
	gpu.Parallel(t)
	gpu.BothWithNVDEC(t, func(t *testing.T) {
		t.Run("no delay", TestEachFrameComesOutBeforeTheNextIsSent)
		t.Run("layout", TestTheStreamStatesItsLayoutAndRate)
		t.Run("B-frames", TestBFramesAreHeldBackOnlyForReordering)
		t.Run("losses", TestALossDropsFramesUntilTheNextKeyFrame)
		t.Run("other key frames", TestDecodingResumesAtOtherKeyFrames)
		t.Run("slow consumer", TestASlowConsumerLosesFramesOnlyAfterDecoding)
		t.Run("change of size", TestAChangeOfSizeEndsTheEpoch)

		t.Run("route", testTheCPUCopiesNothing)
		t.Run("ten bits", testTenBitsBecomeEight)
		t.Run("change of depth", testAChangeOfDepthMakesANewEngine)
		t.Run("unstated order", testAStreamThatStatesNoReorderingIsNotHeldBack)
		t.Run("unstated B-frames", testUnstatedReorderingCostsOneFrame)
		t.Run("damaged reference", testADamagedReferenceHidesTheFramesBeforeIt)
		t.Run("damaged start", testADamagedFirstKeyFrameDoesNotRuleNVDECOut)
		t.Run("unsupported", testAnUnsupportedStreamIsRefusedForZeroCopy)
	})
}

func requireZeroCopy(config *capture.Config) {
	config.RequireZeroCopy = true
}

func testTheCPUCopiesNothing(t *testing.T) {
	v := view(t, plainH264, rtsptest.Options{}, requireZeroCopy)
	frame, err := v.client.Next(t.Context())
	testenv.Must(t, err)

	if route := v.client.Info().Route; route != dmabuf.NVDEC || frame.Copied != 0 || frame.Buffers[0].Bytes != nil {
		t.Errorf("the route is %s, and the CPU copied %d bytes", route, frame.Copied)
	}
	testenv.Must(t, frame.Release())
}

var deepHEVC = rtsptest.Encoding{Codec: coded.HEVC, Params: "open-gop=0", PixelFormat: "yuv420p10le"}

func testTenBitsBecomeEight(t *testing.T) {
	v := view(t, deepHEVC, rtsptest.Options{}, requireZeroCopy)
	v.expect(0)
	v.play(1, rtsptest.KeyInterval)
}

func testAChangeOfDepthMakesANewEngine(t *testing.T) {
	v := view(t, plainHEVC, rtsptest.Options{}, nil)
	v.expect(0)
	v.play(1, rtsptest.KeyInterval-1)

	v.clip = rtsptest.NewClip(t, deepHEVC)
	v.play(rtsptest.KeyInterval, lastFrame)
}

func testAStreamThatStatesNoReorderingIsNotHeldBack(t *testing.T) {
	// The encoder may use B-frames, so the stream has order counts, but it never finds one worth it.
	encoding := rtsptest.Encoding{Codec: coded.H264, Params: "bframes=1:b-adapt=1:b-bias=-90", NoVUI: true}
	v := view(t, encoding, rtsptest.Options{}, nil)
	if unit := coded.NewParser(coded.H264).ParseBytes(v.clip.Frames[0].Data); unit.ReorderFrames != coded.UnknownReorder {
		t.Fatalf("the clip states that it reorders %d frames", unit.ReorderFrames)
	}
	v.expect(0)
	v.play(1, lastFrame)
}

func testUnstatedReorderingCostsOneFrame(t *testing.T) {
	v := view(t, rtsptest.Encoding{Codec: coded.H264, Params: "bframes=1", NoVUI: true}, rtsptest.Options{}, nil)
	v.expect(0)

	// The frames come as 0, 2, 1, 4, 3, 6, 5, 7.
	v.Send(v.clip.Frames[1])
	if got := v.next(); got.number != 2 {
		t.Fatalf("got frame %d, want 2", got.number)
	}
	v.Send(v.clip.Frames[2:4]...)
	for i := 4; i <= lastFrame; i++ {
		v.Send(v.clip.Frames[i])
		v.expect(i - 1)
	}
	if want := (capture.Drops{Corrupt: 1}); v.lost != want {
		t.Errorf("lost %+v, want %+v", v.lost, want)
	}
}

func testADamagedReferenceHidesTheFramesBeforeIt(t *testing.T) {
	v := view(t, rtsptest.Encoding{Codec: coded.H264, Params: "bframes=1"}, rtsptest.Options{}, nil)

	// Frame 1 comes after frame 2, depends on it, and is shown before it.
	cut := v.clip.Frames[1]
	cut.Data = cut.Data[:len(cut.Data)/3]
	v.Send(cut)
	v.expect(0)
	v.Send(v.clip.Frames[2 : rtsptest.KeyInterval+2]...)
	v.expect(rtsptest.KeyInterval)
	if want := (capture.Drops{Corrupt: rtsptest.KeyInterval - 1}); v.lost != want {
		t.Errorf("lost %+v, want %+v", v.lost, want)
	}
}

func testADamagedFirstKeyFrameDoesNotRuleNVDECOut(t *testing.T) {
	clip := rtsptest.NewClip(t, plainH264)
	v := &viewer{Camera: rtsptest.Start(t, clip, rtsptest.Options{}), t: t, clip: clip}
	opened := make(chan error, 1)
	go func() {
		var err error
		v.client, err = capture.Open(t.Context(), capture.Config{Source: v.URL(), RequireZeroCopy: true, Timeout: patience})
		opened <- err
	}()

	cut := clip.Frames[0]
	cut.Data = cut.Data[:len(cut.Data)-100]
	v.AwaitPlays(1)
	v.Send(cut)
	v.Send(clip.Frames[1 : rtsptest.KeyInterval+1]...)
	testenv.Must(t, <-opened)

	if got := v.next(); got.number != rtsptest.KeyInterval {
		t.Errorf("got frame %d, want the second key frame", got.number)
	}
	testenv.Must(t, v.client.Close())
}

var fullChromaH264 = rtsptest.Encoding{Codec: coded.H264, PixelFormat: "yuv444p"}

func testAnUnsupportedStreamIsRefusedForZeroCopy(t *testing.T) {
	_, err := tryToView(t, fullChromaH264, rtsptest.Options{}, requireZeroCopy)
	wantInput(t, err, "NVDEC cannot decode the stream, because its colour is not sampled as 4:2:0")
}

func TestNVDECLeavesAnUnsupportedStreamToFFmpeg(t *testing.T) {
	gpu.Parallel(t)
	gpu.WithNVDEC(t, func(t *testing.T) {
		core, logs := observer.New(zap.WarnLevel)
		v := view(t, fullChromaH264, rtsptest.Options{}, func(config *capture.Config) { config.Log = zap.New(core) })
		v.expect(0)

		warnings := logs.FilterMessage("ffmpeg decodes on the CPU, because NVDEC cannot be used").Len()
		if route := v.client.Info().Route; route != dmabuf.Copy || warnings != 1 {
			t.Errorf("the route is %s, after %d warnings", route, warnings)
		}
	})
}

func TestNVDECThatMayRecoverMakesAMissingFFmpegTransient(t *testing.T) {
	gpu.Parallel(t)
	gpu.WithNVDEC(t, func(t *testing.T) {
		const outOfMemory = 2

		rtsptest.NewClip(t, plainH264)
		t.Setenv("PATH", t.TempDir())
		gpu.Fail(t, "cuvidCreateDecoder", outOfMemory)
		_, err := tryToView(t, plainH264, rtsptest.Options{}, nil)
		wantTransient(t, err, "NVDEC has failed too: cuvidCreateDecoder")
	})
}

package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// saveH264 writes an H.264 file of 160x120.
func saveH264(t *testing.T) string {
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	clip := rtsptest.NewClip(t, rtsptest.Encoding{Codec: coded.H264})
	path := filepath.Join(t.TempDir(), "clip.h264")
	testenv.Must(t, os.WriteFile(path, clip.Bytes(), 0o600))
	return path
}

func wantHeading(t *testing.T, onGPU bool, source, want string) {
	t.Helper()
	report, err := RunSource(t.Context(), remapOnly(onGPU), source, given())
	testenv.Must(t, err)
	if !strings.HasPrefix(report.String(), want) {
		t.Errorf("the report does not begin with %q:\n%s", want, report)
	}
}

func TestTheHeadingNamesTheCodecAndTheDecodedFormat(t *testing.T) {
	t.Run("cpu", func(t *testing.T) {
		wantHeading(t, false, saveH264(t), "160x120 H.264 as YUV420 from ")
	})
	gpu.BothWithNVDEC(t, func(t *testing.T) {
		wantHeading(t, true, saveH264(t), "160x120 H.264 as NV12 from ")
	})
}

func TestANetworkCamerasCodecIsNoted(t *testing.T) {
	testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	clip := rtsptest.NewClip(t, rtsptest.Encoding{Codec: coded.H264})
	server := rtsptest.Start(t, clip, rtsptest.Options{})

	b := &bench{source: &capture.Config{Source: server.URL()}}
	done := make(chan error, 1)
	go func() {
		done <- b.readMode(t.Context())
	}()
	server.AwaitPlays(1)
	server.Send(clip.Frames[0])
	testenv.Must(t, <-done)

	if b.codec != "H.264" {
		t.Errorf("the codec is %q", b.codec)
	}
}

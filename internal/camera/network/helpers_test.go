package network_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/usererr"
)

// patience is longer than any step takes on a loaded machine.
const patience = 30 * time.Second

var (
	plainH264 = rtsptest.Encoding{Codec: coded.H264, Params: "slices=2"}
	plainHEVC = rtsptest.Encoding{Codec: coded.HEVC, Params: "open-gop=0"}
	plainJPEG = rtsptest.Encoding{Codec: coded.MJPEG}
)

// viewer is a test's camera, and zerocam's end of its stream. The tests send a frame only when the previous
// one has come out, so no frame is stale, however slow the machine is.
type viewer struct {
	*rtsptest.Camera
	t      *testing.T
	clip   *rtsptest.Clip
	client *capture.Camera
	lost   capture.Drops // the sum over the frames that have come
}

// skipIfShort leaves out a test that starts ffmpeg many times, on paths that other tests take too.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts ffmpeg many times")
	}
}

func configFor(url string) capture.Config {
	return capture.Config{Source: url, Memory: dmabuf.CPU, Timeout: patience}
}

// view opens a camera. Its first frame has been sent when it returns.
func view(t *testing.T, encoding rtsptest.Encoding, options rtsptest.Options, edit func(*capture.Config)) *viewer {
	t.Helper()
	v, err := tryToView(t, encoding, options, edit)
	testenv.Must(t, err)
	return v
}

func tryToView(t *testing.T, encoding rtsptest.Encoding, options rtsptest.Options, edit func(*capture.Config)) (*viewer, error) {
	t.Helper()
	clip := rtsptest.NewClip(t, encoding)
	v := &viewer{Camera: rtsptest.Start(t, clip, options), t: t, clip: clip}
	config := configFor(v.URL())
	config.Password = options.Password
	if usesNVDEC(t) {
		if encoding.Codec == coded.MJPEG {
			t.Skip("NVDEC does not decode MJPEG")
		}
		config.Memory = dmabuf.Auto
	}
	if edit != nil {
		edit(&config)
	}

	opened := make(chan error, 1)
	go func() {
		var err error
		v.client, err = capture.Open(t.Context(), config)
		opened <- err
	}()
	testenv.Await(t, "the client plays or gives up", func() bool { return v.Plays.Load() > 0 || len(opened) > 0 })
	v.Send(clip.Frames[0])
	if err := <-opened; err != nil {
		return v, err
	}
	t.Cleanup(func() { testenv.Must(t, v.client.Close()) })

	if encoding.Codec == coded.MJPEG {
		// Open has used up a frame to make the decoder.
		v.Send(clip.Frames[0])
	}
	return v, nil
}

// shown describes a frame that has come out.
type shown struct {
	number   int // of the clip's frame with these pixels
	sequence int
	captured int64
}

// next fails the test unless the next frame is exactly one of the clip's.
func (v *viewer) next() shown {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.t.Context(), patience)
	defer cancel()
	frame, err := v.client.Next(ctx)
	testenv.Must(v.t, err)

	v.lost.Driver += frame.Lost.Driver
	v.lost.Stale += frame.Lost.Stale
	v.lost.Corrupt += frame.Lost.Corrupt
	got := shown{number: v.numberOf(frame), sequence: int(frame.Sequence), captured: frame.Captured}
	testenv.Must(v.t, frame.Release())
	if got.number < 0 {
		v.t.Fatalf("the frame with the sequence number %d is none of those that ffmpeg decodes from the clip", got.sequence)
	}
	return got
}

func (v *viewer) numberOf(frame *capture.Frame) int {
	if v.client.Info().Route == dmabuf.NVDEC {
		return v.clip.NumberOf(rtsptest.Download(v.t, frame.Buffers[0].DevicePointer, v.clip.Width, v.clip.Height))
	}
	pixels := frame.Buffers[0].Bytes
	if v.clip.Codec != coded.MJPEG {
		return v.clip.NumberOf(pixels[:len(v.clip.Pixels[0])])
	}

	// Decoders of JPEG may round differently.
	for number, reference := range v.clip.Pixels {
		worst := 0
		for i, luma := range reference[:v.clip.Width*v.clip.Height] {
			difference := int(luma) - int(pixels[i])
			worst = max(worst, difference, -difference)
		}
		if worst <= 2 {
			return number
		}
	}
	return -1
}

// expect fails the test unless the next frame is that one, and is numbered so.
func (v *viewer) expect(number int) shown {
	v.t.Helper()
	got := v.next()
	if got.number != number || got.sequence != number {
		v.t.Fatalf("got frame %d with the sequence number %d, want %d", got.number, got.sequence, number)
	}
	return got
}

// play sends the frames from first to last, in a clip without B-frames, and expects each at once.
func (v *viewer) play(first, last int) {
	v.t.Helper()
	for i := first; i <= last; i++ {
		v.Send(v.clip.Frames[i])
		v.expect(i)
	}
}

// failure returns the error that ends the stream. No frame may come before it.
func (v *viewer) failure() error {
	v.t.Helper()
	frame, err := v.client.Next(v.t.Context())
	if err == nil {
		v.t.Fatalf("got frame %d, want an error", frame.Sequence)
	}
	return err
}

func wantTransient(t *testing.T, err error, text string) {
	t.Helper()
	if !usererr.IsTransient(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a transient error with %q", err, text)
	}
}

func wantInput(t *testing.T, err error, text string) {
	t.Helper()
	if !usererr.IsInput(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want bad input with %q", err, text)
	}
}

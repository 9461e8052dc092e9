package network_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/sys/clock"
	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

const password = "hunter2"

func TestACameraThatLeavesIsATransientErrorAndLeaksNothing(t *testing.T) {
	testenv.CheckLeaks(t)
	v := view(t, plainH264, rtsptest.Options{}, nil)
	v.expect(0)
	v.Close()
	wantTransient(t, v.failure(), "rtsp://"+v.Address+": the ")

	_, err := capture.Open(t.Context(), configFor(v.URL()))
	wantTransient(t, err, "cannot connect")
}

func TestAChangeOfSizeEndsTheEpoch(t *testing.T) {
	t.Parallel()
	v := view(t, plainH264, rtsptest.Options{}, nil)
	v.expect(0)

	smaller := rtsptest.NewClip(t, rtsptest.Encoding{Codec: coded.H264, Width: 166, Height: 94, FullRange: true})
	v.Send(smaller.Frames[0])
	wantTransient(t, v.failure(), "from 160x120 (bt601, limited range) to 166x94 (bt709, full range)")
}

func TestASilentCameraTimesOut(t *testing.T) {
	t.Parallel()
	v := view(t, plainJPEG, rtsptest.Options{}, func(config *capture.Config) {
		config.Source += "?token=" + password
		config.Timeout = 200 * time.Millisecond
	})
	v.expect(0)
	wantTransient(t, v.failure(), "rtsp://"+v.Address+" sent no good frame for 200ms: ")
}

// spyOnFFmpeg returns a function that gives the id and the arguments of the latest ffmpeg that zerocam has started.
func spyOnFFmpeg(t *testing.T) func() (pid int, arguments string) {
	program := testenv.Program(t, testenv.FFmpeg, "ffmpeg")
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho $$ \"$@\" >'%s/run'\nexec '%s' \"$@\"\n", dir, program)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "ffmpeg"), []byte(script), 0o700))
	t.Setenv("PATH", dir)

	return func() (int, string) {
		run, err := os.ReadFile(filepath.Join(dir, "run"))
		testenv.Must(t, err)
		id, arguments, _ := strings.Cut(string(run), " ")
		pid, err := strconv.Atoi(id)
		testenv.Must(t, err)
		return pid, arguments
	}
}

func TestAKilledFFmpegIsATransientError(t *testing.T) {
	latestFFmpeg := spyOnFFmpeg(t)
	v := view(t, plainH264, rtsptest.Options{Password: password}, nil)
	v.expect(0)

	pid, arguments := latestFFmpeg()
	if strings.Contains(arguments, password) || strings.Contains(arguments, v.Address) {
		t.Errorf("ffmpeg was told %s", arguments)
	}
	testenv.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	wantTransient(t, v.failure(), "ffmpeg has ended (signal: killed)")
}

func TestAStalledFFmpegTimesOutAndItsFramesAreCounted(t *testing.T) {
	latestFFmpeg := spyOnFFmpeg(t)
	v := view(t, plainH264, rtsptest.Options{}, func(config *capture.Config) { config.Timeout = 300 * time.Millisecond })
	v.expect(0)

	pid, _ := latestFFmpeg()
	testenv.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	testenv.Await(t, "ffmpeg has stopped", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err == nil && strings.Contains(string(status), "(stopped)")
	})
	v.Send(v.clip.Frames[1:]...)
	testenv.Await(t, "each frame is accounted for", func() bool {
		frames, lost := v.client.Unclaimed()
		return frames+lost.Driver == lastFrame
	})
	wantTransient(t, v.failure(), "ffmpeg decodes none")
}

func TestOnlyMJPEGWorksWithoutFFmpeg(t *testing.T) {
	rtsptest.NewClip(t, plainH264)
	rtsptest.NewClip(t, plainJPEG)
	t.Setenv("PATH", t.TempDir())

	_, err := tryToView(t, plainH264, rtsptest.Options{}, nil)
	wantInput(t, err, "sends H.264, but ffmpeg is not on PATH")
	view(t, plainJPEG, rtsptest.Options{}, nil).expect(0)
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	server := rtsptest.Start(t, rtsptest.NewClip(t, plainJPEG), rtsptest.Options{Password: "right"})
	// The query keeps this login apart from those of earlier runs of the test on the same port.
	config := configFor(fmt.Sprint(server.URL(), "?run=", time.Now().UnixNano()))
	config.Password = password

	for range 5 {
		_, err := capture.Open(t.Context(), config)
		wantTransient(t, err, "the camera refused the login (status 401)")
	}
	if count := server.Connections.Load(); count != 1 {
		t.Errorf("the camera got %d connections", count)
	}

	// A corrected password is tried at once.
	config.Password = "right"
	ctx, cancel := context.WithCancel(t.Context())
	opened := make(chan error)
	go func() {
		_, err := capture.Open(ctx, config)
		opened <- err
	}()
	server.AwaitPlays(1)
	cancel()
	if err := <-opened; !errors.Is(err, context.Canceled) {
		t.Errorf("Open ends with %v", err)
	}
}

func TestTheQueryReachesOnlyTheCamera(t *testing.T) {
	t.Parallel()
	server := rtsptest.Start(t, rtsptest.NewClip(t, plainJPEG), rtsptest.Options{})
	config := configFor("rtsp://" + server.Address + "/token123?channel=1&password={password}")
	config.Password = password + " &"

	_, err := capture.Open(t.Context(), config)
	wantTransient(t, err, "no such stream")
	if strings.Contains(err.Error(), password) || strings.Contains(err.Error(), "token123") {
		t.Errorf("the error is %v", err)
	}
	if query := server.Query.Load(); query != "channel=1&password=hunter2%20%26" {
		t.Errorf("the camera got the query %q", query)
	}
}

func TestRedirectsEndAndKeepThePasswordOnItsHost(t *testing.T) {
	t.Parallel()
	clip := rtsptest.NewClip(t, plainJPEG)
	address := testenv.FreeAddress(t)
	circle := rtsptest.Start(t, clip, rtsptest.Options{Address: address, Redirect: "rtsp://" + address + "/main"})
	_, err := capture.Open(t.Context(), configFor(circle.URL()))
	wantTransient(t, err, "redirects again and again")

	other := rtsptest.Start(t, clip, rtsptest.Options{})
	otherName := strings.Replace(other.URL(), "127.0.0.1", "localhost", 1)
	first := rtsptest.Start(t, clip, rtsptest.Options{Password: password, Redirect: otherName})
	config := configFor(first.URL())
	config.Password = password
	_, err = capture.Open(t.Context(), config)
	wantTransient(t, err, "redirects to another host")
	if other.Connections.Load() != 0 {
		t.Error("the other host got a connection")
	}
}

func TestCertificatesAreVerified(t *testing.T) {
	t.Parallel()
	// This server only lends its certificate, which it has signed itself.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	options := rtsptest.Options{TLS: &tls.Config{Certificates: lender.TLS.Certificates}}

	_, err := tryToView(t, plainJPEG, options, nil)
	wantTransient(t, err, "its certificate is not trusted")

	// The certificate does not name localhost, as that of a camera does not name its address.
	view(t, plainJPEG, options, func(config *capture.Config) {
		config.Source = strings.Replace(config.Source, "127.0.0.1", "localhost", 1)
		config.Trusted = []*x509.Certificate{lender.Certificate()}
	}).expect(0)

	stranger := *lender.Certificate()
	stranger.Raw = []byte("another certificate")
	stranger.RawSubject = []byte("another authority")
	_, err = tryToView(t, plainJPEG, options, func(config *capture.Config) {
		config.Trusted = []*x509.Certificate{&stranger}
	})
	wantTransient(t, err, "its certificate is not trusted")
}

func TestOpenEndsWithItsContextIfTheServerIsMute(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, listener.Close()) })

	for _, scheme := range []string{"rtsp://", "rtsps://"} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := capture.Open(ctx, configFor(scheme+listener.Addr().String()))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s ends with %v", scheme, err)
		}
	}
}

func TestCheckOpensNoConnection(t *testing.T) {
	t.Parallel()
	server := rtsptest.Start(t, rtsptest.NewClip(t, plainJPEG), rtsptest.Options{})
	_, known, err := camera.Check(camera.Config(configFor(server.URL())))
	if err != nil || known || server.Connections.Load() != 0 {
		t.Errorf("Check gives %v and %v, after %d connections", known, err, server.Connections.Load())
	}
}

func TestAnotherSizeThanTheStreamsIsBadInput(t *testing.T) {
	t.Parallel()
	_, err := tryToView(t, plainJPEG, rtsptest.Options{}, func(config *capture.Config) { config.Width = 640 })
	wantInput(t, err, "its frames are 160x120, not 640x120")
}

func TestCaptureTimesFollowTheCamerasClock(t *testing.T) {
	t.Parallel()
	v := view(t, plainJPEG, rtsptest.Options{}, nil)
	v.expect(0)

	// The machine can be too slow for a report to be plausible, so there are several tries.
	for number := 1; number <= lastFrame; number++ {
		time.Sleep(time.Second / rtsptest.FPS)
		taken := time.Now().Add(-5 * time.Millisecond)
		v.ReportClock(number, taken)
		v.Send(v.clip.Frames[number])
		if clock.Wall(v.expect(number).captured).Sub(taken).Abs() < 100*time.Microsecond {
			return
		}
	}
	t.Error("no frame has the time that the camera reported")
}

func TestWithoutNVDECTheRouteSaysThatTheCPUCopies(t *testing.T) {
	if nvcuvid.Load() == nil {
		t.Skip("this machine has NVDEC")
	}
	gpu.Parallel(t)
	gpu.Both(t, testRoute)
}

func testRoute(t *testing.T) {
	onGPU := func(config *capture.Config) { config.Memory = dmabuf.Auto }
	v := view(t, plainH264, rtsptest.Options{}, onGPU)
	frame, err := v.client.Next(t.Context())
	testenv.Must(t, err)
	if route := v.client.Info().Route; route != dmabuf.Copy || frame.Copied != 160*120*3/2 || v.numberOf(frame) != 0 {
		t.Errorf("the route is %s, and the CPU copied %d bytes of frame %d", route, frame.Copied, v.numberOf(frame))
	}
	testenv.Must(t, frame.Release())

	_, err = tryToView(t, plainH264, rtsptest.Options{}, func(config *capture.Config) {
		onGPU(config)
		config.RequireZeroCopy = true
	})
	wantInput(t, err, "zero copy is required, but the CPU would have to decode")
}

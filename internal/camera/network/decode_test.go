package network_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/network/rtsptest"
	"github.com/zerocam/zerocam/internal/testenv"
)

const lastFrame = rtsptest.Frames - 1

func TestEachFrameComesOutBeforeTheNextIsSent(t *testing.T) {
	t.Parallel()
	inSDP := rtsptest.Options{PacketOptions: rtsptest.PacketOptions{SetsInSDP: true}}
	for name, c := range map[string]struct {
		encoding rtsptest.Encoding
		options  rtsptest.Options
	}{
		"H.264":                   {encoding: plainH264},
		"H.264, sets only in SDP": {encoding: plainH264, options: inSDP},
		"H.264 over UDP":          {encoding: plainH264, options: rtsptest.Options{UDP: true}},
		"HEVC":                    {encoding: plainHEVC},
		"HEVC, sets only in SDP":  {encoding: plainHEVC, options: inSDP},
		"MJPEG":                   {encoding: plainJPEG},
		"MJPEG with a login":      {encoding: plainJPEG, options: rtsptest.Options{Password: "p@ss: wörd/#%"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := view(t, c.encoding, c.options, func(config *capture.Config) {
				if c.options.UDP {
					config.Transport = capture.UDP
				}
			})
			v.expect(0)
			v.play(1, lastFrame)
		})
	}
}

func TestTheStreamStatesItsLayoutAndRate(t *testing.T) {
	t.Parallel()
	// The size is no whole number of blocks, so the stream crops it.
	encoding := rtsptest.Encoding{Codec: coded.H264, Width: 166, Height: 94, FullRange: true}
	v := view(t, encoding, rtsptest.Options{}, nil)
	v.expect(0)

	info := v.client.Info()
	layout := info.Layout
	if layout.Width != 166 || layout.Height != 94 || layout.ColorMatrix != "bt709" || layout.ColorRange != "full" {
		t.Errorf("the layout is %+v", layout)
	}
	if info.FPS != rtsptest.FPS || !info.Live {
		t.Errorf("the camera is %+v", info)
	}
}

var (
	reorderedH264 = rtsptest.Encoding{Codec: coded.H264, Params: "bframes=2:b-pyramid=none:open-gop=1"}
	reorderedHEVC = rtsptest.Encoding{Codec: coded.HEVC, Params: "bframes=2:b-pyramid=0:open-gop=1"}
)

func TestBFramesAreHeldBackOnlyForReordering(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, encoding := range []rtsptest.Encoding{reorderedH264, reorderedHEVC} {
		t.Run(string(encoding.Codec), func(t *testing.T) {
			t.Parallel()
			v := view(t, encoding, rtsptest.Options{}, nil)
			if v.clip.Frames[1].Number == 1 {
				t.Fatal("the clip has no B-frames")
			}

			// Without a pyramid, these streams say that one frame can come ahead of its turn.
			var previous int64
			for i := 1; i <= lastFrame; i++ {
				v.Send(v.clip.Frames[i])
				captured := v.expect(i - 1).captured
				if captured <= previous {
					t.Errorf("frame %d was captured at %d, and the one before at %d", i-1, captured, previous)
				}
				previous = captured
			}
		})
	}
}

func TestALossDropsFramesUntilTheNextKeyFrame(t *testing.T) {
	t.Parallel()
	const broken = 3
	const dependent = rtsptest.KeyInterval - broken - 1

	losePacket := func(index func(count int) int) func(*viewer) {
		return func(v *viewer) {
			packets := v.Packets(v.clip.Frames[broken])
			i := index(len(packets))
			v.SendPackets(slices.Delete(packets, i, i+1))
		}
	}
	loseFirst := losePacket(func(int) int { return 0 })
	loseLast := losePacket(func(count int) int { return count - 1 })
	loseFrame := func(v *viewer) { v.Packets(v.clip.Frames[broken]) }
	// A relay that has lost something numbers the packets that it passes on without a gap.
	hideFrame := func(*viewer) {}
	cutFrame := func(v *viewer) {
		frame := v.clip.Frames[broken]
		frame.Data = frame.Data[:len(frame.Data)/3]
		v.Send(frame)
	}
	hideSlice := func(v *viewer) {
		frame := v.clip.Frames[broken]
		frame.Data = frame.Data[:bytes.LastIndex(frame.Data, []byte{0, 0, 1})]
		v.Send(frame)
	}

	damaged := capture.Drops{Corrupt: 1 + dependent}
	missing := capture.Drops{Driver: 1, Corrupt: dependent}
	for name, c := range map[string]struct {
		encoding rtsptest.Encoding
		lose     func(*viewer)
		want     capture.Drops
	}{
		"H.264, first packet": {plainH264, loseFirst, damaged},
		"H.264, whole frame":  {plainH264, loseFrame, missing},
		"H.264, hidden loss":  {plainH264, hideFrame, missing},
		"H.264, cut frame":    {plainH264, cutFrame, damaged},
		"H.264, hidden slice": {plainH264, hideSlice, damaged},
		"HEVC, last packet":   {plainHEVC, loseLast, damaged},
		"HEVC, hidden loss":   {plainHEVC, hideFrame, missing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := view(t, c.encoding, rtsptest.Options{}, nil)
			v.expect(0)
			v.play(1, broken-1)

			c.lose(v)
			v.Send(v.clip.Frames[broken+1 : rtsptest.KeyInterval+1]...)
			if got := v.next(); got.number != rtsptest.KeyInterval || v.lost != c.want {
				t.Errorf("got frame %d after the losses %+v, want the key frame after %+v", got.number, v.lost, c.want)
			}
		})
	}
}

func TestALossCostsMJPEGOnlyThatFrame(t *testing.T) {
	t.Parallel()
	v := view(t, plainJPEG, rtsptest.Options{}, nil)
	v.expect(0)
	v.play(1, 2)

	v.SendPackets(slices.Delete(v.Packets(v.clip.Frames[3]), 2, 3))
	v.play(4, 5)
	v.Packets(v.clip.Frames[6])
	v.play(7, 8)
	if want := (capture.Drops{Driver: 1, Corrupt: 1}); v.lost != want {
		t.Errorf("lost %+v, want %+v", v.lost, want)
	}
}

func TestOverUDPOnlyTheNextFrameWaitsForALostPacket(t *testing.T) {
	t.Parallel()
	// All the frames after the loss have fewer packets than gortsplib would wait for.
	options := rtsptest.Options{UDP: true, PacketOptions: rtsptest.PacketOptions{MaxPayload: 1000}}
	v := view(t, plainJPEG, options, func(config *capture.Config) { config.Transport = capture.UDP })
	v.expect(0)

	reversed := v.Packets(v.clip.Frames[1])
	slices.Reverse(reversed)
	v.SendPackets(reversed)
	v.expect(1)

	v.SendPackets(slices.Delete(v.Packets(v.clip.Frames[2]), 1, 2))
	v.play(3, 4)
	if want := (capture.Drops{Corrupt: 1}); v.lost != want {
		t.Errorf("lost %+v, want %+v", v.lost, want)
	}
}

// These streams have only one IDR picture. Their later key frames are followed by frames that depend on earlier ones.
func TestDecodingResumesAtOtherKeyFrames(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, encoding := range map[string]rtsptest.Encoding{
		"H.264, open groups":   reorderedH264,
		"HEVC, open groups":    reorderedHEVC,
		"H.264, intra refresh": {Codec: coded.H264, Params: "intra-refresh=1:ref=1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The frames come in a burst, and each finds a buffer.
			v := view(t, encoding, rtsptest.Options{}, func(config *capture.Config) { config.Buffers = rtsptest.Frames })
			v.Send(v.clip.Frames[1])
			v.next()

			v.SendPackets(v.Packets(v.clip.Frames[2])[1:])
			v.Send(v.clip.Frames[3:]...)
			// next checks the pixels of each frame.
			got := v.next()
			for got.number < lastFrame-1 {
				got = v.next()
			}
			if v.lost.Corrupt == 0 || got.sequence != got.number {
				t.Errorf("frame %d has the sequence number %d, after the losses %+v", got.number, got.sequence, v.lost)
			}
		})
	}
}

func TestASlowConsumerLosesFramesOnlyAfterDecoding(t *testing.T) {
	t.Parallel()
	v := view(t, plainH264, rtsptest.Options{}, func(config *capture.Config) { config.Buffers = rtsptest.KeyInterval })
	v.expect(0)

	const last = rtsptest.KeyInterval - 1
	v.Send(v.clip.Frames[1:last]...)
	testenv.Await(t, "a frame is dropped", func() bool {
		_, lost := v.client.Unclaimed()
		return lost.Stale > 0
	})
	v.next()
	// Whatever was dropped, the later frames are whole.
	v.Send(v.clip.Frames[last])
	if got := v.next(); got.sequence != got.number || v.lost.Corrupt != 0 {
		t.Errorf("frame %d has the sequence number %d, after the losses %+v", got.number, got.sequence, v.lost)
	}
}

package rtsptest

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// teachStandIn lets the stand-in for NVDEC decode the clip.
func (c *Clip) teachStandIn() error {
	if c.Codec == coded.MJPEG {
		return nil
	}

	parser := coded.NewParser(c.Codec)
	lastIDR := 0
	// anchor is the latest frame that is no B-frame.
	var anchor Frame
	for _, frame := range c.Frames {
		unit := parser.ParseBytes(frame.Data)
		if unit.IsIDR {
			lastIDR = frame.Number
		}
		taught := gpu.VideoFrame{
			Data:   frame.Data,
			Pixels: c.Pixels[frame.Number],
			Width:  c.Width,
			Height: c.Height,
			Order:  2 * (frame.Number - lastIDR),
			IsIDR:  unit.IsIDR,
			Is444:  strings.Contains(c.PixelFormat, "444"),
			Bits:   c.bits(),
		}
		if !unit.IsKey {
			taught.Needs = anchor.Data
		}
		if err := errors.Join(unit.Damage, gpu.TeachNVDEC(taught)); err != nil {
			return err
		}
		if frame.Number >= anchor.Number {
			anchor = frame
		}
	}
	return nil
}

// Download returns an NV12 frame without padding from the memory of GPU 0, in the format of [Clip.Pixels].
func Download(t testing.TB, address uint64, width, height int) []byte {
	t.Helper()
	context, err := cuda.Open(0)
	testenv.Must(t, err)
	defer func() { testenv.Must(t, context.Close()) }()

	stream, err := context.NewStream()
	testenv.Must(t, err)
	nv12, _, err := context.AllocHost(width * height * 3 / 2)
	testenv.Must(t, err)
	testenv.Must(t, context.QueueAndWait(stream, func(s cuda.Stream) error { return s.Download(nv12, address) }))

	planar := bytes.Clone(nv12[:width*height])
	for component := range 2 {
		for i := width*height + component; i < len(nv12); i += 2 {
			planar = append(planar, nv12[i])
		}
	}
	return planar
}

// removeVUI cuts the video usability information from a frame's sequence parameter set, if it has one.
func removeVUI(frame []byte) []byte {
	var nals h264.AnnexB
	if nals.Unmarshal(frame) != nil || h264.NALUType(nals[0][0]&0x1f) != h264.NALUTypeSPS {
		return frame
	}
	whole := nals[0]

	// The information comes last, after a flag. That is the last bit whose clearing leaves a set without it.
	for bit := 8*len(whole) - 1; bit > 0; bit-- {
		short := append(bytes.Clone(whole[:bit/8+1]), 0)
		short[bit/8] &^= 0xff >> (bit % 8)
		// A set ends with a one, and then with zeros up to a whole byte.
		short[(bit+1)/8] |= 0x80 >> ((bit + 1) % 8)
		short = bytes.TrimRight(short, "\x00")

		var sequence h264.SPS
		if sequence.Unmarshal(short) == nil && sequence.VUI == nil {
			return bytes.Replace(frame, whole, short, 1)
		}
	}
	return frame
}

package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/pion/rtp"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
)

const payloadType = 96

// clip is a stream that can be sent again and again.
type clip struct {
	frames  [][]*rtp.Packet
	picture coded.Picture
	bytes   int
}

func loadClip(path string) (*clip, error) {
	stream, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	encoder := &rtph264.Encoder{PayloadType: payloadType, PacketizationMode: 1}
	if err := encoder.Init(); err != nil {
		return nil, err
	}

	c := &clip{bytes: len(stream)}
	parser := coded.NewParser(coded.H264)
	var nals [][]byte
	for nal := range bytes.SplitSeq(stream, []byte{0, 0, 1}) {
		nals = append(nals, bytes.TrimRight(nal, "\x00"))
		if !parser.IsSlice(nal) {
			continue
		}
		unit := parser.Parse(nals)
		nals = nil
		if unit.Damage != nil {
			return nil, fmt.Errorf("%s: frame %d: %w", path, len(c.frames), unit.Damage)
		}

		packets, err := encoder.Encode(coded.SplitNALs(unit.Data))
		if err != nil {
			return nil, err
		}
		c.frames = append(c.frames, packets)
		c.picture = unit.Picture
	}

	if len(c.frames) == 0 {
		return nil, fmt.Errorf("%s has no frame", path)
	}
	return c, nil
}

func (c *clip) String() string {
	megabits := float64(8*c.bytes**fps) / float64(len(c.frames)) / 1e6
	return fmt.Sprintf("%dx%d H.264 at %d fps and %.1f Mbit/s", c.picture.Width, c.picture.Height, *fps, megabits)
}

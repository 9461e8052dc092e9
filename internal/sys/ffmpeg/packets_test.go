package ffmpeg

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"
)

// packetList has lines that ffmpeg 5.1 has written, with smaller sizes.
const packetList = `#extradata 0:       39, 0xaf020aaa
#tb 0: 1/12800
#codec_id 0: h264
0, -1000000000000000,      -2560,      512,        3, 0x366eae9f, F=0x5
0, -999999999999999,        512,      512,        1, 0xd5a0db28, F=0x0, S=1,        1
0, -999999999999998, -9223372036854775808,    48000,        2, 0x2cccdd03
0, -999999999999997, -999999999999997,    48000,        1, 0x41a4a296, F=0x0
`

func TestPacketsHaveTheirTimesAndFlags(t *testing.T) {
	r := NewPacketReader(strings.NewReader(packetList), strings.NewReader("aaabccd"))
	for _, want := range []Packet{
		{Data: []byte("aaa"), Timestamp: Timestamp{Time: -200 * time.Millisecond, Known: true}, IsHidden: true},
		{Data: []byte("b"), Timestamp: Timestamp{Time: 40 * time.Millisecond, Known: true}},
		{Data: []byte("cc")},
		{Data: []byte("d")},
	} {
		got, err := r.Next()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the packets end with %v", err)
	}
}

func TestAPacketThatIsCutOffOrTooLargeIsAnError(t *testing.T) {
	_, err := NewPacketReader(strings.NewReader(packetList), strings.NewReader("aa")).Next()
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a packet that is cut off gives %v", err)
	}

	_, err = NewPacketReader(strings.NewReader("0, 0, 0, 0, 67108865, 0x0\n"), strings.NewReader("")).Next()
	if err == nil || !strings.Contains(err.Error(), "the limit is 67108864") {
		t.Errorf("a packet that is too large gives %v", err)
	}
}

func FuzzPacketReader(f *testing.F) {
	f.Add(packetList, "aaabccd")
	f.Fuzz(func(t *testing.T, list, data string) {
		r := NewPacketReader(strings.NewReader(list), strings.NewReader(data))
		for {
			packet, err := r.Next()
			if err != nil {
				return
			}
			var isNext bool
			data, isNext = strings.CutPrefix(data, string(packet.Data))
			if !isNext {
				t.Fatalf("the packet %q is not the next part of the data", packet.Data)
			}
		}
	})
}

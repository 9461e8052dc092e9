package ffmpeg

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxPacketBytes limits the size of one compressed frame.
const MaxPacketBytes = 64 << 20

// hiddenFlag is AV_PKT_FLAG_DISCARD.
const hiddenFlag = 4

// CopyOptions returns the options for an output that gets a stream's packets as they are, after a bitstream
// filter. They need ffmpeg 4.4 or later.
func CopyOptions(stream, filter string) []string {
	return []string{
		"-map", stream,
		"-codec", "copy",
		// ffmpeg would change a timestamp that is less than an earlier decoding time, as where two files were
		// joined. So the decoding times are replaced by ones that rise, and lie before any timestamp.
		"-bsf", filter + ",setts=pts=PTS:dts=N-1e15",
		"-avoid_negative_ts", "disabled",
		"-flush_packets", "1",
	}
}

// CopyArguments returns two such outputs. ffmpeg then writes the packets to its standard output, and lists each
// on another descriptor.
func CopyArguments(stream, filter string, listDescriptor int) []string {
	options := CopyOptions(stream, filter)
	return slices.Concat(
		options, []string{"-f", "framecrc", "pipe:" + strconv.Itoa(listDescriptor)},
		options, []string{"-f", "data", "pipe:1"},
	)
}

// Packet is one compressed frame.
type Packet struct {
	// Data is valid until the next packet is read.
	Data      []byte
	Timestamp Timestamp
	// IsHidden is set if the frame is there only because others depend on it, as before the start of a file that
	// was cut without encoding it again.
	IsHidden bool
}

// PacketReader reads what an ffmpeg with [CopyArguments] writes.
type PacketReader struct {
	list *bufio.Scanner
	data io.Reader
	// A timestamp counts units of numerator/denominator seconds.
	numerator   float64
	denominator float64
	buffer      []byte
}

// NewPacketReader takes the list of packets, and ffmpeg's standard output.
func NewPacketReader(list, data io.Reader) *PacketReader {
	return &PacketReader{list: bufio.NewScanner(list), data: data}
}

// Next returns io.EOF after the last packet, and io.ErrUnexpectedEOF if the output ends inside one.
func (r *PacketReader) Next() (Packet, error) {
	for r.list.Scan() {
		line := r.list.Text()
		if !strings.HasPrefix(line, "#") {
			return r.readPacket(line)
		}
		if timeBase, found := strings.CutPrefix(line, "#tb 0: "); found {
			if _, err := fmt.Sscanf(timeBase, "%f/%f", &r.numerator, &r.denominator); err != nil {
				return Packet{}, fmt.Errorf("ffmpeg lists the time base %q: %w", timeBase, err)
			}
		}
	}
	if err := r.list.Err(); err != nil {
		return Packet{}, fmt.Errorf("reading ffmpeg's list of packets: %w", err)
	}
	return Packet{}, io.EOF
}

// readPacket takes a line such as "0, -1000, 512, 512, 976, 0xd5a0db28, F=0x4". Its fields are the stream, the
// decoding time, the timestamp, the duration, the size, a checksum and, unless it is a plain key frame, flags.
func (r *PacketReader) readPacket(line string) (Packet, error) {
	var ignored, ticks int64
	var size int
	_, err := fmt.Sscanf(line, "%d, %d, %d, %d, %d", &ignored, &ignored, &ticks, &ignored, &size)
	if err != nil {
		return Packet{}, fmt.Errorf("ffmpeg lists the packet %q: %w", line, err)
	}
	if size < 0 || size > MaxPacketBytes {
		return Packet{}, fmt.Errorf("a frame has %d bytes, and the limit is %d", size, MaxPacketBytes)
	}

	flags := 0
	if _, text, found := strings.Cut(line, "F="); found {
		if _, err := fmt.Sscanf(text, "%v", &flags); err != nil {
			return Packet{}, fmt.Errorf("ffmpeg lists the flags %q: %w", text, err)
		}
	}

	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	if _, err := io.ReadFull(r.data, r.buffer); err != nil {
		return Packet{}, io.ErrUnexpectedEOF
	}
	return Packet{Data: r.buffer, Timestamp: r.timestampOf(ticks), IsHidden: flags&hiddenFlag != 0}, nil
}

// timestampOf rounds as [TimestampFilter] does. A packet without a timestamp has the least int64 in its place, or
// the decoding time that [CopyOptions] has made up.
func (r *PacketReader) timestampOf(ticks int64) Timestamp {
	const microsecondsPerSecond = 1e6
	const leastTicks = -1e14

	microseconds := math.Round(float64(ticks) * r.numerator * microsecondsPerSecond / r.denominator)
	if ticks < leastTicks || math.IsNaN(microseconds) || math.Abs(microseconds) > maxTimestamp {
		return Timestamp{}
	}
	return Timestamp{Time: time.Duration(microseconds) * time.Microsecond, Known: true}
}

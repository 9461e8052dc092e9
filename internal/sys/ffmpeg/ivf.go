package ffmpeg

import "encoding/binary"

// IVF is the simplest container in which each frame has a length and a timestamp, so it suits ffmpeg's input.
// All its numbers are little-endian.
const (
	ivfVersion        = 0
	ivfFileHeaderSize = 32
)

// IVFHeader returns the start of a stream. The tag has four characters, and names the codec. The timestamps
// count ticks, of which there are the given number in the given seconds.
func IVFHeader(tag string, width, height int, ticks, seconds uint32) []byte {
	b := []byte("DKIF")
	b = binary.LittleEndian.AppendUint16(b, ivfVersion)
	b = binary.LittleEndian.AppendUint16(b, ivfFileHeaderSize)
	b = append(b, tag...)
	b = binary.LittleEndian.AppendUint16(b, uint16(width))
	b = binary.LittleEndian.AppendUint16(b, uint16(height))
	b = binary.LittleEndian.AppendUint32(b, ticks)
	b = binary.LittleEndian.AppendUint32(b, seconds)

	// The last field is the length of the stream, which is not known.
	return binary.LittleEndian.AppendUint64(b, 0)
}

// AppendIVFFrameHeader appends what comes before a frame of the given size. The timestamp is in ticks.
func AppendIVFFrameHeader(b []byte, size int, timestamp int64) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(size))
	return binary.LittleEndian.AppendUint64(b, uint64(timestamp))
}

package gpu

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
	"github.com/zerocam/zerocam/internal/testenv"
)

// videoVariable names the folder in which the stand-in for libnvcuvid looks frames up.
const videoVariable = "ZEROCAM_DOUBLE_VIDEO"

// BothWithNVDEC is [Both] on a machine that has libnvcuvid too. Its stand-in decodes only the frames that
// [TeachNVDEC] has been given.
func BothWithNVDEC(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	t.Run("gpu", func(t *testing.T) {
		Real(t)
		if err := nvcuvid.Load(); err != nil {
			testenv.Missing(t, testenv.NVDEC, err.Error())
		}
		test(t)
	})
	t.Run("double", func(t *testing.T) { WithNVDEC(t, test) })
}

// WithNVDEC is the part of [BothWithNVDEC] that runs on the stand-in.
func WithNVDEC(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if isChild() {
		Double(t, test)
		return
	}
	dir := t.TempDir()
	linkToDouble(t, filepath.Join(dir, "libnvcuvid.so.1"))
	runInChild(t, libraryPath(t, dir), videoVariable+"="+dir)
}

// VideoFrame is a compressed frame and what it decodes to.
type VideoFrame struct {
	// Data holds NAL units with start codes.
	Data []byte
	// Needs is the Data of a frame on which this one depends, or nil.
	Needs []byte
	// Pixels is planar 4:2:0 with 8 bits, whatever Is444 and Bits say of the stream.
	Pixels []byte
	Width  int
	Height int
	// Order is the picture order count.
	Order int
	IsIDR bool
	Is444 bool
	Bits  int
}

// frameHeader has the layout of FrameHeader in double/nvcuvid.cpp.
type frameHeader struct {
	Needs  uint64
	Width  int32
	Height int32
	Order  int32
	// Each of these is an int, whose first byte is the flag.
	IsIDR [4]bool
	Is444 [4]bool
	Bits  int32
}

// TeachNVDEC lets the stand-in decode a frame. It does nothing outside [WithNVDEC].
func TeachNVDEC(frame VideoFrame) error {
	dir := os.Getenv(videoVariable)
	if dir == "" {
		return nil
	}

	header := frameHeader{
		Width:  int32(frame.Width),
		Height: int32(frame.Height),
		Order:  int32(frame.Order),
		IsIDR:  [4]bool{frame.IsIDR},
		Is444:  [4]bool{frame.Is444},
		Bits:   int32(frame.Bits),
	}
	if frame.Needs != nil {
		header.Needs = hashLastNAL(frame.Needs)
	}
	content, err := binary.Append(nil, binary.LittleEndian, header)
	if err != nil {
		return err
	}

	// Two clips can have a frame in common, and the stand-in may be reading it for the first.
	path := filepath.Join(dir, strconv.FormatUint(hashLastNAL(frame.Data), 10))
	return testenv.CreateOnce(path, func(partial string) error {
		return os.WriteFile(partial, append(content, frame.Pixels...), 0o600)
	})
}

func hashLastNAL(data []byte) uint64 {
	startCode := []byte{0, 0, 1}
	hash := fnv.New64a()
	hash.Write(data[bytes.LastIndex(data, startCode)+len(startCode):])
	return hash.Sum64()
}

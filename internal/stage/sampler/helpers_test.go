package sampler

import (
	"os"
	"slices"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sys/ffi"
	"github.com/zerocam/zerocam/internal/testenv"
)

// onCPU calls use with a builder of the CPU backend.
func onCPU(t testing.TB, use func(*program.Builder)) {
	stage := program.NewStage(program.Spec{Name: "test", Build: func(b *program.Builder) error {
		use(b)
		return nil
	}})
	p, err := program.New(program.Options{Slots: [][]*framebuf.Buffer{{nil}}, Stages: []program.Stage{stage}, Log: zap.NewNop()})
	testenv.Must(t, err)
	testenv.Must(t, p.Close())
}

// fenced is memory for any frame of the tests, between two pages that fault when they are touched.
type fenced struct {
	buffer     *program.Buffer
	start, end int
}

func newFenced(t *testing.T, b *program.Builder) fenced {
	page := os.Getpagesize()
	size := (100*pixfmt.MaxSide/page + 1) * page
	f := fenced{buffer: b.Alloc(size + 3*page)}
	f.start = int(-ffi.Address(f.buffer.Bytes())%uintptr(page)) + page
	f.end = f.start + size
	for _, at := range []int{f.start - page, f.end} {
		fence := f.buffer.Bytes()[at:][:page]
		testenv.Must(t, unix.Mprotect(fence, unix.PROT_NONE))
		t.Cleanup(func() { testenv.Must(t, unix.Mprotect(fence, unix.PROT_READ|unix.PROT_WRITE)) })
	}
	return f
}

// take returns bytes that touch one of the fences, and their offset in the buffer.
func (f fenced) take(size int, atEnd bool) (data []byte, offset int) {
	offset = f.start
	if atEnd {
		offset = f.end - size
	}
	return f.buffer.Bytes()[offset:][:size], offset
}

// withoutVectors lasts until the returned function is called.
func withoutVectors() (restore func()) {
	had := hasVectors
	hasVectors = false
	return func() { hasVectors = had }
}

// vectorFormats returns all formats with 8-bit channels, and raw ones with each mosaic and each depth.
func vectorFormats(t *testing.T) []pixfmt.Format {
	formats := slices.DeleteFunc(pixfmt.All(), pixfmt.IsRaw)
	for _, name := range []string{"SGBRG8", "SRGGB10", "SGRBG10P", "SBGGR12", "SRGGB16", "Y10", "Y16"} {
		format, err := pixfmt.Parse(name)
		testenv.Must(t, err)
		formats = append(formats, format)
	}
	return formats
}

// gridOf packs the points of each row.
func gridOf(b *program.Builder, rows [][]Point) Grid {
	g := Grid{Width: int32(len(rows[0])), Height: int32(len(rows))}
	g.packSegments(b, func() rowFiller { return func(row []Point, y int) { copy(row, rows[y]) } })
	return g
}

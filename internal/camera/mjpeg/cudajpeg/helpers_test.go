package cudajpeg

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/geometry/intmath"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/turbojpeg"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// inEachOrder runs a test on a GPU, and twice on the stand-in. That runs one thread at a time, so the order
// of its blocks decides whether the true path is made by a single thread or by many that join each other.
func inEachOrder(t *testing.T, test func(t *testing.T)) {
	gpu.Both(t, func(t *testing.T) {
		gpu.Quirks(t, "ascending-blocks")
		test(t)
	})
	t.Run("descending", func(t *testing.T) { gpu.Double(t, test) })
}

// maxStrayBytes is max_stray_bytes of index.cuh.
const maxStrayBytes = 16

// unwritten fills the planes before each frame.
const unwritten = 0x5a

// plane is one plane in pinned memory, which both decoders can write.
type plane struct {
	width  int
	height int
	stride int
	got    []byte
	want   []byte
}

func (p plane) row(samples []byte, y int) []byte {
	return samples[y*p.stride:][:p.width]
}

// rig runs a decoder beside libjpeg-turbo.
type rig struct {
	decoder   *Decoder
	reference *turbojpeg.Decoder
	memory    *cuda.Context
	planes    []plane
	target    Target
}

// newRig returns a rig for frames like the first, which is closed when the test ends.
func newRig(t testing.TB, first []byte, options Options) *rig {
	t.Helper()
	r := openRig(t, first, options)
	t.Cleanup(func() { testenv.Must(t, r.close()) })
	return r
}

func openRig(t testing.TB, first []byte, options Options) *rig {
	t.Helper()
	r := new(rig)
	var err error
	r.reference, err = turbojpeg.New()
	if err != nil {
		testenv.Missing(t, testenv.TurboJPEG, err.Error())
	}
	r.decoder, err = New(first, options)
	testenv.Must(t, err)
	r.memory, err = cuda.Open(0)
	testenv.Must(t, err)

	headers := &r.decoder.headers
	luma := headers.Components()[0]
	for i, c := range headers.Components() {
		p := plane{
			width:  intmath.DivideUp(headers.Width*c.Columns, luma.Columns),
			height: intmath.DivideUp(headers.Height*c.Rows, luma.Rows),
		}
		p.stride = intmath.DivideUp(p.width, blockSide) * blockSide
		size := p.stride * intmath.DivideUp(p.height, blockSide) * blockSide

		p.got, r.target.Planes[i], err = r.memory.AllocHost(size)
		testenv.Must(t, err)
		p.want, _, err = r.memory.AllocHost(size)
		testenv.Must(t, err)
		r.target.Strides[i] = p.stride
		r.planes = append(r.planes, p)
	}
	return r
}

func (r *rig) close() error {
	return errors.Join(r.decoder.Close(), r.reference.Close(), r.memory.Close())
}

// decode runs the CUDA decoder. It fails the test if that writes beyond a plane.
func (r *rig) decode(t testing.TB, data []byte) ([]byte, error) {
	t.Helper()
	for _, p := range r.planes {
		copy(p.got, bytes.Repeat([]byte{unwritten}, len(p.got)))
	}

	coded, err := r.decoder.Decode(data, r.target)
	for i, p := range r.planes {
		beyond := p.got[len(p.got):cap(p.got)]
		if len(bytes.Trim(beyond, "\x00")) > 0 {
			t.Fatalf("the decoder wrote beyond plane %d", i)
		}
	}
	return coded, err
}

// decodeReference runs libjpeg-turbo as the camera does.
func (r *rig) decodeReference(data []byte) error {
	var encoded imagefile.Encoded
	if _, err := encoded.ParseJPEG(data); err != nil {
		return err
	}
	if encoded.Width != r.decoder.width || encoded.Height != r.decoder.height {
		return errors.New("the size differs")
	}
	if encoded.Format() != r.decoder.format || !encoded.Planar {
		return errors.New("the sampling differs")
	}

	var planes [pixfmt.MaxPlanes][]byte
	for i, p := range r.planes {
		planes[i] = p.want
	}
	var scratch []byte
	repaired := encoded.Repaired(&scratch)
	unread, err := r.reference.Decode(repaired, encoded.Width, encoded.Height, planes, r.target.Strides)
	if imagefile.Surplus(bytes.TrimSuffix(repaired, []byte(imagefile.JPEGEnd)), unread) > 0 {
		return fmt.Errorf("libjpeg-turbo has left %d bytes unread", unread)
	}
	return err
}

// difference names the first row in which some planes differ from libjpeg-turbo's.
func difference(planes []plane) error {
	for i, p := range planes {
		for y := range p.height {
			if !bytes.Equal(p.row(p.got, y), p.row(p.want, y)) {
				return fmt.Errorf("row %d of plane %d differs from libjpeg-turbo's", y, i)
			}
		}
	}
	return nil
}

// compare decodes data with both decoders, and returns any error or difference.
func (r *rig) compare(t testing.TB, data []byte) error {
	t.Helper()
	if _, err := r.decode(t, data); err != nil {
		return err
	}
	if err := r.decodeReference(data); err != nil {
		return err
	}
	return difference(r.planes)
}

// compareOnce is [rig.compare] with a decoder of its own.
func compareOnce(t testing.TB, data []byte, options Options) error {
	t.Helper()
	r := openRig(t, data, options)
	return errors.Join(r.compare(t, data), r.close())
}

// A content gives the blocks of a picture. Their sums stay within what a real picture can have, because
// libjpeg-turbo's own versions differ beyond that.
type content func(mcu, component int) block

func black(_, component int) block {
	if component == 0 {
		return block{-1024}
	}
	return block{}
}

// photo has flat, plain and busy blocks, with their energy at low frequencies.
func photo(seed uint64) content {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(int, int) block {
		b := block{random.IntN(200) - 100}
		detail := 6 * random.ExpFloat64()
		for i := 1; i < blockSamples; i++ {
			b[i] = int(random.NormFloat64() * detail / float64(i))
		}
		return b
	}
}

// noise has no block that ends early, so a decoder is slow to find where blocks begin.
func noise(seed uint64) content {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(int, int) block {
		var b block
		for i := range b {
			b[i] = (1 + random.IntN(12)) * (2*random.IntN(2) - 1)
		}
		return b
	}
}

// extremes has the longest values, and long runs of zeros.
func extremes(seed uint64) content {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(int, int) block {
		b := block{random.IntN(2047) - 1023}
		b[1+random.IntN(blockSamples-1)] = random.IntN(2047) - 1023
		return b
	}
}

// repeated gives each component the same block everywhere, so the stream is periodic.
func repeated(source content) content {
	blocks := []block{source(0, 0), source(0, 1), source(0, 2)}
	return func(_, component int) block { return blocks[component] }
}

// letterboxed alternates between black and a source, every so many MCUs.
func letterboxed(source content, mcus int) content {
	return func(mcu, component int) block {
		if mcu/mcus%2 == 0 {
			return black(mcu, component)
		}
		return source(mcu, component)
	}
}

// webcamPicture is a small frame as a webcam sends it.
func webcamPicture() picture {
	return picture{
		width:    150,
		height:   70,
		sampling: sampling422,
		step:     3,
		blockAt:  photo(1),
	}
}

package ortengine

import (
	"cmp"
	"slices"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/cuda"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/infer"
	"github.com/zerocam/zerocam/internal/onnx"
	"github.com/zerocam/zerocam/internal/onnx/onnxtest"
	"github.com/zerocam/zerocam/internal/ort"
	"github.com/zerocam/zerocam/internal/ort/orttest"
	"github.com/zerocam/zerocam/internal/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
)

// setup says how to build a stage that only runs a model.
type setup struct {
	Engine
	onGPU, zeroCopy bool
}

// stage is that stage, with its tensors mirrored on the host.
type stage struct {
	*infer.Network
	t       *testing.T
	program *program.Program
	close   func()
	logs    *observer.ObservedLogs
	input   []byte
	outputs [][]byte
}

func (c setup) open(t *testing.T, model *onnx.Model, shape ...int) (*stage, error) {
	t.Helper()
	layout, err := pixfmt.NewLayout(pixfmt.RGB24, 2, 2)
	testenv.Must(t, err)
	pool, err := framebuf.NewPool(map[bool]dmabuf.Route{false: dmabuf.CPU, true: dmabuf.Mapped}[c.onGPU])
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, pool.Close()) })
	frame, err := pool.Import(testenv.Memfd(t, 4096), 12, 6)
	testenv.Must(t, err)

	core, logs := observer.New(zap.InfoLevel)
	s := &stage{t: t, logs: logs}
	s.program, err = program.New(program.Options{
		Layout: layout, Slots: [][]*dmabuf.Buffer{{frame}}, GPU: c.onGPU, RequireZeroCopy: c.zeroCopy, Log: zap.New(core),
		Stages: []program.Stage{program.NewStage(program.Spec{Name: "model", Build: func(b *program.Builder) (err error) {
			if s.Network, err = c.Load(b, model, shape); err == nil {
				s.record(b)
			}
			return err
		}})},
	})
	if err == nil {
		s.close = sync.OnceFunc(func() { testenv.Must(t, s.program.Close()) })
		t.Cleanup(s.close)
	}
	return s, err
}

func (c setup) mustOpen(t *testing.T, model *onnx.Model, shape ...int) *stage {
	t.Helper()
	orttest.Need(t)
	s, err := c.open(t, model, shape...)
	testenv.Must(t, err)
	return s
}

func (s *stage) record(b *program.Builder) {
	mirror := func(tensor infer.Tensor, transfer func(cuda.Stream, []byte, uint64) error) []byte {
		if !b.OnGPU() {
			return tensor.Data.Bytes()
		}
		host := b.Shared(ort.Tensor{Type: tensor.Type, Shape: tensor.Shape}.Size()).Bytes()
		b.Queue(func(stream cuda.Stream) error { return transfer(stream, host, tensor.Data.Device()) })
		return host
	}
	s.input = mirror(s.Input, func(stream cuda.Stream, host []byte, device uint64) error { return stream.Upload(device, host) })
	s.Record()
	for _, output := range s.Outputs {
		s.outputs = append(s.outputs, mirror(output, cuda.Stream.Download))
	}
}

func (s *stage) frame() error { return s.program.Run(0, nil, nil) }

func (s *stage) run(input ...float32) (outputs [][]float32) {
	s.t.Helper()
	copy(s.input, orttest.Encode(s.t, input, s.Input.Type))
	testenv.Must(s.t, s.frame())
	for i, output := range s.Outputs {
		outputs = append(outputs, (&onnx.Tensor{Type: output.Type, Data: s.outputs[i]}).Floats())
	}
	return outputs
}

// expect wants an output to begin with some values, and to be zero after them.
func expect(t *testing.T, got []float32, want ...float32) {
	t.Helper()
	if len(got) < len(want) || !slices.Equal(got[:len(want)], want) || slices.ContainsFunc(got[len(want):], func(v float32) bool { return v != 0 }) {
		t.Errorf("got %v of %d values, want %v and then zeros", got[:min(len(got), len(want)+8)], len(got), want)
	}
}

func expectShape(t *testing.T, tensor infer.Tensor, want ...int) {
	t.Helper()
	if !slices.Equal(tensor.Shape, want) {
		t.Fatalf("%s has the shape %v, want %v", tensor.Name, tensor.Shape, want)
	}
}

// doubler doubles an input of any length. Its type is float32 unless given.
func doubler(t *testing.T, of onnx.Type) *onnx.Model {
	g := onnxtest.New(17)
	x := g.Op("Cast", g.InputOf(cmp.Or(of, onnx.Float32), "x", 1, -1), onnxtest.Attrs{"to": onnx.Float32})
	g.Output(g.Op("Mul", x, 2.0), 1, -1)
	return g.Model(t)
}

// suppressor takes three boxes that each end with a score, and gives those that
// survive, their indices, and all the scores. The first two are declared as open
// as a dynamic export leaves them.
func suppressor(t *testing.T) *onnx.Model {
	g := onnxtest.New(17)
	x := g.Input("x", -1, 3, 5)
	scores := g.Op("Transpose", g.Op("Slice", x, []int{4}, []int{5}, []int{2}), onnxtest.Attrs{"perm": []int{0, 2, 1}})
	kept := g.Op("NonMaxSuppression", g.Op("Slice", x, []int{0}, []int{4}, []int{2}), scores, []int{10}, []float32{0.5}, []float32{0.3})
	indices := g.Op("Gather", kept, 2, onnxtest.Attrs{"axis": 1})
	g.Output(g.Op("Gather", x, indices, onnxtest.Attrs{"axis": 1}), -1, -1, 5)
	g.OutputOf(onnx.Int64, indices, -1)
	g.Output(scores, -1, 1, 3)
	return g.Model(t)
}

// checkSuppressor has the number of rows go up and down.
func checkSuppressor(t *testing.T, s *stage) {
	t.Helper()
	expectShape(t, s.Outputs[0], 1, infer.MaxRows, 5)
	expectShape(t, s.Outputs[1], infer.MaxRows)
	expectShape(t, s.Outputs[2], 1, 1, 3)
	run := func(a, b, c float32) [][]float32 { return s.run(0, 0, 10, 10, a, 0, 0, 10, 11, b, 20, 20, 30, 30, c) }
	got := run(0.5, 0.75, 1)
	expect(t, got[0], 20, 20, 30, 30, 1, 0, 0, 10, 11, 0.75)
	expect(t, got[1], 2, 1)
	expect(t, got[2], 0.5, 0.75, 1)
	got = run(0.5, 0.25, 0)
	expect(t, got[0], 0, 0, 10, 10, 0.5)
	expect(t, got[1], 0)
	expect(t, run(0, 0, 0)[0])
	expect(t, run(0, 0, 1)[1], 2)
}

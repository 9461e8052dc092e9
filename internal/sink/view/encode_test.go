package view

import (
	"testing"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/format/h264enc"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
)

// blackCamera has run a frame on the GPU, and makes video of that.
type blackCamera struct {
	*Renderer
	t *testing.T
}

func newBlackCamera(t *testing.T) blackCamera {
	t.Helper()
	layout, err := pixfmt.NewLayout(pixfmt.RGB24, 32, 32)
	testenv.Must(t, err)
	r := rig.New(t, rig.Route(true), layout)
	r.Detect(make([]byte, pixfmt.BufferSizes(layout)[0]))

	renderer := NewRenderer(r.Program(), camera.Info{Layout: layout}, true, zap.NewNop())
	t.Cleanup(func() { testenv.Must(t, renderer.Close()) })
	return blackCamera{Renderer: renderer, t: t}
}

// reload returns the pools of sinks with those bit rates.
func (c blackCamera) reload(rates ...int) []*Pool {
	c.t.Helper()
	var pools []*Pool
	for _, kbps := range rates {
		pools = append(pools, c.Pool(Spec{Video: Video{Step: Quantised, Kbps: kbps}}))
	}
	testenv.Must(c.t, c.KeepOnly(pools))
	return pools
}

// keyQP returns the QP of a new video's first frame.
func (c blackCamera) keyQP(pool *Pool) int32 {
	c.t.Helper()
	pool.Restart()
	image := pool.Request()
	defer image.Release()
	defer c.EndFrame()
	testenv.Must(c.t, c.FillRest(&camera.Frame{}))
	return h264enc.FrameIn(image.Buffers[0]).QP
}

func TestReloadsThatChangeTheBitRateTakeNoMoreEncoders(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		c := newBlackCamera(t)
		defaultQP := c.keyQP(c.reload(0)[0])
		for kbps := 1000; kbps < 1005; kbps++ {
			if qp := c.keyQP(c.reload(kbps)[0]); qp >= defaultQP {
				t.Errorf("with %d kbit/s the QP is %d, and by default %d", kbps, qp, defaultQP)
			}
		}

		// A sink's new pool is chosen while its old one is still in use.
		if len(c.pools) > 2 {
			t.Errorf("there are %d pools", len(c.pools))
		}
	})
}

func TestSinksWithDifferentBitRatesShareNoEncoder(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		c := newBlackCamera(t)
		c.reload(100)
		c.reload()
		if pools := c.reload(100, 200); pools[0] == pools[1] {
			t.Error("the second sink has taken over the first one's pool")
		}
	})
}

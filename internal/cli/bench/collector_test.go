package bench

import (
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
)

func TestAPacedCameraOnAGPUWarmsUpForLonger(t *testing.T) {
	cases := []struct {
		backend pipeline.Backend
		live    bool
		want    int
	}{
		{backend: pipeline.CPU, live: false, want: 20},
		{backend: pipeline.CPU, live: true, want: 20},
		{backend: pipeline.CUDA, live: false, want: 20},
		{backend: pipeline.CUDA, live: true, want: 60},
	}
	for _, c := range cases {
		times := newCollector(1, 1000, 0, func() {})
		const written = 100
		for range written {
			testenv.Must(t, times.Write(&pipeline.Result{Backend: c.backend, Live: c.live}))
		}
		if untimed := written - len(times.processTimes); untimed != c.want {
			t.Errorf("%+v: %d results were not timed", c, untimed)
		}
	}
}

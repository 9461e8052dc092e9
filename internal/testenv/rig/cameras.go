package rig

import (
	"testing"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/develop"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/kernels"
)

// Camera describes one of several cameras whose frames the stages read.
type Camera struct {
	Name   string
	Layout pixfmt.Layout
}

// NewGroup is like [New], for the stages of several cameras that a config lists under rigs. Detect and
// Picture then take the buffers of all the frames, one camera after another.
func NewGroup(t *testing.T, route dmabuf.Route, cameras []Camera, stages ...kernels.Stage) *Rig {
	t.Helper()
	r, err := TryGroup(t, route, cameras, stages...)
	testenv.Must(t, err)
	return r
}

// TryGroup is like [NewGroup], for stages that may fail to build.
func TryGroup(t *testing.T, route dmabuf.Route, cameras []Camera, stages ...kernels.Stage) (*Rig, error) {
	t.Helper()
	r := &Rig{t: t}
	options := program.Options{Stages: stages}
	for i, camera := range cameras {
		options.Rig = append(options.Rig, program.RigCamera{
			Name:   camera.Name,
			Layout: camera.Layout,
			Slots:  r.addRing(route, camera.Layout),
		})
		options.Stages = develop.NewRigMeter(i, camera.Layout, zap.NewNop()).Before(options.Stages)
	}
	return r.build(route, options)
}

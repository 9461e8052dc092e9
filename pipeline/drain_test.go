package pipeline_test

import (
	"errors"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
)

// slowToClose fails at once, and closes only when it is hurried.
type slowToClose chan struct{}

func (slowToClose) Write(*pipeline.Result) error { return errors.New("full") }
func (s slowToClose) Hurry()                     { close(s) }
func (s slowToClose) Close() error               { <-s; return nil }

func TestAFailureIsReportedHoweverLongItsSinkTakesToClose(t *testing.T) {
	testenv.CheckLeaks(t)
	err := attempt(t, pipeline.Config{Backend: pipeline.CPU, Cameras: []pipeline.Camera{counting("door", 0)}},
		pipeline.Output{Name: "disk", Sink: make(slowToClose)})
	wantError(t, err, "sink disk: full")
}

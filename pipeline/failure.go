package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sys/cuda"
)

// forEachCamera calls a function for some cameras side by side, and joins its errors, each with the
// camera's name. A fatal error of the GPU reaches all cameras, and is reported only once.
func forEachCamera(supervisors []*supervisor, do func(*supervisor) error) error {
	errs := make([]error, len(supervisors))
	var group sync.WaitGroup
	for i, s := range supervisors {
		group.Go(func() {
			if err := do(s); err != nil {
				errs[i] = fmt.Errorf("%s: %w", s.config.title(), err)
			}
		})
	}
	group.Wait()

	fatal := likeliestFatalError(supervisors, errs)
	others := slices.DeleteFunc(errs, cuda.IsFatal)
	return errors.Join(fatal, errors.Join(others...))
}

// likeliestFatalError picks, among the cameras' fatal errors of the GPU, the one that most likely
// caused the others. errs has an element for each supervisor. It returns nil if none is fatal.
//
// A user's stage that was running on the GPU comes first, and then any other stage that was. The
// error of a camera that only found the GPU unusable comes last.
func likeliestFatalError(supervisors []*supervisor, errs []error) error {
	var cause error
	var running []string // the stages that were on the GPU, with that of cause first
	for i, err := range errs {
		if !cuda.IsFatal(err) {
			continue
		}

		fault, inStage := errors.AsType[*program.FaultError](err)
		if !inStage {
			if cause == nil || errors.Is(cause, program.ErrContextLost) {
				cause = err
			}
			continue
		}

		stage := fmt.Sprintf("%s in stage %s", supervisors[i].config.title(), fault.Stage)
		if fault.Custom || len(running) == 0 {
			cause = err
			running = slices.Insert(running, 0, stage)
		} else {
			running = append(running, stage)
		}
	}

	if len(running) > 1 {
		others := strings.Join(running[1:], ", ")
		return fmt.Errorf("%w; the fault may also lie with what else was on the GPU: %s", cause, others)
	}
	return cause
}

package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/pipeline"
)

// reloadOnSignal reloads the config file at each SIGHUP, until ctx is done.
func (d *daemon) reloadOnSignal(ctx context.Context, hangups <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		}

		d.notifier.send("RELOADING=1")
		err := d.reload()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			d.log.Error("the reload was refused, and the old configuration stays", zap.Error(err))
		}
		d.monitor.Reloaded(err)
		d.notifier.ready(d.monitor)
	}
}

// reload applies either all changes of the config file or none.
func (d *daemon) reload() error {
	next, err := d.plan.Reload()
	if err != nil {
		return err
	}
	if key := keyThatNeedsRestart(d.plan, next); key != "" {
		return fmt.Errorf("%s cannot change in a reload; restart zerocam", key)
	}

	change := pipeline.Change{
		Cameras: next.Pipeline.Cameras,
		Rigs:    next.Pipeline.Rigs,
		Restart: d.camerasToRestart(next),
	}
	removed := d.removedSinks(next)
	added := d.addedSinks(next)
	for _, output := range outputsOf(removed) {
		change.Detach = append(change.Detach, output.Name)
	}
	if len(removed) > 0 || len(added) > 0 {
		change.Attach = func() ([]pipeline.Output, error) {
			return d.replaceSinks(removed, added)
		}
	}
	if err := d.pipeline.Apply(change); err != nil {
		return err
	}

	d.plan = next
	d.web.SetCameras(next.Page)
	d.level.SetLevel(next.Log.Level)

	var addedNames []string
	for _, planned := range added {
		addedNames = append(addedNames, planned.Name)
	}
	d.log.Info("reloaded",
		zap.Strings("started_cameras", change.Restart),
		zap.Strings("started_sinks", addedNames),
	)
	return nil
}

// keyThatNeedsRestart returns a key that differs between the plans and that a reload cannot change.
// It returns "" if there is none.
func keyThatNeedsRestart(old, next *config.Plan) string {
	switch {
	case old.Pipeline.Backend != next.Pipeline.Backend:
		return "backend"
	case old.Pipeline.PlainLaunches != next.Pipeline.PlainLaunches:
		return "cuda_graphs"
	case old.Pipeline.Host != next.Pipeline.Host:
		return "host"
	case old.Pipeline.StateDir != next.Pipeline.StateDir:
		return "state_dir"
	case old.Log.Format != next.Log.Format:
		return "log.format"
	default:
		return ""
	}
}

// camerasToRestart returns the names of the cameras and rigs that are new, have changed, or have failed.
func (d *daemon) camerasToRestart(next *config.Plan) []string {
	failed := map[string]bool{}
	for _, camera := range d.pipeline.Stats().Cameras {
		if camera.State == pipeline.Failed {
			failed[camera.Name] = true
		}
	}

	var all []string
	for _, camera := range next.Pipeline.Cameras {
		all = append(all, camera.Name)
	}
	for _, rig := range next.Pipeline.Rigs {
		all = append(all, rig.Name)
	}
	return slices.DeleteFunc(all, func(name string) bool {
		return d.plan.Cameras[name] == next.Cameras[name] && !failed[name]
	})
}

// removedSinks returns the open sinks that cannot go on under the next plan. A sink whose settings
// have changed is both removed and added.
func (d *daemon) removedSinks(next *config.Plan) []openSink {
	var removed []openSink
	for _, open := range d.sinks {
		if !slices.ContainsFunc(next.Sinks, open.canServeAs) {
			removed = append(removed, open)
		}
	}
	return removed
}

// addedSinks returns the sinks of the next plan that have to be opened.
func (d *daemon) addedSinks(next *config.Plan) []config.PlannedSink {
	var added []config.PlannedSink
	for _, planned := range next.Sinks {
		isOpen := slices.ContainsFunc(d.sinks, func(open openSink) bool {
			return open.canServeAs(planned)
		})
		if !isOpen {
			added = append(added, planned)
		}
	}
	return added
}

// replaceSinks opens the added sinks. The pipeline calls it after closing the removed ones, so
// their files and ports are free. If it fails, it returns the error together with the outputs of
// the removed sinks, which it has opened again.
func (d *daemon) replaceSinks(removed []openSink, added []config.PlannedSink) ([]pipeline.Output, error) {
	for _, closed := range removed {
		d.sinks = slices.DeleteFunc(d.sinks, func(open openSink) bool {
			return open.Name == closed.Name
		})
	}

	opened, err := d.openSinks(d.newFiles(), added)
	if err != nil {
		var reopenErr error
		opened, reopenErr = d.reopenSinks(removed)
		err = errors.Join(err, reopenErr)
	}

	d.sinks = append(d.sinks, opened...)
	return outputsOf(opened), err
}

// reopenSinks opens the sinks one at a time, so that one which fails does not close the others.
func (d *daemon) reopenSinks(closed []openSink) ([]openSink, error) {
	var reopened []openSink
	var errs []error
	for _, old := range closed {
		opened, err := d.openSinks(d.newFiles(), []config.PlannedSink{old.PlannedSink})
		if err != nil {
			errs = append(errs, fmt.Errorf("could not go back: %w", err))
			continue
		}
		reopened = append(reopened, opened...)
	}
	return reopened, errors.Join(errs...)
}

// canServeAs reports whether the open sink is the planned one, and can stay open.
func (s openSink) canServeAs(planned config.PlannedSink) bool {
	if s.Name != planned.Name || s.Fingerprint != planned.Fingerprint {
		return false
	}
	return !slices.ContainsFunc(s.outputs, isOrphaned)
}

// orphanReporter is implemented by a sink that cannot recover by itself when another program
// deletes its socket or file. A reload closes such a sink and opens it again.
type orphanReporter interface {
	// Orphaned reports whether that has happened.
	Orphaned() bool
}

func isOrphaned(output pipeline.Output) bool {
	sink, ok := output.Sink.(orphanReporter)
	return ok && sink.Orphaned()
}

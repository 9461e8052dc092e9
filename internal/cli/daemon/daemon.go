// Package daemon runs a checked configuration as a Unix process. It connects the pipeline to its
// sinks, to signals, to systemd and to the terminal.
//
// Start with [Run]. reload.go applies a changed config file, and systemd.go reports to systemd.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/cli/report"
	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/infer/ortengine"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/pipeline"
)

// flushTimeout is how long the end of a run waits for a stalled stderr after a signal, and for a
// stalled systemd in any case.
const flushTimeout = time.Second

// daemon is the state of one call of [Run], which calls openPipeline, run and flush in that order.
type daemon struct {
	console  *report.Console
	log      *zap.Logger
	level    zap.AtomicLevel
	host     string
	pipeline *pipeline.Pipeline
	monitor  *monitor.Monitor
	catalog  catalog.Catalog
	web      *web.Shared
	notifier *notifier

	// fromFile is true if the plan comes from a config file, and false if it comes from flags.
	fromFile bool
	// stop ends the run.
	stop func()
	// endedByClosedStdout is set if the run ends because the reader of stdout has exited.
	endedByClosedStdout atomic.Bool

	// Once the pipeline runs, only the goroutine that reloads uses these two.
	plan  *config.Plan
	sinks []openSink
}

// Run runs the plan until its sources end, a signal arrives, or the reader of its only output
// exits. It touches no output until the cameras and the GPU are open.
func Run(ctx context.Context, plan *config.Plan, version string) (err error) {
	// A signal ends both contexts. Any other end of the run ends only runCtx.
	signalCtx, onSignal := context.WithCancel(ctx)
	defer onSignal()
	runCtx, stop := context.WithCancel(signalCtx)
	defer stop()

	d := newDaemon(plan, stop)
	if len(plan.Variables) > 0 {
		d.log.Info("using settings from the environment", zap.Strings("variables", plan.Variables))
	}

	releaseSignals := handleSignals(d.log, func() time.Duration {
		extraTime := d.allowForDecoders()
		onSignal()
		return extraTime
	})
	defer releaseSignals()
	defer d.flush(signalCtx)
	hangups, err := catchHangups(d.fromFile)
	if err != nil {
		return err
	}

	err = d.openPipeline(runCtx, version)
	if runCtx.Err() != nil && errors.Is(err, context.Canceled) {
		// A signal during the start is a normal end.
		return nil
	}
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, d.pipeline.Close())
	}()

	return d.run(runCtx, hangups)
}

func newDaemon(plan *config.Plan, stop func()) *daemon {
	console := newConsole(plan.Log.Format)
	level := zap.NewAtomicLevelAt(plan.Log.Level)
	shared := new(web.Shared)
	shared.SetCameras(plan.Page)

	consoleCore := newLogger(console, plan.Log.Format, level).Core()
	log := zap.New(zapcore.NewTee(consoleCore, shared.LogCore()))
	return &daemon{
		console:  console,
		log:      log,
		level:    level,
		web:      shared,
		notifier: newNotifier(log),
		fromFile: plan.Reload != nil,
		stop:     stop,
		plan:     plan,
	}
}

// allowForDecoders returns the time that the GPU's video decoders add to a stop, and asks systemd for it.
func (d *daemon) allowForDecoders() time.Duration {
	extraTime := nvdec.TimeToCloseAll()
	if extraTime > 0 {
		d.notifier.send("EXTEND_TIMEOUT_USEC=%d", (stopTimeout + extraTime + flushTimeout).Microseconds())
	}
	return extraTime
}

// flush delivers the messages that are still queued. Like any program, it waits for stderr without
// a limit, unless a signal has arrived.
func (d *daemon) flush(signalCtx context.Context) {
	d.console.Flush(signalCtx)

	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	d.notifier.spool.Flush(ctx)
	d.console.Flush(ctx)
}

// openPipeline opens the GPU and the cameras, and creates the monitor of their health.
func (d *daemon) openPipeline(ctx context.Context, version string) error {
	stopExtending := d.notifier.extendStartTimeout(ortengine.Loading)
	defer stopExtending()

	settings := d.plan.Pipeline
	settings.Log = d.log
	if settings.Host == "" {
		hostname, err := os.Hostname()
		if err != nil {
			return fmt.Errorf("reading the host name: %w; set host in the config", err)
		}
		settings.Host = hostname
	}
	d.host = settings.Host

	opened, err := pipeline.New(ctx, settings)
	if err != nil {
		d.notifier.cannotStart(err)
		return err
	}
	d.pipeline = opened

	options := monitor.Options{
		Host:    d.host,
		Version: version,
		Stats:   d.stats,
	}
	fellBackToCPU := settings.Backend != pipeline.CPU && d.stats().Cameras[0].Backend == pipeline.CPU
	if fellBackToCPU && cuda.HardwarePresent() {
		options.Fallback = "this machine has an NVIDIA GPU, but libcuda is missing; " +
			"install the driver, or choose the backend cpu"
		d.log.Warn(options.Fallback)
	}
	d.monitor = monitor.New(options)
	return nil
}

// run opens the sinks, runs the pipeline to its end, and prints the summary.
func (d *daemon) run(ctx context.Context, hangups <-chan os.Signal) error {
	// d.plan belongs to the reloading goroutine once that has started.
	logFormat := d.plan.Log.Format

	files := d.newFiles()
	files.AwaitReader = d.newFIFOWaiter(ctx)
	sinks, err := d.openSinks(files, d.plan.Sinks)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		d.notifier.cannotStart(err)
		return err
	}
	d.sinks = sinks
	d.arrangeToWaitAtEnd()

	outputs := outputsOf(sinks)
	outputs = append(outputs, pipeline.Output{Name: builtInPrefix + "monitor", Sink: d.monitor, Observer: true})

	// If a reload had begun by now, systemd would take this message for the end of that reload.
	d.notifier.ready(d.monitor)

	var reporters sync.WaitGroup
	reporters.Go(func() {
		report.ShowProgress(ctx, d.console, d.stats, files.Descriptors())
	})
	reporters.Go(func() {
		d.notifier.reportHealth(ctx, d.monitor)
	})
	// The end of the run does not wait for this goroutine, since a reload can block on a file.
	go d.reloadOnSignal(ctx, hangups)

	err = d.pipeline.Run(ctx, outputs...)
	d.stop()
	reporters.Wait()

	if !d.endedByClosedStdout.Load() {
		writeSummary(d.console, logFormat, d.stats())
	}
	return err
}

func (d *daemon) newFiles() *sink.Files {
	return sink.NewFiles(os.Stdout, sync.OnceValue(d.onStdoutClosed))
}

// onStdoutClosed is called when the reader of stdout has exited. It ends the run unless that is
// still useful, and reports whether it has ended it.
func (d *daemon) onStdoutClosed() bool {
	if d.usefulWithoutStdout() {
		return false
	}
	d.endedByClosedStdout.Store(true)
	d.stop()
	return true
}

// usefulWithoutStdout reports whether the run comes from a config file, has a live camera, and has
// another sink or the web server.
func (d *daemon) usefulWithoutStdout() bool {
	const stdoutAndMonitor = 2

	stats := d.pipeline.Stats()
	hasOtherOutput := len(stats.Outputs) > stdoutAndMonitor
	hasLiveCamera := slices.ContainsFunc(stats.Cameras, func(camera pipeline.CameraStats) bool {
		return camera.Live
	})
	return d.fromFile && hasOtherOutput && hasLiveCamera
}

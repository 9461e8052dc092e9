package daemon

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sys/hangup"
)

const (
	// duplicateSignalWindow is the time in which a second signal counts as a duplicate of the
	// first. timeout(1) sends a signal to the process, and then again to its whole group.
	duplicateSignalWindow = 100 * time.Millisecond

	// stopTimeout is far longer than stopping takes, unless a driver or a user's stage hangs.
	stopTimeout = 5 * time.Second

	// lastLogDelay is the time that the last log entry gets to reach stderr before a forced exit.
	lastLogDelay = 100 * time.Millisecond
)

// handleSignals calls stop on SIGINT or SIGTERM. It exits the process on a second signal, or if
// stopping takes longer than stopTimeout and the extra time that stop returns. The caller calls release when
// the run is over.
//
// It also catches SIGPIPE, so that a write to a closed pipe returns an error that sinks can handle.
func handleSignals(log *zap.Logger, stop func() time.Duration) (release func()) {
	// SIGPIPE is caught and not ignored, because ffmpeg would inherit an ignored signal.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)

	stopSignals := make(chan os.Signal, 2)
	signal.Notify(stopSignals, syscall.SIGINT, syscall.SIGTERM)
	go stopOnSignal(log, stopSignals, stop)

	return func() {
		signal.Stop(brokenPipes)
		signal.Stop(stopSignals)
		close(stopSignals)
	}
}

// stopOnSignal returns when signals is closed.
func stopOnSignal(log *zap.Logger, signals <-chan os.Signal, stop func() time.Duration) {
	first, ok := <-signals
	if !ok {
		return
	}
	received := time.Now()
	extraTime := stop()
	log.Info("finishing the frames in progress; a second signal exits immediately", zap.Stringer("signal", first))

	// The timer is never stopped, because printing the run's error can block as well.
	time.AfterFunc(stopTimeout+extraTime, func() {
		log.Error("a stage, the GPU or a camera does not let go; exiting without it")
		time.Sleep(lastLogDelay)
		os.Exit(1)
	})

	for range signals {
		if time.Since(received) > duplicateSignalWindow {
			os.Exit(1)
		}
	}
}

// catchHangups returns a channel that receives SIGHUP if there is a config file to reload. The signal
// stays caught until the process exits, so that a late one cannot change the exit status. Without a
// config file it has its default action, so that closing the terminal ends the process.
func catchHangups(reloadable bool) (<-chan os.Signal, error) {
	if reloadable {
		return hangup.Catch(), nil
	}
	return nil, hangup.Release()
}

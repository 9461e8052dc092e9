package daemon

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/monitor"
	"github.com/zerocam/zerocam/pipeline"
)

// service talks to systemd. Outside a unit of Type=notify it says nothing.
type service struct {
	log       *zap.Logger
	complaint sync.Once
}

func (s *service) say(format string, args ...any) {
	if _, err := systemd.SdNotify(false, fmt.Sprintf(format, args...)); err != nil {
		s.complaint.Do(func() { s.log.Warn("systemd cannot be reached", zap.Error(err)) })
	}
}

func (s *service) ready(m *monitor.Monitor) { s.say("READY=1\nSTATUS=%s", m.Status().Line()) }

// cannotStart shortens the reason, as systemd ignores a message of over 4096 bytes.
func (s *service) cannotStart(reason error) {
	s.say("STATUS=cannot start: %.1000s", monitor.OneLine(reason.Error()))
}

// attend keeps the status line fresh until ctx is done, and feeds the watchdog
// for as long as no work is stuck. A camera that is waited for is not. Outside
// a unit it only names a GPU's hang, as the CPU may just be slow.
func (s *service) attend(ctx context.Context, m *monitor.Monitor) {
	inUnit := os.Getenv("NOTIFY_SOCKET") != ""
	if !inUnit && m.Status().Backend != pipeline.CUDA {
		return
	}
	watchdog, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		s.log.Warn("systemd's watchdog cannot be fed", zap.Error(err))
	}
	interval, limit := time.Second, monitor.StuckAfter
	if watchdog > 0 {
		interval, limit = min(interval, max(watchdog/4, time.Millisecond)), min(limit, watchdog/2)
	}
	s.ready(m)
	defer s.say("STOPPING=1")
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for wasStuck := false; ; {
		stuck := m.Stuck(limit)
		if stuck == nil && watchdog > 0 {
			s.say("WATCHDOG=1")
		} else if stuck != nil && !wasStuck {
			s.log.Error("the pipeline is stuck", zap.Error(stuck))
		}
		wasStuck = stuck != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if inUnit {
			s.say("STATUS=%s", m.Status().Line())
		}
	}
}

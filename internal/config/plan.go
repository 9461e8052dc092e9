package config

import (
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/catalog"
	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/pipeline"
)

// Plan describes a run in which no mistake was found.
type Plan struct {
	// Pipeline is complete except for its logger.
	Pipeline pipeline.Config
	// Cameras holds the fingerprint of each camera and rig, by its name.
	Cameras map[string]Fingerprint
	Sinks   []PlannedSink
	Log     Log
	// Page describes each camera to the web page, by the camera's name. It is nil without a web server.
	Page map[string]web.CameraSetup
	// ListenByFlag is set if the user has asked for that server with --listen.
	ListenByFlag bool
	// Variables names the environment variables that have set a key.
	Variables []string
	// Reload reads the config file again, and applies the same overrides. It is nil for a run
	// without a config file.
	Reload func() (*Plan, error)
}

// PlannedSink is a sink, or the web server, that has not been opened yet.
type PlannedSink struct {
	// Name gives the sink's kind and destination, as in "jsonl (stdout)". It holds no secret.
	Name        string
	Fingerprint Fingerprint
	// Unlisted keeps the outputs out of the summary and the metrics. It is for outputs that skip
	// results on purpose, where a count of drops would look like a loss. A sink's second and later
	// outputs are always unlisted.
	Unlisted bool
	// Open opens the sink. The caller names the outputs, and sees to it that they are closed. After
	// that, Open may be called again.
	Open func(Env) ([]pipeline.Output, error)
}

// Env holds what the daemon provides to a sink that is being opened.
type Env struct {
	Files   *sink.Files
	Log     *zap.Logger
	Host    string
	Monitor *monitor.Monitor
	Catalog *catalog.Catalog
	Web     *web.Shared
}

// Log says what to log, and in which format.
type Log struct {
	Level zapcore.Level
	// Format is "console" or "json".
	Format string
}

// Package config turns a config file, the environment and the flags into a checked [Plan] of a run.
// It reads the files that they name, but opens no camera and touches no output.
//
// Start with [Load], which takes these steps:
//
//  1. Package schema checks the file against the settings structs. Each key is declared once, as a
//     struct field with tags. The top level is in this file.
//  2. overrides.go puts environment variables over the file's values, and flags over those.
//  3. The checker applies the rules that involve several keys or a file, and builds the plan.
//
// A run without a config file takes the same steps, on a document that is made from its flags.
//
// A new stage needs one file, stage_NAME.go, and one line in the table in stages.go. A new sink
// needs sink_NAME.go, and one line in the table in sinks.go. The stages and sinks of users'
// programs are [Extensions].
package config

import (
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/pipeline"
)

// settings holds the top level of a config file.
type settings struct {
	Version    int              `key:"version" default:"1" min:"1" max:"1"`
	Backend    pipeline.Backend `key:"backend" default:"auto" oneof:"auto cuda cpu"`
	CUDAGraphs bool             `key:"cuda_graphs" default:"true"`
	ZeroCopy   string           `key:"zero_copy" default:"prefer" oneof:"prefer require"`
	Host       string           `key:"host"`
	StateDir   string           `key:"state_dir"`
	HTTP       *httpSettings    `key:"http"`
	Log        logSettings      `key:"log"`
	Cameras    []cameraSettings `key:"cameras" max:"256"`
	Rigs       []rigSettings    `key:"rigs" max:"128"`
	Sinks      []anySink        `key:"sinks" choice:"sink" max:"32"`
}

type logSettings struct {
	Level  string `key:"level" default:"info" oneof:"debug info warn error"`
	Format string `key:"format" default:"console" oneof:"console json"`
}

// These are the paths of the top-level keys that rules refer to.
const (
	versionKey  schema.Path = "version"
	backendKey  schema.Path = "backend"
	zeroCopyKey schema.Path = "zero_copy"
	stateDirKey schema.Path = "state_dir"
	httpKey     schema.Path = "http"
	listenKey   schema.Path = "http.listen"
	camerasKey  schema.Path = "cameras"
	rigsKey     schema.Path = "rigs"
	sinksKey    schema.Path = "sinks"
)

// Package config turns a config file, or the flags that stand for one, into a
// checked plan of a run. It reads the files that they name, but opens no camera
// and touches no output.
//
// Each key is declared once, as a struct field with the tags of package schema.
package config

import "github.com/zerocam/zerocam/pipeline"

// settings is a whole config file.
type settings struct {
	Version    int              `key:"version" default:"1" min:"1" max:"1"`
	Backend    pipeline.Backend `key:"backend" default:"auto" oneof:"auto cuda cpu"`
	CUDAGraphs bool             `key:"cuda_graphs" default:"true"`
	ZeroCopy   string           `key:"zero_copy" default:"prefer" oneof:"prefer require"`
	Host       string           `key:"host"`
	HTTP       *httpSettings    `key:"http"`
	Log        logSettings      `key:"log"`
	Cameras    []camera         `key:"cameras" max:"256"`
	Sinks      []anySink        `key:"sinks" choice:"sink" max:"32"`
}

type logSettings struct {
	Level  string `key:"level" default:"info" oneof:"debug info warn error"`
	Format string `key:"format" default:"console" oneof:"console json"`
}

// anyStage is the table of stages. Each field implements [stageSettings].
type anyStage struct {
	Remap    *remap    `key:"remap"`
	Motion   *motion   `key:"motion"`
	Objects  *objects  `key:"objects"`
	AprilTag *aprilTag `key:"apriltag"`
}

// anySink is the table of sinks. Each field implements [sinkSettings].
type anySink struct {
	JSONL  *jsonlSink  `key:"jsonl"`
	Images *imagesSink `key:"images"`
	MQTT   *mqttSink   `key:"mqtt"`
	Record *recordSink `key:"record"`
	Video  *videoSink  `key:"video"`
	Share  *shareSink  `key:"share"`
}

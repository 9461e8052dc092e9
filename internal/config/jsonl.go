package config

import (
	"path/filepath"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/jsonl"
	"github.com/zerocam/zerocam/pipeline"
)

type jsonlSink struct {
	Path           string `key:"path" default:"-"`
	OnlyDetections bool   `key:"only_detections" default:"false"`
	MaxSize        string `key:"max_size"`
	Keep           int    `key:"keep" default:"5" min:"1" max:"1000"`
}

func (s *jsonlSink) plan(c *checker, at schema.Path) PlannedSink {
	options := jsonl.Options{Path: s.Path, MaxSize: c.size(at.Key("max_size"), s.MaxSize), Keep: s.Keep, OnlyDetections: s.OnlyDetections}
	if options.MaxSize > 0 && options.MaxSize < 4096 && !strings.ContainsAny(s.MaxSize, "BbKk") {
		c.Addf(at.Key("max_size"), "is %d bytes, which would soon rotate all old records away; give a unit, as in %sMB", options.MaxSize, s.MaxSize)
	}
	place := "stdout"
	if isStdout(s.Path) {
		options.Path = jsonl.Stdout
	} else {
		options.Path, place = c.resolve(at.Key("path"), s.Path), s.Path
	}
	out := claim{path: options.Path}
	switch {
	case !c.Given(at.Key("max_size")):
		c.refuse(at, "is for a file that is rotated; remove it, or add max_size", "keep")
	case isStdout(options.Path) || sink.IsSpecial(options.Path):
		c.refuse(at, "is for a file, as stdout, pipes and devices cannot be rotated; remove it, or set path to a file", "max_size")
	case options.Path != "":
		// A symbolic link stays, and the file behind it is rotated.
		options.Path = canonical(options.Path)
		out.beside = func(name string) bool { return jsonl.IsOld(filepath.Base(options.Path), name) }
	}
	if isStdout(s.Path) {
		c.claimStdout(at.Key("path"))
	} else {
		c.claimOutput(at.Key("path"), out)
	}
	return PlannedSink{
		Name: "jsonl (" + place + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			options.Log = env.Log
			opened, err := jsonl.Open(env.Files, options)
			return []pipeline.Output{{Sink: opened}}, err
		},
	}
}

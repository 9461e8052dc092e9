package config

import (
	"path/filepath"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/jsonl"
	"github.com/zerocam/zerocam/pipeline"
)

// minSizeWithoutUnit is the smallest max_size that needs no unit. For a smaller number, the user
// has probably meant megabytes.
const minSizeWithoutUnit = 4096

// jsonlSettings implements [sinkSettings].
type jsonlSettings struct {
	Path           string   `key:"path" default:"-"`
	Cameras        []string `key:"cameras" max:"256"`
	OnlyDetections bool     `key:"only_detections" default:"false"`
	MaxSize        string   `key:"max_size"`
	Keep           int      `key:"keep" default:"5" min:"1" max:"1000"`
}

var _ sinkSettings = (*jsonlSettings)(nil)

func (s *jsonlSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := jsonl.Options{
		MaxSize:        s.parseMaxSize(c, at.Key("max_size")),
		Keep:           s.Keep,
		OnlyDetections: s.OnlyDetections,
	}

	c.checkCameraList(at, s.Cameras, "names no camera; add one, or remove the key to write all")

	rotates := c.Given(at.Key("max_size"))
	if !rotates {
		c.refuseKeys(at, "is for a file that is rotated; remove it, or add max_size", "keep")
	}

	destination := s.Path
	if isStdout(s.Path) {
		destination = "stdout"
		options.Path = jsonl.Stdout
		refuseRotation(c, at)
		c.claimStdout(at.Key("path"))
	} else {
		options.Path = s.claimFile(c, at, rotates)
	}

	return PlannedSink{
		Name: "jsonl (" + destination + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			options := options
			options.Log = env.Log
			opened, err := jsonl.Open(env.Files, options)
			if err != nil {
				return nil, err
			}
			return []pipeline.Output{{Sink: opened, Cameras: s.Cameras}}, nil
		},
	}
}

func (s *jsonlSettings) parseMaxSize(c *checker, at schema.Path) int64 {
	size := c.parseSize(at, s.MaxSize)
	hasSmallUnit := strings.ContainsAny(s.MaxSize, "BbKk")
	if size > 0 && size < minSizeWithoutUnit && !hasSmallUnit {
		c.Addf(at, "is %d bytes, which would soon rotate all old records away; give a unit, as in %sMB",
			size, s.MaxSize)
	}
	return size
}

// claimFile claims the sink's path, with the old files if it rotates. It returns the path to open.
func (s *jsonlSettings) claimFile(c *checker, at schema.Path, rotates bool) string {
	path := c.resolve(at.Key("path"), s.Path)
	output := claim{path: path}

	if rotates && path != "" {
		if isStdout(path) || sink.IsSpecial(path) {
			refuseRotation(c, at)
		} else {
			// If the path is a symbolic link, the link stays and its target is rotated.
			path = canonicalPath(path)
			output.writesBeside = func(name string) bool {
				return jsonl.IsRotatedName(filepath.Base(path), name)
			}
		}
	}

	c.claimOutput(at.Key("path"), output)
	return path
}

func refuseRotation(c *checker, at schema.Path) {
	const message = "is for a file, as stdout, pipes and devices cannot be rotated; remove it, or set path to a file"
	c.refuseKeys(at, message, "max_size")
}

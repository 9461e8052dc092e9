package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/record"
	"github.com/zerocam/zerocam/pipeline"
)

type recordSink struct {
	Path    string   `key:"path"`
	Dir     string   `key:"dir"`
	Cameras []string `key:"cameras" max:"256"`
	MaxSize string   `key:"max_size"`
	Quota   string   `key:"quota"`
}

func (s *recordSink) plan(c *checker, at schema.Path) PlannedSink {
	options := record.Options{
		Path: c.resolve(at.Key("path"), s.Path), Dir: c.resolve(at.Key("dir"), s.Dir),
		Cameras: s.chosen(c, at.Key("cameras")), Others: s.Dir != "" && len(s.Cameras) == 0,
		MaxSize: c.diskSize(at.Key("max_size"), s.MaxSize), Quota: c.diskSize(at.Key("quota"), s.Quota),
	}
	switch {
	case !c.sound(at, "path", "dir"):
	case s.Path == "" && s.Dir == "":
		c.Addf(at, "needs path, a file for one camera, or dir, a folder for any number")
	case s.Path != "" && s.Dir != "":
		c.Addf(at.Key("dir"), "cannot be used with path; keep path for one camera, or dir for any number")
	case s.Dir == "-":
		c.Addf(at.Key("dir"), "a recording cannot go to stdout; name a folder")
	case s.Dir != "":
		c.checkStems(options.Cameras)
		c.claimOutput(at.Key("dir"), claim{path: options.Dir, mayWrite: options.MayDelete})
	default:
		// This reaches the fingerprint, so that the sink follows a change of the name.
		s.Cameras = options.Cameras
		s.checkPath(c, at, options)
	}
	return PlannedSink{
		Name: "record (" + cmp.Or(s.Path, s.Dir) + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			opened, err := record.Open(env.Files, options, env.Log)
			if err != nil {
				return nil, err
			}
			return []pipeline.Output{opened.Output()}, nil
		},
	}
}

func (s *recordSink) checkPath(c *checker, at schema.Path, options record.Options) {
	if len(options.Cameras) > 1 && c.Sound(at.Key("cameras")) {
		c.Addf(at.Key("path"), "holds one camera, and there are %d; choose one with cameras, or use dir", len(options.Cameras))
	}
	at = at.Key("path")
	if s.Path == "-" || isStdout(options.Path) || sink.IsSpecial(options.Path) {
		c.Addf(at, "a recording cannot go to stdout, a pipe or a device; name a file")
	} else if err := sink.CheckStem(filepath.Base(s.Path)); err != nil {
		c.Addf(at, "%v", err)
	} else if err := sink.CheckWritable(options.Folder(), true); err != nil {
		c.Addf(at, "cannot be written: %v; choose another path", err)
	} else {
		c.claimOutput(at, claim{path: options.Path, beside: options.MayDelete})
	}
}

// chosen returns the cameras to record.
func (s *recordSink) chosen(c *checker, at schema.Path) []string {
	all := c.allCameras()
	if len(s.Cameras) == 0 {
		if c.Given(at) && c.Sound(at) {
			c.Addf(at, "names no camera; add one, or remove the key to record all")
		}
		return all
	}
	for i, name := range s.Cameras {
		switch {
		case !c.Sound(at.Index(i)):
		case !slices.Contains(all, name):
			c.Addf(at.Index(i), "no camera is called %.60q; name one of %.40q", name, all)
		case slices.Index(s.Cameras, name) < i:
			c.Addf(at.Index(i), "%.60q is listed twice; remove one", name)
		}
	}
	return s.Cameras
}

package config

import (
	"cmp"
	"path/filepath"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/record"
	"github.com/zerocam/zerocam/pipeline"
)

// recordSettings implements [sinkSettings].
type recordSettings struct {
	Path      string   `key:"path"`
	Dir       string   `key:"dir"`
	Cameras   []string `key:"cameras" max:"256"`
	MaxSize   string   `key:"max_size"`
	Quota     string   `key:"quota"`
	Unblurred bool     `key:"unblurred" default:"false"`
}

var _ sinkSettings = (*recordSettings)(nil)

func (s *recordSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := record.Options{
		Path:    c.resolve(at.Key("path"), s.Path),
		Dir:     c.resolve(at.Key("dir"), s.Dir),
		Cameras: s.recordedCameras(c, at),
		Others:  s.Dir != "" && len(s.Cameras) == 0,
		MaxSize: c.parseDiskSize(at.Key("max_size"), s.MaxSize),
		Quota:   c.parseDiskSize(at.Key("quota"), s.Quota),
	}
	if !s.Unblurred {
		c.refuseBlurred(at, options.Cameras)
	}
	if c.keysValid(at, "path", "dir") {
		s.claimDestination(c, at, options)
	}

	return PlannedSink{
		Name: "record (" + cmp.Or(s.Path, s.Dir) + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			opened, err := record.Open(env.Files, options, env.Log)
			if err != nil {
				return nil, err
			}
			output := opened.Output()
			output.View.Blurred = blurPolicy(s.Unblurred)
			if !options.Others {
				output.Cameras = options.Cameras
			}
			return []pipeline.Output{output}, nil
		},
	}
}

// recordedCameras returns the names in the key cameras, or else those of all cameras.
func (s *recordSettings) recordedCameras(c *checker, at schema.Path) []string {
	c.checkCameraList(at, s.Cameras, "names no camera; add one, or remove the key to record all")
	if len(s.Cameras) == 0 {
		return c.ownCameraNames()
	}

	for i, name := range s.Cameras {
		nameAt := at.Key("cameras").Index(i)
		if c.isRig(name) && c.Valid(nameAt) {
			c.Addf(nameAt, "%.60q is a rig, which has no frames of its own; name its cameras", name)
		}
	}
	return s.Cameras
}

// claimDestination claims the file or the folder. Exactly one of them must be given.
func (s *recordSettings) claimDestination(c *checker, at schema.Path, options record.Options) {
	switch {
	case s.Path == "" && s.Dir == "":
		c.Addf(at, "needs path, a file for one camera, or dir, a folder for any number")
	case s.Path != "" && s.Dir != "":
		c.Addf(at.Key("dir"), "cannot be used with path; keep path for one camera, or dir for any number")
	case s.Dir == "-":
		c.Addf(at.Key("dir"), "a recording cannot go to stdout; name a folder")
	case s.Dir != "":
		c.checkNamesFitFiles(options.Cameras)
		c.claimOutput(at.Key("dir"), claim{path: options.Dir, writesInside: options.MayDelete})
	default:
		// This puts the camera's name into the fingerprint, so that renaming it restarts the sink.
		s.Cameras = options.Cameras
		s.claimFile(c, at, options)
	}
}

func (s *recordSettings) claimFile(c *checker, at schema.Path, options record.Options) {
	pathAt := at.Key("path")
	if len(options.Cameras) > 1 && c.keysValid(at, "cameras") {
		c.Addf(pathAt, "holds one camera, and there are %d; choose one with cameras, or use dir", len(options.Cameras))
	}

	if s.Path == "-" || isStdout(options.Path) || sink.IsSpecial(options.Path) {
		c.Addf(pathAt, "a recording cannot go to stdout, a pipe or a device; name a file")
		return
	}
	if err := sink.CheckStem(filepath.Base(s.Path)); err != nil {
		c.Addf(pathAt, "%v", err)
		return
	}
	if err := sink.CheckWritable(options.Folder(), true); err != nil {
		c.reportUnwritable(pathAt, err)
		return
	}
	c.claimOutput(pathAt, claim{path: options.Path, writesBeside: options.MayDelete})
}

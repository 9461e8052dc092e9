package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/pipeline"
)

type videoSink struct {
	Path        string `key:"path"`
	URL         string `key:"url" url:""`
	Camera      string `key:"camera"`
	View        string `key:"view" default:"remapped" oneof:"remapped raw"`
	MaxSide     int    `key:"max_side" min:"2" max:"16384"`
	Overlay     bool   `key:"overlay" default:"false"`
	Encoder     string `key:"encoder" default:"libx264"`
	BitrateKbps int    `key:"bitrate_kbps" min:"10" max:"1000000"`
}

func (s *videoSink) plan(c *checker, at schema.Path) PlannedSink {
	s.chooseCamera(c, at)
	options, place := video.Options{Overlay: s.Overlay}, ""
	switch path, url := c.Given(at.Key("path")), c.Given(at.Key("url")); {
	case path && url:
		c.Addf(at.Key("url"), "cannot be used with path; make two video sinks")
	case url && c.Sound(at.Key("url")):
		var err error
		if options.Server, err = video.ParseServer(s.URL); err != nil {
			c.Addf(at.Key("url"), "%v", err)
		} else {
			place = options.Server.String()
			options.Encoder = s.findEncoder(c, at, "url")
		}
	case path && c.Sound(at.Key("path")):
		place = s.planPath(c, at, &options)
	case !path && !url && c.Sound(at):
		c.Addf(at, `needs a path, such as door.mp4 or "-", or an RTSP url`)
	}
	view := pipeline.View{MaxSide: s.MaxSide}
	if s.View == "raw" {
		view.Kind = pipeline.Raw
	}
	return PlannedSink{
		Name: "video (" + place + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			options.Log = env.Log
			opened, err := video.Open(env.Files, options)
			return []pipeline.Output{{Sink: opened, Pixels: s.wants, View: view}}, err
		},
	}
}

func (s *videoSink) wants(camera string, _ uint64) bool { return camera == s.Camera }

// chooseCamera fills in the only camera, so that renaming it restarts the sink.
func (s *videoSink) chooseCamera(c *checker, at schema.Path) {
	cameras, key := c.settings.Cameras, at.Key("camera")
	if len(cameras) == 1 && !c.Given(key) {
		s.Camera = cameras[0].Name
	}
	names := c.allCameras()
	switch i := slices.Index(names, s.Camera); {
	case !c.Sound(key) || len(names) == 0 || slices.Contains(names, ""):
	case i < 0 && !c.Given(key):
		c.Addf(key, "is missing; a video shows one camera, so name one of %.40q", names)
	case i < 0:
		c.Addf(key, "no camera is called %.60q; name one of %.40q", s.Camera, names)
	case s.Overlay && s.View == "raw" && slices.ContainsFunc(cameras[i].Stages, func(stage anyStage) bool { return stage.Remap != nil }):
		c.Addf(at.Key("overlay"), "would be out of place, as boxes are in pixels of the remapped image; remove it, or use view: remapped")
	}
}

// urlAsPath finds a URL under the wrong key.
var urlAsPath = regexp.MustCompile(`(?i)^rtsps?://|://.*@`)

func (s *videoSink) planPath(c *checker, at schema.Path, options *video.Options) (place string) {
	key, extension := at.Key("path"), strings.ToLower(filepath.Ext(s.Path))
	options.Path, place = c.resolve(key, s.Path), s.Path
	switch {
	case isStdout(s.Path):
		options.Path, place = video.Stdout, "stdout"
		c.claimStdout(key)
	case urlAsPath.MatchString(s.Path):
		c.Addf(key, "is for files; give an RTSP address as url")
		return ""
	case sink.IsSpecial(options.Path) && extension == ".mp4":
		c.Addf(key, "is a pipe or a device, which can take only Y4M; give it another name, or name a file")
		return place
	case sink.IsSpecial(options.Path):
		c.claimOutput(key, claim{path: options.Path})
	case extension != ".y4m" && extension != ".mp4":
		c.Addf(key, `must end in .y4m or .mp4, or be "-" for stdout, or a FIFO that exists`)
		return place
	default:
		c.claimOutput(key, claim{path: options.Path, beside: func(name string) bool { return video.IsLater(filepath.Base(s.Path), name) }})
	}
	if extension == ".mp4" {
		options.Encoder = s.findEncoder(c, at, "path")
	} else {
		c.refuse(at, "is for MP4 and RTSP, as Y4M is not compressed; remove it", "encoder", "bitrate_kbps")
	}
	return place
}

// findEncoder blames a missing ffmpeg on the key that needs it.
func (s *videoSink) findEncoder(c *checker, at schema.Path, key string) *video.Encoder {
	if !c.Sound(at.Key("encoder")) {
		return nil
	}
	encoder, err := video.FindEncoder(s.Encoder, s.BitrateKbps)
	if errors.Is(err, video.ErrNoFFmpeg) {
		c.Addf(at.Key(key), "%v", err)
	} else if err != nil {
		c.Addf(at.Key("encoder"), "%v", err)
	}
	return encoder
}

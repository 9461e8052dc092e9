package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/config/secret"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/pipeline"
)

// videoSettings implements [sinkSettings].
type videoSettings struct {
	Path         string `key:"path"`
	URL          string `key:"url" url:""`
	PasswordFile string `key:"password_file"`
	Camera       string `key:"camera"`
	View         string `key:"view" default:"remapped" oneof:"remapped raw"`
	Unblurred    bool   `key:"unblurred" default:"false"`
	MaxSide      int    `key:"max_side" min:"2" max:"16384"`
	Overlay      bool   `key:"overlay" default:"false"`
	Encoder      string `key:"encoder" default:"libx264"`
	BitrateKbps  int    `key:"bitrate_kbps" min:"10" max:"1000000"`
}

var _ sinkSettings = (*videoSettings)(nil)

func (s *videoSettings) plan(c *checker, at schema.Path) PlannedSink {
	s.chooseCamera(c, at)

	options := video.Options{Overlay: s.Overlay}
	hasPath := c.Given(at.Key("path"))
	hasURL := c.Given(at.Key("url"))
	var destination string
	switch {
	case hasPath && hasURL:
		c.Addf(at.Key("url"), "cannot be used with path; make two video sinks")
	case hasURL && c.keysValid(at, "url"):
		destination = s.setServer(c, at, &options)
	case hasPath && c.keysValid(at, "path"):
		destination = s.setPath(c, at, &options)
	case !hasPath && !hasURL && c.Valid(at):
		c.Addf(at, `needs a path, such as door.mp4 or "-", or an RTSP url`)
	}

	view := s.view(c, at)
	return PlannedSink{
		Name: "video (" + destination + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			options := options
			options.Log = env.Log
			opened, err := video.Open(env.Files, options)
			if err != nil {
				return nil, err
			}
			output := pipeline.Output{
				Sink:    opened,
				Cameras: []string{s.Camera},
				Pixels:  s.wantsPixels,
				View:    view,
			}
			return []pipeline.Output{output}, nil
		},
	}
}

func (s *videoSettings) view(c *checker, at schema.Path) pipeline.View {
	view := pipeline.View{MaxSide: s.MaxSide, Maps: s.Overlay, Blurred: blurPolicy(s.Unblurred)}
	if s.View != "raw" {
		if s.Unblurred && c.keysValid(at, "view") {
			c.refuseKeys(at, "is for view: raw, as the remapped image is always blurred; add that", "unblurred")
		}
		return view
	}

	view.Kind = pipeline.Raw
	if !s.Unblurred {
		c.refuseBlurred(at, []string{s.Camera})
	}
	return view
}

func (s *videoSettings) wantsPixels(camera string, _ uint64) bool {
	return camera == s.Camera
}

// chooseCamera checks the key camera, which may be absent if there is only one camera.
func (s *videoSettings) chooseCamera(c *checker, at schema.Path) {
	cameraAt := at.Key("camera")
	names := c.cameraNames()
	if len(names) == 1 && !c.Given(cameraAt) {
		// This puts the camera's name into the fingerprint, so that renaming it restarts the sink.
		s.Camera = names[0]
	}

	namesAreKnown := len(names) > 0 && !slices.Contains(names, "")
	if !c.Valid(cameraAt) || !namesAreKnown {
		return
	}

	switch {
	case slices.Contains(names, s.Camera):
		if s.Overlay && s.View == "raw" {
			c.checkOverlayOnRaw(at, s.Camera)
		}
	case c.Given(cameraAt):
		c.reportUnknownCamera(cameraAt, s.Camera)
	default:
		c.Addf(cameraAt, "is missing; a video shows one camera, so name one of %.40q", names)
	}
}

// checkOverlayOnRaw reports a sink that draws on a camera's raw view, if the boxes do not fit that.
func (c *checker) checkOverlayOnRaw(at schema.Path, camera string) {
	if program.MovesPixels(c.builtStages[c.cameraPaths[camera]]) {
		c.Addf(at.Key("overlay"),
			"would be out of place, as boxes are in pixels of the remapped image; remove it, or use view: remapped")
	}
}

// setServer sets the options for an RTSP server. It returns the destination for the sink's name.
func (s *videoSettings) setServer(c *checker, at schema.Path, options *video.Options) string {
	server, err := video.ParseServer(s.URL)
	if err != nil {
		c.Addf(at.Key("url"), "%v", err)
		return ""
	}
	s.readPassword(c, at, server)
	options.Server = server
	options.Encoder = s.findEncoder(c, at, "url")
	return server.String()
}

func (s *videoSettings) readPassword(c *checker, at schema.Path, server *video.Server) {
	fileAt := at.Key("password_file")
	path := c.claimSecretInput(fileAt, s.PasswordFile)
	if path == "" {
		return
	}

	password, err := secret.ReadPassword(path)
	if err == nil {
		err = server.SetPassword(password)
	}
	c.addError(fileAt, err)
}

// urlAsPath matches a URL that the user has written under the key path.
var urlAsPath = regexp.MustCompile(`(?i)^rtsps?://|://.*@`)

// setPath sets the options for stdout, a FIFO or a file. It returns the destination for the sink's
// name.
func (s *videoSettings) setPath(c *checker, at schema.Path, options *video.Options) string {
	pathAt := at.Key("path")
	extension := strings.ToLower(filepath.Ext(s.Path))
	destination := s.Path
	options.Path = c.resolve(pathAt, s.Path)
	c.refuseKeys(at, "is for RTSP; remove it", "password_file")

	switch {
	case isStdout(s.Path):
		destination = "stdout"
		options.Path = video.Stdout
		c.claimStdout(pathAt)
	case urlAsPath.MatchString(s.Path):
		c.Addf(pathAt, "is for files; give an RTSP address as url")
		return ""
	case sink.IsSpecial(options.Path) && extension == ".mp4":
		c.Addf(pathAt, "is a pipe or a device, which can take only Y4M; give it another name, or name a file")
		return destination
	case sink.IsSpecial(options.Path):
		c.claimOutput(pathAt, claim{path: options.Path})
	case extension != ".y4m" && extension != ".mp4":
		c.Addf(pathAt, `must end in .y4m or .mp4, or be "-" for stdout, or a FIFO that exists`)
		return destination
	default:
		c.claimOutput(pathAt, claim{path: options.Path, writesBeside: s.isLaterFile})
	}

	if extension == ".mp4" {
		options.Encoder = s.findEncoder(c, at, "path")
	} else {
		c.refuseKeys(at, "is for MP4 and RTSP, as Y4M is not compressed; remove it", "encoder", "bitrate_kbps")
	}
	return destination
}

// isLaterFile reports whether the sink may continue in a file of that name, such as door-2.mp4.
func (s *videoSettings) isLaterFile(name string) bool {
	return video.IsSeriesName(filepath.Base(s.Path), name)
}

// findEncoder asks ffmpeg for the encoder. If ffmpeg is missing, it reports that under
// destinationKey, since that key is the reason why ffmpeg is needed.
func (s *videoSettings) findEncoder(c *checker, at schema.Path, destinationKey string) *video.Encoder {
	if !c.keysValid(at, "encoder") {
		return nil
	}

	encoder, err := video.FindEncoder(s.Encoder, s.BitrateKbps)
	if errors.Is(err, video.ErrNoFFmpeg) {
		c.Addf(at.Key(destinationKey), "%v", err)
		return nil
	}
	c.addError(at.Key("encoder"), err)
	return encoder
}

package config

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/sink/clips"
	"github.com/zerocam/zerocam/internal/sink/video"
	"github.com/zerocam/zerocam/pipeline"
)

// minClipsQuota holds a few seconds of a small video.
const minClipsQuota = 1_000_000

// clipsSettings implements [sinkSettings].
type clipsSettings struct {
	Dir         string   `key:"dir" required:""`
	Before      float64  `key:"before" default:"3" min:"0" max:"300"`
	After       float64  `key:"after" default:"3" min:"0" max:"3600"`
	MaxLength   float64  `key:"max_length" default:"300" min:"1" max:"3600"`
	Cameras     []string `key:"cameras" max:"256"`
	Zones       []string `key:"zones" max:"256"`
	Lines       []string `key:"lines" max:"256"`
	Labels      []string `key:"labels" max:"256"`
	Quota       string   `key:"quota"`
	View        string   `key:"view" default:"remapped" oneof:"remapped raw"`
	MaxSide     int      `key:"max_side" min:"2" max:"16384"`
	Overlay     bool     `key:"overlay" default:"false"`
	Encoder     string   `key:"encoder" default:"auto"`
	BitrateKbps int      `key:"bitrate_kbps" min:"10" max:"1000000"`

	// ignored names those of the sink's cameras that can have no clip.
	ignored []string
}

var _ sinkSettings = (*clipsSettings)(nil)

// MarshalJSON adds the ignored cameras to the fingerprint, so that a reload restarts the sink when they change.
func (s *clipsSettings) MarshalJSON() ([]byte, error) {
	type keys clipsSettings
	return json.Marshal([]any{keys(*s), s.ignored})
}

func (s *clipsSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := clips.Options{
		Dir:       c.resolve(at.Key("dir"), s.Dir),
		Before:    secondsToDuration(s.Before),
		After:     secondsToDuration(s.After),
		MaxLength: secondsToDuration(s.MaxLength),
		Filter:    clips.Filter{Zones: s.Zones, Lines: s.Lines, Labels: s.Labels},
		Cameras:   c.cameraNames(),
		Encoder:   s.findEncoder(c, at),
		Overlay:   s.Overlay,
		Quota:     s.parseQuota(c, at.Key("quota")),
	}

	s.checkFilter(c, at)
	recorded := s.chooseCameras(c, options.Filter)
	options.Ignored = s.ignored
	options.View = s.view(c, at, recorded)
	c.checkNamesFitFiles(recorded)

	if c.keysValid(at, "before", "after", "max_length") && s.MaxLength < s.Before+s.After {
		c.Addf(at.Key("max_length"), "is %g seconds, and one event takes %g; raise it, or lower before or after",
			s.MaxLength, s.Before+s.After)
	}
	c.claimFolder(at.Key("dir"), s.Dir, "clips", claim{path: options.Dir, writesInside: options.MayTouch})

	return PlannedSink{
		Name: "clips (" + s.Dir + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			if len(recorded) == 0 {
				env.Log.Warn(noEventsWarning)
			}
			options := options
			options.Catalog = env.Catalog
			opened, err := clips.Open(env.Files, options, env.Log)
			if err != nil {
				return nil, err
			}
			output := opened.Output()
			output.Cameras = s.Cameras
			return []pipeline.Output{output}, nil
		},
	}
}

// noEventsWarning is no error, because zones and lines are drawn on the page of a config that already runs.
const noEventsWarning = "the sink will save nothing, as none of its cameras has a zone or a line; add one"

// view refuses the raw view of a camera that hides pixels. Unlike a video, a clip cannot ask for those.
func (s *clipsSettings) view(c *checker, at schema.Path, recorded []string) pipeline.View {
	if s.View != "raw" {
		return pipeline.View{MaxSide: s.MaxSide, Maps: s.Overlay}
	}

	for _, cam := range c.camerasAndRigs() {
		if !slices.Contains(recorded, cam.Name) {
			continue
		}
		if slices.Contains(c.blurredCameras(), cam.Name) {
			c.Addf(at.Key("view"), "would show what the blur stage of camera %.60q hides; "+
				"leave that camera out, or use view: remapped", cam.Name)
		}
		if s.Overlay {
			c.checkOverlayOnRaw(at, cam.Name)
		}
	}
	// The sink's other cameras have no clips, so they may hide pixels.
	return pipeline.View{Kind: pipeline.Raw, MaxSide: s.MaxSide, Blurred: pipeline.SkipBlurred}
}

func (s *clipsSettings) parseQuota(c *checker, at schema.Path) int64 {
	size := c.parseSize(at, s.Quota)
	if size > 0 && size < minClipsQuota {
		c.Addf(at, "is %d bytes, which is too little for video; give at least 1MB", size)
	}
	return size
}

func (s *clipsSettings) findEncoder(c *checker, at schema.Path) *video.Encoder {
	if !c.keysValid(at, "encoder") {
		return nil
	}
	if s.Encoder == video.AutoEncoder && c.settings.Backend == pipeline.CUDA && !s.Overlay {
		return video.GPUEncoder(s.BitrateKbps)
	}

	encoder, err := video.FindH264Encoder(s.Encoder, s.BitrateKbps)
	if errors.Is(err, video.ErrNoFFmpeg) {
		c.addError(at, err)
	} else {
		c.addError(at.Key("encoder"), err)
	}
	return encoder
}

func (s *clipsSettings) takesCamera(cam cameraSettings) bool {
	return len(s.Cameras) == 0 || slices.Contains(s.Cameras, cam.Name)
}

// checkFilter checks that the cameras exist, and that they have the named zones and lines.
func (s *clipsSettings) checkFilter(c *checker, at schema.Path) {
	const ifEmpty = "is empty; add a name, or remove the key"
	c.checkCameraList(at, s.Cameras, ifEmpty)
	if len(s.Labels) == 0 {
		c.refuseKeys(at, ifEmpty, "labels")
	}
	if len(s.Zones) == 0 && len(s.Lines) == 0 {
		c.refuseKeys(at, ifEmpty, "zones", "lines")
	}

	var zones, lines []string
	for _, cam := range c.camerasAndRigs() {
		if s.takesCamera(cam) {
			zones = append(zones, cam.zoneNames()...)
			lines = append(lines, cam.lineNames()...)
		}
	}
	c.checkPlaceNames(at.Key("zones"), "zone", s.Zones, zones)
	c.checkPlaceNames(at.Key("lines"), "line", s.Lines, lines)
	s.checkLabels(c, at.Key("labels"))
}

// checkLabels reports the labels that the stages of the sink's cameras know to be wrong.
func (s *clipsSettings) checkLabels(c *checker, at schema.Path) {
	if !c.Valid(camerasKey) || !c.Valid(rigsKey) {
		return
	}
	var stages []program.Stage
	for cameraAt, cam := range c.camerasAndRigs() {
		if s.takesCamera(cam) {
			stages = append(stages, c.builtStages[cameraAt]...)
		}
	}
	for i, label := range s.Labels {
		if c.Valid(at.Index(i)) {
			c.addError(at.Index(i), program.CheckLabel(stages, label))
		}
	}
}

func (c *checker) checkPlaceNames(at schema.Path, noun string, names, known []string) {
	for i, name := range names {
		switch {
		case !c.Valid(at.Index(i)) || slices.Contains(known, name):
		case len(known) == 0:
			c.Addf(at.Index(i), "none of the sink's cameras has a %s; add it to one, or remove it here", noun)
		default:
			c.Addf(at.Index(i), "none of the sink's cameras has a %s called %.60q; name one of %.40q", noun, name, known)
		}
	}
}

// chooseCameras returns the names of the cameras that can have a clip. It sets s.ignored to the sink's other ones.
func (s *clipsSettings) chooseCameras(c *checker, filter clips.Filter) []string {
	var recorded []string
	for _, cam := range c.camerasAndRigs() {
		hasZone := slices.ContainsFunc(cam.zoneNames(), filter.SelectsZone)
		hasLine := slices.ContainsFunc(cam.lineNames(), filter.SelectsLine)
		switch {
		case !s.takesCamera(cam):
		case hasZone || hasLine:
			recorded = append(recorded, cam.Name)
		default:
			s.ignored = append(s.ignored, cam.Name)
		}
	}
	return recorded
}

func (cam cameraSettings) zoneNames() []string {
	var names []string
	for _, z := range cam.Zones {
		names = append(names, z.Name)
	}
	return names
}

func (cam cameraSettings) lineNames() []string {
	var names []string
	for _, l := range cam.Lines {
		names = append(names, l.Name)
	}
	return names
}

// hasEvents reports whether the camera has a zone or a line.
func (cam cameraSettings) hasEvents() bool {
	return len(cam.Zones) > 0 || len(cam.Lines) > 0
}

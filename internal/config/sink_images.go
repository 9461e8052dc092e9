package config

import (
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink/images"
	"github.com/zerocam/zerocam/pipeline"
)

// imagesSettings implements [sinkSettings].
type imagesSettings struct {
	Dir            string      `key:"dir" required:""`
	Cameras        []string    `key:"cameras" max:"256"`
	Format         imageFormat `key:"format" default:"png"`
	Quality        int         `key:"quality" default:"90" min:"1" max:"100"`
	Overlay        bool        `key:"overlay" default:"false"`
	Every          int         `key:"every" default:"1" min:"1"`
	OnlyDetections bool        `key:"only_detections" default:"false"`
	OnlyEvents     bool        `key:"only_events" default:"false"`
	Quota          string      `key:"quota"`
}

var _ sinkSettings = (*imagesSettings)(nil)

func (s *imagesSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := images.Options{
		Dir:         c.resolve(at.Key("dir"), s.Dir),
		Format:      images.Format(s.Format),
		Quality:     s.Quality,
		Overlay:     s.Overlay,
		Every:       uint64(s.Every),
		OnDetection: s.OnlyDetections,
		OnEvent:     s.OnlyEvents,
		Quota:       c.parseDiskSize(at.Key("quota"), s.Quota),
		Cameras:     c.cameraNames(),
	}

	c.checkCameraList(at, s.Cameras, "names no camera; add one, or remove the key to save all")
	if options.Format == images.PNG {
		c.refuseKeys(at, "is for jpg, as png loses nothing; remove it, or add format: jpg", "quality")
	}
	if s.OnlyEvents {
		s.refuseOtherFilters(c, at)
	}
	willSaveNothing := s.OnlyEvents && !s.takesAnyEvents(c)
	c.checkNamesFitFiles(options.Cameras)
	c.claimFolder(at.Key("dir"), s.Dir, "images", claim{path: options.Dir, writesInside: options.MayTouch})

	return PlannedSink{
		Name: "images (" + s.Dir + ")",
		Open: func(env Env) ([]pipeline.Output, error) {
			if willSaveNothing {
				env.Log.Warn(noEventsWarning)
			}
			options := options
			options.Catalog = env.Catalog
			opened, err := images.Open(env.Files, options, env.Log)
			if err != nil {
				return nil, err
			}
			output := opened.Output()
			output.Cameras = s.Cameras
			return []pipeline.Output{output}, nil
		},
	}
}

func (s *imagesSettings) refuseOtherFilters(c *checker, at schema.Path) {
	const message = "would leave out events; remove it, or only_events"
	if s.Every > 1 {
		c.refuseKeys(at, message, "every")
	}
	if s.OnlyDetections {
		c.refuseKeys(at, message, "only_detections")
	}
}

// imageFormat implements [schema.Vocabulary].
type imageFormat string

func (imageFormat) Words() []string {
	return []string{string(images.PNG), string(images.JPEG)}
}

func (f imageFormat) Parse(text string) (string, bool) {
	if text == "jpeg" {
		return string(images.JPEG), true
	}
	return text, slices.Contains(f.Words(), text)
}

// takesAnyEvents reports whether one of the sink's cameras has a zone or a line.
func (s *imagesSettings) takesAnyEvents(c *checker) bool {
	for _, cam := range c.camerasAndRigs() {
		if cam.hasEvents() && (len(s.Cameras) == 0 || slices.Contains(s.Cameras, cam.Name)) {
			return true
		}
	}
	return false
}

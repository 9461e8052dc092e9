package config

import (
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/jsonl"
)

// anySink is the table of sinks. In each item of the key sinks, one field is set. The type of each
// field implements [sinkSettings], in a file of its own. Package [schema] explains the tags.
type anySink struct {
	JSONL  *jsonlSettings  `key:"jsonl"`
	Images *imagesSettings `key:"images"`
	MQTT   *mqttSettings   `key:"mqtt"`
	Record *recordSettings `key:"record"`
	Video  *videoSettings  `key:"video"`
	Clips  *clipsSettings  `key:"clips"`
	Share  *shareSettings  `key:"share"`
}

// sinkSettings is implemented by the settings of each kind of sink.
type sinkSettings interface {
	// plan checks the settings, claims the files that the sink reads and writes, and returns the
	// sink's Name and Open. It opens nothing itself.
	plan(c *checker, at schema.Path) PlannedSink
}

// sinks plans all sinks. Without the key, records go to stdout.
func (c *checker) sinks() []PlannedSink {
	if !c.Given(sinksKey) {
		return []PlannedSink{c.planSink(sinksKey, &jsonlSettings{Path: jsonl.Stdout})}
	}

	var planned []PlannedSink
	for i, item := range c.settings.Sinks {
		name, chosen := schema.Chosen(item)
		if extra := c.Extra(sinksKey.Index(i)); extra != nil {
			name = extra.Key
			chosen = &userSinkSettings{sink: c.extensions.sink(name), item: extra}
		}
		if chosen == nil {
			continue
		}
		planned = append(planned, c.planSink(sinksKey.Index(i).Key(name), chosen.(sinkSettings)))
	}
	return planned
}

// planSink plans one sink, and gives it its fingerprint and a unique name.
func (c *checker) planSink(at schema.Path, s sinkSettings) PlannedSink {
	firstInput := len(c.inputs)
	planned := s.plan(c, at)

	// The fingerprint is taken after plan, so that it covers the files that plan has claimed and
	// the settings that it has filled in.
	planned.Fingerprint = c.fingerprint(at, s, c.inputs[firstInput:])

	c.sinkNames[planned.Name]++
	if count := c.sinkNames[planned.Name]; count > 1 {
		planned.Name = fmt.Sprintf("%s %d", planned.Name, count)
	}
	return planned
}

// checkNamesFitFiles reports each of the named cameras whose name is too long for a file name.
func (c *checker) checkNamesFitFiles(names []string) {
	for at, cam := range c.camerasAndRigs() {
		if slices.Contains(names, cam.Name) {
			c.addError(at.Key("name"), sink.CheckStem(cam.Name))
		}
	}
}

// checkCameraList checks the names in the key cameras of a sink. ifEmpty is the message for a key
// without any.
func (c *checker) checkCameraList(at schema.Path, names []string, ifEmpty string) {
	if len(names) == 0 {
		c.refuseKeys(at, ifEmpty, "cameras")
	}

	for i, name := range names {
		nameAt := at.Key("cameras").Index(i)
		if !c.Valid(nameAt) {
			continue
		}
		if !slices.Contains(c.cameraNames(), name) {
			c.reportUnknownCamera(nameAt, name)
		} else if slices.Contains(names[:i], name) {
			c.Addf(nameAt, "%.60q is listed twice; remove one", name)
		}
	}
}

func (c *checker) reportUnknownCamera(at schema.Path, name string) {
	c.Addf(at, "no camera is called %.60q; name one of %.40q", name, c.cameraNames())
}

package config

import (
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/sink/jsonl"
)

// sinkSettings is the settings of one kind of sink.
type sinkSettings interface {
	// plan checks the settings and claims the sink's output. It opens nothing.
	plan(c *checker, at schema.Path) PlannedSink
}

func (c *checker) sinks() (planned []PlannedSink) {
	if !c.Given(sinksKey) {
		return []PlannedSink{c.planSink(sinksKey, &jsonlSink{Path: jsonl.Stdout})}
	}
	for i, item := range c.settings.Sinks {
		if kind, s := schema.Chosen(item); s != nil {
			planned = append(planned, c.planSink(sinksKey.Index(i).Key(kind), s.(sinkSettings)))
		}
	}
	return planned
}

// planSink takes the fingerprint afterwards, so that it covers the files that
// plan has read, and what it has filled in.
func (c *checker) planSink(at schema.Path, s sinkSettings) PlannedSink {
	known := len(c.inputs)
	planned := s.plan(c, at)
	planned.Fingerprint = c.fingerprint(at, s, c.inputs[known:])
	if c.sinkNames[planned.Name]++; c.sinkNames[planned.Name] > 1 {
		planned.Name = fmt.Sprintf("%s %d", planned.Name, c.sinkNames[planned.Name])
	}
	return planned
}

// checkStems refuses those of the cameras whose names do not fit in a file's.
func (c *checker) checkStems(cameras []string) {
	for i, cam := range c.settings.Cameras {
		name := camerasKey.Index(i).Key("name")
		if err := sink.CheckStem(cam.Name); err != nil && c.Sound(name) && slices.Contains(cameras, cam.Name) {
			c.Addf(name, "%v", err)
		}
	}
}

package main

import (
	"errors"
	"fmt"
	"path/filepath"
)

const (
	clipsDir = "clips"
	// maxClipsRise is by how many microseconds clips and blur together may raise the p99.
	maxClipsRise = 100
)

// eventLoad describes what a scenario does with the cameras' events.
type eventLoad struct {
	blur  bool
	clips bool
}

// clipsScenarios begins with the one that the others are compared with.
var clipsScenarios = []scenario{
	{name: "a zone", events: &eventLoad{}},
	{name: "blur", events: &eventLoad{blur: true}},
	{name: "clips", events: &eventLoad{clips: true}},
	{name: "clips and blur", events: &eventLoad{clips: true, blur: true}},
}

// camera returns the config of a camera whose zone is its whole picture. Tracks end each time that its file loops,
// so there are events in each second, and a clip is always being written.
func (l *eventLoad) camera(name string) object {
	var stages []object
	if l.blur {
		stages = append(stages, object{"blur": object{}})
	}
	corners := [][2]int{{0, 0}, {*width, 0}, {*width, height()}, {0, height()}}

	camera := clipCamera(name, 0, stages...)
	camera["zones"] = []object{{"name": "all", "polygon": corners}}
	return camera
}

func (l *eventLoad) sinks() []object {
	if !l.clips {
		return []object{}
	}
	return []object{{"clips": object{"dir": clipsDir}}}
}

// runClipsScenarios prints a row for each scenario. It fails if a camera loses a frame, or if clips and blur
// together raise the p99 by too much.
func runClipsScenarios() error {
	const row = "%-22s %8v %6v %8v %8v %9v %6v %11v %8v\n"
	printSetup()
	fmt.Printf(row, "scenario", "frames", "lost", "p50", "p99", "p99 rise", "clips", "sinks lost", "CPU (%)")

	var problems []error
	var baseline float64
	for i, s := range clipsScenarios {
		m, clips, err := measureClips(s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if i == 0 {
			baseline = m.latency.P99
		}
		rise := int(m.latency.P99 - baseline)
		fmt.Printf(row, s.name, m.frames, m.lostFrames, int(m.latency.P50), int(m.latency.P99), rise,
			clips, m.sinkDrops, int(100*m.cpuCores))

		if m.lostFrames > 0 {
			problems = append(problems, fmt.Errorf("%s: a camera lost frames", s.name))
		}
		if s.events.clips && clips < *cameraCount {
			problems = append(problems, fmt.Errorf("%s: not every camera has a clip", s.name))
		}
		if s.events.clips && s.events.blur && rise > maxClipsRise {
			problems = append(problems, fmt.Errorf("%s: the p99 rose by over %d µs", s.name, maxClipsRise))
		}
	}
	return errors.Join(problems...)
}

// measureClips runs a scenario, and also returns the number of clips that it has saved.
func measureClips(s scenario) (*measurement, int, error) {
	m := &measurement{scenario: s}
	var clips []string
	err := withWorkspace(func(w *workspace) (err error) {
		if err := m.run(w); err != nil {
			return err
		}
		clips, err = filepath.Glob(w.path(clipsDir + "/*.mp4"))
		return err
	})
	return m, len(clips), err
}

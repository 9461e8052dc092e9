package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/stage/develop"
)

// These are the keys of the latencies that the pipeline measures itself.
const (
	totalName    = "total"
	processName  = "process"
	decodeName   = "decode"
	trackName    = "track"
	uploadName   = "upload"
	downloadName = "download"
	shareName    = "share"
)

// ReservedStageNames returns the keys of the latencies that the pipeline measures itself. A stage
// should have none of these names.
func ReservedStageNames() []string {
	return []string{totalName, processName, decodeName, develop.StageName, uploadName, downloadName, shareName, trackName}
}

func checkCameras(cameras []Camera, rigs []Rig) error {
	if len(cameras) == 0 {
		return errors.New("a pipeline needs a camera")
	}

	names := map[string]bool{}
	for _, camera := range cameras {
		if camera.Name == "" || names[camera.Name] {
			return fmt.Errorf("each camera needs a name of its own, which %q is not", camera.Name)
		}
		names[camera.Name] = true

		if err := camera.check(); err != nil {
			return fmt.Errorf("camera %s: %w", camera.Name, err)
		}
	}
	return checkRigs(rigs, cameras)
}

// check checks the settings that a camera shares with a rig.
func (c *Camera) check() error {
	if c.TimeEvery < 0 {
		return fmt.Errorf("TimeEvery cannot be %d", c.TimeEvery)
	}
	return errors.Join(c.checkStageNames(), c.Tracking.check())
}

// checkStageNames makes sure that no two latencies have the same key. Stages on the backend may
// share a name among themselves, because the program numbers the later ones.
func (c *Camera) checkStageNames() error {
	reserved := []string{totalName, processName, decodeName, develop.StageName}
	taken := append([]string{uploadName, downloadName, shareName}, reserved...)
	for _, stage := range c.Stages {
		if slices.Contains(reserved, stage.Name()) {
			return fmt.Errorf("a stage cannot be named %q, as that is another latency", stage.Name())
		}
		taken = append(taken, stage.Name())
	}

	for _, stage := range c.HostStages {
		if stage.Name == "" || stage.Process == nil {
			return errors.New("a host stage needs a name and a function")
		}
		if slices.Contains(taken, stage.Name) {
			return fmt.Errorf("a host stage cannot be named %q, as that is another latency", stage.Name)
		}
		taken = append(taken, stage.Name)
	}

	if c.Tracking != nil && slices.Contains(taken, trackName) {
		return fmt.Errorf("a stage cannot be named %q, as that is the latency of tracking", trackName)
	}
	return nil
}

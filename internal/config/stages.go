package config

import (
	"errors"
	"slices"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// anyStage is the table of stages. In each item of a camera's stages, one field is set. The type of
// each field implements [stageSettings], in a file of its own. Package [schema] explains the tags.
type anyStage struct {
	Remap    *remapSettings    `key:"remap"`
	Motion   *motionSettings   `key:"motion"`
	Objects  *objectsSettings  `key:"objects"`
	Masks    *masksSettings    `key:"masks"`
	Classify *classifySettings `key:"classify"`
	Segment  *segmentSettings  `key:"segment"`
	Tensor   *tensorSettings   `key:"tensor"`
	AprilTag *aprilTagSettings `key:"apriltag"`
	Stereo   *stereoSettings   `key:"stereo"`
	Stitch   *stitchSettings   `key:"stitch"`
	Blur     *blurSettings     `key:"blur"`
	Kernel   *kernelSettings   `key:"kernel"`
	Plugin   *pluginSettings   `key:"plugin"`
}

// stageSettings is implemented by the settings of each kind of stage.
type stageSettings interface {
	// build checks the settings, loads the files that they name, and returns the stage. ok is false
	// if a mistake leaves it unknown what the stage would do to the image.
	build(c *checker, at schema.Path) (stage kernels.Stage, ok bool)

	// placeholder returns a stage of the same kind that needs no file and fits any image. It never
	// runs. It tells the checker which stages it may follow and which kinds of detections it
	// reports, even if build has failed.
	placeholder() (kernels.Stage, error)
}

// cameraStages holds the stages of one camera.
type cameraStages struct {
	// built holds the stages up to the first one that could not be built.
	built []kernels.Stage
	// onHost holds the users' host stages, which follow all others.
	onHost []pipeline.HostStage
	// placeholders holds one for each stage whose name is known.
	placeholders []kernels.Stage
}

// layoutsOf returns the layouts of the named cameras' frames, or nil unless all are known.
func (c *checker) layoutsOf(names []string) []pixfmt.Layout {
	var layouts []pixfmt.Layout
	for _, name := range names {
		if c.layouts[name].Width == 0 {
			return nil
		}
		layouts = append(layouts, c.layouts[name])
	}
	return layouts
}

// stages builds the stages of a camera or a rig, and checks that they work together. layouts has an element
// for each camera, or is nil if they are not known yet.
func (c *checker) stages(at schema.Path, items []anyStage, layouts []pixfmt.Layout) cameraStages {
	var built, placeholders stageList
	var onHost []pipeline.HostStage
	for i, item := range items {
		name, chosen := schema.Chosen(item)
		user := c.userStageAt(at.Index(i))
		if user != nil {
			name = user.Name
			chosen = user
		}
		if chosen == nil {
			continue
		}
		stageAt := at.Index(i).Key(name)
		s := chosen.(stageSettings)

		if user != nil && user.OnHost != nil {
			onHost = append(onHost, user.buildHostStage(c, onHost))
		} else {
			stage, ok := s.build(c, stageAt)
			noneIsMissing := len(built.stages) == i
			if ok && noneIsMissing {
				built.add(stage, stageAt)
			}
			if len(onHost) > 0 {
				c.Addf(stageAt, "runs on the backend, so it cannot follow the host stage %s; move it up", onHost[0].Name)
			}
		}

		placeholder, err := s.placeholder()
		if err != nil {
			c.Addf(stageAt, "%v", err)
			continue
		}
		placeholders.add(placeholder, stageAt)
	}

	if c.rigCameras == nil || c.rigCamerasValid {
		inOrder := c.checkStageOrder(placeholders)
		c.checkStageFit(built.first(inOrder), layouts)
	}
	return cameraStages{built: built.stages, onHost: onHost, placeholders: placeholders.stages}
}

// checkStageOrder reports the first stage that cannot follow the earlier ones. It returns the
// number of stages before that one, or the number of all stages.
func (c *checker) checkStageOrder(placeholders stageList) int {
	// Placeholders fit any layout, and this call cannot fail.
	anyLayout, _ := pixfmt.NewLayout(pixfmt.YUYV, 640, 480)
	layouts := slices.Repeat([]pixfmt.Layout{anyLayout}, max(len(c.rigCameras), 1))

	failed, err := c.checkFit(layouts, placeholders.stages)
	if err != nil {
		c.Addf(placeholders.paths[failed], "%v", err)
		return failed
	}
	return len(placeholders.stages)
}

// checkStageFit reports the first stage that does not fit the image that it gets. Without layouts
// it checks only what holds for frames of every size.
func (c *checker) checkStageFit(built stageList, layouts []pixfmt.Layout) {
	failed, err := c.checkFit(layouts, built.stages)
	if err != nil {
		c.Addf(built.paths[failed], "%v", err)
	}
}

// checkFit is [program.Check] for the present camera or rig. layouts may be nil.
func (c *checker) checkFit(layouts []pixfmt.Layout, stages []kernels.Stage) (failedStage int, err error) {
	if layouts == nil {
		failedStage, err = program.CheckCameraNames(c.rigCameras, stages)
		if err != nil {
			return failedStage, err
		}
		return program.CheckGeometry(stages)
	}
	if c.rigCameras == nil {
		return program.Check(layouts[0], stages)
	}

	var cameras []program.RigCamera
	for i, name := range c.rigCameras {
		cameras = append(cameras, program.RigCamera{Name: name, Layout: layouts[i]})
	}
	return program.CheckRig(cameras, stages)
}

// keyedError is an error in a stage's options that knows the key of the option.
type keyedError interface {
	error
	Key() string
}

// addStageError is [checker.addError] for the error of a stage's constructor. It reports the error
// under the option's key if the error has one, and otherwise under the stage.
func (c *checker) addStageError(at schema.Path, err error) {
	if keyed, ok := errors.AsType[keyedError](err); ok {
		at = at.Key(keyed.Key())
	}
	c.addError(at, err)
}

// stageList holds stages together with their paths in the document.
type stageList struct {
	stages []kernels.Stage
	paths  []schema.Path
}

func (l *stageList) add(stage kernels.Stage, at schema.Path) {
	l.stages = append(l.stages, stage)
	l.paths = append(l.paths, at)
}

// first returns the first n stages, or all if there are fewer.
func (l *stageList) first(n int) stageList {
	n = min(n, len(l.stages))
	return stageList{stages: l.stages[:n], paths: l.paths[:n]}
}

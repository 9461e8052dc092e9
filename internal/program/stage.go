package program

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/stage/traits"
	"github.com/zerocam/zerocam/internal/usererr"
)

// Spec defines a stage. It holds no state, so it can serve several cameras.
type Spec struct {
	// Name is the name of the stage in latency figures and in messages.
	Name string

	// Fit checks that the stage accepts its input, and returns the layout of its output. It allocates
	// nothing. If it is nil, the stage accepts any input and keeps its layout.
	Fit func(in pixfmt.Layout) (pixfmt.Layout, error)

	// FitRig takes the place of Fit for a stage that makes its image from a rig's cameras, which it gets. No
	// stage that writes an image may come earlier.
	FitRig func(cameras []RigCamera) (pixfmt.Layout, error)

	// CheckCameras returns an error if the stage cannot work in a rig of the named cameras. It is called
	// before FitRig, and also where the layouts are not known. Only a rig can have a stage that sets it.
	CheckCameras func(names []string) error

	// Geometry is like Fit, for the geometry of the input and of the output.
	Geometry func(in Geometry) (Geometry, error)

	// Build allocates the stage's memory and records its work.
	Build func(*Builder) error

	// Kinds lists the kinds of detections that the stage reports. Package traits describes them.
	Kinds []string

	// CheckLabel returns an error for a label that none of the stage's detections can have. It may be nil.
	CheckLabel func(string) error

	// Moves is set if the stage moves pixels, as a remap or a resize does.
	Moves bool

	// NeedsCameraPixels is set if the stage takes a pixel of its input to be the same one of the
	// camera's image. No stage that moves pixels may come earlier.
	NeedsCameraPixels bool

	// CheckEarlier returns an error if the stage cannot follow the earlier ones. It may be nil.
	CheckEarlier func(earlier []Stage) error

	// UsesWeak is set if the stage reads the earlier stages' weak detections.
	UsesWeak bool

	// Polygons lists the fixed polygons that the stage hides.
	Polygons [][][2]float64

	// Hides is set if the stage hides a part of the image, which nothing may then give out.
	Hides bool

	// ExportsInput is set if the stage gives sinks data from which its input could be recognised, such as a
	// model's raw outputs. No stage that hides pixels may come later.
	ExportsInput bool

	// DrawsFromCamera is set if the stage reads the camera's own frame and writes an image. No stage that
	// hides pixels may come earlier.
	DrawsFromCamera bool

	// HasTensors is set if the stage exports tensors, which stand for places in its input. No stage that moves
	// pixels may follow.
	HasTensors bool

	// Locates is set if the stage reports a field pose. Only one stage may.
	Locates bool

	// Custom is set if the stage runs a user's kernels.
	Custom bool

	// Suits is the width and height of the input that the stage was made for, such as the size of a
	// calibration, or zeros. If the first stage has one, the camera prefers a mode of that size.
	Suits [2]int

	// SuitsCamera is like Suits, for the camera of a rig that has the given index and name. It may be nil.
	SuitsCamera func(index int, name string) [2]int

	// Follows is the name of a stage that must come earlier, or "".
	Follows string

	// Digest is a hash of the files that the stage has read. With it, a reload notices that one has changed.
	Digest []byte
}

// Geometry is what is known about the directions that an image's pixels show.
type Geometry int

// The geometries.
const (
	// AsSeen is the geometry of the camera's own image, at any size.
	AsSeen Geometry = iota
	// Calibrated means that the image has [Intrinsics].
	Calibrated
	// Moved means that a stage has moved the pixels, and that the image has no intrinsics.
	Moved
)

// Stage wraps a Spec, so that the public packages do not expose its fields.
type Stage struct {
	spec Spec
}

// NewStage wraps a Spec.
func NewStage(spec Spec) Stage {
	return Stage{spec: spec}
}

// Name returns the stage's name, such as "remap".
func (s Stage) Name() string {
	return s.spec.Name
}

// SuitedSize returns the camera's size that the stages were made for, or zeros.
func SuitedSize(stages []Stage) [2]int {
	if len(stages) == 0 {
		return [2]int{}
	}
	return stages[0].spec.Suits
}

// MovesPixels reports whether one of the stages moves pixels.
func MovesPixels(stages []Stage) bool {
	return slices.ContainsFunc(stages, func(stage Stage) bool { return stage.spec.Moves })
}

// Digests returns the digests of the stages, concatenated.
func Digests(stages []Stage) []byte {
	var digests []byte
	for _, stage := range stages {
		digests = append(digests, stage.spec.Digest...)
	}
	return digests
}

// Kinds lists the kinds of detections that the stages report, each once, in order of preference.
func Kinds(stages ...Stage) []string {
	var kinds []string
	for _, stage := range stages {
		for _, kind := range stage.spec.Kinds {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	traits.Sort(kinds)
	return kinds
}

// CheckLabel returns an error if some of the stages check labels, and all of those refuse this one.
func CheckLabel[S labelled](stages []S, label string) error {
	var refusal error
	for _, stage := range stages {
		check := stage.labelCheck()
		if check == nil {
			continue
		}
		refusal = check(label)
		if refusal == nil {
			return nil
		}
	}
	return refusal
}

// Check reports whether the stages fit the input and each other. With an error, it returns the index
// of the stage that does not.
func Check(layout pixfmt.Layout, stages []Stage) (failedStage int, err error) {
	failedStage, err = CheckCameraNames(nil, stages)
	if err != nil {
		return failedStage, err
	}
	return checkStages(layout, nil, stages)
}

// checkStages is the part that Check and [CheckRig] share. rig is nil for a camera.
func checkStages(layout pixfmt.Layout, rig []RigCamera, stages []Stage) (failedStage int, err error) {
	for i, stage := range stages {
		layout, err = stage.check(layout, rig, stages[:i])
		if err != nil {
			return i, usererr.Input(err)
		}
	}
	return CheckGeometry(stages)
}

// check returns the layout of the stage's output, if the stage fits its input and the earlier stages.
func (s Stage) check(in pixfmt.Layout, rig []RigCamera, earlier []Stage) (pixfmt.Layout, error) {
	spec := s.spec
	if spec.Name == "" || spec.Build == nil {
		return in, errors.New("a stage needs a name and a function that builds it")
	}

	detector := lastDetector(earlier)
	if spec.Moves && detector != "" {
		return in, movesAfterDetectorError(spec.Name, detector)
	}

	exporter := slices.IndexFunc(earlier, func(other Stage) bool { return other.spec.HasTensors })
	if spec.Moves && exporter >= 0 {
		const format = "%s would move the image from under the results of %s; put it first"
		return in, fmt.Errorf(format, spec.Name, earlier[exporter].Name())
	}

	mover := slices.IndexFunc(earlier, func(other Stage) bool { return other.spec.Moves })
	if spec.NeedsCameraPixels && mover >= 0 {
		const format = "%s sees only the camera's frame, whose pixels %s has moved; " +
			"put it first, or let it read the input too"
		return in, fmt.Errorf(format, spec.Name, earlier[mover].Name())
	}

	if spec.FitRig != nil && mover >= 0 {
		return in, discardsImageError(spec.Name)
	}

	isFollowed := func(other Stage) bool { return other.Name() == spec.Follows }
	if spec.Follows != "" && !slices.ContainsFunc(earlier, isFollowed) {
		return in, fmt.Errorf("%s waits for the boxes of a %s stage; add one before it", spec.Name, spec.Follows)
	}

	if spec.FitRig != nil {
		return spec.FitRig(rig)
	}
	if spec.Fit == nil {
		return in, nil
	}
	return spec.Fit(in)
}

// lastDetector returns the name of the last stage that reports detections, or "".
func lastDetector(stages []Stage) string {
	for _, stage := range slices.Backward(stages) {
		if len(stage.spec.Kinds) > 0 {
			return stage.Name()
		}
	}
	return ""
}

// CheckGeometry is the part of Check that holds for any size of image.
func CheckGeometry(stages []Stage) (failedStage int, err error) {
	geometry := AsSeen
	for i, stage := range stages {
		if err := stage.checkEarlier(stages[:i]); err != nil {
			return i, usererr.Input(err)
		}
		if stage.spec.Geometry == nil {
			continue
		}
		geometry, err = stage.spec.Geometry(geometry)
		if err != nil {
			return i, usererr.Input(err)
		}
	}
	return 0, nil
}

func (s Stage) checkEarlier(earlier []Stage) error {
	if err := s.checkPrivacy(earlier); err != nil {
		return err
	}
	if err := s.checkOneLocates(earlier); err != nil {
		return err
	}
	if s.spec.CheckEarlier == nil {
		return nil
	}
	return s.spec.CheckEarlier(earlier)
}

func movesAfterDetectorError(mover, detector string) error {
	return usererr.Inputf("%s would move the image from under the boxes of %s; put it first", mover, detector)
}

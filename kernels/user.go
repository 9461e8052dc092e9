package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
	"github.com/zerocam/zerocam/vision"
)

// This file holds what [Kernel], [Plugin] and [Define] have in common.

const (
	defaultMaxUserDetections = 1000
	maxUserDetections        = 10000
)

// userStage describes a stage that runs a user's code.
type userStage struct {
	name string
	// width and height are those of the output, where the user has set them.
	width  int
	height int
	// format is that of the output, or 0 if the stage is not known to write one.
	format pixfmt.Format

	needsCameraPixels bool
	drawsFromCamera   bool
	// rigCameras is [user.Needs.RigCameras].
	rigCameras int

	kinds         []string
	labels        []string
	maxDetections int

	digest []byte
	build  func(*program.Builder, *user.Ports) error
}

func (s *userStage) checkOptions() error {
	return firstError(
		checkRange("width", s.width, pixfmt.MaxSide),
		checkRange("height", s.height, pixfmt.MaxSide),
		checkRange("max_detections", s.maxDetections, maxUserDetections),
	)
}

// adopt takes over what a kernel or a plugin has declared. It refuses the options that such code
// would ignore.
func (s *userStage) adopt(needs user.Needs) error {
	if err := user.CheckName(s.name); err != nil {
		return optionError{key: "name", err: err}
	}

	s.format = needs.Output
	s.needsCameraPixels = needs.CameraPixels()
	s.drawsFromCamera = needs.ReadsCamera && needs.Output != 0
	s.rigCameras = needs.RigCameras
	if needs.Reports {
		s.kinds = []string{s.kind()}
	}

	const noOutput = "is for the output, but the code writes none; remove it"
	const noReport = "is for detections, but the code reports none; remove it"
	switch {
	case s.format == 0 && s.width != 0:
		return optionErrorf("width", "width %s", noOutput)
	case s.format == 0 && s.height != 0:
		return optionErrorf("height", "height %s", noOutput)
	case !needs.Reports && len(s.labels) > 0:
		return optionErrorf("labels", "labels %s", noReport)
	case !needs.Reports && s.maxDetections != 0:
		return optionErrorf("max_detections", "max_detections %s", noReport)
	case needs.Reports && s.kind() == vision.TagKind:
		return optionErrorf("name", "a stage's name is the kind of its detections, and %q is taken", vision.TagKind)
	}
	return nil
}

func (s *userStage) stage() Stage {
	spec := program.Spec{
		Name:              s.name,
		Custom:            true,
		Kinds:             s.kinds,
		Digest:            s.digest,
		Moves:             s.movesPixels(),
		Fit:               s.fit,
		NeedsCameraPixels: s.needsCameraPixels,
		DrawsFromCamera:   s.drawsFromCamera,
	}
	if s.build != nil {
		spec.Build = s.record
	}
	if s.movesPixels() {
		spec.Geometry = func(program.Geometry) (program.Geometry, error) { return program.Moved, nil }
	}
	if s.rigCameras > 0 {
		spec.CheckCameras = func(names []string) error { return user.CheckRigSize(s.rigCameras-1, names) }
	}
	if len(s.labels) > 0 {
		spec.CheckLabel = func(label string) error { return checkOneOf("label", label, s.labels...) }
	}
	return program.NewStage(spec)
}

// kind returns the kind of the boxes that the code reports through its ports.
func (s *userStage) kind() string {
	return strings.ToLower(s.name)
}

func (s *userStage) movesPixels() bool {
	return s.width != 0 || s.height != 0
}

func (s *userStage) outputSize(inputWidth, inputHeight int) (int, int) {
	return completeSize(s.width, s.height, inputWidth, inputHeight)
}

func (s *userStage) fit(input pixfmt.Layout) (pixfmt.Layout, error) {
	if s.format == 0 {
		return input, nil
	}
	width, height := s.outputSize(input.Width, input.Height)
	return pixfmt.NewLayout(s.format, width, height)
}

func (s *userStage) record(b *program.Builder) error {
	setup := user.Setup{
		OutputSize:    s.outputSize,
		MovesPixels:   s.movesPixels(),
		Kind:          s.kind(),
		Labels:        s.labels,
		MaxDetections: cmp.Or(s.maxDetections, defaultMaxUserDetections),
	}

	ports := user.NewPorts(b, setup)
	if err := s.build(b, ports); err != nil {
		return err
	}
	ports.Finish()
	return nil
}

var notPartOfName = regexp.MustCompile(`[^\w-]+`)

// nameFrom turns the name of a function or of a file into that of a stage.
func nameFrom(text string) string {
	name := strings.Trim(notPartOfName.ReplaceAllString(text, "_"), "_")
	return fmt.Sprintf("%.64s", name)
}

// paramsAsText converts numbers, bools, strings and slices of those.
func paramsAsText(params map[string]any) user.Params {
	converted := user.Params{}
	for name, value := range params {
		list := reflect.ValueOf(value)
		if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
			list = reflect.ValueOf([]any{value})
		}

		converted[name] = []string{}
		for _, item := range list.Seq2() {
			converted[name] = append(converted[name], fmt.Sprint(item))
		}
	}
	return converted
}

// codeError gives the key of a mistake that a user's code has brought to light.
func codeError(err error) error {
	if _, isParam := errors.AsType[*user.ParamError](err); isParam {
		return optionError{key: "params", err: err}
	}
	return optionError{key: "file", err: err}
}

package calib

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// zedSizes holds the size of one eye's image in each mode, by the mode's normalized name.
var zedSizes = map[string]Size{
	"4k":      {Width: 3840, Height: 2160},
	"qhdplus": {Width: 3200, Height: 1800},
	"2k":      {Width: 2208, Height: 1242},
	"fhd1200": {Width: 1920, Height: 1200},
	"fhd":     {Width: 1920, Height: 1080},
	"hd":      {Width: 1280, Height: 720},
	"svga":    {Width: 960, Height: 600},
	"vga":     {Width: 672, Height: 376},
}

var (
	// zedHeading matches the heading of a camera. Those of a ZED X One have no eye.
	zedHeading = regexp.MustCompile(`(?im)^[ \t]*\[ *(?:(?:LEFT|RIGHT)_)?CAM_\w+ *\]`)
	// zedCameraName splits the normalized name of such a heading into the eye and the mode.
	zedCameraName = regexp.MustCompile(`^(left|right|)cam(.+)$`)
	iniHeading    = regexp.MustCompile(`^\[(.*)\]`)
)

// iniSection is a heading of an INI file, and the keys that follow it.
type iniSection struct {
	location
	values []located[string]
}

// parseINI leaves out comments, and the lines before the first heading.
func parseINI(text string) ([]*iniSection, error) {
	var sections []*iniSection
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(withoutINIComment(line))
		if heading := iniHeading.FindStringSubmatch(line); heading != nil {
			at := location{key: strings.TrimSpace(heading[1]), line: i + 1}
			sections = append(sections, &iniSection{location: at})
			continue
		}
		if line == "" || len(sections) == 0 || ignoredLine.MatchString(line) {
			continue
		}

		current := sections[len(sections)-1]
		separator := strings.IndexAny(line, "=:")
		if separator < 0 {
			at := location{key: current.key, line: i + 1}
			return nil, at.errorf("expected key=value, not %.40q; correct or remove the line", line)
		}
		current.values = append(current.values, located[string]{
			value:    strings.Trim(line[separator+1:], " \t\"'"),
			location: location{key: strings.TrimSpace(line[:separator]), line: i + 1},
		})
	}
	return sections, nil
}

func withoutINIComment(line string) string {
	if comment := strings.IndexAny(line, "#;"); comment >= 0 {
		return line[:comment]
	}
	return line
}

// parseZED reads the factory calibration of a Stereolabs camera. It is an INI file with a section for
// each eye and mode.
func parseZED(text string) (*file, error) {
	sections, err := parseINI(text)
	if err != nil {
		return nil, err
	}
	byName := map[string]*iniSection{}
	for _, s := range sections {
		byName[s.normalizedKey()] = s
	}

	root := newMapping()
	for _, s := range sections {
		match := zedCameraName.FindStringSubmatch(s.normalizedKey())
		if match == nil {
			continue
		}
		eye := match[1]
		mode := match[2]
		out := addZEDCamera(root, s, byName[eye+"disto"], eye, zedSizes[mode])
		if stereo := byName["stereo"]; stereo != nil && eye == "right" {
			addZEDPose(out, stereo, mode)
		}
		if len(root.node.Content) > 2*maxCameras {
			return nil, errTooManyCameras
		}
	}
	return newFile(root.node), nil
}

// addZEDCamera adds one eye in one mode. disto is the eye's section such as LEFT_DISTO, or nil. It
// holds a finer model than the mode's own coefficients, and Stereolabs' SDK prefers it.
func addZEDCamera(root mappingBuilder, s, disto *iniSection, eye string, size Size) mappingBuilder {
	intrinsics, coefficients := s.splitCoefficients()
	if disto != nil {
		_, finer := disto.splitCoefficients()
		if slices.ContainsFunc(finer, isNonZero) {
			coefficients = finer
		}
	}

	out := root.addSection(s.line, s.key)
	if eye == "" {
		eye = "cam"
	}
	out.addText(s.line, "camera_name", eye)
	out.addText(s.line, "distortion_model", string(zedModel(coefficients)))
	if size != (Size{}) {
		out.addText(s.line, "image_width", formatNumber(float64(size.Width)))
		out.addText(s.line, "image_height", formatNumber(float64(size.Height)))
	}
	for _, v := range slices.Concat(intrinsics, coefficients) {
		out.addText(v.location.line, v.location.key, v.value)
	}
	return out
}

// zedPoseKey is the key under which the tree has the right eye's pose. It holds the values of zedPoseKeys.
const zedPoseKey = "zedstereo"

// zedPoseKeys are the keys of the section STEREO: a rotation vector, and then a shift in millimetres. Each may
// have a mode's name at its end.
var zedPoseKeys = []string{"rx", "cv", "rz", "baseline", "ty", "tz"}

// addZEDPose adds the right eye's pose in one mode. A key that is absent stands for 0.
func addZEDPose(right mappingBuilder, stereo *iniSection, mode string) {
	var words []string
	for _, key := range zedPoseKeys {
		words = append(words, cmp.Or(stereo.valueOf(key+mode), stereo.valueOf(key), "0"))
	}
	right.addText(stereo.line, zedPoseKey, strings.Join(words, " "))
}

// valueOf returns the value of the key with a normalized name, or "".
func (s *iniSection) valueOf(name string) string {
	for _, v := range s.values {
		if v.location.normalizedKey() == name {
			return v.value
		}
	}
	return ""
}

func (s *iniSection) splitCoefficients() (others, coefficients []located[string]) {
	for _, v := range s.values {
		if slices.Contains(openCVOrder, v.location.normalizedKey()) {
			coefficients = append(coefficients, v)
		} else {
			others = append(others, v)
		}
	}
	return others, coefficients
}

// zedModel tells the two models of these files apart. A fisheye has k1 to k4, and nothing else.
func zedModel(coefficients []located[string]) optics.Model {
	model := optics.BrownConrady
	for _, v := range coefficients {
		name := v.location.normalizedKey()
		switch {
		case !isNonZero(v):
		case !slices.Contains(fisheyeOrder, name):
			return optics.BrownConrady
		case name == "k4":
			model = optics.Equidistant
		}
	}
	return model
}

// isNonZero is also true of text that is not a number, so that reading it reports the mistake.
func isNonZero(v located[string]) bool {
	value, err := parseNumber(v.value, v.location)
	return err != nil || value != 0
}

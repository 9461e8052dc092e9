package calib

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
)

// This file finds where the cameras of a pair are. Each tool has a poseReader.

// poseReader returns what takes points from some axes, which are the same for both cameras, to those of one
// camera. It returns nil if the files do not say so in its tool's way.
type poseReader func(placed) (*rigid.Motion, error)

// poseReaders is in order of preference.
var poseReaders = []poseReader{
	readKalibrChain,
	readBodyPose,
	readBasaltPose,
	readVINSPose,
	readMrcalPose,
	readZEDPose,
	readORBSLAMPose,
	readOpenCVPose,
}

// placed is a camera whose pose is sought.
type placed struct {
	member
	// sources holds all the pair's files.
	sources []*source
	// side is 0 for the camera that the files call the first of two, and 1 for the second. It is -1 if they
	// have more, with no such order.
	side int
}

// findMotion returns what takes points from the first camera's axes to the second's.
func (r *pairReader) findMotion(first, second member) (*rigid.Motion, error) {
	cameras := [2]placed{
		{member: first, sources: r.sources, side: 0},
		{member: second, sources: r.sources, side: 1},
	}
	if first.source == second.source {
		cameras[0].side = first.source.sideOf(first.modes[0])
		cameras[1].side = first.source.sideOf(second.modes[0])
	}

	for _, read := range poseReaders {
		toFirst, firstErr := read(cameras[0])
		toSecond, secondErr := read(cameras[1])
		if err := cmp.Or(firstErr, secondErr); err != nil {
			return nil, err
		}
		if toFirst == nil || toSecond == nil {
			continue
		}

		motion := toSecond.After(toFirst.Inverse())
		const leastBaseline = 1e-6
		if r3.Norm(motion.Shift) < leastBaseline {
			return nil, errors.New("puts both cameras in the same place; calibrate them together")
		}
		return &motion, nil
	}
	return nil, errNoPose
}

// unmoved is the pose of the camera that the others are measured from.
func unmoved() *rigid.Motion {
	return &rigid.Motion{Rotation: optics.Identity}
}

// findAnywhere finds a key in any section of the pair's files.
func (p placed) findAnywhere(names ...string) (entry, error) {
	var found []entry
	for _, s := range p.sources {
		for _, section := range s.sections {
			found = append(found, section.findAll(names...)...)
		}
	}
	return firstEntry(found)
}

// readKalibrChain reads T_cn_cnm1, which leads to each camera from the one before it.
func readKalibrChain(p placed) (*rigid.Motion, error) {
	const key = "tcncnm1"
	cameras := p.source.cameras
	if len(cameras) < 2 || !cameras[1].hasOwn(key) {
		return nil, nil
	}

	pose := unmoved()
	for _, c := range cameras[1 : p.modes[0]+1] {
		step, err := readTransform(firstEntry(c.findOwn(key)))
		if step == nil {
			return nil, err
		}
		*pose = step.After(*pose)
	}
	return pose, nil
}

// readBodyPose reads a camera's own pose on a body: Kalibr's T_cam_imu, or the T_BS of EuRoC, which is the
// inverse. OpenVINS calls that T_imu_cam.
func readBodyPose(p placed) (*rigid.Motion, error) {
	if found := p.camera().findOwn("tcamimu"); len(found) > 0 {
		return readTransform(firstEntry(found))
	}
	return inverted(readTransform(firstEntry(p.camera().findOwn("tbs", "timucam"))))
}

// readBasaltPose reads T_imu_cam, which is a list beside the list of cameras.
func readBasaltPose(p placed) (*rigid.Motion, error) {
	list, err := p.camera().findInherited("timucam")
	if !list.present() || list.node.Kind != yaml.SequenceNode {
		return nil, err
	}
	index := p.camera().mainSection().index
	if index >= len(list.node.Content) {
		return nil, list.errorf("has no pose for camera %d", index)
	}

	item := entry{location: list.location, node: resolveAlias(list.node.Content[index])}
	return inverted(readPositionAndQuaternion(item))
}

// readVINSPose reads body_T_cam0 or body_T_cam1, which are in another file than the cameras.
func readVINSPose(p placed) (*rigid.Motion, error) {
	if p.side < 0 {
		return nil, nil
	}
	return inverted(readTransform(p.findAnywhere("bodytcam" + strconv.Itoa(p.side))))
}

// readMrcalPose reads a rotation vector and a shift.
func readMrcalPose(p placed) (*rigid.Motion, error) {
	c := p.camera()
	if !c.isMrcal() {
		return nil, nil
	}
	return readVectors(c.find("rtcamref", "extrinsics"))
}

// readZEDPose reads what addZEDPose has added. Stereolabs' own code gives the shift to OpenCV with the sign
// of a right camera that is on the left, which leads to the same rectification.
func readZEDPose(p placed) (*rigid.Motion, error) {
	isZED := slices.ContainsFunc(p.source.cameras, func(c camera) bool { return c.has(zedPoseKey) })
	if isZED && p.side == 0 {
		return unmoved(), nil
	}

	pose, err := readVectors(p.camera().find(zedPoseKey))
	if pose != nil {
		const metresPerMillimetre = 0.001
		pose.Shift = r3.Scale(-metresPerMillimetre, pose.Shift)
	}
	return pose, err
}

// readORBSLAMPose reads the second camera's pose in the first one's axes.
func readORBSLAMPose(p placed) (*rigid.Motion, error) {
	return p.ofSide(inverted(readTransform(p.findAnywhere("stereotc1c2", "tlr"))))
}

var (
	pairRotationKeys    = []string{"r", "rotation", "rotationmatrix", "rot", "rmat", "om"}
	pairTranslationKeys = []string{"t", "translation", "translationvector", "trans", "tvec"}
)

// readOpenCVPose reads the R and T of stereoCalibrate.
func readOpenCVPose(p placed) (*rigid.Motion, error) {
	var found []*section
	for _, s := range p.sources {
		for _, section := range s.sections {
			if section.has(pairRotationKeys...) && section.has(pairTranslationKeys...) && !s.isOfOneCamera(section) {
				found = append(found, section)
			}
		}
	}

	if len(found) == 0 {
		return nil, nil
	}
	if len(found) > 1 {
		return nil, errors.New("has several R and T; keep the one between the two cameras")
	}
	return p.ofSide(readRotationAndTranslation(found[0]))
}

// isOfOneCamera reports whether a section is a single camera's, or lies within one. An R and T there are
// more likely to be a board's than the pair's.
func (s *source) isOfOneCamera(inner *section) bool {
	return slices.ContainsFunc(s.cameras, func(c camera) bool {
		return c.label == "" && (c.mainSection() == inner || c.mainSection() == inner.parent)
	})
}

// ofSide returns the camera's pose, given what takes points from the first of two cameras to the second.
func (p placed) ofSide(toSecond *rigid.Motion, err error) (*rigid.Motion, error) {
	switch {
	case toSecond == nil || p.side < 0:
		return nil, err
	case p.side == 0:
		return unmoved(), nil
	default:
		return toSecond, nil
	}
}

func inverted(motion *rigid.Motion, err error) (*rigid.Motion, error) {
	if motion == nil {
		return nil, err
	}
	return new(motion.Inverse()), nil
}
